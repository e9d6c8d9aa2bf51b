#!/usr/bin/env python3
"""Profile each CUDA program in a folder, and say how it ended.

usage: bench/programs.py FOLDER [OPTIONS OF PROFILE]

A program is FOLDER/NAME/NAME, linked with `-cudart shared`, and runs in its own folder.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from measure import LANEWISE

LIMIT = 600


def run(program: Path, options: list[str]) -> str:
    words = ["timeout", str(LIMIT), str(LANEWISE), "profile", "--format=json", *options]
    start = time.perf_counter()
    done = subprocess.run(
        [*words, "--", program], cwd=program.parent, capture_output=True, stdin=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    report = json.loads(done.stdout)
    ending = report["program"]
    failures = [failure["message"].splitlines()[0] for failure in report["failures"]]
    said = "out of time" if seconds >= LIMIT else f"status {ending['exit_status']}"
    return f"{said}, {ending['launches']} launches, {seconds:.0f} s {' '.join(failures)}"


def main(folder: Path, options: list[str]) -> None:
    for home in sorted(folder.resolve().iterdir()):
        if (home / home.name).is_file():
            print(f"{home.name}: {run(home / home.name, options)}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
