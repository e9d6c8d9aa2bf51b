#!/usr/bin/env python3
"""Profile each CUDA program in a folder, and say how it ended and how long it took.

usage: bench/programs.py FOLDER [--older PROGRAM [--older-limit SECONDS]] [OPTIONS OF PROFILE]

A program is FOLDER/NAME/NAME, linked with `-cudart shared`, and runs in its own folder. With an
older lanewise, the totals are those of the programs that end with status 0 under this one. A run
that is stopped at its limit counts as the limit, so the ratio is then a lower bound.
"""

import argparse
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from measure import LANEWISE

LIMIT = 600


@dataclass
class Run:
    seconds: float
    ending: str


def run(lanewise: Path, program: Path, options: list[str], limit: int) -> Run:
    words = ["timeout", "-k5", str(limit), str(lanewise), "profile", "--format=json", *options]
    start = time.perf_counter()
    done = subprocess.run(
        [*words, "--", program], cwd=program.parent, capture_output=True, stdin=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    if seconds >= limit:
        return Run(limit, "out of time")
    report = json.loads(done.stdout)
    failures = [failure["message"].splitlines()[0] for failure in report["failures"]]
    return Run(seconds, ": ".join([f"status {report['program']['exit_status']}", *failures[:1]]))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--older", type=Path)
    parser.add_argument("--older-limit", type=int, default=LIMIT)
    given, options = parser.parse_known_args()
    pairs = []
    for home in sorted(given.folder.resolve().iterdir()):
        if not (home / home.name).is_file():
            continue
        now = run(LANEWISE, home / home.name, options, LIMIT)
        said = f"{home.name}: {now.seconds:.1f} s, {now.ending}"
        if given.older and now.ending == "status 0":
            before = run(given.older.resolve(), home / home.name, [], given.older_limit)
            said += f"; before, {before.seconds:.1f} s, {before.ending}"
            if before.ending in ("status 0", "out of time"):
                pairs.append((before.seconds, now.seconds))
        print(said, flush=True)
    if pairs:
        old, new = map(sum, zip(*pairs, strict=True))
        print(f"{len(pairs)} programs: {old:.0f} s, now {new:.0f} s, {old / new:.1f} times as fast")


if __name__ == "__main__":
    main()
