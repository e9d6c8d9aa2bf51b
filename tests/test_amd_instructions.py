"""What the AMD reader makes of each instruction.

A value is observed through two loads. The first has a uniform address if the value equals the
expected one, and the second if it does not, so neither has if the reader does not know it.
"""

import random
import re

import pytest
from llvm import COMPLETE, VERSION, known_to_llvm, llvm_tool
from test_amd import CLANG, HSA
from test_amd_targets import BARE
from test_annotate import annotate


def patterns(report):
    """For each function, the pattern of each vector load from global memory, in order."""
    found = {}
    for line in report["lines"]:
        for access in line["memory"]:
            if access["kind"] == "load" and "global_load" in line["instructions"][0]["text"]:
                found.setdefault(line["entry_point"], []).append(access["pattern"])
    return found


def listing_of(bodies):
    functions = (f"k{i}:\n{body}\ns_endpgm\n" for i, body in enumerate(bodies))
    return "".join(functions).replace("; ", "\n")


def read(lanewise, target, bodies, assembles=True):
    lanewise.write({"k.amdgcn": listing_of(bodies)})
    halves = ["-mattr=+real-true16"] if target == "gfx1201" else []
    # An older LLVM assembles only some of the instructions on halves of registers.
    if assembles and known_to_llvm(target) and (VERSION >= COMPLETE or not halves):
        lanewise.tool(
            llvm_tool("llvm-mc"), "-triple=amdgcn", f"-mcpu={target}", *halves, "k.amdgcn"
        )
    return annotate(lanewise, "k.amdgcn", "--target", target)


def load(target, address):
    size = "b32" if target.startswith("gfx12") else "dword"
    return f"global_load_{size} v9, {address}, s[0:1]"


def observe(target, register, expected):
    vcc = "vcc" if target.startswith("gfx9") else "vcc_lo"
    return (
        f"v_mov_b32 v7, {register}; v_cmp_eq_u32 {vcc}, {expected:#x}, v7; "
        f"v_cndmask_b32_e64 v8, v0, 0, {vcc}; {load(target, 'v8')}; "
        f"v_cndmask_b32_e64 v8, 0, v0, {vcc}; {load(target, 'v8')}"
    )


