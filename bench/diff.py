#!/usr/bin/env python3
"""Time a diff of a folder's SPIR-V against the same after spirv-opt -O.

usage: bench/diff.py FOLDER
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import LANEWISE, THREADS, median

TARGET = 2  # seconds


def main(folder: Path, work: Path) -> None:
    for file in folder.rglob("*.spv"):
        old, new = (work / side / file.relative_to(folder) for side in ("old", "new"))
        for copy in (old, new):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        subprocess.run(["spirv-opt", "-O", old, "-o", new], capture_output=True)
    words: list[str | Path] = [LANEWISE, "diff", "--no-config", work / "old", work / "new"]
    print(subprocess.run(words, capture_output=True, text=True).stdout.partition("\n")[0])
    for label, extra in THREADS.items():
        ours = median([*words, *extra], 9)
        print(f"{label}: {ours:.3f} s, {ours / TARGET:.2f} of the target")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
