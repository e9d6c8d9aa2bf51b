#!/usr/bin/env python3
"""Time from an edit to its diagnostics, for each shader of 200 to 400 lines in a folder.

usage: bench/editor.py FOLDER
"""

import statistics
import sys
import time
from pathlib import Path

from lsp_client import Client
from measure import LANEWISE

TARGET = 150  # milliseconds
SUFFIXES = {".hlsl", ".slang", ".vert", ".frag", ".comp"}


def time_edits(client: Client, name: str, text: str) -> float | None:
    """Each edit adds a different function, so that no result can be used again."""
    client.edit(name, text)
    if any(d["severity"] == 1 and "code" not in d for d in client.diagnostics(name)):
        return None
    times = []
    for number in range(15):
        start = time.perf_counter()
        client.edit(name, f"{text}\nfloat edited() {{ return {number}.0; }}\n")
        client.diagnostics(name)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main(folder: Path) -> None:
    client = Client([LANEWISE, "lsp"], folder)
    client.start()
    times = []
    for path in sorted(p for p in folder.rglob("*") if p.suffix in SUFFIXES):
        name, text = str(path.relative_to(folder)), path.read_text(errors="replace")
        if 200 <= text.count("\n") <= 400 and (took := time_edits(client, name, text)):
            print(f"{took:6.0f} ms  {took / TARGET:.2f} of the target  {name}")
            times.append(took)
    client.stop()
    print(f"median of {len(times)} shaders: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