START = "v_mov_b32 v1, 0x11223344; v_mov_b32 v2, 0x81f2e3d4; v_mov_b32 v3, 0x7f000013"
WHOLE = "dst_sel:DWORD dst_unused:UNUSED_PAD"
# Each leaves the value in v1. The values follow from AMD's manuals of each instruction set.
VALUES = {
    "gfx900": [
        ("v_mul_u32_u24 v1, v2, v3", 0xF2E3D4 * 0x13),
        ("v_mul_i32_i24 v1, v2, v3", (0xF2E3D4 - 2**24) * 0x13),
        ("v_mul_hi_u32_u24 v1, v2, v2", 0xF2E3D4**2 >> 32),
        ("v_mad_i32_i16 v1, v2, v3, 1", (0xE3D4 - 2**16) * 0x13 + 1),
        ("v_mad_u32_u16 v1, v2, v3, 0 op_sel:[1,0,0,0]", 0x81F2 * 0x13),
        ("v_bfe_u32 v1, v2, 4, 36", 0xD),
        ("v_lshlrev_b16 v1, v3, v2", 0xE3D4 << 3 & 0xFFFF),
        ("v_ashrrev_i16 v1, 4, v2", 0xFE3D),
        ("v_add_u16 v1, v2, v3", 0xE3E7),
        ("v_mad_u16 v1, v3, 2, 0", 0x11220026),
        ("v_add_i16 v1, v2, v3 op_sel:[1,0,1]", 0x82053344),
        (f"v_mov_b32_sdwa v1, sext(v2) {WHOLE} src0_sel:BYTE_1", -0x1D),
        ("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", 0x11D43344),
        ("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", 0xFFFFD400),
        ("v_mov_b32_sdwa v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD", 0xE3D40000),
        ("v_mov_b32_dpp v1, v2 row_mirror row_mask:0x0 bank_mask:0xf", 0x11223344),
        ("v_mov_b32 v4, 33; v_lshlrev_b64 v[1:2], v4, v[2:3]", 0),
        ("s_mov_b64 s[4:5], 0xfffffffffffffff0; v_mov_b32 v1, s5", -1),
        ("v_mul_f32 v1, -|v2|, 1.0; v_lshrrev_b32 v1, 31, v1", 1),
        ("s_mov_b32 s4, 5; s_cmp_eq_u32 0, 1; s_cmov_b32 s4, 9; v_mov_b32 v1, s4", 5),
        ("s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b32 v1, v2; s_set_gpr_idx_off", 0x7F000013),
        ("s_set_gpr_idx_on 1, gpr_idx(DST); v_mov_b32 v0, 6; s_set_gpr_idx_off", 6),
    ],
    "gfx950": [
        *(
            (f"v_bitop3_b32 v1, v1, v2, v3 bitop3:{table}", table * 0x01010101)
            for table in (0x00, 0x1B, 0x6C, 0x96, 0xC8, 0xE8, 0xFE)
        ),
        ("v_pk_mov_b32 v[4:5], v[2:3], v[2:3] op_sel:[1,0]; v_sub_u32 v1, v4, v5", 0xFD0D1C3F),
    ],
    "gfx1030": [
        ("v_add_nc_u16 v1, v2, v3", 0x1122E3E7),
        ("v_max_i16 v1, v2, v3", 0x11220013),
        ("s_mov_b32 m0, 1; v_movreld_b32 v2, 6; v_mov_b32 v1, v3", 6),
        ("s_mov_b32 m0, 1; v_movrels_b32 v1, v2", 0x7F000013),
    ],
    "gfx1201": [
        ("v_mov_b16 v1.h, v2.l; v_mov_b16 v1.l, v2.h", 0xE3D481F2),
        ("v_swap_b16 v1.l, v1.h", 0x33441122),
        ("v_mov_b16 v0.l, v2.h; v_and_b32 v1, 0xffff, v0", 0x81F2),
        ("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1; v_sub_nc_u32 v1, v1, v2", 0x70D0B090),
        ("s_cmp_eq_u32 0, 0; s_add_f32 s4, s4, s4; s_cselect_b32 s4, 7, 8; v_mov_b32 v1, s4", 7),
    ],
    "gfx1250": [
        ("v_mad_u32 v1, v3, 2, 1", 0xFE000027),
        ("v_add_max_u32 v1, v3, 1, 5", 0x7F000014),
        ("v_mov_b64 v[4:5], 0x123456789; v_mov_b32 v1, v5", 1),
        ("s_set_vgpr_msb 64; v_mov_b32 v1 /*v257*/, 0; s_set_vgpr_msb 0x4000", 0x11223344),
    ],
}
TABLE_INPUTS = "v_mov_b32 v1, 0xf0f0f0f0; v_mov_b32 v2, 0xcccccccc; v_mov_b32 v3, 0xaaaaaaaa"


@pytest.mark.parametrize("target", VALUES)
@pytest.mark.quick
def test_values(lanewise, target):
    bodies = []
    for code, value in VALUES[target]:
        start = TABLE_INPUTS if "bitop3" in code else START
        restore = "; v_mbcnt_lo_u32_b32 v0, -1, 0"
        bodies.append(f"{start}; {code}{restore}; {observe(target, 'v1', value % 2**32)}")
    report = read(lanewise, target, bodies)
    assert all(k["unknown_instructions"] == 0 for k in report["kernels"])
    for i, (code, _) in enumerate(VALUES[target]):
        equal, unequal = patterns(report)[f"k{i}"]
        assert equal == "uniform" != unequal, code


