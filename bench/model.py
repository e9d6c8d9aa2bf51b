#!/usr/bin/env python3
"""Measure how many warp instructions the cycle model replays in a second, on one core.

usage: bench/model.py [OLDER]

`--sweep warps` replays the same traces many times, so the time that it adds is the model's alone.
The second figure is for one replay, with the interpreter's work to choose and trace its blocks.
The card has one SM, so that every block of a small grid is replayed. OLDER is an older
lanewise, whose time for the model with its tracing is compared with this one's.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from interpreter import ROUNDS, Launch
from measure import median

SIZES = {"naive_sgemm": 128, "tiled_sgemm": 128, "reduction": 1 << 14, "divergent": 1 << 13}


def run(words: list[str | Path]) -> tuple[int, float]:
    launch = json.loads(subprocess.check_output([*words, "--format=json"]))["launches"][0]
    return launch["estimates"]["instructions_modelled"], median(words, 3 * ROUNDS)


def with_model(counting: list[str | Path]) -> list[str | Path]:
    return [word for word in counting if word != "--counts-only"] + ["--no-advice"]


def model_seconds(counting: list[str | Path]) -> float:
    return median(with_model(counting), 3) - median(counting, 3)


def measure(kernel: str, card: Path, older: str | None) -> None:
    launch = [*Launch(kernel, SIZES[kernel]).lanewise(), "-j1", f"--target={card}"]
    counting = [*launch, "--no-checks"]
    timing = with_model(counting)
    (once, brief), (swept, long) = run(timing), run([*timing, "--sweep=warps"])
    alone, whole = (swept - once) / (long - brief), once / (brief - median(counting, 3 * ROUNDS))
    said = f"{kernel}: {alone / 1e6:.1f} million a second; {whole / 1e6:.1f} with tracing"
    if older:
        before = [older, *launch[1:]]
        ratios = [model_seconds(before) / model_seconds(counting) for _ in range(ROUNDS)]
        said += f", which is {statistics.median(ratios):.1f} times the older rate"
    print(said, flush=True)


def main(older: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        card = Path(folder) / "one.json"
        card.write_text(json.dumps({"like": "a6000", "sms": 1}))
        for kernel in SIZES:
            measure(kernel, card, older)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(sys.argv[1] if sys.argv[1:] else None)
