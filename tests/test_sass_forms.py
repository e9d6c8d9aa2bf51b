"""The SASS reader takes only the modifiers and operands that it gives a meaning."""

import random
import re

import numpy as np
import pytest
from conftest import cuda_tool, script

# Each known form, beside a near miss that has no meaning.
FORMS = {
    "FADD.FTZ.SAT R0, -|R1|, R2": "FADD.FTZ.SAT R0, ~R1, R2",
    "FADD.RZ R0, R1, 0.5": "FADD.RZ.RM R0, R1, 0.5",
    "FMUL.D2 R0, R1, R2": "FMUL.FMZ R0, R1, R2",
    "FFMA R0, R1, c[0x3][0x10], R2": "FFMA R0, R1, c[0x3][R4+0x10], R2",
    "FFMA2 R0, R2.F32x2.HI_LO, R4.F32, R6.F32x2.LO_HI": "FFMA R0, R2.F32x2.HI_LO, R4, R6",
    "DADD.RM R0, R2, R4": "DADD.SAT R0, R2, R4",
    "FSEL R0, R1, -INF, !P0": "FSEL R0, R1, -INF, R2",
    "FSETP.GT.AND P0, PT, R1, R2, PT": "FSETP.AND P0, PT, R1, R2, PT",
    "HFMA2 R0, R1.H1_H1, R2.H0_NH1, R3": "HFMA2 R0, R1.H1_H1, R2.NH0_H1, R3",
    "HADD2.FTZ R0, R1, 1, 2": "HADD2.FTZ R0, R1, 1",
    "HFMA2.BF16_V2.RELU R0, R1, R2, R3": "HFMA2.BF16_V2.SAT R0, R1, R2, R3",
    "HFMA2.RELU R0, R1, R2, R3": "HFMA2.OOB R0, R1, R2, R3",
    "F2FP.F16.F32.PACK_AB.RZ R0, R1, R2": "F2FP.F16.F32.PACK_AB.RS R0, R1, R2, R3",
    "F2F.F64.F16 R0, R1.H1": "F2F.F64.F32 R0, R1.H1",
    "I2F.U8 R0, R1.B3": "I2F.U16 R0, R1.B3",
    "MUFU.EX2 R0, -R1": "MUFU.EX3 R0, -R1",
    "MOV R0, R1": "MOV R0, R1, 0x1",
    "MOV.SPILL R6, UR51": "MOV.SPILL R6, 0x1",
    "R2UR.FILL UR4, R6": "R2UR.SPILL UR4, R6",
    "HMMA.SP.16832.F32 R4, R8, R12, R4, R0, 0x1": "HMMA.SP.16832.F32 R4, R8, R12, R4",
    "MOV R0, -0x1": "MOV R0, 1.5",
    "SEL R0, R1, R2, P0": "SEL R0, -R1, R2, P0",
    "IADD3 R0, R1, -R2, RZ": "IADD3 R0, R1, |R2|, RZ",
    "IADD3.X R0, R1, ~R2, RZ, P0, !PT": "IADD3 R0, R1, R2, RZ, P0, !PT",
    "IMAD.HI R0, R1, R2, R4": "IMAD.HI.SAT R0, R1, R2, R4",
    "VIADD.S32.ISAT R0, R1, R2": "VIADD.U32.ISAT R0, R1, R2",
    "VIMNMX.S16x2 R0, P0, P1, R1, R2, PT": "VIMNMX.S32 R0, P0, P1, R1, R2, PT",
    "PRMT.RC8 R0, R1, R2, R3": "PRMT R0, R1.B1, R2, R3",
    "LOP3.LUT R0, R1, R2, R3, 0x80, !PT": "LOP3.LUT R0, R1, R2, R3, R4, !PT",
    "PLOP3.LUT P0, PT, R1.SIGN, P1, PT, 0x80, 0x0": "PLOP3.LUT P0, PT, R1, P1, PT, 0x80, 0x0",
    "LDG.E.ENL2.256 R4, R8, desc[UR4][R2.64], 0xcf": "LDG.E.128 R4, desc[UR4][R2.64], 0x3",
    "LDG.E.U8 R0, [R2.U32+UR4+0x8]": "LDG.E.U8 R0, [R2+R4+0x8]",
    "LDS.64 R0, [R2.X8+0x10]": "LDG.E.64 R0, [R2.X8+0x10]",
    "LDC R0, c[0x3][R2]": "LDC.IL R0, c[0x3][R2]",
    "STS [R2], R0": "STS tmem[UR4], R0",
    "RED.E.ADD.F32.FTZ.RN.STRONG.GPU [R2.64], R0": "RED.E.XOR.F32.STRONG.GPU [R2.64], R0",
    "ATOMS.CAS R0, [R2], R4, R5": "ATOMS.CAS R0, [R2], R4",
    "SHFL.BFLY PT, R0, R1, 0x1, 0x1f": "SHFL PT, R0, R1, 0x1, 0x1f",
    "VOTE.ANY R0, PT, P0": "VOTE.ANY R0, PT, P0, P1",
    "BAR.SYNC 0x0": "BAR.SCAN 0x0",
    "HMMA.16816.F32 R4, R8, R12, R4": "HMMA.16816.F32 R4, R8, R12, R4, UP0",
    "@P0 EXIT": "@P0 EXIT.KEEPREFCOUNT",
    "@P0 BRA 0x10": "@P0 BRA.INC 0x10",
}


def unknown_among(lanewise, lines):
    functions = (
        f"\tFunction : k{n}\n/*0000*/ {line} ;\n/*0010*/ EXIT ;\n" for n, line in enumerate(lines)
    )
    lanewise.write({"a.sass": "".join(functions)})
    counts = {k["name"]: k["unknown_instructions"] for k in lanewise.json("a.sass")["kernels"]}
    return [line for n, line in enumerate(lines) if counts[f"k{n}"]]


