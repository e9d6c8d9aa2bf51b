"""Redirects PyTorch's `device="cuda"` to the CPU.

A tensor that a script puts on the GPU is a CPU tensor whose storage is marked. It says that it is
on cuda:0, and so do the results of operations on it, so a script takes the paths that it would on
a GPU. PyTorch's own operations run on the CPU, and are not profiled.
"""

import contextlib
import types
from collections.abc import Callable, Iterator
from ctypes import c_float, c_void_p
from typing import Any

import torch
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors

from lanewise._device import Attribute, Device
from lanewise._mirrors import Mirrors
from lanewise._patches import replace
from lanewise._results import Error

CUDA = torch.device("cuda", 0)
MARK = "_on_lanewise"
Tensor = torch.Tensor

# What a tensor on the device answers.
ANSWERS = {
    Tensor.device.__get__: CUDA,
    Tensor.is_cuda.__get__: True,
    Tensor.is_cpu.__get__: False,
    Tensor.get_device: 0,
    Tensor.record_stream: None,
}

# On a GPU these sum 16-bit floats as 32-bit ones. On the CPU they, or their gradients, may not.
WIDENED = {
    *(torch.matmul, torch.mm, torch.bmm, torch.addmm, torch.baddbmm),
    *(Tensor.matmul, Tensor.__matmul__, Tensor.mm, Tensor.bmm),
    *(torch.nn.functional.linear, torch.nn.functional.layer_norm, torch.nn.functional.group_norm),
}


def _tensors_in(value: object) -> Iterator[Any]:
    if isinstance(value, Tensor):
        if value.layout == torch.strided:
            yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _tensors_in(item)


def _is_marked(value: object) -> bool:
    return any(hasattr(tensor.untyped_storage(), MARK) for tensor in _tensors_in(value))


def _mark(value: object, but: object = ()) -> None:
    """Marks the tensors in `value`, except for views of those in `but`."""
    kept = [tensor.untyped_storage() for tensor in _tensors_in(but)]
    for tensor in _tensors_in(value):
        storage = tensor.untyped_storage()
        if not any(storage is other for other in kept):
            setattr(storage, MARK, True)


