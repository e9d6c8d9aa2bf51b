"""Runs Triton's kernels on a modelled GPU inside this process."""

import ctypes
import importlib
import importlib.util
import os
import queue
import threading
from contextlib import ExitStack

from lanewise._device import Device
from lanewise._library import Call
from lanewise._mirrors import Mirrors
from lanewise._results import Error, Report
from lanewise._triton_versions import objection

Ready = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)

FIRST_NUMBER = 64  # above those of any real devices, so that Triton keeps their kernels apart
_cards: list[str] = []  # that sessions have used, in the order of their devices' numbers
_open = threading.Lock()


def _import_triton() -> None:
    """PyTorch goes first, so that its CUDA build does not take the stand-in for its own runtime."""
    for name in ("torch", "triton"):
        if not importlib.util.find_spec(name):
            raise Error(f"a session needs Triton and PyTorch, and `{name}` is not installed")
        module = importlib.import_module(name)
    if reason := objection(module.__version__):
        raise Error(reason)


class Session:
    """While it is open, Triton's launches run on lanewise, and `device="cuda"` is redirected."""

    def __init__(self, options: dict[str, object], html: bool | None) -> None:
        self._options, self._html = options, html
        self._report: Report | None = None

    @property
    def report(self) -> Report:
        if not self._report:
            raise Error("a session has its report only after its `with` block")
        return self._report

    def _attach(self, undo: ExitStack) -> Device:
        places: queue.SimpleQueue[tuple[bytes, bytes] | None] = queue.SimpleQueue()
        ready = Ready(lambda library, socket: places.put((library, socket)))
        self._call = Call(
            "lw_profile_attached", ready, self._options, self._html, lambda: places.put(None)
        )
        undo.callback(self._finish)
        try:
            place = places.get()
            if not place:
                raise Error("the session did not start")
            device = Device(os.fsdecode(place[0]))
            undo.callback(device.call, "lanewiseAttach", None)
            device.call("lanewiseAttach", place[1])
        except BaseException:
            self._call.cancel()
            raise
        return device

    def _finish(self) -> None:
        """Raises lanewise's own account of a failure, which says more than CUDA's error code."""
        self._report = self._call.result()

    def __enter__(self) -> "Session":
        if os.environ.get("LANEWISE_SOCKET"):
            raise Error("`lanewise profile` runs this script already, so it cannot open a session")
        _import_triton()
        from lanewise import _torch, _triton

        with ExitStack() as undo:
            if not _open.acquire(blocking=False):
                raise Error("a process can have only one session open at a time")
            undo.callback(_open.release)
            device = self._attach(undo)
            if device.name() not in _cards:
                _cards.append(device.name())
            mirrors = Mirrors(device)
            _torch.redirect(device, mirrors, undo)
            _triton.activate(device, mirrors, FIRST_NUMBER + _cards.index(device.name()), undo)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._undo.close()


def triton(
    target: str | None = None,
    *,
    kernel: str | None = None,
    advice: bool = True,
    checks: bool = True,
    capture: str | os.PathLike[str] | None = None,
    html: bool | None = None,
) -> Session:
    """A context manager that profiles the Triton kernels which are launched inside it."""
    options: dict[str, object] = {"target": target, "entry": kernel, "capture": capture}
    return Session(options | {"no_advice": not advice, "no_checks": not checks}, html)
