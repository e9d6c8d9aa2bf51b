#!/usr/bin/env python3
"""Time `profile`, with its advice, on a table of launches, against an older lanewise.

usage: bench/launches.py OLDER TABLE FOLDER [OPTIONS OF PROFILE]

TABLE has the columns cubin, kernel, card, clock_mhz and launch, as bench/measured.csv does. FOLDER
holds the cubins. A card that is not built in is a file in cards/ beside the table. The options go
to this lanewise alone.
"""

import csv
import shlex
import statistics
import sys
from pathlib import Path

from measure import LANEWISE, seconds


def words_for(row: dict[str, str], table: Path, folder: Path) -> list[str | Path]:
    card = table.parent / "cards" / f"{row['card']}.json"
    return [
        "profile",
        folder / row["cubin"],
        f"--kernel={row['kernel']}",
        f"--target={card if card.exists() else row['card']}",
        f"--clock={row['clock_mhz']}",
        *shlex.split(row["launch"]),
    ]


def main(older: Path, table: Path, folder: Path, options: list[str]) -> None:
    pairs = []
    for row in csv.DictReader(table.read_text().splitlines()):
        words = words_for(row, table, folder)
        times = []
        for command in [older, *words], [LANEWISE, *words, *options]:
            # This puts the disassembly in the cache.
            seconds([command[0], "check", *words[1:3]])
            times.append(seconds(command, check=True) or 0)
        pairs.append(times)
        print(f"{times[0]:6.2f} s, now {times[1]:5.2f} s  {row['kernel']}", flush=True)
    before, now = map(sum, zip(*pairs, strict=True))
    typical = statistics.median(old / new for old, new in pairs)
    print(f"{len(pairs)} launches: {before:.1f} s, now {now:.1f} s", end=", ")
    print(f"{before / now:.1f} times as fast; the median launch is {typical:.1f} times as fast")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
