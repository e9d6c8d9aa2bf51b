#!/usr/bin/env python3
"""Models FlashAttention-3 against its times on an H100, and times a `wgmma` GEMM against NumPy.

    bench/hopper.py attention FOLDER    FOLDER has fa64c, fa64f, fa128c and fa128f
    bench/hopper.py speed FOLDER        FOLDER has Triton's described90.cubin

Each program is bench/hopper/attention.cu, built with `-cudart shared -arch sm_90a`, CUTLASS, and
hopper/ of Dao-AILab/flash-attention. Its name gives HD, and `c` is CAUSAL. Only fa128f has
CLUSTER=2. The cubin multiplies halves through tensor descriptors, in tiles of 128 by 64 by 64.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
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
NUMPY = """import numpy, time, timeit
a = numpy.ones((2048, 2048), "f4")
print(min(timeit.repeat(lambda: a @ a, timer=time.process_time, number=1, repeat=3)))"""


def output(*words: object) -> str:
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [str(word) for word in words]
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def modelled(program: Path, batch: int, length: int) -> float:
    """A program runs every block, so its launch is stopped early, and the capture is sampled."""
    heads = 32 if "64" in program.name else 16
    with tempfile.TemporaryDirectory() as capture:
        profile = [LANEWISE, "profile", "--no-checks", "--target=h100"]
        stopped = ["--counts-only", "--budget=1", "--capture", capture]
        output(*profile, *stopped, "--", program, batch, length, heads)
        timed = ["--grid=132", "--clock=1500", "--no-advice", "--format=json"]
        report = json.loads(output(*profile, capture, *timed))
    return float(report["launches"][0]["estimates"]["duration_ns"]) / 1000


def attention(folder: Path) -> None:
    rows = []
    for name, times in MEASURED.items():
        for (batch, length), measured in zip(SHAPES, times, strict=True):
            model = modelled(folder / name, batch, length)
            rows.append((measured, model))
            print(
                f"{name} {batch} {length}: {model:.0f} us, {model / measured - 1:+.1%}", flush=True
            )
    errors = [abs(model / measured - 1) for measured, model in rows]
    pairs = [b[1] > a[1] for a, b in itertools.combinations(sorted(rows), 2) if b[0] > 1.25 * a[0]]
    print(f"mean error {statistics.mean(errors):.1%}, worst {max(errors):.1%}")
    print(f"{sum(pairs)} of {len(pairs)} pairs in order")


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
    exact = gemm_seconds(folder, 2048, "--exact", "--counts-only")
    print(f"size 2048, every block: {exact / numpy:.1f} times NumPy's single-precision product")
    sampled = gemm_seconds(folder, 8192, "--no-advice")
    print(f"size 8192, sampled and timed: {sampled / exact:.1f} times that")


if __name__ == "__main__":
    {"attention": attention, "speed": speed}[sys.argv[1]](Path(sys.argv[2]).resolve())
