#!/usr/bin/env python3
"""Times the autotuning of a matmul's 16 configurations at size 4096, against Triton's compiling.

PYTHONPATH=build/runtime/python bench/autotune.py [CARD]
"""

import itertools
import os
import sys
import tempfile
import time

import lanewise
import torch
import triton
import triton.language as tl

SIZE = 4096


def matmul(a, b, c, n, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):  # type: ignore
    i = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    j = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    k = tl.arange(0, K)
    total = tl.zeros((M, N), tl.float32)
    for step in range(0, n, K):
        left = tl.load(a + i * n + step + k[None, :])
        total = tl.dot(left, tl.load(b + (step + k[:, None]) * n + j), total)
    tl.store(c + i * n + j, total.to(tl.float16))


def cpu_seconds() -> float:
    """Of this process and its compilers. lanewise runs on several threads, and Triton on one."""
    return sum(os.times()[:4])


def grid(meta: dict[str, int]) -> tuple[int, int]:
    return SIZE // meta["M"], SIZE // meta["N"]


def compare(card: str) -> None:
    kernel = triton.jit(matmul)
    configurations = [
        {"M": m, "N": n, "K": k, "num_stages": stages, "num_warps": 8 if m * n > 1 << 14 else 4}
        for m, n, k, stages in itertools.product((64, 128), (128, 256), (32, 64), (2, 3))
    ]
    tensors = [torch.rand(SIZE, SIZE).half() for _ in range(3)]
    with lanewise.triton(card):
        trial = triton.runtime.driver.active.get_benchmarker()
        marks = [(time.perf_counter(), cpu_seconds())]
        for options in configurations:
            kernel.warmup(*tensors, SIZE, grid=grid, **options)
        marks.append((time.perf_counter(), cpu_seconds()))
        times = [trial(lambda o=o: kernel[grid](*tensors, SIZE, **o)) for o in configurations]
        marks.append((time.perf_counter(), cpu_seconds()))
    print(f"best: {configurations[times.index(min(times))]}, {min(times):.3f} ms")
    for name, (start, compiled, tried) in zip(
        ("wall", "CPU"), zip(*marks, strict=True), strict=True
    ):
        compiling, trying = compiled - start, tried - compiled
        print(f"{name}: {trying:.1f} s of trials, {trying / compiling:.2f} of {compiling:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] = cache
        compare(sys.argv[1] if sys.argv[1:] else "a100")
