"""The tensor cores' products and moves, with the layouts of fragments that the manual gives."""

import functools
import itertools

from .case import Case, spellings
from .values import clamp, decode, type_of

# These masks make small numbers of any bits, so that every sum is exact in any order: which bits
# are kept, and which are set.
SMALL = {
    "f16": (0x8600, 0x3800),
    "bf16": (0x80C0, 0x3F00),
    "tf32": (0x80C00000, 0x3F000000),
    "f32": (0x80C00000, 0x3F000000),
    "f64": (0x8018 << 48, 0x3FE0 << 48),
    "e4m3": (0x8C, 0x30),
    "e5m2": (0x86, 0x38),
}


def masks_of(kind):
    bits = type_of(kind).bits
    return [
        sum(x % (1 << bits) << at for at in range(0, 64, bits)) for x in SMALL.get(kind, (-1, 0))
    ]


@functools.cache
def elements(kind, *sources):
    """Each lane's elements, from sources of 64 bits."""
    kept, ones = masks_of(kind)
    bits = type_of(kind).bits
    return [
        [decode((word & kept | ones) >> at, kind) for word in words for at in range(0, 64, bits)]
        for words in zip(*sources, strict=True)
    ]


def row_of(lanes, kind, rows, row, depth):
    """A group of four lanes holds a row of A, or a column of B, in runs of one register."""
    run = max(32 // type_of(kind).bits, 1)
    return [
        lanes[row % 8 * 4 + k // run % 4][(k // run // 4 * (rows // 8) + row // 8) * run + k % run]
        for k in range(depth)
    ]


def product(rows, depth, left, right, total, since, saturates=False):
    """A is in a and b, and B in c. C repeats f."""
    size = 64 if total == "f64" else 32

    def registers(names, kind, count):
        words = [x if size == 64 else f"{x}{i}" for x in names for i in range(64 // size)]
        return "{" + ", ".join(words[: count * type_of(kind).bits // size]) + "}"

    text = ".reg.b32 a<2>, b<2>, c<2>, d<2>, e<2>, f<2>; mov.b64 e, 0; mov.b64 {e0, e1}, e;"
    for name, kind in zip("abcf", (left, left, right, total), strict=True):
        kept, ones = masks_of(kind)
        text += f"and.b64 {name}, {name}, {kept:#x}; or.b64 {name}, {name}, {ones:#x};"
        text += f"mov.b64 {{{name}0, {name}1}}, {name};"
    text += (
        f"mma.sync.aligned.m{rows}n8k{depth}.row.col{'.satfinite' * saturates}"
        f".{total}.{left}.{right}.{total} {registers('de', total, rows // 4)},"
        f"{registers('ab', left, rows * depth // 32)}, {registers('c', right, depth // 4)},"
        f"{registers('ff', total, rows // 4)};"
    )
    text += "mov.b64 d, {d0, d1}; mov.b64 e, {e0, e1};" if size == 32 else ""
    count = 64 // type_of(total).bits

    def result(lane, a, b, c, f):
        a, b = elements(left, tuple(a), tuple(b)), elements(right, tuple(c))
        sums = elements(total, tuple(f), tuple(f))[lane][: rows // 4]
        for i in range(len(sums)):
            row = row_of(a, left, rows, lane // 4 + i // 2 * 8, depth)
            column = row_of(b, right, 8, lane % 4 * 2 + i % 2, depth)
            sums[i] += sum(x * y for x, y in zip(row, column, strict=True))
        sums = [clamp(x, total) for x in sums] if saturates else sums
        return sums if count == 1 else (tuple(sums[:count]), tuple(sums[count:]))

    pair = total if count == 1 else f"{total}x{count}"
    return Case(text, f"b64 b64 b64 b64 -> {pair} {pair}", result, since, across_lanes=True)


def fragment(rows, lane, transposed):
    """The two halves that a lane has of a matrix of 8 by 8."""
    row, first = lane // 4, lane % 4 * 2
    return tuple(rows[k][row] if transposed else rows[row][k] for k in (first, first + 1))


def load(count, transposed):
    def result(lane, a, b):
        rows = [x + y for x, y in zip(a, b, strict=True)]
        return fragment(rows[8 * (count - 1) :], lane, transposed)

    return Case(
        ".reg.b32 x<3>; st.shared.v2.b64 [to_shared], {a, b}; bar.warp.sync -1;"
        f"ldmatrix.sync.aligned.m8n8.x{count}{transposed}.shared.b16 "
        f"{{{''.join(f'x{i}, ' for i in range(count - 1))}d}}, [from_shared]; bar.warp.sync -1;",
        "u16x4 u16x4 -> u16x2",
        result,
        across_lanes=True,
    )


def rows_of(fragments):
    return [sum(fragments[4 * row : 4 * row + 4], ()) for row in range(8)]


def store(transposed):
    def result(lane, *matrices):
        rows = rows_of(matrices[lane // 8])
        row = tuple(r[lane % 8] for r in rows) if transposed else rows[lane % 8]
        return row[:4], row[4:]

    return Case(
        f"stmatrix.sync.aligned.m8n8.x4{transposed}.shared.b16 [to_shared], {{a, b, c, f}};"
        "bar.warp.sync -1; ld.shared.v2.b64 {d, e}, [from_shared]; bar.warp.sync -1;",
        "u16x2 u16x2 u16x2 u16x2 -> u16x4 u16x4",
        result,
        since=90,
        across_lanes=True,
    )


def matrices():
    for total in "f16", "f32":
        yield product(16, 8, "f16", "f16", total, 75)
        yield product(16, 16, "f16", "f16", total, 80)
        for left, right in itertools.product(("e4m3", "e5m2"), repeat=2):
            yield product(16, 32, left, right, total, 89)
    for kind, depth in ("bf16", 8), ("bf16", 16), ("tf32", 4), ("tf32", 8):
        yield product(16, depth, kind, kind, "f32", 80)
    yield product(8, 4, "f64", "f64", "f64", 80)
    for (left, right), saturates in ("uu", False), ("su", True), ("us", False), ("ss", True):
        yield product(8, 16, f"{left}8", f"{right}8", "s32", 75, saturates)
        yield product(8, 32, f"{left}4", f"{right}4", "s32", 75, saturates)._replace(until=89)
        yield product(16, 32, f"{left}8", f"{right}8", "s32", 80, saturates)
    for transposed in spellings("- trans"):
        yield from (load(count, transposed) for count in (1, 2, 4))
        yield store(transposed)
    yield Case(
        "movmatrix.sync.aligned.m8n8.trans.b16 d, a;",
        "u16x2 -> u16x2",
        lambda lane, a: fragment(rows_of(a), lane, True),
        across_lanes=True,
    )
