"""Calls a function when a module has been imported."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, SupportsIndex

Callback = Callable[[ModuleType], None]


class _Loader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, spec: ModuleSpec, callback: Callback) -> None:
        self._spec, self._own, self._callback = spec, spec.loader, callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def exec_module(self, module: Any) -> None:
        assert self._own
        module.__loader__ = self._spec.loader = self._own
        self._own.exec_module(module)
        self._callback(module)


class _Finder:
    """Lets the other finders find a module, and wraps its loader."""

    def __init__(self, callbacks: dict[str, Callback]) -> None:
        self._callbacks = callbacks

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name not in self._callbacks:
            return None
        callback = self._callbacks.pop(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._callbacks[name] = callback
        if spec and spec.origin:  # a mere folder of that name has none
            spec.loader = _Loader(spec, callback)  # type: ignore[assignment]
        return spec


class _Finders(list[Any]):
    """A `sys.meta_path` whose first finder stays first, though pytest for one inserts its own."""

    def insert(self, index: SupportsIndex, finder: Any) -> None:
        super().insert(index or 1, finder)


def call_after_import(callbacks: dict[str, Callback]) -> None:
    sys.meta_path = _Finders([_Finder(callbacks), *sys.meta_path])
