"""Runs Triton's kernels on the modelled GPU, through Triton's interface for drivers.

That interface is internal to Triton, so _triton_versions.py lists the versions that this fits.
"""

import contextlib
import functools
import math
import re
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import triton
import triton.testing
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.backends.nvidia.compiler import CUDABackend
from triton.runtime import _allocation
from triton.runtime.autotuner import Autotuner
from triton.runtime.cache import get_cache_manager

from lanewise import _device
from lanewise._device import Attribute, Device, KernelAttributes, Purpose
from lanewise._mirrors import Mirrors
from lanewise._patches import replace
from lanewise._results import Error
from lanewise._triton_arguments import Parameters

# What each autotuner has chosen, by card. Its own cache is kept for a real GPU.
_choices: "weakref.WeakKeyDictionary[Any, dict[str, Any]]" = weakref.WeakKeyDictionary()


class Launcher:
    """Triton makes one for each compiled kernel, and may keep it from one session to the next."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.kinds, self.metadata = tuple(source.signature.values()), metadata
        triton.runtime.driver.active.loading = metadata

    def __call__(self, *call: Any) -> None:
        x, y, z, stream, cubin, _, details, on_enter, on_exit, *arguments = call
        if on_enter:
            on_enter(details)
        if x and y and z:
            triton.runtime.driver.active.launch(self, cubin, (x, y, z), arguments)
        if on_exit:
            on_exit(details)


class Driver(DriverBase):  # type: ignore[misc]
    launcher_cls = Launcher
    loading: Any  # the metadata of the kernel that Triton is about to load

    def __init__(self, device: Device, mirrors: Mirrors, number: int) -> None:
        self.utils = self
        self._device, self._mirrors, self._number = device, mirrors, number
        self._kernels: dict[str, Any] = {}
        self._purpose = Purpose.RESULTS
        self._times: list[float] = []  # of the launches that are being timed, in nanoseconds

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, kind: str) -> str:
        from triton.backends.nvidia.driver import ty_to_cpp

        return str(ty_to_cpp(kind))

    def get_current_device(self) -> int:
        return self._number

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return self._device.attribute(Attribute.MAJOR), self._device.attribute(Attribute.MINOR)

    def get_current_target(self) -> Any:
        major, minor = self.get_device_capability()
        return GPUTarget("cuda", 10 * major + minor, 32)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_device_properties(self, device: object) -> dict[str, int]:
        attributes = {
            "max_shared_mem": Attribute.BLOCK_SHARED,
            "max_num_regs": Attribute.BLOCK_REGISTERS,
            "multiprocessor_count": Attribute.SMS,
            "warpSize": Attribute.WARP_SIZE,
            "sm_clock_rate": Attribute.CLOCK_KHZ,
            "mem_clock_rate": Attribute.MEMORY_CLOCK_KHZ,
            "mem_bus_width": Attribute.MEMORY_BUS_BITS,
        }
        return {name: self._device.attribute(which) for name, which in attributes.items()}

    def _kernel(self, metadata: Any, cubin: bytes) -> Any:
        if metadata.hash not in self._kernels:
            path = get_cache_manager(metadata.hash).get_file(f"{metadata.name}.cubin")
            self._kernels[metadata.hash] = self._device.load(metadata.name, cubin, path)
        return self._kernels[metadata.hash]

    def load_binary(self, name: str, cubin: bytes, *_: object) -> tuple[None, bytes, int, int, int]:
        """The function is the cubin, which any later session can load again. There is no module,
        since Triton would unload that through whichever driver is active by then."""
        kernel = self._kernel(self.loading, cubin)
        found = self._device.get(KernelAttributes, "cudaFuncGetAttributes", kernel)
        return None, cubin, found.registers, found.local // 4, found.most_threads

    def _gather(self, launcher: Launcher, blocks: int, arguments: Sequence[Any]) -> Parameters:
        m = launcher.metadata
        parameters = Parameters(self._device, self._mirrors, getattr(m, "tensordesc_meta", None))
        parameters.add(launcher.kinds, arguments)
        for size, alignment, allocator in (
            (m.global_scratch_size, m.global_scratch_align, _allocation._allocator),
            (m.profile_scratch_size, m.profile_scratch_align, _allocation._profile_allocator),
        ):
            parameters.add("*", allocator.get()(blocks * size, alignment, 0) if size else None)
        return parameters

    def launch(
        self, launcher: Launcher, cubin: bytes, grid: tuple[int, int, int], arguments: Sequence[Any]
    ) -> None:
        m = launcher.metadata
        kernel, grid = self._kernel(m, cubin), (grid[0] * m.num_ctas, *grid[1:])
        parameters = self._gather(launcher, math.prod(grid), arguments)
        shape = _device.configure(
            grid, 32 * m.num_warps, m.shared, m.num_ctas, m.launch_cooperative_grid
        )
        if m.num_ctas > _device.PORTABLE_CLUSTER:
            self._device.call("cudaFuncSetAttribute", kernel, _device.ALLOWS_LARGE_CLUSTERS, 1)
        storages = parameters.storages()
        purposes = [self._purpose]
        # What follows a benchmark's launch may take indices or sizes from it.
        if self._purpose == Purpose.BENCHMARK and parameters.has_integers():
            purposes = [Purpose.TRIAL, Purpose.RESULTS]
        for purpose in purposes:
            with self._mirrors.lend(storages, keeps_writes=purpose == Purpose.RESULTS):
                nanoseconds = self._device.launch(kernel, shape, parameters.values, purpose)
            if purpose != Purpose.RESULTS:
                self._times.append(nanoseconds)

    def time(
        self,
        purpose: Purpose,
        fn: Callable[[], object],
        warmup: object = None,
        rep: object = None,
        grad_to_none: Iterable[Any] | None = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
    ) -> float | list[float]:
        """Does what `do_bench` does, with one call of `fn`."""
        for tensor in grad_to_none or ():
            tensor.grad = None
        outer = self._purpose, self._times
        self._purpose, self._times = purpose, []
        try:
            fn()
            milliseconds = sum(self._times) / 1e6 if self._times else math.nan
        finally:
            self._purpose, self._times = outer
        if math.isnan(milliseconds):
            self._device.note("`do_bench` gave NaN for a function that launches no Triton kernel")
        if quantiles is not None and len(quantiles) > 1:
            return [milliseconds] * len(quantiles)
        return [milliseconds] if quantiles is None and return_mode == "all" else milliseconds

    def get_benchmarker(self) -> Callable[..., Any]:
        return functools.partial(self.time, Purpose.TRIAL)

    def get_empty_cache_for_benchmark(self) -> None:
        raise Error(
            "this benchmark would run the kernel thousands of times; call it as "
            "`triton.testing.do_bench`, which lanewise replaces with the model's time"
        )

    def wrap_autotuner(self, run: Callable[..., Any]) -> Callable[..., Any]:
        """Makes an autotuner use the model's time, and keeps its choices from a real GPU's."""

        def tuned(tuner: Any, *arguments: Any, **options: Any) -> Any:
            own = dict(vars(tuner))
            cache = _choices.setdefault(tuner, {}).setdefault(self._device.name(), {})
            ours = {"cache": cache, "cache_results": False, "do_bench": self.get_benchmarker()}
            vars(tuner).update(ours)
            try:
                return run(tuner, *arguments, **options)
            finally:
                del tuner.do_bench
                vars(tuner).update({name: own[name] for name in ours if name in own})

        return tuned


def _mend_lines(undo: contextlib.ExitStack) -> None:
    """Triton writes its loads as several lines of inline PTX, and its LLVM may give each of those
    the next line of the script. This removes those `.loc` directives, which changes no code."""
    make_ptx, own_hash = CUDABackend.make_ptx, CUDABackend.hash

    def without_lines(block: re.Match[str]) -> str:
        return re.sub(r"\n\s*\.loc\s.*", "", block[0])

    def make_mended_ptx(*arguments: Any, **options: Any) -> str:
        ptx = make_ptx(*arguments, **options)
        return re.sub(r"// begin inline asm.*?// end inline asm", without_lines, ptx, flags=re.S)

    replace(undo, CUDABackend, "make_ptx", make_mended_ptx)
    replace(undo, CUDABackend, "hash", lambda backend: f"{own_hash(backend)}-lanewise")


def activate(device: Device, mirrors: Mirrors, number: int, undo: contextlib.ExitStack) -> None:
    """`number` is the device's, under which Triton keeps the kernels that it has compiled."""
    driver = Driver(device, mirrors, number)
    do_bench = functools.partial(driver.time, Purpose.BENCHMARK)
    replace(undo, triton.runtime.driver, "_active", driver)
    _mend_lines(undo)
    replace(undo, Autotuner, "run", driver.wrap_autotuner(Autotuner.run))
    replace(undo, triton.testing, "do_bench", do_bench)
    replace(
        undo,
        triton.testing,
        "do_bench_cudagraph",
        lambda fn, *rest, **options: do_bench(fn, None, *rest, **options),
    )
