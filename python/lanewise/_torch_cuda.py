"""Makes `torch.cuda` describe the modelled card.

A class is replaced by a class, since other packages derive from it and name it in annotations.
"""

import contextlib
import types
from collections.abc import Callable
from ctypes import c_float, c_void_p
from typing import Any

import torch

from lanewise._device import Attribute, Device
from lanewise._patches import replace
from lanewise._results import Error

CUDA = torch.device("cuda", 0)
CpuGenerator = torch.Generator


class Selection(contextlib.nullcontext[None]):
    """Selects a device or a stream, of which there is only one."""

    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()


class Stream(Selection):
    """Work is done as soon as it is queued, so a stream has nothing to do."""

    cuda_stream = 0
    device = CUDA

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.cuda_stream

    def query(self) -> bool:
        return True

    def record_event(self, event: Any = None) -> Any:
        event = event or torch.cuda.Event()
        event.record()
        return event

    def synchronize(self, *_: object) -> None:
        pass

    wait_stream = wait_event = synchronize


class Graph:
    def __init__(self, *_: object, **__: object) -> None:
        raise Error(
            "lanewise cannot capture PyTorch's CUDA graphs, since PyTorch's operations run on the "
            "CPU; call the kernels directly"
        )


class _AnyGenerator(type(CpuGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, CpuGenerator)


class Generator(CpuGenerator, metaclass=_AnyGenerator):  # type: ignore[misc,valid-type]
    """Random numbers are drawn on the CPU, whichever device is named."""

    def __new__(cls, device: object = None) -> Any:
        return CpuGenerator()


def _make_event_class(device: Device) -> type:
    class Event:
        def __init__(self, *_: object, **__: object) -> None:
            self.handle = c_void_p(device.get(c_void_p, "cudaEventCreate"))

        def record(self, stream: object = None) -> None:
            device.call("cudaEventRecord", self.handle, None)

        def synchronize(self, *_: object) -> None:
            device.call("cudaEventSynchronize", self.handle)

        wait = synchronize

        def query(self) -> bool:
            return True

        def elapsed_time(self, end: "Event") -> float:
            return float(device.get(c_float, "cudaEventElapsedTime", self.handle, end.handle))

    return Event


def _properties(device: Device) -> types.SimpleNamespace:
    get = device.attribute
    return types.SimpleNamespace(
        name=device.name(),
        major=get(Attribute.MAJOR),
        minor=get(Attribute.MINOR),
        total_memory=device.memory()[1],
        multi_processor_count=get(Attribute.SMS),
        max_threads_per_multi_processor=get(Attribute.SM_THREADS),
        regs_per_multiprocessor=get(Attribute.SM_REGISTERS),
        shared_memory_per_multiprocessor=get(Attribute.SM_SHARED),
        shared_memory_per_block_optin=get(Attribute.BLOCK_SHARED),
        L2_cache_size=get(Attribute.L2_BYTES),
        warp_size=get(Attribute.WARP_SIZE),
    )


def _always(value: object) -> Callable[..., object]:
    return lambda *_, **__: value


def _cuda_functions(device: Device) -> dict[str, Any]:
    """Replacements for what `torch.cuda` has."""

    def capability(*_: object, **__: object) -> tuple[int, int]:
        return device.attribute(Attribute.MAJOR), device.attribute(Attribute.MINOR)

    return {
        "is_available": _always(True),
        "is_bf16_supported": lambda *_, **__: capability() >= (8, 0),
        "is_current_stream_capturing": _always(False),
        "device_count": _always(1),
        "current_device": _always(0),
        "get_device_capability": capability,
        "get_device_name": lambda *_, **__: device.name(),
        "get_device_properties": lambda *_, **__: _properties(device),
        "mem_get_info": lambda *_, **__: device.memory(),
        "synchronize": lambda *_, **__: device.call("cudaDeviceSynchronize"),
        "init": _always(None),
        "set_device": _always(None),
        "set_stream": _always(None),
        "empty_cache": _always(None),
        "reset_peak_memory_stats": _always(None),
        "get_rng_state": lambda *_, **__: torch.get_rng_state(),
        "set_rng_state": lambda state, *_, **__: torch.set_rng_state(state),
        "device": Selection,
        "device_of": Selection,
        "stream": Selection,
        "current_stream": _always(Stream()),
        "default_stream": _always(Stream()),
        "Stream": Stream,
        "Event": _make_event_class(device),
        "CUDAGraph": Graph,
    }


def describe(device: Device, undo: contextlib.ExitStack) -> None:
    for name, value in _cuda_functions(device).items():
        replace(undo, torch.cuda, name, value)
    for name in ("mark", "range_push", "range_pop"):
        replace(undo, torch.cuda.nvtx, name, _always(0))
    replace(undo, torch, "Generator", Generator)
