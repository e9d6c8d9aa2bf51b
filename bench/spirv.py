#!/usr/bin/env python3
"""Compare one run of lanewise on a folder's SPIR-V with spirv-lint on each file.

usage: bench/spirv.py FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

from measure import LANEWISE, THREADS, median, seconds

LIMIT = 5


def main(folder: Path) -> None:
    files = sorted(folder.rglob("*.spv"))
    # A file that spirv-lint never finishes is left out of its time, but not out of lanewise's.
    times = [seconds(["spirv-lint", file], LIMIT) for file in files]
    theirs = sum(time or 0 for time in times)
    print(f"spirv-lint: {theirs:.2f} s for {len(files)} files, less {times.count(None)} timed out")

    words: list[str | Path] = [LANEWISE, "check", "--no-config", "--format", "json", *files]
    for label, extra in THREADS.items():
        ours = median([*words, *extra], 9)
        print(f"lanewise, {label}: {ours:.3f} s, 1/{theirs / ours:.0f} of that")

    done = subprocess.run(["/usr/bin/time", "-f", "%M", *words], capture_output=True, text=True)
    report = json.loads(done.stdout)
    print(f"peak memory: {int(done.stderr.split()[-1]) / 1024:.0f} MB")
    print(f"{report['analysed']} entry points analysed, {len(report['failures'])} failures")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
