#!/usr/bin/env python3
"""Tune the costliest kernel of each of 30 programs, and run the program's check on the patches.

usage: bench/tune.py FOLDER [NAME...]

FOLDER is the `src` of HeCBench, and collections/tune.txt lists its programs. One that does not pass
its check unedited is left out. `profile` and `tune` are timed on a capture, with empty caches.
"""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from measure import LANEWISE, ROOT

WANTED = 30
FLAGS = ("-std=c++17", "--expt-relaxed-constexpr", "--extended-lambda")  # as in the Makefiles
PROGRAM_LIMIT = 100  # seconds


class Run(NamedTuple):
    report: Any
    said: str
    wall: float
    cpu: float


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def lanewise(folder: Path, command: str, *words: str, limit: int = 900) -> Run:
    wall, cpu = time.perf_counter(), cpu_seconds()
    done = subprocess.run(
        ["timeout", str(limit), LANEWISE, command, "--format=json", *FLAGS, *words],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
    )
    report = json.loads(done.stdout) if done.returncode in (0, 1) and done.stdout else None
    return Run(report, done.stderr, time.perf_counter() - wall, cpu_seconds() - cpu)


def run_program(folder: Path, arguments: list[str], *options: str) -> Run:
    words = ["main.cu", *options, "--", *arguments]
    return lanewise(folder, "profile", *words, limit=PROGRAM_LIMIT)


def passes(run: Run) -> bool:
    return bool(run.report) and "PASS" in run.said and "FAIL" not in run.said


def patch_passes(source: Path, arguments: list[str], patch: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(source, Path(scratch) / source.name)
        applied = subprocess.run(["patch", "-s", "-p1", "-i", patch], cwd=folder)
        options = ("--counts-only", "--launch-count=1")
        return not applied.returncode and passes(run_program(folder, arguments, *options))


def gain(tuning: Any, with_marked: bool) -> float:
    times = [step["duration_ns"] for step in tuning["steps"] if with_marked or not step["marked"]]
    return float(1 - min(times, default=tuning["duration_ns"]) / tuning["duration_ns"])


class Row(NamedTuple):
    safe_gain: float
    gain: float
    patches_pass: bool
    wall_ratio: float
    cpu_ratio: float


def measure(source: Path, arguments: list[str], scratch: Path) -> Row | None:
    whole = run_program(source, arguments, "--no-advice")
    if not passes(whole):
        print(f"| {source.name} | left out: {whole.said[-100:]!r} |")
        return None
    costliest = whole.report["launches"][0]
    capture = str(scratch / "capture")
    chosen = (f"--launch-skip={costliest['first_launch']}", "--launch-count=1")
    run_program(source, arguments, *chosen, "--counts-only", f"--capture={capture}")
    profile = lanewise(source, "profile", capture, "main.cu", f"--cache-dir={scratch / 'a'}")
    patches = [scratch / "safe.diff", scratch / "all.diff"]
    options = (f"--patch={patches[0]}", f"--patch-all={patches[1]}", f"--cache-dir={scratch / 'b'}")
    tune = lanewise(source, "tune", capture, "main.cu", *options)
    ratios = tune.wall / profile.wall, tune.cpu / profile.cpu
    if not tune.report:
        print(f"| {source.name} | not tuned: {tune.said[-200:]!r} |")
        return Row(0, 0, True, *ratios)
    tuning = tune.report["tuning"]
    distinct = {patch.read_bytes().partition(b"\n")[2]: patch for patch in patches}
    good = all(patch_passes(source, arguments, patch) for text, patch in distinct.items() if text)
    row = Row(gain(tuning, False), gain(tuning, True), good, *ratios)
    kinds = ", ".join(step["kind"] for step in tuning["steps"])
    print(
        f"| {source.name} | {row.safe_gain:.0%} | {row.gain:.0%} | {kinds} | {good} |",
        f"{len(tuning['attempts'])} | {row.wall_ratio:.1f} | {row.cpu_ratio:.1f} |",
    )
    return row


def main() -> None:
    folder, names = Path(sys.argv[1]), sys.argv[2:]
    rows: list[Row] = []
    print("| Program | Safe gain | With marked | Steps | Patches pass | Tried | Time | CPU time |")
    for line in (ROOT / "bench" / "collections" / "tune.txt").read_text().splitlines():
        name, *arguments = line.split()
        if name == "#" or len(rows) == WANTED or (names and name not in names):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            row = measure(folder / f"{name}-cuda", arguments, Path(scratch))
        rows += [row] if row else []
        sys.stdout.flush()
    print(f"{sum(row.gain >= 0.1 for row in rows)} of {len(rows)} gain 10%,", end=" ")
    print(f"{sum(row.safe_gain >= 0.1 for row in rows)} of them with safe steps alone")
    print(f"{sum(not row.patches_pass for row in rows)} have a patch that fails")
    print(
        f"median time: {statistics.median(row.wall_ratio for row in rows):.1f} profiles;", end=" "
    )
    print(f"in CPU time, {statistics.median(row.cpu_ratio for row in rows):.1f}")


if __name__ == "__main__":
    main()