ONE = "v_mov_b32 v1, 4; v_mov_b32 v2, 8"
ALL = "row_mask:0xf bank_mask:0xf"
# Whether v1 is then the same in every lane.
UNIFORMITY = [
    ("gfx900", f"v_mov_b32_dpp v1, v2 row_ror:1 {ALL}", True),
    ("gfx900", f"v_mov_b32_dpp v1, v2 row_shr:1 {ALL}", False),
    ("gfx900", f"v_add_u32_dpp v1, v1, v1 row_shr:1 {ALL} bound_ctrl:1", False),
    ("gfx900", "v_mov_b32 v1, v2 row_mirror row_mask:0x5 bank_mask:0xf", False),
    ("gfx900", "ds_bpermute_b32 v1, v2, v0", True),
    ("gfx900", "ds_permute_b32 v1, v2, v2", False),
    ("gfx900", "v_mul_u32_u24 v1, v0, v2", False),
    ("gfx900", "v_lshlrev_b32 v1, 24, v0; v_mul_u32_u24 v1, v1, v2", True),
    ("gfx900", "ds_read_i8 v3, v0; v_cmp_gt_i32 vcc, 0, v3; v_cndmask_b32 v1, 0, v0, vcc", False),
    ("gfx900", "ds_read_u16_d16_hi v1, v0; v_and_b32 v1, 0xffff, v1", True),
    ("gfx900", "ds_read_u16_d16_hi v1, v0", False),
    ("gfx950", "ds_read_b64 v[2:3], v1; v_mov_b32 v1, v2", True),
    ("gfx950", "ds_read_b64_tr_b16 v[2:3], v1; v_mov_b32 v1, v2", False),
    ("gfx950", "v_permlane32_swap_b32 v1, v2", False),
    ("gfx950", "v_permlane32_swap_b32 v2, v1", False),
    ("gfx950", "v_mov_b32 v1, v0; global_load_lds_dword v1, s[0:1]", False),
    ("gfx1201", "global_load_addtid_b32 v1, s[0:1]", False),
    ("gfx1201", "v_mov_b16 v1.h, v0.l; v_mov_b16 v1.l, 0", False),
    ("gfx1201", "v_mov_b16 v1.h, v0.l; v_cvt_u32_u16 v1, v1.l", True),
]


@pytest.mark.parametrize("target", sorted({target for target, _, _ in UNIFORMITY}))
@pytest.mark.quick
def test_what_differs_between_lanes(lanewise, target):
    cases = [(code, uniform) for own, code, uniform in UNIFORMITY if own == target]
    report = read(lanewise, target, [f"{ONE}; {code}; {load(target, 'v1')}" for code, _ in cases])
    assert all(k["unknown_instructions"] == 0 for k in report["kernels"])
    for i, (code, uniform) in enumerate(cases):
        assert (patterns(report)[f"k{i}"][-1] == "uniform") == uniform, code


def test_scale_offset_multiplies_by_the_size_of_the_access(lanewise):
    bodies = [
        "global_load_b32 v2, v0, s[0:1] scale_offset",
        "v_lshlrev_b32 v0, 2, v0; global_load_b32 v2, v0, s[0:1]",
        "v_lshlrev_b32 v0, 2, v0; global_load_b32 v2, v0, s[0:1] scale_offset",
    ]
    lines = read(lanewise, "gfx1250", bodies)["lines"]
    assert [access["stride"] for line in lines for access in line["memory"]] == [4, 4, 16]


