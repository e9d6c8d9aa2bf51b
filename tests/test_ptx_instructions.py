"""PTX's instructions give their documented results, as ptxas compiles them for each generation.

The table is in ptx/. Its results are computed in Python from the manual's definitions.
"""

import functools

import numpy as np
import pytest
from conftest import cuda_tool
from ptx import conversions, floats, integers, matrices, memory
from ptx.kernels import THREADS, Kernel, with_constant
from ptx.values import ROWS

GROUPS = {
    "integers": (integers.arithmetic, integers.logic, integers.video),
    "floats": (floats.arithmetic, floats.halves, floats.approximations),
    "comparisons": (floats.comparisons,),
    "conversions": (conversions.with_integers, conversions.between_floats),
    "memory": (memory.accesses, memory.atomics),
    "warp": (memory.warp, matrices.matrices),
}
TARGETS = {"sm_75": 75, "sm_86": 86, "sm_90": 90, "sm_100a": 100, "sm_120a": 120}


@functools.cache
def cases_of(group):
    cases = [case for table in GROUPS[group] for case in table()]
    return [*cases, *filter(None, map(with_constant, cases))]


@pytest.mark.long
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("group", GROUPS)
def test_documented_results(lanewise, group, target):
    kernel = Kernel([c for c in cases_of(group) if c.since <= TARGETS[target] <= c.until])
    lanewise.write({"table.ptx": kernel.text(target)})
    lanewise.tool(cuda_tool("ptxas"), f"-arch={target}", "table.ptx", "-o", "table.cubin")
    options = ["--counts-only", f"--block={THREADS}", f"--grid={ROWS // THREADS}"]
    for n, array in enumerate(kernel.arrays()):
        np.save(lanewise.folder / f"{n}.npy", array)
        options.append(f"--arg=bytes:@{n}.npy")
    lanewise("profile", "table.cubin", *options, "--save=0=results.npy")
    results = np.load(lanewise.folder / "results.npy").view("u8").reshape(-1, ROWS)
    assert list(kernel.mismatches(results)) == []
