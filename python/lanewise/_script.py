"""Prepares a script that `lanewise profile` runs. Each package is adapted just after the script
imports it, so a script pays only for those that it uses."""

import contextlib
import functools
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from lanewise._device import Device
from lanewise._mirrors import Mirrors
from lanewise._triton_versions import objection

_never_undone = contextlib.ExitStack()


@functools.cache
def _open() -> tuple[Device, Mirrors]:
    device = Device("libcudart.so.13")
    return device, Mirrors(device)


def _stop(reason: str) -> None:
    sys.stdout.flush()
    _open()[0].call("lanewiseStop", reason.encode())


class _Refusal:
    """A driver that ends the script when Triton first uses it. Merely importing Triton is fine."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __getattr__(self, name: str) -> None:
        _stop(self._reason)


def _adapt_triton(triton: ModuleType) -> None:
    reason = objection(triton.__version__)
    if not reason:
        from lanewise import _triton

        _triton.activate(*_open(), 0, _never_undone)
        return
    try:
        triton.runtime.driver.set_active(_Refusal(reason))
    except (AttributeError, RuntimeError):
        _stop(reason)


def _adapt_torch(torch: ModuleType) -> None:
    from lanewise import _torch

    _torch.redirect(*_open(), _never_undone)


def _adapt_numba(dispatcher: ModuleType) -> None:
    """Numba's kernels have lines only if they ask for them, which does not change their code."""
    compile_kernel = dispatcher.CUDADispatcher.compile

    @functools.wraps(compile_kernel)
    def with_lines(kernel: Any, signature: Any) -> Any:
        own = kernel.targetoptions
        if not own.get("debug") and not own.get("lineinfo"):
            kernel.targetoptions = {**own, "lineinfo": True}
            try:
                # Linking with CUDA source can fail with lines. Any other error comes again below.
                with contextlib.suppress(Exception):
                    return compile_kernel(kernel, signature)
            finally:
                kernel.targetoptions = own
        return compile_kernel(kernel, signature)

    dispatcher.CUDADispatcher.compile = with_lines


class _Watcher:
    """A finder of modules that lets the others find one, and calls a function once it has run."""

    def __init__(self, adapters: dict[str, Callable[[ModuleType], None]]) -> None:
        self._adapters = adapters

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if name not in self._adapters:
            return None
        adapt = self._adapters.pop(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._adapters[name] = adapt
        if not spec or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return spec

        class Loader(importlib.machinery.SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                adapt(module)

        spec.loader = Loader(name, spec.loader.path)
        return spec


def watch_imports() -> None:
    adapters: dict[str, Callable[[ModuleType], None]] = {
        "torch": _adapt_torch,
        "triton": _adapt_triton,
        "numba.cuda.dispatcher": _adapt_numba,
    }
    sys.meta_path.insert(0, _Watcher(adapters))
