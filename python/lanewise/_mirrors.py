"""Lets kernels use PyTorch's CPU tensors.

Each storage has a mirror in the device's memory, which is copied in before a launch and back after
it. Since the whole storage is mirrored, views, strides and aliases work as they do on a GPU.

Only Triton's launches make those copies. So in a script, which may give a tensor's address to any
kernel, asking for the address moves the storage into its mirror. The host can use that memory too.
"""

import contextlib
import ctypes
import sys
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lanewise._device import Device
from lanewise._results import Error

VECTOR_BYTES = 16  # Triton specialises on this alignment, so a mirror keeps its storage's

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


@dataclass
class _Mirror:
    storage: "weakref.ref[Any]"
    start: int
    size: int


class Mirrors:
    def __init__(self, device: Device, outlives_tensors: bool = False) -> None:
        self._device, self._outlives_tensors = device, outlives_tensors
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

    def expose(self, tensor: Any) -> int:
        """The same address, for the script to use as it likes."""
        import torch

        storage = tensor.untyped_storage()
        start, size = self._start_of(storage), storage.nbytes()
        if self._outlives_tensors and size and storage.data_ptr() != start:
            if hasattr(storage, "_swap_data_ptr_"):
                ctypes.memmove(start, storage.data_ptr(), size)
                mirror = torch._C._construct_storage_from_data_pointer(start, storage.device, size)
                storage._swap_data_ptr_(mirror)
            elif "cuda.core" in sys.modules:
                raise Error("only Triton's kernels can use the tensors of this PyTorch; upgrade it")
        return self.address(tensor)

    def withdraw(self, tensor: Any) -> None:
        """Moves a storage out of its mirror, where it cannot grow."""
        storage = tensor.untyped_storage()
        mirror = self._mirrors.get(id(storage))
        if mirror and mirror.start == storage.data_ptr():
            storage._swap_data_ptr_(storage.clone())

    @contextlib.contextmanager
    def lend(self, storages: Iterable[Any], keeps_writes: bool) -> Iterator[None]:
        """Gives storages to a launch."""
        places = [(s.data_ptr(), self._start_of(s), s.nbytes()) for s in storages]
        apart = [(host, mirror, size) for host, mirror, size in places if host != mirror]
        saved = {
            host: bytes((ctypes.c_char * size).from_address(host))
            for host, mirror, size in places
            if host == mirror and not keeps_writes
        }
        for host, mirror, size in apart:
            ctypes.memmove(mirror, host, size)
        try:
            yield
        finally:
            for host, contents in saved.items():
                ctypes.memmove(host, contents, len(contents))
        # Only those that changed are written, since one may be read-only or overlap another.
        for place in [place for place in apart if keeps_writes and _memcmp(*place)]:
            ctypes.memmove(*place)
