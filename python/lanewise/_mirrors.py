"""Lets kernels use PyTorch's CPU tensors.

Each storage has a mirror in the device's memory, which is copied in before a launch and back after
it. Since the whole storage is mirrored, views, strides and aliases work as they do on a GPU.
"""

import ctypes
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lanewise._device import Device

VECTOR_BYTES = 16  # Triton specialises on this alignment, so a mirror keeps its storage's

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


@dataclass
class _Mirror:
    storage: "weakref.ref[Any]"
    start: int
    size: int


class Mirrors:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._mirrors: dict[int, _Mirror] = {}  # by the id of the storage

    def _drop(self, key: int) -> None:
        self._device.free(self._mirrors.pop(key).start // VECTOR_BYTES * VECTOR_BYTES)

    def _start_of(self, storage: Any) -> int:
        mirror, size = self._mirrors.get(id(storage)), storage.nbytes()
        if mirror and mirror.storage() is storage and mirror.size == size:
            return mirror.start
        for key in [k for k, m in self._mirrors.items() if m is mirror or m.storage() is None]:
            self._drop(key)
        skew = storage.data_ptr() % VECTOR_BYTES
        start = int(self._device.allocate(max(skew + size, 1)) + skew)
        self._mirrors[id(storage)] = _Mirror(weakref.ref(storage), start, size)
        return start

    def address(self, tensor: Any) -> int:
        """The address that a kernel knows the tensor by. It lasts as long as the storage."""
        offset: int = tensor.storage_offset() * tensor.element_size()
        return self._start_of(tensor.untyped_storage()) + offset

    def all_storages(self) -> list[Any]:
        return [s for mirror in self._mirrors.values() if (s := mirror.storage()) is not None]

    def copy_in(self, storages: Iterable[Any]) -> None:
        for s in storages:
            ctypes.memmove(self._start_of(s), s.data_ptr(), s.nbytes())

    def copy_out(self, storages: Iterable[Any]) -> None:
        """Writes only the storages that changed, since one may be read-only or overlap another."""
        copies = [(s.data_ptr(), self._start_of(s), s.nbytes()) for s in storages]
        for copy in [copy for copy in copies if _memcmp(*copy)]:
            ctypes.memmove(*copy)
