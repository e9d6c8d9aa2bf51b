#!/usr/bin/env python3
"""Models published kernels for Hopper and Blackwell, and times a `wgmma` GEMM against NumPy.

    bench/hopper.py attention FOLDER    FOLDER has fa64c, fa64f, fa128c and fa128f
    bench/hopper.py ladder FOLDER       FOLDER has ladder
    bench/hopper.py speed FOLDER        FOLDER has Triton's described90.cubin

The programs are those of bench/hopper/, built with `-cudart shared`. attention.cu is for sm_90a,
with CUTLASS and hopper/ of Dao-AILab/flash-attention; a name gives HD, and `c` is CAUSAL. ladder.cu
is for sm_100a. The cubin multiplies halves through tensor descriptors, in tiles of 128 by 64 by 64.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from measure import LANEWISE

SHAPES = [(16, 512), (64, 512), (32, 1024), (16, 2048), (8, 4096), (4, 8192)]  # batch and length
# Microseconds at 1,500 MHz, from docs/sass-frontend.md of FlashGPU-Sim/FlashGPU-Sim at 0b5307d6
MEASURED = {
    "fa128f": [75.84, 268.26, 457.60, 842.72, 1610, 3110],
    "fa128c": [66.98, 244.06, 305.12, 470.14, 841.18, 1590],
    "fa64f": [124.93, 465.92, 804.06, 1240, 2350, 4380],
    "fa64c": [93.09, 336.45, 515.30, 734.40, 1300, 2330],
}
# TFLOP/s on a B200 by size, from 02e_matmul_sm100/README.md of gau-nernst/learn-cuda at 1454f8b7
LADDER = {
    "v1a": {4096: 255.73},
    "v1b": {4096: 254.37},
    "v2a": {4096: 699.39},
    "v2b": {4096: 721.02},
    "v3": {4096: 914.42},
    "v4": {4096: 1053.61},
    "v5": {4096: 1169.65},
    "v6": {4096: 1273.32},
    "v7a": {2048: 930.34, 4096: 1293.38},
    "v7b": {2048: 930.19, 4096: 1316.16},
    "v7c": {2048: 955.32, 4096: 1326.11},
}
NUMPY = """import numpy, time, timeit
a = numpy.ones((2048, 2048), "f4")
print(min(timeit.repeat(lambda: a @ a, timer=time.process_time, number=1, repeat=3)))"""


def output(*words: object) -> str:
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [str(word) for word in words]
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def modelled(card: str, command: list[object], *options: str) -> float:
    """Microseconds. A long launch is stopped early, and its capture is sampled."""
    with tempfile.TemporaryDirectory() as capture:
        profile = [LANEWISE, "profile", "--no-checks", f"--target={card}"]
        output(*profile, "--counts-only", "--budget=1", "--capture", capture, "--", *command)
        report = json.loads(output(*profile, capture, *options, "--no-advice", "--format=json"))
    return float(report["launches"][0]["estimates"]["duration_ns"]) / 1000


def compare(launches: Iterable[tuple[str, float, float]]) -> None:
    """Takes each launch's name, measured time and modelled time."""
    rows = []
    for name, measured, model in launches:
        rows.append((measured, model))
        print(f"{name}: {model:.0f} us, {model / measured - 1:+.1%}", flush=True)
    errors = [abs(model / measured - 1) for measured, model in rows]
    pairs = [b[1] > a[1] for a, b in itertools.combinations(sorted(rows), 2) if b[0] > 1.25 * a[0]]
    print(f"mean error {statistics.mean(errors):.1%}, worst {max(errors):.1%}")
    print(f"{sum(pairs)} of {len(pairs)} pairs in order")


def attention(folder: Path) -> None:
    def model(name: str, shape: tuple[int, int]) -> float:
        heads = 32 if "64" in name else 16
        return modelled("h100", [folder / name, *shape, heads], "--grid=132", "--clock=1500")

    compare(
        (f"{name} {shape}", measured, model(name, shape))
        for name, times in MEASURED.items()
        for shape, measured in zip(SHAPES, times, strict=True)
    )


def ladder(folder: Path) -> None:
    compare(
        (f"{name} {size}", 2e-6 * size**3 / rate, modelled("b200", [folder / "ladder", name, size]))
        for name, rates in LADDER.items()
        for size, rate in rates.items()
    )


def gemm_seconds(folder: Path, size: int, *options: str) -> float:
    """The processor time of one launch."""
    matrix = f"[{size},{size}]=1"
    values = [f"f16{matrix}"] * 2 + [f"f32{matrix}"] + [str(size)] * 3 + ["u8[4194304]=0"] * 2
    words = [str(LANEWISE), "profile", str(folder / "described90.cubin"), "-j1", "--no-checks"]
    words += [f"--grid={size // 128},{size // 64}", "--shared=131072", *options]
    before = os.times().children_user
    subprocess.run(words + [f"--arg={v}" for v in values], stdout=subprocess.DEVNULL, check=True)
    return os.times().children_user - before


def speed(folder: Path) -> None:
    numpy = float(output(sys.executable, "-c", NUMPY))
    exact = min(gemm_seconds(folder, 2048, "--exact", "--counts-only") for _ in range(3))
    print(f"size 2048, every block: {exact / numpy:.1f} times NumPy's single-precision product")
    sampled = min(gemm_seconds(folder, 8192, "--no-advice") for _ in range(3))
    print(f"size 8192, sampled and timed: {sampled / exact:.2f} times that")


if __name__ == "__main__":
    {"attention": attention, "ladder": ladder, "speed": speed}[sys.argv[1]](
        Path(sys.argv[2]).resolve()
    )
