"""Integer arithmetic, logic, shifts and the video instructions."""

import itertools
import operator
from functools import partial

from .case import Case, simple, spellings, uniform
from .values import clamp, decode, signed, type_of

KINDS = ("u16", "s16", "u32", "s32", "u64", "s64")
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def divide(kind, a, b):
    if not b or (kind[0] == "s" and b == -1 and a == clamp(-(2**64), kind)):
        return None
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(kind, a, b):
    whole = divide(kind, a, b)
    return None if whole is None else a - whole * b


def arithmetic_of(kind):
    bits = type_of(kind).bits
    for name, function in {
        "add": operator.add,
        "sub": operator.sub,
        "min": min,
        "max": max,
    }.items():
        yield uniform(f"{name}.{kind}", kind, 2, function)
    yield uniform(f"mul.lo.{kind}", kind, 2, operator.mul)
    yield uniform(f"mul.hi.{kind}", kind, 2, lambda a, b: a * b >> bits)
    yield uniform(f"mad.lo.{kind}", kind, 3, lambda a, b, c: a * b + c)
    yield uniform(f"mad.hi.{kind}", kind, 3, lambda a, b, c: (a * b >> bits) + c)
    yield uniform(f"sad.{kind}", kind, 3, lambda a, b, c: abs(a - b) + c)
    yield uniform(f"div.{kind}", kind, 2, partial(divide, kind))
    yield uniform(f"rem.{kind}", kind, 2, partial(remainder, kind))
    yield simple(f"shr.{kind}", f"{kind} shift -> {kind}", lambda a, b: a >> min(b, bits))
    three = f"{kind} {kind} {kind} -> {kind}"
    for name, pick in ("min", min), ("max", max):
        yield Case(f"{name}.{kind} d, a, b; {name}.{kind} d, d, c;", three, pick)
        yield Case(
            f"add.{kind} d, a, b; {name}.{kind} d, d, c;",
            three,
            lambda a, b, c, pick=pick: pick(decode(a + b, kind), c),
        )
    yield Case(f"sub.{kind} d, a, b; sub.{kind} d, d, c;", three, lambda a, b, c: a - b - c)
    yield Case(f"mul.lo.{kind} d, a, b; sub.{kind} d, c, d;", three, lambda a, b, c: c - a * b)
    yield Case(f"shl.b{bits} d, a, 5; sub.{kind} d, b, d;", three, lambda a, b, c: b - 32 * a)
    yield Case(f"shr.{kind} d, a, 5; sub.{kind} d, b, d;", three, lambda a, b, c: b - (a >> 5))
    if kind[0] == "s":
        yield uniform(f"abs.{kind}", kind, 1, abs)
        yield uniform(f"neg.{kind}", kind, 1, operator.neg)
    if bits < 64:
        wide = f"{kind[0]}{2 * bits}"
        yield simple(f"mul.wide.{kind}", f"{kind} {kind} -> {wide}", operator.mul)
        yield simple(
            f"mad.wide.{kind}", f"{kind} {kind} {wide} -> {wide}", lambda a, b, c: a * b + c
        )


def carries_of(kind):
    bits = type_of(kind).bits
    types = f"{kind} {kind} {kind} {kind} -> {kind} {kind}"

    def chain(first, second, total):
        def result(a, b, c, f):
            whole = total(a, b, c, f)
            return whole, whole >> bits

        return Case(f"{first}; {second};", types, result)

    yield chain(
        f"add.cc.{kind} d, a, b", f"addc.{kind} e, c, f", lambda a, b, c, f: a + b + (c + f << bits)
    )
    yield chain(
        f"sub.cc.{kind} d, a, b", f"subc.{kind} e, c, f", lambda a, b, c, f: a - b + (c - f << bits)
    )
    yield chain(
        f"mad.lo.cc.{kind} d, a, b, c",
        f"madc.hi.{kind} e, a, b, f",
        lambda a, b, c, f: a * b + c + (f << bits),
    )
    yield chain(
        f"add.cc.{kind} d, c, f; madc.hi.cc.{kind} d, a, b, c",
        f"addc.{kind} e, 0, 0",
        lambda a, b, c, f: (a * b >> bits) + c + (c + f >> bits),
    )
    yield chain(
        f"sub.cc.{kind} d, c, f; subc.cc.{kind} d, a, b",
        f"subc.{kind} e, 0, 0",
        lambda a, b, c, f: a - b - (c < f),
    )