UNKNOWN = [
    "v_mov_b32 v1, v2 wobble",
    "v_mov_b32 v1, -v2",
    "v_mov_b32 v1.h, v2",
    "v_mov_b32 v1, v2, v2",
    "v_mov_b32 v1",
    "v_mov_b32 v1, v[offset+1]",
    "v_mov_b32 v1, src_lds_direct",
    "v_mov_b32_dpp v1, v2",
    "v_mov_b32_dpp v1, v2 row_shr:1 row_shl:1",
    "v_mov_b32_sdwa v1, v2 src0_sel:NIBBLE_0",
    "v_mov_b48 v1, v2",
    "v_add_u32 v1, v2, v2 mul:2",
    "v_add_u32 v1, v2, v2 op_sel:[1,0,0]",
    "v_cvt_anything_f32 v1, v2",
    "v_pk_shuffle_b16 v1, v2, v2",
    "v_dual_mov_b32 v3, v2 :: v_dual_wobble_b32 v1, v2",
    "ds_read_b32 v1, v2 gds",
    "ds_read_b32 v1, v2 offset:here",
    "ds_add_gs_reg_rtn v[1:2], v2",
    "global_load_dword_sideways v1, v2, s[0:1]",
    "buffer_load_dword v1, off, s[0:3], 0 scale_offset",
    "s_set_vgpr_msb 1; v_mov_b32 v1, v2; s_set_vgpr_msb 0",
]


@pytest.mark.quick
def test_anything_that_a_row_does_not_list_has_unknown_results(lanewise):
    codes = [*UNKNOWN, "v_mov_b32 v1, v2"]
    bodies = [f"{ONE}; {code}; {load('gfx900', 'v1')}" for code in codes]
    report = read(lanewise, "gfx900", bodies, assembles=False)
    unknown = {k["name"]: k["unknown_instructions"] for k in report["kernels"]}
    for i, code in enumerate(codes):
        wanted = (1, "possible") if code in UNKNOWN else (0, "uniform")
        assert (unknown[f"k{i}"], patterns(report)[f"k{i}"][-1]) == wanted, code


EXPRESSIONS = [
    "a + b - c",
    "a * b + c",
    "(a & 0xffffff) * (b & 0xffffff) + c",
    "((int)(a << 8) >> 8) * ((int)(b << 8) >> 8)",
    "(uint)((ulong)a * b >> 32)",
    "(a & b) | (~a & c)",
    "(a ^ b) & (c | a)",
    "~(a | b) ^ c",
    "(a << (b & 31)) + c",
    "(a + b) << (c & 31)",
    "(int)a >> (b & 31)",
    "(a >> (b & 15)) & ((1u << (c & 15)) - 1)",
    "(uint)(((ulong)a << 32 | b) << (c & 63))",
    "(a >> 8 & 255) + (b >> 16)",
    "(int)(char)(a >> 16) * (int)(short)b",
    "(ushort)((ushort)a * (ushort)b + (ushort)c)",
    "(ushort)((ushort)a >> ((ushort)b & 15))",
    "(ushort)((short)a >> ((short)b & 15))",
    "(short)a < (short)b ? c : a",
    "(ushort)(a >> 16) < (ushort)b ? c : a",
    "(uchar)(a + b) | (uint)(ushort)(b - c) << 16",
    "__builtin_elementwise_max(__builtin_elementwise_min((int)a, (int)b), (int)c)",
    "(ushort)__builtin_elementwise_max((short)a, (short)b)",
    "((long)a << 20) - b < (long)c << 19 ? a : b",
    "__builtin_popcount(a) + b",
    "__builtin_bitreverse32(a)",
]


@pytest.mark.long
@pytest.mark.parametrize(
    "target", known_to_llvm("gfx900", "gfx950", "gfx1030", "gfx1100", "gfx1250")
)
def test_values_are_those_that_llvm_folds(lanewise, target):
    """LLVM folds one copy of an expression, and compiles another whose inputs it cannot see."""
    rng = random.Random(target)
    source = ""
    for i, expression in enumerate(EXPRESSIONS * 4):
        numbers = [rng.getrandbits(32) for _ in "abc"]
        move = 'v_mov_b32 %0, {0:#x}" : "=v' if i % 3 else 's_mov_b32 %0, {0:#x}" : "=s'
        hidden = "".join(
            f'uint {name}; __asm volatile("{move.format(number)}"({name}));'
            for name, number in zip("abc", numbers, strict=True)
        )
        source += f"""static uint f{i}(uint a, uint b, uint c) {{ return {expression}; }}
            kernel void k{i}(global int *p, global int *q) {{ {hidden}
            uint id = __builtin_amdgcn_workitem_id_x(), x = f{i}(a, b, c), one, other;
            __asm volatile("" : "+v"(x));
            one = x == f{i}({", ".join(f"{n}u" for n in numbers)}) ? 0 : id * 4;
            other = id * 4 - one;
            __asm volatile("global_load_dword %0, %0, %1" : "+v"(one) : "s"(p));
            __asm volatile("global_load_dword %0, %0, %1" : "+v"(other) : "s"(p)); }}\n"""
    lanewise.write({"k.cl": source})
    lanewise.tool(*BARE, f"-mcpu={target}", "k.cl", "-S")
    found = patterns(annotate(lanewise, "k.s"))
    assert len(found) == 4 * len(EXPRESSIONS)
    assert [name for name, (_, unequal) in found.items() if unequal == "uniform"] == []
    assert sum(equal == "uniform" for equal, _ in found.values()) > 0.75 * len(found)


