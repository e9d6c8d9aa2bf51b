#!/usr/bin/env python3
"""Measure what the checks for races cost, on the kernels in bench/kernels.

usage: bench/races.py [KERNEL...]

Times are CPU times on one thread, the least of a few runs. The time for checked blocks is what
`--exact` takes with the checks, less what it takes with `--no-checks`.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path

from interpreter import SIZES, Launch

ROUNDS = 3


def cpu_seconds(words: list[str | Path]) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(ROUNDS):
        start = so_far()
        subprocess.run([*words, "-j1"], capture_output=True, check=True)
        times.append(so_far() - start)
    return min(times)


def measure(kernel: str) -> None:
    launch = Launch(kernel, SIZES[kernel][0])
    exact = launch.lanewise()
    default = [word for word in exact if word not in ("--exact", "--counts-only")]
    report = json.loads(subprocess.check_output([*exact, "--format=json"]))["launches"][0]
    arrays = 2 if kernel == "reduction" else 3  # the reduction writes next to nothing
    shadow = report["checked"]["shadow_bytes"] / (4 * arrays * launch.elements())
    unchecked = cpu_seconds([*exact, "--no-checks"])
    blocks = cpu_seconds(exact) / unchecked - 1
    whole = cpu_seconds(default) / cpu_seconds([*default, "--no-checks"])
    print(
        f"{kernel}: checked blocks take {blocks:.1f} times as long as unchecked ones; "
        f"shadow memory is {shadow:.2f} times the memory touched; "
        f"a default profile takes {whole:.2f} times as long",
        flush=True,
    )


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(SIZES):
        sys.exit(__doc__)
    for name in sys.argv[1:] or SIZES:
        measure(name)
