"""Holds both halves of lanewise to account on random programs.

A run's results equal those of the same code on the host, and no value behaves otherwise than the
analysis says. They draw no finding, unless a barrier is left out. LANEWISE_RANDOM_BATCHES sets
how many batches of each language there are.
"""

import os
import subprocess

import numpy as np
import pytest
from conftest import cuda_tool
from random_programs import CUDA, GROUPS, LIMIT, SCALAR, WORDS, Program, host_source

BATCH = 20
FIRST = int(os.environ.get("LANEWISE_RANDOM_FIRST", 0))
BATCHES = range(FIRST, FIRST + int(os.environ.get("LANEWISE_RANDOM_BATCHES", 2)))
ARCHITECTURES = [86, 120, 75, 90, 80]


def host_results(lanewise, programs):
    data = np.random.default_rng(0).integers(0, LIMIT, WORDS, dtype=np.uint32)
    np.save(lanewise.folder / "data.npy", data)
    lanewise.write({"host.cpp": host_source(programs)})
    lanewise.tool("g++", "-w", "host.cpp", "-o", "host")
    out = subprocess.run([lanewise.folder / "host"], input=data.tobytes(), capture_output=True)
    ends = np.cumsum([p.threads * GROUPS for p in programs])
    return np.split(np.frombuffer(out.stdout, np.uint32).reshape(-1, 4), ends)[:-1]


def run(lanewise, file, p, values, *options, status):
    """Any finding gives status 1."""
    name = p.name if file.endswith(".cubin") else "main"
    launch = [
        f"--kernel={name}",
        f"--wave={p.wave}",
        f"--grid={GROUPS}",
        "--block={},{}".format(*p.shape),
    ]
    words = [*launch, *options, *(f"--arg={v}" for v in values)]
    return lanewise("profile", "--counts-only", "--fail-on=hint", file, *words, status=status)


def hold_to_account(lanewise, files, programs):
    claims = np.zeros(2, int)
    for file, p, expected in zip(files, programs, host_results(lanewise, programs), strict=True):
        name = p.name if file.endswith(".cubin") else "main"
        values = [f"u32[{len(expected)},5]=0", "@data.npy", f"u={SCALAR}"]
        run(lanewise, file, p, values, "--save=0=out.npy", status=0)
        assert (np.load(lanewise.folder / "out.npy")[:, :4] == expected).all(), p.name
        claims += list(
            map(
                int, lanewise.tool("observe", file, name, p.wave, GROUPS, *p.shape, *values).split()
            )
        )[:2]
    print("claims", *claims)
    assert (claims > 100 * len(programs)).all()


@pytest.mark.parametrize("batch", BATCHES)
def test_kernels(lanewise, batch):
    programs = [Program(2 * (batch * BATCH + n), wave=32) for n in range(BATCH)]
    lanewise.write({"all.cu": CUDA + "".join(p.cuda() for p in programs)})
    target = f"-arch=sm_{ARCHITECTURES[batch % len(ARCHITECTURES)]}"
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-lineinfo", "-w", target, "all.cu")
    hold_to_account(lanewise, ["all.cubin"] * BATCH, programs)


@pytest.mark.parametrize("batch", BATCHES)
def test_shaders(lanewise, batch):
    programs = [Program(2 * (batch * BATCH + n) + 1) for n in range(BATCH)]
    for n, p in enumerate(programs):
        lanewise.write({f"{p.name}.comp": p.glsl()})
        binary = f"{p.name}.spv"
        lanewise.tool(
            "glslangValidator", "-g", "--target-env", "vulkan1.1", f"{p.name}.comp", "-o", binary
        )
        # Optimised code has phis, and no variables or calls.
        if n % 2:
            lanewise.tool("spirv-opt", "-O", binary, "-o", binary)
    hold_to_account(lanewise, [f"{p.name}.spv" for p in programs], programs)


@pytest.mark.parametrize("batch", BATCHES[::2])
def test_a_missing_barrier_is_found(lanewise, batch):
    seeds = range(batch * BATCH, batch * BATCH + BATCH // 2)
    kernels = [p for seed in seeds if (p := Program(2 * seed, wave=32)).omit_a_barrier()]
    shaders = [p for seed in seeds if (p := Program(2 * seed + 1)).omit_a_barrier()]
    lanewise.write({f"{p.name}.comp": p.glsl() for p in shaders})
    lanewise.write({"all.cu": CUDA + "".join(p.cuda() for p in kernels)})
    target = f"-arch=sm_{ARCHITECTURES[batch % len(ARCHITECTURES)]}"
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-lineinfo", "-w", target, "all.cu")
    values = ["u32[8192]=0", f"u32[{WORDS}]=random:0..{LIMIT - 1}", f"u={SCALAR}"]
    for p in kernels + shaders:
        file = "all.cubin" if p in kernels else f"{p.name}.comp"
        assert "[data-race]" in run(lanewise, file, p, values, status=1).stdout, p.name
    print("racy", len(kernels), len(shaders))
    assert kernels and shaders