ORDINARY = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__attribute__((noinline)) float twice(float x) { return 2 * x; }
kernel void k(global float *f, global double *d, global half2 *h, global long *l, global short *s,
              global uchar *b, global int *n, int m) {
    local int tile[256];
    size_t i = get_global_id(0);
    int id = get_local_id(0), own[40];
    tile[id] = n[i] / m + rotate(n[i], 3) + clz(m) + mul24(id, m);
    atomic_add(tile + m, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < m; k++) own[k] = (tile[k] ^ id) & (m | k);
    float8 v = vload8(i, f);
    v[m] = native_sin(v[id]) / sqrt(f[m]);
    vstore8(clamp(v, 0.f, 1.f), i, f);
    d[i] = fma(d[i], d[m], 1.5) / floor(d[0]) + twice(exp(f[0]));
    h[i] = h[i] * h[m] + (half2)((half)f[i], fmax(h[0].x, h[1].y));
    l[i] = l[i] * l[m] + (l[i] >> id) + max(l[0], (long)own[id]);
    s[i] = s[i] < s[m] ? abs(s[0] * s[i]) : add_sat(s[1], s[i]);
    b[i] = b[i] + convert_uchar_sat(f[i]) + atomic_cmpxchg(n, id, m);
}"""


# One processor for each set of instructions that LLVM chooses from.
LINES = "gfx600 gfx700 gfx803 gfx900 gfx906 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1152"
LINES = known_to_llvm(*LINES.split(), "gfx1201", "gfx1250")


@pytest.mark.long
def test_no_processor_has_an_unknown_instruction_in_ordinary_code(lanewise):
    lanewise.write({"k.cl": ORDINARY})
    for target in LINES:
        lanewise.tool(*CLANG, *HSA, f"-mcpu={target}", "k.cl", "-S", "-o", f"{target}.amdgcn")
    report = lanewise.json(".")
    assert {k["target"] for k in report["kernels"]} == set(LINES)
    assert [a for a in report["assumptions"] if re.search("not known|follow", a["message"])] == []
    assert all(k["unknown_instructions"] == 0 for k in report["kernels"])


def test_gfx12_waits_on_a_counter_for_each_kind_of_access(lanewise):
    code = """global_load_b32 v1, v0, s[0:1]; global_load_b32 v2, v0, s[0:1]; ds_load_b32 v3, v0
        s_load_b32 s4, s[0:1], 0; global_store_b32 v0, v0, s[0:1]
        s_wait_loadcnt_dscnt 0x100; s_wait_kmcnt 0; s_wait_storecnt 0; s_wait_loadcnt 0"""
    lines = read(lanewise, "gfx1201", [code])["lines"]
    listed = [i for line in lines for i in line["instructions"] if "wait" in i["text"]]
    assert [{(w["address"], w["counter"]) for w in i["waits"]} for i in listed] == [
        {(0, "loadcnt"), (2, "dscnt")},
        {(3, "kmcnt")},
        {(4, "storecnt")},
        {(1, "loadcnt")},
    ]
