"""Prepares a script that `lanewise profile` runs. Each package is adapted just after the script
imports it, so a script pays only for those that it uses."""

import contextlib
import functools
import sys
from types import ModuleType

from lanewise._device import Device
from lanewise._imports import call_after_import
from lanewise._mirrors import Mirrors
from lanewise._triton_versions import objection

_never_undone = contextlib.ExitStack()


@functools.cache
def _open() -> tuple[Device, Mirrors]:
    device = Device("libcudart.so.13")
    return device, Mirrors(device, outlives_tensors=True)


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
    from lanewise import _numba

    _numba.adapt(dispatcher)


def watch_imports() -> None:
    call_after_import(
        {"torch": _adapt_torch, "triton": _adapt_triton, "numba.cuda.dispatcher": _adapt_numba}
    )
