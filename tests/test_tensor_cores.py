"""The sparse, scaled and narrow forms of the matrix instructions give NumPy's results.

Each case lays matrices out in registers, shared memory and tensor memory, as the PTX manual and
CUTLASS describe, and runs one instruction. All the cases of an architecture share one kernel.
"""

from typing import NamedTuple

import numpy as np
import pytest
from conftest import cuda_tool
from ptx.values import decode

THREADS, REGISTERS, SHARED = 128, 64, 16384
B_AT = 8192  # in shared memory, where A is at 0
BITS = {"tf32": 32, "f16": 16, "bf16": 16, "e2m3": 6, "e3m2": 6, "e2m1": 4, "s4": 4, "u4": 4}
RANDOM = np.random.default_rng(26)


class Case(NamedTuple):
    text: str
    wanted: np.ndarray  # the first registers of the first threads
    registers: dict  # the words of each thread, by their first register
    shared: dict = {}  # noqa: RUF012  bytes, by their address


def names(first, count):
    return "{" + ", ".join(f"r{first + i}" for i in range(count)) + "}"


def matrix(kind, lines, depth):
    """Encodings and their values, which are so few that every sum is exact."""
    if kind in ("tf32", "f16", "bf16"):
        values = RANDOM.integers(-3, 4, (lines, depth))
        single = values.astype("f4").view("u4")
        codes = {"tf32": single, "bf16": single >> 16, "f16": values.astype("f2").view("u2")}
        return codes[kind], values
    table = np.array([decode(code, kind) for code in range(1 << BITS.get(kind, 8))], "f8")
    usable = (table * 4 == np.round(table * 4)) & (abs(table) <= (255 if kind[0] in "su" else 6))
    codes = RANDOM.choice(np.flatnonzero(usable), (lines, depth))
    return codes, table[codes]


def pack(codes, bits):
    """The bytes of each line."""
    spread = codes[..., None].astype("u8") >> np.arange(bits, dtype="u8") & 1
    return np.packbits(spread.astype("u1").reshape(len(codes), -1), axis=1, bitorder="little")


def padded(codes, bits):
    """Each 16 elements take 16 bytes."""
    chunks = pack(codes.reshape(-1, 16), bits)
    return np.pad(chunks, ((0, 0), (0, 16 - 2 * bits)), constant_values=0xA5).reshape(codes.shape)


def in_bytes(codes, kind, bits):
    return pack(codes << 2 if kind == "e2m1" and bits == 8 else codes, bits)


