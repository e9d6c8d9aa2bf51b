"""Holds the folders' includes to the table in docs/architecture.md."""

import re

from conftest import ROOT

SOURCE = ROOT / "src"
ROWS = re.findall(
    r"^\| `([a-z/]+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M
)


def folder_of(path):
    return "/".join(path.split("/")[: 2 if path.startswith(("isa/", "analysis/ssa/")) else 1])


def test_folders_include_only_what_they_may():
    allowed = {}
    for folder, uses in ROWS:  # a row can only name those above it, so there is no cycle
        allowed[folder] = {folder}.union(*(allowed[name] for name in re.findall("`(.*?)`", uses)))
    files = [p for p in SOURCE.rglob("*") if p.suffix in (".c", ".h", ".inc", ".def", ".js")]
    assert {folder_of(str(p.relative_to(SOURCE))) for p in files} == allowed.keys()
    for path in files:
        own, text = folder_of(str(path.relative_to(SOURCE))), path.read_text()
        included = {folder_of(name) for name in re.findall(r'#include "(\S+/\S+)"', text)}
        assert included <= allowed[own], path
        assert own == "os" or "<uv.h>" not in text, path
    assert "analysis" not in allowed["exec"]
