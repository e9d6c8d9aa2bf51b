#!/usr/bin/env python3
"""Compare cold and warm runs of lanewise on a folder of HLSL with one slangc call per shader.

usage: bench/tree.py FOLDER

The baseline compiles the entry point `main` of each .hlsl file, one after another.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import LANEWISE, ROOT, THREADS, median, seconds

SLANGC = ROOT / ".tools" / "slang" / "slangc"
STAGES = {"VS": "vertex", "PS": "fragment"}


def baseline(files: list[Path], output: Path) -> float:
    total = 0.0
    for file in files:
        flags = f"-target spirv -O0 -g1 -entry main -stage {STAGES.get(file.stem[-2:], 'compute')}"
        total += seconds([SLANGC, file, *flags.split(), "-o", output]) or 0
    return total


def main(folder: Path) -> None:
    files = sorted(folder.rglob("*.hlsl"))
    with tempfile.TemporaryDirectory() as scratch:
        theirs = baseline(files, Path(scratch, "out.spv"))
        print(f"slangc: {theirs:.1f} s for {len(files)} shaders")
        for label, extra in THREADS.items():
            words: list[str | Path] = [LANEWISE, "check", folder, "--compiler", "slang", *extra]
            words += ["--stats", "--cache-dir", Path(scratch, label)]
            cold, warm = median(words, 1), median(words, 9)
            done = subprocess.run(words, capture_output=True, text=True)
            print(f"lanewise, {label}: cold {cold:.1f} s, 1/{theirs / cold:.1f} of that")
            print(f"  warm {warm:.3f} s, 1/{cold / warm:.0f} of cold")
            print(" ", *re.findall(r"compiler runs: \d+", done.stderr), "when warm")
        print(done.stdout.splitlines()[-1])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