def products_of(kind):
    def low(x):
        return signed(x, 24) if kind == "s32" else x % 2**24

    for half, shift in ("lo", 0), ("hi", 16):
        yield uniform(f"mul24.{half}.{kind}", kind, 2, lambda a, b, s=shift: low(a) * low(b) >> s)
        yield uniform(
            f"mad24.{half}.{kind}", kind, 3, lambda a, b, c, s=shift: (low(a) * low(b) >> s) + c
        )
    for other in "us":
        for opcode, left, first in (
            ("dp4a", "8x4", 0),
            ("dp2a.lo", "16x2", 0),
            ("dp2a.hi", "16x2", 2),
        ):
            yield simple(
                f"{opcode}.{kind}.{other}32",
                f"{kind[0]}{left} {other}8x4 u32 -> u32",
                lambda a, b, c, first=first: c + sum(map(operator.mul, a, b[first:])),
            )


def arithmetic():
    for kind in KINDS:
        yield from arithmetic_of(kind)
    for kind in "u32", "u64":
        yield from carries_of(kind)
    for kind in "u32", "s32":
        yield from products_of(kind)
    yield uniform("add.sat.s32", "s32", 2, lambda a, b: clamp(a + b, "s32"))
    yield uniform("sub.sat.s32", "s32", 2, lambda a, b: clamp(a - b, "s32"))
    yield uniform("mad.hi.sat.s32", "s32", 3, lambda a, b, c: clamp((a * b >> 32) + c, "s32"))
    yield uniform(
        "mad24.hi.sat.s32",
        "s32",
        3,
        lambda a, b, c: clamp((signed(a, 24) * signed(b, 24) >> 16) + c, "s32"),
    )
    for kind in "u16x2", "s16x2":
        for name, function in ("add", operator.add), ("min", min), ("max", max):
            yield uniform(f"{name}.{kind}", kind, 2, function, since=90)
    # As in __vibmax_s16x2, which also says which halves came from the first source.
    for sign, (name, pick) in itertools.product("us", (("min", min), ("max", max))):
        yield Case(
            f".reg.b16 h<4>; .reg.b32 x; {name}.{sign}16x2 x, a, b; mov.b32 {{h0, h1}}, x;"
            f"mov.b32 {{h2, h3}}, a; setp.eq.{sign}16 d, h0, h2; setp.eq.{sign}16 e, h1, h3;",
            f"{sign}16x2 {sign}16x2 -> pred pred",
            lambda a, b, pick=pick: tuple(map(operator.eq, map(pick, a, b), a)),
            since=90,
            # ptxas 13.0 swaps a constant first source with the second, and keeps the predicates.
            takes_constants=False,
        )
    for kind, (name, pick) in itertools.product(("s32", "s16x2"), (("min", min), ("max", max))):
        yield uniform(
            f"{name}.relu.{kind}", kind, 2, lambda a, b, f=pick: max(f(a, b), 0), since=90
        )


def extract(bits, a, b, c, is_signed):
    start, length = b % 256, c % 256
    # The manual restricts both to 8 bits, and ptxas relies on that for 64-bit values.
    if bits == 64 and max(b, c) > 255:
        return None
    if not length:
        return 0
    return signed(a >> start, length) if is_signed else (a >> start) % (1 << length)


def insert(bits, a, b, c, f):
    if bits == 64 and max(c, f) > 255:
        return None
    mask = (1 << f % 256) - 1 << c % 256
    return b & ~mask | a << c % 256 & mask


