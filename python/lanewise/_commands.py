"""`check`, `profile` and `tune`."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import c_size_t, create_string_buffer, pointer
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from lanewise._arrays import Arguments, Files
from lanewise._library import SEVERITIES, Call
from lanewise._results import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Code = str | bytes | os.PathLike[str]
"""A path; or the text of source or PTX; or the bytes of a cubin."""
Shape = int | Sequence[int]


class Compiling(TypedDict, total=False):
    """The options that every command takes. They mean what the command line's do."""

    target: str
    kernel: str
    block: Shape
    shared: int
    defines: Mapping[str, object]
    include_dirs: Sequence[str | os.PathLike[str]]
    nvcc_options: Sequence[str]
    html: bool


def _shape(shape: Shape | None) -> tuple[int, ...] | None:
    if shape is None:
        return None
    axes = tuple(map(int, shape)) if isinstance(shape, Sequence) else (int(shape),)
    if not 1 <= len(axes) <= 3 or min(axes) < 1:
        raise ValueError(f"a shape is one to three positive numbers, not {shape!r}")
    return axes


def _translate(given: Compiling) -> dict[str, object]:
    if unknown := given.keys() - Compiling.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {
        "target": given.get("target"),
        "entry": given.get("kernel"),
        "block": _shape(given.get("block")),
        "shared_bytes": given.get("shared"),
        "defines": [f"{name}={value}" for name, value in given.get("defines", {}).items()],
        "include_dirs": list(given.get("include_dirs", [])),
        "nvcc_options": list(given.get("nvcc_options", [])),
    }


def _contents(code: Code) -> bytes | None:
    """None if `code` is a path. Any text of a kernel has a brace."""
    if isinstance(code, str) and "{" in code and not os.path.exists(code):
        return code.encode()
    return code if isinstance(code, bytes) else None


def _as_input(code: Code) -> tuple[Any, dict[str, object]]:
    contents = _contents(code)
    if contents is None:
        return code, {}
    return "-", {
        "input": pointer(create_string_buffer(contents)),
        "input_size": c_size_t(len(contents)),
    }


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="lanewise-") as folder:
        yield Path(folder)


def check(
    code: Code, *, args: Arguments = (), level: str = "note", **options: "Unpack[Compiling]"
) -> Report:
    """Finds hazards without running anything. `code` may also be a folder."""
    if level not in SEVERITIES:
        raise ValueError(f"`level` is one of {', '.join(SEVERITIES)}")
    path, values = _as_input(code)
    with _scratch() as folder:
        values |= _translate(options)
        values |= {"arguments": Files(folder).spell(args), "level": SEVERITIES[level]}
        return Call("lw_check_paths", [path], values, options.get("html")).result()


def profile(
    code: Code,
    *,
    grid: Shape | None = None,
    args: Arguments = (),
    symbols: Mapping[str, Any] | None = None,
    exact: bool = True,
    advice: bool = True,
    checks: bool = True,
    warm: bool = False,
    **options: "Unpack[Compiling]",
) -> Report:
    """Runs one launch, and leaves its results in the arrays among `args` and `symbols`.

    With `exact=False`, a long launch runs only a sample of its blocks, and no array changes.
    """
    path, values = _as_input(code)
    with _scratch() as folder:
        files = Files(folder)
        values |= _translate(options) | {
            "grid": _shape(grid),
            "arguments": files.spell(args),
            "symbols": files.spell(symbols or {}),
            "saves": files.saves() if exact else None,
            "exact": exact,
            "no_advice": not advice,
            "no_checks": not checks,
            "warm": warm,
        }
        report = Call("lw_profile_file", path, values, options.get("html")).result()
        if exact:
            files.write_back()
    return report


def tune(
    code: Code,
    *,
    grid: Shape | None = None,
    args: Arguments = (),
    symbols: Mapping[str, Any] | None = None,
    tries: Mapping[str, Sequence[object]] | None = None,
    **options: "Unpack[Compiling]",
) -> Report:
    """Tries edits to a CUDA kernel, and the values that `tries` gives its macros.

    The report's `patch` has the edits that helped. No file or array changes.
    """
    with _scratch() as folder:
        files, contents = Files(folder), _contents(code)
        if contents is not None:
            code = folder / "kernel.cu"
            code.write_bytes(contents)
        values = _translate(options) | {
            "grid": _shape(grid),
            "arguments": files.spell(args),
            "symbols": files.spell(symbols or {}),
            "tries": [f"{name}={','.join(map(str, v))}" for name, v in (tries or {}).items()],
        }
        return Call("lw_tune_file", code, values, options.get("html")).result()
