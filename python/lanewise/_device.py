"""The modelled GPU, through the same stand-in for CUDA's runtime that a C program gets."""

import ctypes
import enum
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from lanewise._results import Error

ATTACH_GLOBAL = 1
PROPERTY_BYTES = 1008
MOST_DYNAMIC_SHARED, ALLOWS_LARGE_CLUSTERS = 8, 14  # cudaFuncAttribute
COOPERATIVE, CLUSTER_SHAPE = 2, 4  # cudaLaunchAttributeID
PORTABLE_CLUSTER = 8


class Purpose(enum.IntEnum):
    """lw_launch_purpose"""

    RESULTS = 0
    BENCHMARK = 1
    TRIAL = 2


class Attribute(enum.IntEnum):
    """cudaDeviceAttr"""

    WARP_SIZE = 10
    BLOCK_REGISTERS = 12
    CLOCK_KHZ = 13
    SMS = 16
    MEMORY_CLOCK_KHZ = 36
    MEMORY_BUS_BITS = 37
    L2_BYTES = 38
    SM_THREADS = 39
    MAJOR = 75
    MINOR = 76
    SM_SHARED = 81
    SM_REGISTERS = 82
    BLOCK_SHARED = 97


class KernelAttributes(ctypes.Structure):
    """cudaFuncAttributes"""

    _fields_ = [
        ("shared", c_size_t),
        ("constant", c_size_t),
        ("local", c_size_t),
        ("most_threads", c_int),
        ("registers", c_int),
        ("rest", c_int * 28),
    ]


class LaunchAttribute(ctypes.Structure):
    """cudaLaunchAttribute"""

    _fields_ = [("id", c_uint), ("padding", c_uint), ("value", c_uint * 16)]


class Configuration(ctypes.Structure):
    """cudaLaunchConfig_t"""

    _fields_ = [
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared", c_size_t),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("attribute_count", c_uint),
    ]


class Device:
    def __init__(self, runtime: str) -> None:
        self._runtime = ctypes.CDLL(runtime)
        self._runtime.cudaGetErrorString.restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        if code := getattr(self._runtime, name)(*arguments):
            raise Error(f"CUDA error in {name}: {self._runtime.cudaGetErrorString(code).decode()}")

    def get(self, kind: Any, name: str, *arguments: object) -> Any:
        """Makes a call whose first parameter receives a value of that C type."""
        out = kind()
        self.call(name, byref(out), *arguments)
        return getattr(out, "value", out)

    def attribute(self, which: Attribute) -> int:
        return int(self.get(c_int, "cudaDeviceGetAttribute", which, 0))

    def name(self) -> str:
        properties = ctypes.c_char * PROPERTY_BYTES  # which start with the name
        return str(self.get(properties, "cudaGetDeviceProperties", 0).decode())

    def memory(self) -> tuple[int, int]:
        """The free and the total bytes."""
        total = c_size_t()
        return self.get(c_size_t, "cudaMemGetInfo", byref(total)), total.value

    def note(self, assumption: str) -> None:
        self.call("lanewiseNote", assumption.encode())

    def allocate(self, size: int) -> int:
        """The memory is managed, so this process can use it at the same address."""
        return int(self.get(c_void_p, "cudaMallocManaged", c_size_t(size), ATTACH_GLOBAL))

    def free(self, address: int) -> None:
        self.call("cudaFree", c_void_p(address))

    def load(self, name: str, cubin: bytes, path: str | None) -> c_void_p:
        """Given the cubin's file, lanewise also reads what Triton keeps beside it."""
        if path:
            library = self.get(c_void_p, "cudaLibraryLoadFromFile", path.encode())
        else:
            library = self.get(c_void_p, "cudaLibraryLoadData", cubin)
        return c_void_p(
            self.get(c_void_p, "cudaLibraryGetKernel", c_void_p(library), name.encode())
        )

    def launch(
        self, kernel: c_void_p, shape: Configuration, arguments: Sequence[Any], purpose: Purpose
    ) -> float:
        """Runs a kernel on ctypes values, and returns its modelled nanoseconds."""
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        start = self.get(c_double, "lanewiseGetClock")
        self.call("cudaFuncSetAttribute", kernel, MOST_DYNAMIC_SHARED, shape.shared)
        self.call("lanewiseSetPurpose", purpose)
        try:
            self.call("cudaLaunchKernelExC", byref(shape), kernel, pointers)
        finally:
            self.call("lanewiseSetPurpose", Purpose.RESULTS)
        self.call("cudaDeviceSynchronize")
        return float(self.get(c_double, "lanewiseGetClock") - start)


def configure(
    grid: Sequence[int], threads: int, shared: int, cluster: int, cooperative: bool
) -> Configuration:
    attributes = [LaunchAttribute(COOPERATIVE, 0, (cooperative,))]
    if cluster > 1:
        attributes.append(LaunchAttribute(CLUSTER_SHAPE, 0, (cluster, 1, 1)))
    listed = (LaunchAttribute * len(attributes))(*attributes)
    return Configuration(tuple(grid), (threads, 1, 1), shared, None, listed, len(attributes))