def nth_set_bit(mask, base, offset):
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [n for n in places if mask >> n & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


def bits_of(bits):
    kind = f"b{bits}"
    for name, function in ("and", operator.and_), ("or", operator.or_), ("xor", operator.xor):
        yield uniform(f"{name}.{kind}", kind, 2, function)
    yield uniform(f"not.{kind}", kind, 1, operator.invert)
    yield uniform(f"cnot.{kind}", kind, 1, operator.not_)
    yield simple(f"shl.{kind}", f"{kind} shift -> {kind}", lambda a, b: a << min(b, bits))
    if bits == 16:
        return
    yield simple(f"popc.{kind}", f"{kind} -> u32", int.bit_count)
    yield simple(f"clz.{kind}", f"{kind} -> u32", lambda a: bits - a.bit_length())
    yield uniform(f"brev.{kind}", kind, 1, lambda a: int(f"{a:0{bits}b}"[::-1], 2))
    yield simple(f"bfi.{kind}", f"{kind} {kind} shift shift -> {kind}", partial(insert, bits))
    for number in f"u{bits}", f"s{bits}":
        yield simple(f"bfind.{number}", f"{number} -> u32", lambda a: max(a, ~a).bit_length() - 1)
        yield simple(
            f"bfind.shiftamt.{number}",
            f"{number} -> u32",
            lambda a: bits - max(a, ~a).bit_length() if max(a, ~a) else -1,
        )
        yield simple(
            f"bfe.{number}",
            f"{number} shift shift -> {number}",
            partial(extract, bits, is_signed=number[0] == "s"),
        )


def counts_of(mode):
    def count(n):
        return n % 32 if mode == "wrap" else min(n, 32)

    funnel = "b32 b32 shift -> b32"
    yield simple(f"shf.l.{mode}.b32", funnel, lambda a, b, c: (b << 32 | a) << count(c) >> 32)
    yield simple(f"shf.r.{mode}.b32", funnel, lambda a, b, c: (b << 32 | a) >> count(c))
    yield simple(
        f"bmsk.{mode}.b32", "shift shift -> b32", lambda a, b: 2 ** count(b) - 1 << count(a)
    )
    for kind, extend in ("u32", lambda a, n: a % 2**n), ("s32", lambda a, n: n and signed(a, n)):
        case = simple(
            f"szext.{mode}.{kind}", f"{kind} shift -> {kind}", lambda a, b, f=extend: f(a, count(b))
        )
        # Before sm_90, a count in constant memory makes an unknown instruction.
        yield case._replace(until=89, takes_constants=False)
        yield case._replace(since=90)


def permute(a, b, selectors):
    chosen = [((a + b)[selectors >> 4 * i & 7], selectors >> 4 * i & 8) for i in range(4)]
    return tuple(-(byte >> 7) if spreads else byte for byte, spreads in chosen)


# The byte that goes to place i, for selector s.
PERMUTATIONS = {
    "f4e": lambda s, i: s + i,
    "b4e": lambda s, i: (s - i) % 8,
    "rc8": lambda s, i: s,
    "ecl": max,
    "ecr": min,
    "rc16": lambda s, i: s % 2 * 2 + i % 2,
}


def look_up(table, a, b, c):
    return sum(
        (a if n & 4 else ~a) & (b if n & 2 else ~b) & (c if n & 1 else ~c) & 0xFFFFFFFF
        for n in range(8)
        if table >> n & 1
    )


def logic():
    for bits in 16, 32, 64:
        yield from bits_of(bits)
    for mode in "clamp", "wrap":
        yield from counts_of(mode)
    yield Case(
        "and.b32 d, b, 31; shr.s32 e, c, 28; fns.b32 d, a, d, e;",
        "b32 b32 s32 -> b32 s32",
        lambda a, b, c: (nth_set_bit(a, b % 32, c >> 28), c >> 28),
    )
    yield simple("prmt.b32", "u8x4 u8x4 b32 -> u8x4", permute)
    for mode, source in PERMUTATIONS.items():
        yield simple(
            f"prmt.b32.{mode}",
            "u8x4 u8x4 b32 -> u8x4",
            lambda a, b, c, source=source: tuple((a + b)[source(c % 4, i)] for i in range(4)),
        )
    for table in range(1, 256, 23):
        yield Case(f"lop3.b32 d, a, b, c, {table};", "b32 b32 b32 -> b32", partial(look_up, table))
    for name, join in ("and", operator.and_), ("or", operator.or_), ("xor", operator.xor):
        yield uniform(f"{name}.pred", "pred", 2, join)
        if name != "xor":
            yield Case(
                f"lop3.{name}.b32 d|e, a, b, c, 0x80, f;",
                "b32 b32 b32 pred -> b32 pred",
                lambda a, b, c, f, join=join: (a & b & c, join(a & b & c != 0, f)),
            )


VIDEO = {
    "vadd": operator.add,
    "vsub": operator.sub,
    "vabsdiff": lambda a, b: abs(a - b),
    "vmin": min,
    "vmax": max,
}


def simd_video(name, function, count, signs, ending):
    element = [f"{sign}{32 // count}" for sign in signs]
    sources = f"{element[1]}x{count} {element[2]}x{count} u32"
    opcode = f"{name}{count}.{'.'.join(f'{sign}32' for sign in signs)}{ending}"
    if ending == ".add":
        return simple(opcode, f"{sources} -> u32", lambda a, b, c: c + sum(map(function, a, b)))
    limit = partial(clamp, kind=element[0]) if ending else int
    return simple(
        opcode,
        f"{sources} -> {element[0]}x{count}",
        lambda a, b, c: tuple(map(limit, map(function, a, b))),
    )


def scalar_video(name, function, sign):
    kind = f"{sign}32"
    opcode, types = f"{name}.{kind}.{kind}.{kind}", f"{kind} {kind} {kind} -> {kind}"
    yield uniform(opcode, kind, 2, function)
    yield uniform(f"{opcode}.add", kind, 3, lambda a, b, c: function(a, b) + c)
    yield Case(
        f"{opcode}.sat d, a.h1, b.b2;",
        types,
        lambda a, b, c: clamp(function(a >> 16, decode(b >> 16, f"{sign}8")), kind),
    )
    yield Case(
        f"{opcode} d.b1, a.b0, b.h0, c;",
        types,
        lambda a, b, c: (
            c & ~0xFF00 | function(decode(a, f"{sign}8"), decode(b, f"{sign}16")) % 256 << 8
        ),
    )


def video():
    def average(a, b):
        return a + b + (a + b >= 0) >> 1

    for (name, function), count, signs, ending in itertools.product(
        {**VIDEO, "vavrg": average}.items(), (2, 4), ("uuu", "sss", "sus"), spellings("- sat add")
    ):
        yield simd_video(name, function, count, signs, ending)
    for (name, function), sign in itertools.product(VIDEO.items(), "us"):
        yield from scalar_video(name, function, sign)
    for (name, holds), sign in itertools.product(RELATIONS.items(), "us"):
        yield uniform(f"vset.{sign}32.{sign}32.{name}", f"{sign}32", 2, holds)
        for count in 2, 4:
            yield uniform(
                f"vset{count}.{sign}32.{sign}32.{name}",
                f"{sign}{32 // count}x{count}",
                3,
                lambda a, b, c, holds=holds: holds(a, b),
            )
    for kind in "u32", "s32":
        types = f"{kind} shift -> {kind}"
        yield simple(f"vshl.{kind}.{kind}.u32.clamp", types, lambda a, b: a << min(b, 32))
        yield simple(f"vshr.{kind}.{kind}.u32.wrap", types, lambda a, b: a >> b % 32)
        yield uniform(f"vmad.{kind}.{kind}.{kind}", kind, 3, lambda a, b, c: a * b + c)
        yield uniform(f"vmad.{kind}.{kind}.{kind}.po", kind, 3, lambda a, b, c: a * b + c + 1)