def spread_out(stored, bits):
    """The whole of a sparse matrix, and the four bits of metadata for each group."""
    lines, unit = len(stored), 2 if bits == 4 else 1
    if bits == 32:
        places = RANDOM.integers(0, 2, (*stored.shape, 1))
        nibbles, width = np.array([0b0100, 0b1110])[places[..., 0]], 2
    else:
        order = RANDOM.random((lines, stored.shape[1] // 2 // unit, 4)).argsort()
        places = np.sort(order[..., :2])
        nibbles, width = places[..., 0] | places[..., 1] << 2, 4
    whole = np.zeros((*nibbles.shape, width, unit))
    np.put_along_axis(whole, places[..., None], stored.reshape(*places.shape, unit), 2)
    return whole.reshape(lines, -1), nibbles


def scaled(values, count, kind):
    """The values after block scaling, and the factors' encodings."""
    codes = {"ue8m0": [126, 127, 128], "ue4m3": [0x30, 0x38, 0x3C]}[kind]
    picks = RANDOM.integers(0, 3, (len(values), count))
    factors = np.array([0.5, 1, 2 if kind == "ue8m0" else 1.5])[picks]
    return values * factors.repeat(values.shape[1] // count, 1), np.array(codes)[picks]


def noise(*shape):
    return RANDOM.integers(0, 256, shape, "u1")


def fragments(lines, group):
    """Each thread's registers, for lines of bytes of which each warp has `group`."""
    words = (
        np.ascontiguousarray(lines).view("u4").reshape(-1, group // 8, 8, lines.shape[1] // 16, 4)
    )
    return words.transpose(0, 2, 4, 3, 1).reshape(len(words) * 32, -1)


def sum_fragments(sums, kind):
    pairs = sums.reshape(-1, 2, 8, 4, 2).transpose(0, 2, 3, 1, 4).reshape(-1, 4)
    return np.ascontiguousarray(pairs, {"f16": "f2", "f32": "f4", "s32": "i4"}[kind]).view("u4")


def metadata_register(nibbles, bits, selector):
    rows = pack(nibbles, 4).view("u2" if bits >= 16 else "u4")
    rows = rows.reshape(-1, 2, 8, rows.shape[1]).transpose(0, 2, 3, 1)
    words = np.ascontiguousarray(rows).reshape(len(rows) * 8, -1).view("u4")
    quads, count = noise(len(words), 16).view("u4"), words.shape[1]
    quads[:, selector * count : (selector + 1) * count] = words
    return quads.reshape(-1, 1)


def mma(depth, left, right, total, selector=None, kind="", scales=None):
    """`scales` is their count and type, and then each matrix's byte and thread."""
    sparse = selector is not None
    bits = 4 if "mxf4" in kind else 8 if kind else BITS.get(left, 8)
    (a_codes, a), (b_codes, b) = matrix(left, 16, depth >> sparse), matrix(right, 8, depth)
    c = RANDOM.integers(-3, 4, (16, 8))
    given = {
        0: sum_fragments(c, total),
        4: fragments(in_bytes(a_codes, left, bits), 16),
        8: fragments(in_bytes(b_codes, right, bits), 8),
    }
    operands = ", ".join(names(first, given[first].shape[1]) for first in (0, 4, 8, 0))
    types = f".{total}.{left}.{right}.{total}"
    if sparse:
        a, nibbles = spread_out(a, bits)
        given[12] = metadata_register(nibbles, bits, selector)
        operands += f", r12, {selector}"
    if scales:
        count, scale_type, a_byte, a_thread, b_byte, b_thread = scales
        (a, of_a), (b, of_b) = scaled(a, count, scale_type), scaled(b, count, scale_type)
        quads = noise(2, 8, 4, 4)
        quads[0, :, 2 * a_thread, a_byte : a_byte + count] = of_a[:8]
        quads[0, :, 2 * a_thread + 1, a_byte : a_byte + count] = of_a[8:]
        quads[1, :, b_thread, b_byte : b_byte + count] = of_b
        given[13] = quads.view("u4").reshape(2, 32).T
        operands += f", r13, {{{a_byte}, {a_thread}}}, r14, {{{b_byte}, {b_thread}}}"
        types = f".block_scale.scale_vec::{count}X{types}.{scale_type}"
    text = f"mma{'.sp::ordered_metadata' * sparse}.sync.aligned.m16n8k{depth}.row.col"
    text += f"{'.kind::' * bool(kind)}{kind}{types} {operands};"
    return Case(text, sum_fragments(c + a @ b.T, total), given)


def sparse_mmas():
    for kind, total, depth in ("f16", "f16", 16), ("bf16", "f32", 16), ("tf32", "f32", 8):
        yield from (mma(depth, kind, kind, total, selector) for selector in (0, 3))
        yield from (mma(2 * depth, kind, kind, total, selector) for selector in (0, 1))
    yield mma(32, "s8", "u8", "s32", 1)
    yield mma(64, "u8", "s8", "s32", 0)
    # For sm_90 and sm_100, ptxas rewrites the rest as products of wider types. That checks one
    # layout of metadata against another.
    yield mma(64, "e4m3", "e5m2", "f32", 0)
    yield mma(64, "s4", "u4", "s32", 1)
    yield mma(128, "u4", "s4", "s32", 0)


def narrow_mmas():
    yield mma(32, "e2m1", "e3m2", "f32", kind="f8f6f4")
    yield mma(32, "e2m3", "e4m3", "f32", kind="f8f6f4")
    yield mma(64, "e5m2", "e2m1", "f32", 0, "f8f6f4")
    for selector in None, 0:
        times = 1 if selector is None else 2
        yield mma(32 * times, "e4m3", "e2m1", "f32", selector, "mxf8f6f4", (1, "ue8m0", 3, 1, 1, 2))
        yield mma(64 * times, "e2m1", "e2m1", "f32", selector, "mxf4", (2, "ue8m0", 0, 0, 2, 3))
        yield mma(64 * times, "e2m1", "e2m1", "f32", selector, "mxf4nvf4", (4, "ue4m3", 0, 1, 0, 1))


def byte_moves():
    for bits, form in (4, "b8x16.b4x16_p64"), (6, "b8x16.b6x16_p32"), (8, "b8"):
        rows = RANDOM.integers(0, 1 << bits, (32, 16), "u1")
        shared = {0: padded(rows, bits)}
        columns = rows.reshape(2, 16, 16).transpose(0, 2, 1).reshape(32, 16)
        for shape, lines in [("m16n16.x2.trans", columns), ("m8n16.x4", rows)][: 2 - bits // 8]:
            text = f"ldmatrix.sync.aligned.{shape}.shared.{form} {names(0, 4)}, [row];"
            yield Case(text, np.hstack(np.split(fragments(lines, 8), 4)), {}, shared)
    rows = noise(32, 16)
    given = rows.reshape(4, 4, 2, 2, 8).transpose(4, 1, 0, 3, 2).reshape(32, 16).view("u4")
    text = f"@first stmatrix.sync.aligned.m16n8.x4.trans.shared.b8 [row], {names(0, 4)};"
    text += f"bar.sync 0; ld.shared.v4.b32 {names(0, 4)}, [row];"
    yield Case(text, rows.view("u4"), {0: given})


def described(name, lines, at, swizzle=0, base=0):
    """PTX that makes a descriptor, and the bytes of a matrix whose lines are along K."""
    chunks = lines.reshape(-1, 8, lines.shape[1] // 16, 16)
    if swizzle:
        image = noise(len(chunks), 8, 8, 16)
        for row in range(8):
            image[:, row, np.arange(chunks.shape[2]) ^ row] = chunks[:, row]
        fields = 1024 // 16 << 32 | base << 49 | 1 << 62
    else:
        image = chunks.transpose(0, 2, 1, 3)
        fields = 128 // 16 << 16 | lines.shape[1] // 2 << 32
    start = at + 128 * base
    return f"add.u64 {name}, start, {fields | 1 << 46 | start // 16:#x};", {start: image}


def wgmma(left, right, total, selector, in_registers=False, base=0):
    bits = BITS.get(left, 8)
    (a_codes, a), (b_codes, b) = matrix(left, 64, 256 // bits), matrix(right, 8, 512 // bits)
    (a, nibbles), c = spread_out(a, bits), RANDOM.integers(-3, 4, (64, 8))
    given = {0: sum_fragments(c, total), 4: fragments(pack(a_codes, bits), 16)}
    given[12] = metadata_register(nibbles, bits, selector)
    x, of_a = described("x", pack(a_codes, bits), 0)
    y, of_b = described("y", pack(b_codes, bits), B_AT, base > 0, base)
    rest = ", 1, 1" * (total != "s32") + ", 0" * (bits == 16) * (1 if in_registers else 2)
    text = (
        f"{x}{y} wgmma.fence.sync.aligned; wgmma.mma_async.sp.sync.aligned.m64n8k{512 // bits}"
        f".{total}.{left}.{right} {names(0, given[0].shape[1])},"
        f"{names(4, 4) if in_registers else 'x'}, y, r12, {selector}, 1{rest};"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
    )
    return Case(text, sum_fragments(c + a @ b.T, total), given, of_a | of_b)


def sparse_wgmmas():
    yield wgmma("f16", "f16", "f16", 1)
    yield wgmma("bf16", "bf16", "f32", 0, in_registers=True, base=3)
    yield wgmma("tf32", "tf32", "f32", 1)
    yield wgmma("e5m2", "e4m3", "f32", 0)
    yield wgmma("s8", "u8", "s32", 0, in_registers=True)


def in_tensor_memory(text):
    """Each thread's registers go to its lane of tensor memory, and come back after the text."""
    return (
        f"tcgen05.st.sync.aligned.32x32b.x64.b32 [lanes], {names(0, REGISTERS)};"
        f"tcgen05.wait::st.sync.aligned; bar.sync 0; {{ .reg.pred done; @!leader bra wait; {text}"
        "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [barrier];"
        "wait: mbarrier.try_wait.parity.shared.b64 done, [barrier], parity; @!done bra wait; }"
        "xor.b32 parity, parity, 1; bar.sync 0;"
        f"tcgen05.ld.sync.aligned.32x32b.x32.b32 {names(0, 32)}, [lanes];"
        "tcgen05.wait::ld.sync.aligned;"
    )


def tcgen05(kind, left, right, sparse=False, rows=128, scales=None, a_from="x", rest=""):
    """The sums are in columns 0 to 31, then A, the metadata from 40, and the factors from 48.

    `rows` below 128 makes it weight-stationary.
    """
    numbers = {"bf16": 1, "tf32": 2, "e5m2": 1, "e2m3": 3, "e3m2": 4, "e2m1": 5}
    numbers |= {"e2m1": 1} if "mxf4" in kind else {}
    bits = 4 if "mxf4" in kind else max(BITS.get(left, 8), 8)
    (a_codes, a), (b_codes, b) = (
        matrix(left, rows, 256 // bits),
        matrix(right, 32, 256 // bits << sparse),
    )
    word = (
        numbers.get(left, 0) << 7 | numbers.get(right, 0) << 10 | 32 // 8 << 17 | rows // 16 << 24
    )
    folds, c = 128 // rows, RANDOM.integers(-3, 4, (rows, 32))

    def folded(sums):
        return np.vstack(np.hsplit(sums, folds)).astype("f4").view("u4")

    def stored(codes, kind):
        return padded(codes, BITS[kind]) if BITS.get(kind, 8) < bits else pack(codes, bits)

    given = {0: folded(c), 32: np.tile(in_bytes(a_codes, left, bits).view("u4"), (folds, 1))}
    x, of_a = described("x", stored(a_codes, left), 0)
    y, of_b = described("y", stored(b_codes, right), B_AT)
    if sparse:
        a, nibbles = spread_out(a, bits)
        metadata = pack(nibbles, 4)
        if bits >= 16:
            metadata = metadata.view("u2").reshape(-1, 2, 8, 2).transpose(0, 3, 2, 1).reshape(-1, 2)
        given[40 + (bits >= 16)] = np.ascontiguousarray(metadata).view("u4")
        word |= 4 | (bits >= 16)
    if scales:
        (a, for_a), (b, for_b) = scaled(a, *scales), scaled(b, *scales)
        for first, codes in (48, for_a), (52, for_b):
            words = np.pad(codes, ((0, 0), (0, 4 - scales[0]))).astype("u1").view("u4")
            given[first] = np.tile(words.reshape(-1, 32).T, (4, 1))
        kind += f".block_scale.scale_vec::{scales[0]}X"
    word |= (scales[1] == "ue8m0") << 23 if scales else 1 << 4
    wanted = c / (4 if rest == "halved" else 1) + a @ b.T
    if rest == "masked":
        wanted[[0, 33, 127]] = c[[0, 33, 127]]
        given[56] = np.array([[1, 2, 0, 1 << 31]])
    operands = ["[tmem]", a_from, "y", *["[tmem+40]"] * sparse, f"{word}"]
    operands += ["[tmem+48], [tmem+52]"] * bool(scales) + [names(56, 4)] * (rest == "masked")
    operands += ["leader"] + ["2"] * (rest == "halved")
    name = f"tcgen05.mma{'.ws' * (folds > 1)}{'.sp' * sparse}.cta_group::1.kind::{kind}"
    text = in_tensor_memory(f"{x}{y}{name} {', '.join(operands)};")
    return Case(text, folded(wanted), given, of_a | of_b)


def tensor_memory_cases():
    yield tcgen05("f16", "bf16", "bf16", sparse=True)
    yield tcgen05("tf32", "tf32", "tf32", sparse=True)
    yield tcgen05("f8f6f4", "e2m3", "e2m1", sparse=True)
    yield tcgen05("f8f6f4", "e2m1", "e5m2", a_from="[tmem+32]")
    yield tcgen05("mxf8f6f4", "e3m2", "e4m3", scales=(1, "ue8m0"))
    yield tcgen05("mxf4nvf4", "e2m1", "e2m1", sparse=True, scales=(4, "ue4m3"))
    yield tcgen05("f16", "f16", "f16", rest="halved")
    yield tcgen05("f16", "f16", "f16", rest="masked")
    yield tcgen05("f16", "f16", "f16", rows=64)
    yield tcgen05("f16", "f16", "f16", rows=32, a_from="[tmem+32]")
    for shape, quarters in [
        ("128x128b", [0, 1, 2, 3]),
        ("64x128b.warpx2::02_13", [0, 1, 0, 1]),
        ("64x128b.warpx2::01_23", [0, 0, 1, 1]),
        ("32x128b.warpx4", [0, 0, 0, 0]),
    ]:
        rows = noise(128, 16)
        x, shared = described("x", rows, 0)
        text = in_tensor_memory(f"{x} tcgen05.cp.cta_group::1.{shape} [tmem], x;")
        yield Case(text, rows.view("u4").reshape(4, 32, 4)[quarters].reshape(128, 4), {}, shared)


TABLES = {
    "sm_89": [sparse_mmas],
    "sm_90a": [sparse_mmas, sparse_wgmmas],
    "sm_100a": [tensor_memory_cases],
    "sm_120a": [narrow_mmas, byte_moves],
}
START = f"""
.shared .align 1024 .b8 tile[{SHARED}];
.shared .align 8 .b64 barrier, slot;
.reg.b32 r<{REGISTERS}>, thread, row, tmem, lanes, parity;
.reg.b64 own, image, start, x, y;
.reg.pred leader, first, more;
ld.param.b64 own, [registers]; ld.param.b64 image, [images];
mov.b32 thread, %tid.x; setp.eq.u32 leader, thread, 0; setp.lt.u32 first, thread, 32;
mad.wide.u32 own, thread, {4 * REGISTERS}, own; mad.wide.u32 image, thread, 16, image;
mov.b64 start, tile; shr.u64 start, start, 4; and.b64 start, start, 0x3fff;
mov.b32 row, tile; mad.lo.u32 row, thread, 16, row;
"""
ALLOCATE = """
@first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 64;
@leader mbarrier.init.shared.b64 [barrier], 1;
bar.sync 0; ld.shared.b32 tmem, [slot]; mov.b32 parity, 0;
and.b32 lanes, thread, 96; add.u32 lanes, lanes, 128; // which wraps around
mad.lo.u32 lanes, lanes, 65536, tmem;
"""
RELEASE = "bar.sync 0; @first tcgen05.dealloc.cta_group::1.sync.aligned.b32 tmem, 64;"


def code_of(case):
    text = "bar.sync 0;"
    for at in range(0, SHARED * bool(case.shared), 16 * THREADS):
        text += f"ld.global.v2.b64 {{x, y}}, [image+{at}]; st.shared.v2.b64 [row+{at}], {{x, y}};"
    for i in range(0, REGISTERS, 4):
        text += f"ld.global.v4.b32 {names(i, 4)}, [own+{4 * i}];"
    text += f"bar.sync 0;\n{case.text}\n"
    for i in range(case.wanted.shape[1]):
        text += f"st.global.b32 [own+{4 * i}], r{i};"
    return text + f"add.u64 own, own, {4 * REGISTERS * THREADS}; add.u64 image, image, {SHARED};\n"


@pytest.mark.parametrize("target", TABLES)
def test_matrix_instructions(lanewise, target):
    cases = [case for table in TABLES[target] for case in table()]
    registers = noise(len(cases), THREADS, 4 * REGISTERS).view("u4")
    images = noise(len(cases), SHARED)
    for case, own, image in zip(cases, registers, images, strict=True):
        for first, words in case.registers.items():
            own[: len(words), first : first + words.shape[1]] = words
        for at, data in case.shared.items():
            image[at : at + data.size] = data.ravel()
    body = "".join(map(code_of, cases))
    body = ALLOCATE + body + RELEASE if "tcgen05" in body else body
    lanewise.write(
        {
            "cases.ptx": f".version 8.8\n.target {target}\n.address_size 64\n"
            f".visible .entry cases(.param.b64 registers, .param.b64 images)"
            f"{{{START}{body} ret; }}"
        }
    )
    lanewise.tool(cuda_tool("ptxas"), f"-arch={target}", "cases.ptx", "-o", "cases.cubin")
    np.save(lanewise.folder / "registers.npy", registers)
    np.save(lanewise.folder / "images.npy", images)
    words = ["--arg=@registers.npy", "--arg=@images.npy", "--save=0=results.npy"]
    lanewise("profile", "cases.cubin", f"--block={THREADS}", "--counts-only", *words, status=0)
    results = np.load(lanewise.folder / "results.npy").reshape(registers.shape)
    wrong = [
        case.text
        for case, got in zip(cases, results, strict=True)
        if (got[: len(case.wanted), : case.wanted.shape[1]] != case.wanted).any()
    ]
    assert wrong == []
