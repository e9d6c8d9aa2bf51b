#!/usr/bin/env python3
"""Does lanewise pick a configuration that is near the measured best?

    PYTHONPATH=build/runtime/python bench/configurations.py FOLDER

Each NAME.json in the folder is one set. It has `source`, `kernel`, `target` and `args`, and
`configurations`, each with `defines`, `grid`, `block` and its measured `milliseconds`.
"""

import json
import sys
from pathlib import Path

import lanewise


def compare(path: Path) -> None:
    given = json.loads(path.read_text())
    configurations = given["configurations"]

    def run(index: int) -> lanewise.Report:
        chosen = configurations[index]
        return lanewise.profile(
            path.parent / given["source"],
            kernel=given["kernel"],
            target=given["target"],
            args=given["args"],
            defines=chosen["defines"],
            grid=chosen["grid"],
            block=chosen["block"],
            exact=False,
            advice=False,
            checks=False,
        )

    trials = lanewise.sweep(run, {"index": range(len(configurations))})
    times = [configurations[trial.parameters["index"]]["milliseconds"] for trial in trials]
    for trial, measured in zip(trials, times, strict=True):
        print(f"  {trial.duration_ns / 1e6:9.3f} ms, measured {measured:9.3f}", trial.error or "")
    print(
        f"{path.stem}: {len(times)} configurations that span {max(times) / min(times):.1f} times; "
        f"the pick is {times[0] / min(times) - 1:.1%} slower than the best",
        flush=True,
    )


if __name__ == "__main__":
    for found in sorted(Path(sys.argv[1]).glob("*.json")):
        compare(found)
