#!/usr/bin/env python3
"""Compare the interpreter with Oclgrind and PoCL, on the kernels in bench/kernels.

usage: bench/interpreter.py [KERNEL...]

`scripts/setup --bench` installs both. lanewise runs every block, with its counters and without its
checks. It is timed as a whole process, with the compiled kernel in its cache. The others are timed
from the launch to its end. All use every core.
"""

import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import LANEWISE, median

HERE = Path(__file__).resolve().parent
ROUNDS = 5
# The size for lanewise and PoCL, and the smaller one for Oclgrind.
SIZES = {
    "naive_sgemm": (512, 128),
    "tiled_sgemm": (512, 128),
    "reduction": (1 << 23, 1 << 17),
    "divergent": (1 << 19, 1 << 13),
}


@dataclass
class Launch:
    kernel: str
    n: int

    def shape(self) -> list[int]:
        return (
            [self.n // 16, self.n // 16, 16, 16]
            if "sgemm" in self.kernel
            else [self.n // 256, 1, 256, 1]
        )

    def elements(self) -> int:
        return self.n * self.n if "sgemm" in self.kernel else self.n

    def work(self) -> int:
        return self.elements() * (self.n if "sgemm" in self.kernel else 1)

    def lanewise(self) -> list[str | Path]:
        buffers = [f"--arg=f32[{self.elements()}]={fill}" for fill in ("0", "random", "random")]
        shape = "--grid={},{} --block={},{}".format(*self.shape()).split()
        words = [
            "--kernel",
            self.kernel,
            "--exact",
            "--counts-only",
            *shape,
            *buffers,
            f"--arg={self.n}",
        ]
        return [LANEWISE, "profile", HERE / "kernels" / "kernels.cu", *words]

    def opencl(self, rounds: int, *before: str) -> float:
        numbers = map(str, [self.n, *self.shape(), self.elements(), rounds])
        return float(
            subprocess.check_output(
                [*before, sys.executable, HERE / "opencl.py", self.kernel, *numbers]
            )
        )


def compare(kernel: str) -> None:
    full, small = (Launch(kernel, n) for n in SIZES[kernel])
    command = [*full.lanewise(), "--no-checks"]
    subprocess.run(command, capture_output=True, check=True)
    timed = subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True, check=True)
    extra = int(timed.stderr.split()[-1]) * 1024 - 8 * full.elements()
    # A machine's speed drifts, so each round compares times that were taken together.
    rounds = []
    for _ in range(ROUNDS):
        oclgrind, ours, pocl = small.opencl(1, "oclgrind"), median(command, 3), full.opencl(4)
        scaling = median([*command, "-j1"], 3) / median([*command, "-j2"], 3)
        rounds.append(
            (ours * 1000, full.work() / ours / (small.work() / oclgrind), ours / pocl, scaling)
        )
    figures = (
        "{:.0f} ms; {:.0f} times Oclgrind's rate; {:.2f} times PoCL's time; "
        "two threads give {:.2f} times one"
    )
    medians = map(statistics.median, zip(*rounds, strict=True))
    print(f"{kernel}: {figures.format(*medians)}; {extra / 1e6:.0f} MB beside the inputs")


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(SIZES):
        sys.exit(__doc__)
    for name in sys.argv[1:] or SIZES:
        compare(name)
