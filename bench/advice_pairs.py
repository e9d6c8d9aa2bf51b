#!/usr/bin/env python3
"""Score the first advice on public pairs of a slow kernel and its author's faster version.

usage: bench/advice_pairs.py FOLDER [LIST]

FOLDER has a checkout of each repository in LIST (collections/pairs.txt), named OWNER_NAME. The
first 30 pairs count in which both kernels run, and the model also finds the second 10% faster.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import LANEWISE, ROOT

WANTED = 30


def profile(folder: Path, line: str, options: list[str]) -> Any:
    file, kernel, grid, block, *own = line.split()
    shape = [f"--kernel={kernel}", f"--grid={grid}", f"--block={block}"]
    words = [str(LANEWISE), "profile", file, *shape, *own, *options, "--format=json"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    launches = json.loads(done.stdout)["launches"] if done.stdout else []
    if not launches:
        print(f"| `{kernel}` | left out: {done.stderr[:200]!r} |")
    return launches[0] if launches else None


def main() -> None:
    listed = Path(sys.argv[2]) if sys.argv[2:] else ROOT / "bench" / "collections" / "pairs.txt"
    counted = named = close = 0
    print("| Slow kernel | The author's change | First advice | Advised time | Faster version |")
    for pair in listed.read_text().split("\n\n")[1:]:
        heading, slow, fast = pair.splitlines()
        repository, kinds, *options = heading.split()
        folder = Path(sys.argv[1]) / repository.replace("/", "_")
        before = profile(folder, slow, options)
        after = before and profile(folder, fast, [*options, "--no-advice"])
        if not after:
            continue
        left = after["estimates"]["cycles"] / before["estimates"]["cycles"]
        first: Any = next(iter(before["advice"]), {"kind": "", "gain": 0, "worthwhile": False})
        advised = first.get("cycles", 0) / before["estimates"]["cycles"]
        row = f"`{slow.split()[1]}` | {kinds} | {first['kind']} | {advised:.3f} | {left:.3f}"
        print(f"| {row} |{' left out: no faster' if left > 0.9 else ''}", flush=True)
        if left > 0.9:
            continue
        is_named = first["worthwhile"] and first["kind"] in kinds.split(",")
        counted += 1
        named += is_named
        close += is_named and abs(advised / left - 1) <= 0.25
        if counted == WANTED:
            break
    print(f"named in {named} of {counted}; within 25% in {close} of those")


if __name__ == "__main__":
    main()
