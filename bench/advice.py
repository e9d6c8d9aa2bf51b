#!/usr/bin/env python3
"""Compare the gain that each kind of advice foretells with that of the real fix, in the model.

usage: bench/advice.py
"""

import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from measure import LANEWISE, ROOT


class Pair(NamedTuple):
    kind: str
    file: Path
    before: str  # the kernel, the grid and the block
    after: str
    options: str = ""

    def words(self, launch: str) -> list[str]:
        kernel, grid, block = launch.split()
        shape = [f"--kernel={kernel}", f"--grid={grid}", f"--block={block}"]
        return [str(self.file), *shape, *self.options.split()]


def mended(kind: str, file: Path, kernel: str, shape: str, options: str = "") -> Pair:
    return Pair(kind, file, f"{kernel}<false> {shape}", f"{kernel}<true> {shape}", options)


FIXES, ADVICE = (ROOT / "tests" / "kernels" / name for name in ("fixes.cu", "advice.cu"))
IN_ORDER = "--arg=where=i32[]=iota"

# The fix changes a few instructions, so the gain is foretold closely.
LOCAL_FIXES = [
    mended("coalesce", FIXES, "coalesce", "504 256"),
    mended("pad", FIXES, "pad", "1008 256"),
    mended("uniform-branch", FIXES, "uniform_branch", "1008 256"),
    mended("batch-loads", FIXES, "batch_loads", "84 32"),
    mended("occupancy", FIXES, "occupancy", "8064 128"),
    mended("constant-index", FIXES, "constant_index", "1008 256"),
    mended("local-memory", FIXES, "local_memory", "1008 256"),
]
REWRITES = [
    Pair("more-blocks", ADVICE, "blur_planes 1 256", "blur_planes 504 256", "--arg=planes=2016"),
    Pair("more-blocks", ADVICE, "iterate 2 1024", "iterate 64 32"),
    Pair("block-shape", ADVICE, "pick 65536 1", "pick 256 256", IN_ORDER),
    Pair("block-shape", ADVICE, "pick 32768 32", "pick 4096 256", f"{IN_ORDER} --target=h100"),
    Pair("vectorise", ADVICE, "brighten<false> 32768 256", "brighten<true> 8192 256"),
    Pair("vectorise", ADVICE, "block_sums<false> 8192 128", "block_sums<true> 2048 128"),
    Pair("more-blocks", ADVICE, "scale_rows<false> 8 128", "scale_rows<true> 128 256"),
    Pair("block-shape", ADVICE, "scale_rows<false> 1024 1", "scale_rows<true> 128 256"),
    mended("single-precision", ADVICE, "horner", "1008 256"),
    mended("aggregate-atomics", ADVICE, "total", "1008 256"),
    mended("divide-by-constant", ADVICE, "digits", "1008 256", "--arg=base=7"),
    mended("keep-on-chip", ADVICE, "centre", "512 256"),
    mended("batch-loads", ADVICE, "copy_eight", "84 32"),
]


def profile(words: list[str]) -> Any:
    text = subprocess.check_output([LANEWISE, "profile", *words, "--format=json"])
    return json.loads(text)["launches"][0]


def main() -> None:
    print("| Advice | Kernel | Time saved, as advised | Time saved by the real fix |")
    print("|---|---|---|---|")
    for pair in LOCAL_FIXES + REWRITES:
        before = profile(pair.words(pair.before))
        after = profile([*pair.words(pair.after), "--no-advice"])
        advised = next(a["gain"] for a in before["advice"] if a["kind"] == pair.kind)
        real = 1 - after["estimates"]["cycles"] / before["estimates"]["cycles"]
        name = pair.before.split()[0].removesuffix("<false>")
        print(f"| `{pair.kind}` | `{name}` | {advised:.0%} | {real:.0%} |", flush=True)


if __name__ == "__main__":
    main()
