#!/usr/bin/env python3
"""Does lanewise pick a configuration that is near the measured best?

    PYTHONPATH=build/runtime/python bench/configurations.py FOLDER [NAME...]

Each NAME.json in the folder is one set. It has `source`, `target` and `configurations`, each with
its `defines` and its measured `milliseconds`.

For CUDA, the set also has `kernel` and `args`, and each configuration its `grid` and `block`. One
that has a `cubin` is not compiled again. For Triton, the source is a script with a function called
`launch`, which takes the defines as keywords.
"""

import functools
import importlib
import json
import runpy
import statistics
import sys
from pathlib import Path
from typing import Any

import lanewise

Json = dict[str, Any]


def run_cuda(folder: Path, given: Json, configuration: Json) -> lanewise.Report:
    return lanewise.profile(
        folder / configuration.get("cubin", given["source"]),
        kernel=given["kernel"],
        target=given["target"],
        args=given["args"],
        defines=configuration["defines"],
        grid=configuration["grid"],
        block=configuration["block"],
        exact=False,
        advice=False,
        checks=False,
    )


def run_triton(folder: Path, given: Json, configuration: Json) -> lanewise.Report:
    with lanewise.triton(given["target"], advice=False, checks=False) as gpu:
        launch = runpy.run_path(str(folder / given["source"]))["launch"]
        do_bench = importlib.import_module("triton.testing").do_bench
        do_bench(lambda: launch(**configuration["defines"]))
    return gpu.report


def compare(path: Path) -> None:
    given = json.loads(path.read_text())
    run = run_triton if given["source"].endswith(".py") else run_cuda
    trials = lanewise.sweep(
        functools.partial(run, path.parent, given), {"configuration": given["configurations"]}
    )
    times = [trial.parameters["configuration"]["milliseconds"] for trial in trials]
    ratios = []
    for trial, measured in zip(trials, times, strict=True):
        modelled = trial.duration_ns / 1e6
        ratios.append(modelled / measured)
        values = trial.parameters["configuration"]["defines"].values()
        print(f"  {modelled:9.3f} ms, measured {measured:9.3f}", *values, trial.error or "")
    print(
        f"{path.stem}: {len(times)} configurations that span {max(times) / min(times):.1f} times; "
        f"the pick is {times[0] / min(times) - 1:.1%} slower than the best; "
        f"the median of modelled over measured time is {statistics.median(ratios):.2f}",
        flush=True,
    )


if __name__ == "__main__":
    for found in sorted(Path(sys.argv[1]).glob("*.json")):
        if found.stem in sys.argv[2:] or not sys.argv[2:]:
            compare(found)
