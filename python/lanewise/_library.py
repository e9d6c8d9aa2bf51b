"""Calls the C library. Options are set by name, so nothing here depends on their layout."""

import ctypes
import functools
import json
import os
import sys
import threading
from collections.abc import Callable, Mapping
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from lanewise._results import Error, Report

TEXT, FAILURES, JSON, HTML = range(4)  # lw_rendering
SEVERITIES = {"hint": 1, "note": 2, "warning": 3, "error": 4}
Progress = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, c_size_t)


def _find() -> Path:
    if named := os.environ.get("LANEWISE_LIBRARY"):
        return Path(named)
    # A wheel has it in the package. The copy of the package in runtime/python is in a build
    # folder, or else in PREFIX/libexec/lanewise.
    package = Path(__file__).resolve().parent
    folders = ["."]
    if package.parent.parent.name == "runtime":
        libs = "../../../../../lib*"
        folders = ["../../..", libs, f"{libs}/*", f"{libs}/python*/*-packages/lanewise"]
    found = [path for folder in folders for path in package.glob(f"{folder}/liblanewise.so")]
    if not found:
        raise Error("liblanewise.so is missing; install lanewise again, or set LANEWISE_LIBRARY")
    return found[0]


@functools.cache
def library() -> ctypes.CDLL:
    c = ctypes.CDLL(str(_find()))
    c.lw_options_new.restype = c_void_p
    for function in (c.lw_error_message, c.lw_report_render, c.lw_report_patch):
        function.restype = c_char_p
    return c


def _to_c(value: object) -> Any:
    """A tuple is a shape, and a list is of strings."""
    if isinstance(value, int):
        if not 0 <= value < 1 << 32:
            raise ValueError(f"{value} is out of range for an option")
        return c_uint(value)
    if isinstance(value, str | os.PathLike):
        return c_char_p(os.fsencode(value))
    if isinstance(value, tuple):
        return (c_uint * 3)(*map(_to_c, (*value, 1, 1)[:3]))
    if isinstance(value, list):
        return ctypes.pointer((c_char_p * (len(value) + 1))(*map(os.fsencode, value)))
    return value


class Call:
    """One call of a command. It runs on a thread of its own, so that Ctrl-C can stop it."""

    def __init__(
        self,
        command: str,
        first: Any,
        options: Mapping[str, object],
        html: bool | None,
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        self._wants_html = "ipykernel" in sys.modules if html is None else html
        self._cancelled = False
        self._outcome: Report | BaseException = Error("the call has not ended")
        own = {"for_page": self._wants_html, "progress": Progress(lambda *_: self._cancelled)}
        values = {name: _to_c(v) for name, v in {**options, **own}.items() if v is not None}
        function, argument = getattr(library(), command), _to_c(first)
        self._ended = threading.Event()

        def work() -> None:
            try:
                self._outcome = self._run(function, argument, values)
            except Exception as error:
                self._outcome = error
            self._ended.set()
            on_end()

        threading.Thread(target=work, daemon=True).start()

    def _run(self, function: Any, first: Any, values: Mapping[str, Any]) -> Report:
        c = library()
        options, report, error = c_void_p(c.lw_options_new()), c_void_p(), c_void_p()
        try:
            for name, value in values.items():
                size = c_size_t(ctypes.sizeof(value))
                if c.lw_options_set(options, name.encode(), byref(value), size):
                    raise TypeError(f"lanewise has no option `{name}` of that type")
            if function(first, options, byref(report), byref(error)):
                raise Error(c.lw_error_message(error).decode(errors="replace"))
            return self._read(report)
        finally:
            c.lw_report_free(report)
            c.lw_error_free(error)
            c.lw_options_free(options)

    def _read(self, report: c_void_p) -> Report:
        def render(form: int) -> str:
            return str(library().lw_report_render(report, form, 0).decode(errors="replace"))

        patch = library().lw_report_patch(report, 0)
        page = render(HTML) if self._wants_html else None
        text = None if patch is None else patch.decode(errors="surrogateescape")
        result = Report(json.loads(render(JSON)), render(TEXT), page, text)
        if result.json["failures"]:
            raise Error(render(FAILURES).strip(), result)
        return result

    def cancel(self) -> None:
        self._cancelled = True

    def result(self) -> Report:
        try:
            self._ended.wait()
        finally:
            self.cancel()
            self._ended.wait()
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        return self._outcome
