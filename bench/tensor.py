#!/usr/bin/env python3
"""Compare a tensor-core product of 2048, with every block run, with NumPy's `sgemm`.

usage: bench/tensor.py

Use a Python whose NumPy comes from PyPI, which has a current OpenBLAS. lanewise is timed as a whole
process, with the compiled kernel in its cache, and NumPy for its product alone. Both use
every core.
"""

import statistics
import time
from pathlib import Path

import numpy as np
from measure import LANEWISE, median, seconds

N = 2048
ROUNDS = 5
SOURCE = Path(__file__).resolve().parent / "kernels" / "tensor.cu"


def time_numpy() -> float:
    a, b = np.random.default_rng(1).random((2, N, N), dtype=np.float32)
    c, times = a @ b, []
    for _ in range(3):
        start = time.perf_counter()
        np.matmul(a, b, out=c)
        times.append(time.perf_counter() - start)
    time.sleep(0.5)  # OpenBLAS's threads spin for a while
    return statistics.median(times)


def main() -> None:
    command: list[str | Path] = [LANEWISE, "profile", SOURCE, "--exact", "--counts-only"]
    command += ["--no-checks", f"--grid={N // 64},{N // 64}", "--block=128,4"]
    command += [f"--arg=f32[{N * N}]=0", *[f"--arg=f16[{N * N}]=random"] * 2, f"--arg={N}"]
    seconds(command, check=True)
    rounds = []
    for _ in range(ROUNDS):
        theirs, ours, alone = time_numpy(), median(command, 1), median([*command, "-j1"], 1)
        rounds.append((ours * 1000, ours / theirs, alone / ours))
    figures = "{:.0f} ms; {:.1f} times NumPy's time; all threads give {:.2f} times one"
    print(figures.format(*map(statistics.median, zip(*rounds, strict=True))))


if __name__ == "__main__":
    main()
