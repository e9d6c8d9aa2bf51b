"""Timing of commands, for the benchmarks beside this file."""

import statistics
import subprocess
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LANEWISE = ROOT / "build" / "lanewise"
THREADS: dict[str, list[str]] = {"one thread": ["-j1"], "all threads": []}


def seconds(
    words: list[str | Path], limit: float | None = None, check: bool = False
) -> float | None:
    """The wall time of a command, or None if it passes the limit. `check` refuses a failure."""
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        # Waiting with a timeout polls, which would add to short times.
        timer = threading.Timer(limit or 3600, process.kill)
        timer.start()
        process.wait()
        timer.cancel()
    elapsed = time.perf_counter() - start
    if check and process.returncode > 1:
        raise subprocess.CalledProcessError(process.returncode, words)
    return None if limit and elapsed >= limit else elapsed


def median(words: list[str | Path], rounds: int) -> float:
    return statistics.median(seconds(words) or 0 for _ in range(rounds))
