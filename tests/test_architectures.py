"""Every architecture that nvdisasm knows, cubins of other CUDA releases, and the cards' queries."""

import json
import re

import numpy as np
import pytest
from conftest import ROOT, cuda_tool
from test_programs import nvcc, profile

# The switch is a jump table in which some entries share a target. The rest reads each part of
# constant bank 0 that a launch sets, and a variable of each kind.
PTX = """.version 7.8
.target sm_75
.address_size 64
.global .u32 bonus = 1000;
.const .u32 weights[2] = {3, 5};
.extern .shared .align 4 .b8 dynamic[];
.visible .entry k(.param .u64 out, .param .u32 step) {
    .reg .u32 t, x, y, place;
    .reg .u64 p;
    .shared .align 4 .b8 row[256];
    mov.u32 t, %tid.x;
    rem.u32 y, t, 6;
    cases: .branchtargets one, two, one, three, two, four;
    brx.idx y, cases;
one:
    ld.global.u32 x, [bonus];
    bra done;
two:
    ld.const.u32 x, [weights + 4];
    bra done;
three:
    mov.u32 x, %dynamic_smem_size;
    bra done;
four:
    ld.param.u32 y, [step];
    div.u32 x, t, y;
done:
    mov.u32 y, row;
    mad.lo.u32 place, t, 4, y;
    st.shared.u32 [place], x;
    mov.u32 x, %nctaid.y;
    st.shared.u32 [dynamic], x;
    bar.sync 0;
    xor.b32 place, place, 4;
    ld.shared.u32 x, [place];
    ld.shared.u32 y, [dynamic];
    mov.u32 place, %ntid.x;
    mad.lo.u32 x, y, place, x;
    ld.param.u64 p, [out];
    cvta.to.global.u64 p, p;
    mad.wide.u32 p, t, 4, p;
    st.global.u32 [p], x;
    ret;
}
"""
BY_CASE = [[1000, 5, 1000, 16, 5, t // 3][t % 6] for t in range(64)]
EXPECTED = [BY_CASE[t ^ 1] + 2 * 64 for t in range(64)]
# The warps that an SM holds, from the CUDA Programming Guide and CCCL's arch_traits.h
WARPS = {75: 32, 80: 64, 86: 48, 87: 48, 88: 48, 89: 48, 90: 64, 100: 64, 101: 48, 103: 64}
WARPS |= {107: 32, 110: 48, 120: 48, 121: 48}
OLDER = [(11, "sm_75"), (11, "sm_86"), (11, "sm_90"), (12, "sm_90a"), (12, "sm_120")]


def assemble(lanewise, release, target, name="k.cubin", ptx=PTX):
    lanewise.write({"k.ptx": ptx})
    lanewise.tool(str(ROOT / f".tools/ptxas-{release}/ptxas"), "-arch", target, "k.ptx", "-o", name)


def known_to_nvdisasm(lanewise):
    said = lanewise.tool(str(cuda_tool("nvdisasm")), "--help")
    return [f"sm_{name}" for name in re.findall(r"'SM(\d+[af]?)'", said)]


def number_of(target):
    return int(re.search(r"\d+", target)[0])


def check_cubin(lanewise, target):
    report = lanewise.json("k.cubin", "--target", target, "--block=64")
    (kernel,) = report["kernels"]
    assert kernel["occupancy"]["most_warps"] == WARPS[number_of(target)], target
    assert (kernel["shared_bytes"], kernel["unknown_instructions"]) == (256, 0), target
    assert not [f for f in report["findings"] if f["severity"] == "error"], target
    launch = ["--grid=1,2", "--block=64", "--shared=16", "--arg=u32[64]=0", "--arg=3"]
    lanewise.profile("k.cubin", "--target", target, *launch, "--save=0=out.npy", "--counts-only")
    assert np.load(lanewise.folder / "out.npy").tolist() == EXPECTED, target
    return kernel


@pytest.mark.long
def test_every_architecture_of_nvdisasm_is_read_and_run(lanewise):
    targets = known_to_nvdisasm(lanewise)
    assert {number_of(target) for target in targets} == set(WARPS)
    for target in targets:
        assemble(lanewise, 12 if number_of(target) == 101 else 13, target)
        check_cubin(lanewise, target)


@pytest.mark.long
@pytest.mark.parametrize(("release", "target"), OLDER)
def test_older_cubins_and_their_listings_are_read(lanewise, release, target):
    assemble(lanewise, release, target)
    kernel = check_cubin(lanewise, target)
    for tool, option in [("nvdisasm", "-c"), ("cuobjdump", "-sass")]:
        lanewise.write({"k.sass": lanewise.tool(str(cuda_tool(tool)), option, "k.cubin")})
        report = lanewise.json("k.sass", "--target", target)
        assert report["kernels"][0]["instructions"] == kernel["instructions"]
        assert not [f for f in report["findings"] if f["severity"] == "error"]


@pytest.mark.long
@pytest.mark.parametrize("target", ["sm_101a", "sm_107"])
def test_source_is_judged_for_a_machine_that_nvcc_does_not_know(lanewise, target):
    lanewise.write({"k.cu": "__global__ void k(int *p) { *p = 1; }"})
    (kernel,) = lanewise.json("k.cu", "--target", target)["kernels"]
    assert kernel["occupancy"]["most_warps"] == WARPS[number_of(target)]


def test_specific_code_is_only_for_its_own_machine(lanewise):
    for release in (12, 13):
        assemble(lanewise, release, "sm_100a")
        said = lanewise("check", "k.cubin", "--target=sm_103", status=2).stderr
        assert "sm_100a, and none of that runs on sm_103" in said
    assemble(lanewise, 13, "sm_100f")
    assert len(lanewise.json("k.cubin", "--target=sm_103")["kernels"]) == 1
    assert "none of that runs" in lanewise("check", "k.cubin", "--target=sm_101", status=2).stderr


def analysed(lanewise, *words):
    return sorted((k["name"], k["target"]) for k in lanewise.json(*words)["kernels"])


@pytest.mark.long
def test_each_kernel_of_a_mixed_library_gets_its_own_best_code(lanewise):
    builds = {
        "old": ["-gencode=arch=compute_80,code=sm_80"],
        "both": ["-gencode=arch=compute_80,code=[sm_80,sm_86]"],
        "virtual": ["-arch=compute_75"],
        "hopper": ["-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_90a,code=sm_90a"],
    }
    for name, options in builds.items():
        lanewise.write({f"{name}.cu": f"__global__ void in_{name}(int *p) {{ *p = 1; }}"})
        nvcc(lanewise, "-c", f"{name}.cu", *options, shared=False)
    lanewise.tool("ar", "rc", "all.a", *(f"{name}.o" for name in builds))
    with_code = [("in_both", "sm_86"), ("in_hopper", "sm_90"), ("in_old", "sm_80")]
    assert analysed(lanewise, "all.a") == [*with_code, ("in_virtual", "sm_86")]
    on_hopper = [("in_hopper", "sm_90"), ("in_virtual", "sm_90")]
    assert analysed(lanewise, "all.a", "--target=sm_90") == on_hopper
    assert "`in_old`" in lanewise("check", "all.a", "--target=sm_90").stdout
    lanewise.write({"all.sass": lanewise.tool(str(cuda_tool("cuobjdump")), "-sass", "all.a")})
    assert analysed(lanewise, "all.sass") == with_code


BY_POINTER = """__shared__ float tile[8192];
__device__ float packed(float *p) { tile[threadIdx.x] = *p; return 0; }
__device__ float strided(float *p) { return tile[threadIdx.x * 32]; }
__device__ float (*table[])(float *) = {packed, strided};
__global__ void one(float *p, int i) { *p = table[i](p); }
__global__ void two(float *p, int i) { p[1] = table[i](p); }
"""


@pytest.mark.parametrize("linked", [False, True])
def test_functions_that_are_called_by_pointer_are_analysed(lanewise, linked):
    lanewise.write({"k.cu": BY_POINTER})
    options = ["-rdc=true", "-dlink"] if linked else []
    nvcc(
        lanewise,
        "-arch=sm_86",
        "-lineinfo",
        "-cubin",
        *options,
        "k.cu",
        "-o",
        "k.cubin",
        shared=False,
    )
    for words, kernels in [([], ["one", "two"]), (["--kernel=one"], ["one"])]:
        report = lanewise.json("k.cubin", *words)
        assert sorted(k["name"] for k in report["kernels"]) == sorted(
            [*kernels, "packed", "strided"]
        )
        assert [f["line"] for f in report["findings"] if "bank" in f["rule"]] == [3]


QUERY = """#include <cstdio>
__global__ void k(int *p) { *p = 7; }
int main() {
    cudaDeviceProp p;
    int l2, clock, *seven;
    cudaGetDeviceProperties(&p, 0);
    cudaDeviceGetAttribute(&l2, cudaDevAttrL2CacheSize, 0);
    cudaDeviceGetAttribute(&clock, cudaDevAttrMemoryClockRate, 0);
    cudaMallocManaged(&seven, 4);
    k<<<1, 1>>>(seven);
    cudaDeviceSynchronize();
    printf("got %d.%d %d %d %d %d\\n", p.major, p.minor, p.multiProcessorCount, l2, clock / 1000,
           p.memoryBusWidth);
    return l2 != p.l2CacheSize || *seven != 7;
}
"""
# As deviceQuery prints them on real cards
PUBLISHED = {
    "t4": "7.5 40 4194304 5001 256",
    "a100-80": "8.0 108 41943040 1593 5120",
    "a6000": "8.6 84 6291456 8001 384",
    "h100": "9.0 132 52428800 2619 5120",
    "h100-pcie": "9.0 114 52428800 1593 5120",
    "rtx5090": "12.0 170 100663296 14001 512",
}


@pytest.mark.long
def test_a_program_is_told_what_the_real_card_would_tell_it(lanewise):
    def told(target):
        said = profile(lanewise, "--counts-only", "--target", target, "--", "./a.out")[1]
        return re.search(r"got (.*)", said)[1]

    lanewise.write({"query.cu": QUERY})
    nvcc(lanewise, "-arch=compute_75", "query.cu")
    assert {card: told(card) for card in PUBLISHED} == PUBLISHED
    # A file with none of the figures that only queries use takes them from the other card.
    saved = {"version": 1, "like": "a100", "l2_kib": 20480, "dram_gbs": 1280}
    lanewise.write({"saved.json": json.dumps(saved)})
    assert told("saved.json") == "8.0 108 41943040 1000 5120"
    assert told("sm_100").startswith("10.0 ") and told("sm_107").startswith("10.7 ")
