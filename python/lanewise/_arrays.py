"""Hands a kernel's arguments to the library, with NumPy's arrays as files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lanewise._results import Error

Arguments = Mapping[str, Any] | Sequence[Any]


def _is_array(value: object) -> bool:
    return getattr(value, "ndim", 0) > 0


def _spell(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(_spell, value))
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, int | float | str):
        raise TypeError(f"an argument is a number, an array, a tuple or text, not {value!r}")
    return str(int(value) if isinstance(value, bool) else value)


class Files:
    """The files for the arrays of one launch."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._arrays: dict[str, tuple[Any, Path]] = {}

    def spell(self, values: Arguments) -> list[str]:
        """The values as `--arg` takes them."""
        pairs = values.items() if isinstance(values, Mapping) else enumerate(values)
        return [f"{name}={self._spell_one(str(name), value)}" for name, value in pairs]

    def _spell_one(self, name: str, value: Any) -> str:
        if not _is_array(value):
            return _spell(value)
        import numpy

        array = numpy.asarray(value)
        path = self._folder / f"{len(self._arrays)}.npy"
        packed = numpy.ascontiguousarray(array)
        numpy.save(path, packed.view(numpy.uint8) if array.dtype.fields else packed)
        self._arrays[name] = array, path
        return f"@{path}"

    def saves(self) -> list[str]:
        return [f"{name}={path}" for name, (_, path) in self._arrays.items()]

    def write_back(self) -> None:
        """Gives the arrays what the kernel wrote. One that it only read is left alone, since the
        file may hold it in a narrower type."""
        for name, (array, path) in self._arrays.items():
            import numpy

            saved = numpy.load(path).ravel()
            before = numpy.ascontiguousarray(array)
            if array.dtype.fields:
                saved = saved.view(array.dtype)
            if saved.tobytes() == before.astype(saved.dtype).tobytes():
                continue
            for other, (same, _) in self._arrays.items():
                if other != name and numpy.shares_memory(array, same):
                    raise Error(
                        f"the kernel writes `{name}`, which shares memory with `{other}`, and "
                        "lanewise gives each array a buffer of its own; pass a copy"
                    )
            array[...] = saved.reshape(array.shape)