@pytest.mark.quick
def test_near_misses_are_unknown(lanewise):
    assert unknown_among(lanewise, [*FORMS, *FORMS.values()]) == list(FORMS.values())


def test_a_made_up_modifier_or_suffix_is_unknown_anywhere(lanewise):
    rng = random.Random(17)
    lines = [
        f"{line[: place.end()]}.{rng.choice('JKY')}{rng.randrange(99)}{line[place.end() :]}"
        for line in FORMS
        for place in re.finditer(r"(?<![@\w])[A-Z]\w*", line)
    ]
    lines += [f"{line} R9, R9" for line in FORMS]
    assert unknown_among(lanewise, lines) == lines


@pytest.mark.parametrize("known", ["FADD", "EXIT"])
def test_a_run_stops_at_an_unknown_form(lanewise, tmp_path, known):
    lanewise.write({"k.cu": "__global__ void k(float *v) { v[0] += 1; }"})
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-arch=sm_86", "k.cu")
    edits = f'"{cuda_tool("nvdisasm")}" "$@" | sed "s/ {known} / {known}.NEW /"'
    nvdisasm = script(tmp_path / "tools" / "nvdisasm", edits)
    done = lanewise("profile", "k.cubin", "--block=1", status=2, LANEWISE_NVDISASM=nvdisasm)
    assert f"does not cover the instruction `{known}.NEW" in done.stderr


def test_tiny_floats_are_scaled_into_bfloat16s(lanewise, tmp_path):
    """Only a newer ptxas has this conversion, so it takes the place of the one to halves."""
    conversion = (
        'asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(out[threadIdx.x]) : "h"(in[threadIdx.x]));'
    )
    lanewise.write({"k.cu": f"__global__ void k(int *out, short *in) {{ {conversion} }}"})
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-arch=sm_120", "k.cu")
    values = np.array([1.5, -3, 0.25, 57344, -np.inf, 0], "f2")
    np.save(lanewise.folder / "in.npy", values.view("u1")[1::2].copy())
    scales = np.array([0x817E], "u4").view("f4")[
        0
    ]  # a half and 4, which nvdisasm prints as a float
    edit = rf"s/F16.E5M2.UNPACK_B \([^;]*\) ;/SATFINITE.BF16.E5M2.UNPACK_B \1, {scales:.19e}.H0 ;/"
    edits = f'"{cuda_tool("nvdisasm")}" "$@" | sed "{edit}"'
    nvdisasm = script(tmp_path / "tools" / "nvdisasm", edits)
    words = "--block=3", "--arg=u32[3]=0", "--arg=bytes:@in.npy", "--save=0=out.npy"
    lanewise("profile", "k.cubin", "--counts-only", *words, status=0, LANEWISE_NVDISASM=nvdisasm)
    got = (np.load(lanewise.folder / "out.npy").view("u2").astype("u4") << 16).view("f4")
    assert list(got) == [0.75, -12, 0.125, 229376, -255 * 2.0**120, 0]


ORDINARY = """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;
struct __align__(32) eight { float f[8]; };
extern "C" __global__ void some_words(float *out, const eight *in) {
    eight v = in[threadIdx.x];
    out[threadIdx.x] = v.f[0] + v.f[2] + v.f[3] + v.f[5] + v.f[7];
}
extern "C" __global__ void complex_product(__half2 *out, const __half2 *in) {
    in += 3 * threadIdx.x;
    out[threadIdx.x] = __hcmadd(in[0], in[1], in[2]);
}
extern "C" __global__ void tiles(int *out, const int *in) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int v = in[threadIdx.x];
    out[threadIdx.x] = cg::reduce(tile, v, cg::plus<int>()) + cg::reduce(tile, v, cg::less<int>()) +
                       __reduce_add_sync(~0u, v);
}
extern "C" __global__ void vectors(float4 *out, const float4 *in) {
    atomicAdd(out, in[threadIdx.x]);
}
"""


@pytest.mark.parametrize("target", ["sm_90", "sm_120"])
def test_ordinary_code_with_unusual_forms(lanewise, target):
    lanewise.write({"k.cu": ORDINARY})
    lanewise.tool(cuda_tool("nvcc"), "-cubin", f"-arch={target}", "k.cu")

    def run(kernel, given):
        np.save(lanewise.folder / "in.npy", given)
        np.save(lanewise.folder / "zeros.npy", np.zeros(64, "u4"))
        buffers = "--arg=bytes:@zeros.npy", "--arg=bytes:@in.npy", f"--save=0={kernel}.npy"
        lanewise("profile", "k.cubin", "--kernel", kernel, "--counts-only", "--block=32", *buffers)
        return np.load(lanewise.folder / f"{kernel}.npy").view(given.dtype)

    v = np.random.default_rng(1).integers(-9, 10, (32, 8))
    assert list(run("some_words", v.astype("f4"))[:32]) == list(v[:, [0, 2, 3, 5, 7]].sum(axis=1))
    a, b, c = (v[:, i] + 1j * v[:, i + 1] for i in (0, 2, 4))
    product = run("complex_product", v[:, :6].astype("f2"))[:64].astype("f4").view("c8")
    assert list(product) == list(a * b + c)
    tiles = v[:4].sum(axis=1) + v[:4].min(axis=1) + v[:4].sum()
    assert list(run("tiles", v.astype("i4"))[:32]) == list(np.repeat(tiles, 8))
    assert list(run("vectors", v[:, :4].astype("f4"))[:4]) == list(v[:, :4].sum(axis=0))
