#!/usr/bin/env python3
"""Time from an edit to its diagnostics, for each shader of 200 to 400 lines in a folder.

usage: bench/editor.py FOLDER [OLDER]

OLDER is an older lanewise, which then gets the same edits.
"""

import os
import statistics
import sys
import tempfile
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


def main(folder: Path, older: list[str], cache: str) -> None:
    environment = {**os.environ, "LANEWISE_CACHE_DIR": cache}
    clients = [Client([str(path), "lsp"], folder, environment) for path in (LANEWISE, *older)]
    for client in clients:
        client.start()
    times = []
    for path in sorted(p for p in folder.rglob("*") if p.suffix in SUFFIXES):
        name, text = str(path.relative_to(folder)), path.read_text(errors="replace")
        if 200 <= text.count("\n") <= 400 and (took := time_edits(clients[0], name, text)):
            before = time_edits(clients[1], name, text) if older else None
            faster = f"{before / took:4.1f} times as fast  " if before else ""
            print(f"{took:6.0f} ms  {took / TARGET:.2f} of the target  {faster}{name}", flush=True)
            times.append(took)
    for client in clients:
        client.stop()
    print(f"median of {len(times)} shaders: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as empty:
        main(Path(sys.argv[1]).resolve(), [os.path.abspath(path) for path in sys.argv[2:]], empty)
