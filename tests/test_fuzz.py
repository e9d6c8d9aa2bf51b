"""Replays the inputs that once broke each fuzz target, under the sanitizers."""

import pytest
from conftest import TESTS

INPUTS = TESTS / "fuzz" / "inputs"


@pytest.mark.parametrize("target", sorted(folder.name for folder in INPUTS.iterdir()))
@pytest.mark.quick
def test_regressions(lanewise, target):
    files = sorted((INPUTS / target).iterdir())
    assert lanewise.tool("fuzz_replay", target, *files).count(": survived\n") == len(files)