def _call_widened(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    kinds = {tensor.dtype for tensor in _tensors_in((args, list(kwargs.values())))}
    if kinds not in ({torch.float16}, {torch.bfloat16}) or kwargs.keys() & {"out", "out_dtype"}:
        return func(*args, **kwargs)

    def widen(value: Any) -> Any:
        return value.float() if isinstance(value, Tensor) else value

    return func(*map(widen, args), **{k: widen(v) for k, v in kwargs.items()}).to(kinds.pop())


def _names_cuda(device: Any) -> bool:
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _move(tensor: Any, to_device: bool, *rest: Any, **options: Any) -> Any:
    """As on a GPU, a tensor that changes sides is a copy."""
    if to_device != _is_marked(tensor):
        options["copy"] = True
    moved = tensor.to("cpu", *rest, **options)
    if to_device:
        _mark(moved)
    return moved


def _to(tensor: Any, *rest: Any, **options: Any) -> Any:
    if rest and isinstance(rest[0], Tensor):
        return _move(tensor, _is_marked(rest[0]), rest[0].dtype, *rest[1:], **options)
    if rest and isinstance(rest[0], str | int | torch.device):
        device, rest = rest[0], rest[1:]
    else:
        device = options.pop("device", None)
    if device is None:
        return _move(tensor, _is_marked(tensor), *rest, **options)
    if _names_cuda(device) or torch.device(device).type == "cpu":
        return _move(tensor, _names_cuda(device), *rest, **options)
    return tensor.to(device, *rest, **options)


class Redirection(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, device: Device, mirrors: Mirrors) -> None:
        super().__init__()
        self.is_default = False  # torch.set_default_device has named the device
        self._call_is_on_device = False
        self._device, self._has_noted = device, False
        self._special: dict[Any, Callable[..., Any]] = {
            Tensor.to: _to,
            Tensor.cuda: lambda tensor, *_, **__: _move(tensor, True),
            Tensor.cpu: lambda tensor, *_, **__: _move(tensor, False),
            Tensor.type_as: _to,
            Tensor.pin_memory: lambda tensor, *_: tensor.clone(),
            Tensor.data_ptr: lambda t: mirrors.address(t) if _is_marked(t) else t.data_ptr(),
            torch._C._nn._parse_to: torch._C._nn._parse_to,
        }

    def __torch_function__(self, func: Any, kinds: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in ANSWERS and _is_marked(args[0]):
            return ANSWERS[func]
        if func in self._special:
            return self._special[func](*args, **kwargs)
        inputs = (args, list(kwargs.values()))
        kwargs.pop("pin_memory", None)
        if kwargs.get("device") is None:
            by_default = self.is_default and func in _device_constructors()
            on_device = by_default or _is_marked(inputs)
        elif on_device := _names_cuda(kwargs["device"]):
            kwargs["device"] = "cpu"
        self._call_is_on_device = on_device
        widens = on_device and func in WIDENED
        result = _call_widened(func, args, kwargs) if widens else func(*args, **kwargs)
        if func in (torch.as_tensor, torch.asarray) and on_device != _is_marked(args):
            result = result.clone()
        if on_device:
            _mark(result, but=inputs)
            self._note()
        return result

    def _note(self) -> None:
        if not self._has_noted:
            self._has_noted = True
            self._device.note("PyTorch's own operations ran on the CPU, and are not in the profile")

    def wrap_backward(self, apply: Callable[..., Any]) -> Callable[..., Any]:
        """PyTorch suspends a mode while it handles a call, such as `backward`. This brings the mode
        back for the script's own backward functions."""

        def redirected(context: Any, *gradients: Any) -> Any:
            on_device = self._call_is_on_device
            if on_device:
                _mark(gradients)
            with self:
                result = apply(context, *gradients)
            self._call_is_on_device = on_device
            return result

        return redirected


class Stream:
    """Work is done as soon as it is queued, so a stream has nothing to do."""

    cuda_stream = 0
    device = CUDA

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def _do_nothing(self, *_: object) -> None:
        pass

    synchronize = wait_stream = wait_event = __enter__ = __exit__ = _do_nothing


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


def _describe(device: Device) -> types.SimpleNamespace:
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


def _refuse_graph(*_: object, **__: object) -> None:
    raise Error(
        "lanewise cannot capture PyTorch's CUDA graphs, since PyTorch's operations run on the CPU; "
        "call the kernels directly"
    )


def _cuda_functions(device: Device) -> dict[str, Any]:
    """Replacements for what `torch.cuda` has."""

    def always(value: object) -> Callable[..., object]:
        return lambda *_, **__: value

    def capability(*_: object, **__: object) -> tuple[int, int]:
        return device.attribute(Attribute.MAJOR), device.attribute(Attribute.MINOR)

    return {
        "is_available": always(True),
        "is_bf16_supported": lambda *_, **__: capability() >= (8, 0),
        "is_current_stream_capturing": always(False),
        "device_count": always(1),
        "current_device": always(0),
        "get_device_capability": capability,
        "get_device_name": lambda *_, **__: device.name(),
        "get_device_properties": lambda *_, **__: _describe(device),
        "mem_get_info": lambda *_, **__: device.memory(),
        "synchronize": lambda *_, **__: device.call("cudaDeviceSynchronize"),
        "init": always(None),
        "set_device": always(None),
        "set_stream": always(None),
        "empty_cache": always(None),
        "device": always(contextlib.nullcontext()),
        "stream": always(contextlib.nullcontext()),
        "current_stream": always(Stream()),
        "default_stream": always(Stream()),
        "Stream": Stream,
        "Event": _make_event_class(device),
        "CUDAGraph": _refuse_graph,
    }


def redirect(device: Device, mirrors: Mirrors, undo: contextlib.ExitStack) -> None:
    mode = undo.enter_context(Redirection(device, mirrors))
    set_default = torch.set_default_device

    def set_default_device(chosen: object) -> None:
        mode.is_default = chosen is not None and _names_cuda(chosen)
        set_default(None if mode.is_default else chosen)

    replace(undo, torch, "set_default_device", set_default_device)
    replace(undo, BackwardCFunction, "apply", mode.wrap_backward(BackwardCFunction.apply))
    for name, function in _cuda_functions(device).items():
        replace(undo, torch.cuda, name, function)
