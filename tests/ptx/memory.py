"""Loads, stores and atomics in every space, and what the lanes of a warp do together.

Each thread has 32 bytes in each space. `to_SPACE` and `from_SPACE` both hold their address, which
ptxas cannot know, so it leaves the accesses in. `to_generic_SPACE` is the generic address.
"""

import itertools
import operator
from functools import partial, reduce

from .case import Case, each_element, spellings
from .floats import extreme
from .integers import RELATIONS
from .values import decode, flushed, fused, type_of

# The qualifier of an access, and the register that has its address.
PLACES = {
    "global": (".global", "global"),
    "shared": (".shared", "shared"),
    "local": (".local", "local"),
    "generic_global": ("", "generic_global"),
    "generic_shared": ("", "generic_shared"),
    "generic_local": ("", "generic_local"),
}
FOUR = "b64 b64 b64 b64"


def joined(*words):
    return sum(word << 64 * i for i, word in enumerate(words))


def transfers(place):
    space = PLACES[place][0]
    fill = f"st{space}.v2.b64 [to_{place}], {{a, b}};"
    for kind in "u8", "s8", "u16", "s16", "u32", "s32", "u64":
        size = type_of(kind).bits // 8
        yield Case(
            f"{fill} ld{space}.{kind} d, [from_{place}+{size}];",
            "b64 b64 -> b64",
            lambda a, b, kind=kind, size=size: decode(joined(a, b) >> 8 * size, kind),
        )
    for kind, count in itertools.product(("u8", "u16", "u32"), (1, 2, 4)):
        bits = type_of(kind).bits
        vector = f".v{count}" * (count > 1)
        names = ", ".join("cfab"[:count])

        def stored(a, b, c, f, bits=bits, count=count):
            new = sum(x % (1 << bits) << i * bits for i, x in enumerate((c, f, a, b)[:count]))
            whole = joined(a, b) >> bits * count << bits * count | new
            return whole, whole >> 64

        yield Case(
            f"{fill} st{space}{vector}.{kind} [to_{place}], {{{names}}};"
            f"ld{space}.v2.b64 {{d, e}}, [from_{place}];",
            f"{FOUR} -> b64 b64",
            stored,
        )
    for kind in "s8", "u16", "s32":
        yield Case(
            f".reg.b64 x, y; {fill} ld{space}.v4.{kind} {{x, d, y, e}}, [from_{place}];",
            "b64 b64 -> b64 b64",
            lambda a, b, kind=kind: decode(joined(a, b), f"{kind}x4")[1::2],
        )


def qualified():
    orders = ["volatile", *(f"relaxed.{scope}" for scope in ("cta", "gpu", "sys"))]
    evictions = [
        f"L1::{x}" for x in ("evict_first", "evict_last", "evict_unchanged", "no_allocate")
    ]
    loads = [f"{x}.global" for x in (*orders, "acquire.gpu", "mmio.relaxed.sys")]
    loads += [
        f"global.{x}" for x in (*evictions, "ca", "cg", "cs", "lu", "cv", "L2::64B", "L2::128B")
    ]
    stores = [f"{x}.global" for x in (*orders, "release.gpu", "mmio.relaxed.sys")]
    stores += [f"global.{x}" for x in (*evictions, "wb", "cg", "cs", "wt")]
    for load, store in zip(loads, itertools.cycle(stores)):
        yield Case(
            f"st.{store}.b32 [to_global], a; ld.{load}.b32 d, [from_global];", "b32 -> b32", int
        )
    for between in (
        "prefetch.global.L1 [from_global]",
        "prefetch.global.L2 [from_global]",
        "membar.cta",
        "fence.sc.sys",
        "fence.acq_rel.gpu",
    ):
        yield Case(
            f"st.global.b32 [to_global], a; {between}; ld.global.b32 d, [from_global];",
            "b32 -> b32",
            int,
        )
    for policy in "evict_last", "evict_first":
        yield Case(
            f".reg.b64 p; createpolicy.fractional.L2::{policy}.b64 p, 1.0;"
            "st.global.L2::cache_hint.b32 [to_global], a, p;"
            "ld.global.L2::cache_hint.L2::256B.b32 d, [from_global], p;",
            "b32 -> b32",
            int,
            since=80,
        )
    for space, place in itertools.product(("global", "shared", "local"), repeat=2):
        yield Case(
            f"isspacep.{space} d, from_generic_{place};",
            "b32 -> pred",
            lambda a, x=space == place: x,
        )


def wide_load(kept):
    """Sums the words of a 256-bit load that `kept` has a bit for, each with its own weight."""
    used = [i for i in range(8) if kept >> i & 1]
    return Case(
        ".reg.b32 w<8>; st.global.v4.b64 [to_global], {a, b, c, f};"
        "ld.global.v8.b32 {w0, w1, w2, w3, w4, w5, w6, w7}, [from_global]; mov.b32 d, 0;"
        + "".join(f"mad.lo.u32 d, w{i}, {2 * i + 3}, d;" for i in used),
        f"{FOUR} -> b32",
        lambda *v: sum((joined(*v) >> 32 * i) * (2 * i + 3) for i in used),
        since=100,
    )


def wide_store(kept):
    """Stores only some words of 256 bits, and reads back a weighted sum of them all."""
    words = ", ".join(f"w{i % 2}" if kept >> i & 1 else "_" for i in range(8))
    whole = wide_load(0xFF)

    def result(*v):
        new = decode(joined(*v), "u32x8")
        return sum(new[i % 2 if kept >> i & 1 else i] * (2 * i + 3) for i in range(8))

    store = f"mov.b64 {{w0, w1}}, a; st.global.v8.b32 [to_global], {{{words}}}; ld.global"
    return whole._replace(text=whole.text.replace("ld.global", store), result=result)


def copy(size, level, kept):
    return Case(
        "st.global.v2.b64 [to_global], {a, b}; st.shared.v2.b64 [to_shared], {c, f};"
        f"cp.async.{level}.shared.global [to_shared], [from_global], {size}, {kept};"
        "cp.async.wait_all; ld.shared.v2.b64 {d, e}, [from_shared];",
        f"{FOUR} -> b64 b64",
        lambda a, b, c, f: decode(
            joined(c, f) >> 8 * size << 8 * size | joined(a, b) % (1 << 8 * kept), "b64x2"
        ),
        since=80,
    )


def accesses():
    for place in PLACES:
        yield from transfers(place)
    yield from qualified()
    yield from map(wide_load, [*range(1, 256, 7), 0xFF, 0xCF, 0x77, 0xF0, 0x3F, 0xFC, 0x80, 0xFE])
    yield from map(wide_store, [0x0F, 0xF0, 0x5A, 0xCF, 0x81, 0xFE])
    for size, level, kept in (
        (4, "ca", 4),
        (8, "ca", 3),
        (16, "ca", 0),
        (16, "cg", 16),
        (16, "cg", 9),
    ):
        yield copy(size, level, kept)


def atomic(place, operation, kind, change, since=75, stored=None):
    """The results are what the atomic returns and what it leaves. `red` returns nothing."""
    space, bits = PLACES[place][0], type_of(stored or kind).register
    before, after = f"st{space}.b{bits} [to_{place}], a;", f"ld{space}.b{bits} d, [from_{place}];"
    operands, types = "b, c" if operation == "cas" else "b", f"{stored or kind} " * 3
    yield Case(
        f"{before} atom{space}.{operation}.{kind} e, [from_{place}], {operands}; {after}",
        f"{types}-> {stored or kind} {stored or kind}",
        lambda a, b, c: (change(a, b, c) if operation == "cas" else change(a, b), a),
        since,
    )
    if operation not in ("cas", "exch"):
        yield Case(
            f"{before} red{space}.{operation}.{kind} [from_{place}], b; {after}",
            f"{types}-> {kind}",
            lambda a, b, c: change(a, b),
            since,
        )


def add(kind, flushes, a, b):
    return flushed(fused(flushed(a), 1.0, flushed(b), kind)) if flushes else fused(a, 1.0, b, kind)


def atomics_in(place):
    for kind in "u32", "s32", "u64", "s64":
        for name, change in ("add", operator.add), ("min", min), ("max", max):
            if (name, kind) != ("add", "s64"):
                yield from atomic(place, name, kind, change)
    for kind in "b32", "b64":
        for name, change in ("and", operator.and_), ("or", operator.or_), ("xor", operator.xor):
            yield from atomic(place, name, kind, change)
        yield from atomic(place, "exch", kind, lambda a, b: b)
    for kind in "b16", "b32", "b64":
        yield from atomic(place, "cas", kind, lambda a, b, c: c if a == b else a)
    yield from atomic(place, "inc", "u32", lambda a, b: 0 if a >= b else a + 1)
    yield from atomic(place, "dec", "u32", lambda a, b: b if a == 0 or a > b else a - 1)
    yield from atomic(place, "add", "f32", partial(add, "f32", place.endswith("global")))
    yield from atomic(place, "add", "f64", partial(add, "f64", False))
    for kind in "f16", "f16x2", "bf16", "bf16x2":
        change = each_element(partial(add, type_of(kind).element, False))
        yield from atomic(place, "add.noftz", kind, change, since=90 if kind[0] == "b" else 75)
    space = PLACES[place][0]
    for operation, operands, change in (
        ("exch", "y", lambda a, b, c: (b, c)),
        ("cas", "y, z", lambda a, b, c: (c, a) if a == b else (a, c)),
    ):
        yield Case(
            ".reg.b128 x, y, z; mov.b128 y, {b, c}; mov.b128 z, {c, a};"
            f"st{space}.v2.b64 [to_{place}], {{a, c}};"
            f"atom{space}.{operation}.b128 x, [from_{place}], {operands}; mov.b128 {{a, b}}, x;"
            f"ld{space}.v2.b64 {{d, e}}, [from_{place}]; add.u64 d, d, b; sub.u64 e, e, a;",
            "b64 b64 b64 -> b64 b64",
            lambda a, b, c, change=change: (change(a, b, c)[0] + c, change(a, b, c)[1] - a),
            since=90,
        )


def vector_atomic(instruction, name, kind, words):
    """Shows the last 64 bits of the vector, as the atomic leaves them and as it returns them."""
    element, bits, _ = type_of(kind)
    pair = f"{element}x{64 // bits}"
    change = partial(add, element, kind == "f32") if name == "add" else partial(extreme, name, "")
    old, new = (", ".join(f"{x}{i}" for i in range(words)) for x in "xy")
    returns = instruction == "atom"
    return Case(
        ".reg.b32 x<4>, y<4>; mov.b64 {y0, y1}, c;"
        f"mov.b64 {{y{words - 2}, y{words - 1}}}, b; st.global.v2.b64 [to_global], {{b, c}};"
        f"st.global.b64 [to_global+{4 * words - 8}], a;"
        f"{instruction}.global.{name}{'.noftz' * (bits == 16)}.v{words}.{kind} "
        f"{f'{{{old}}}, ' * returns}[from_global], {{{new}}};"
        f"ld.global.b64 d, [from_global+{4 * words - 8}];"
        + (f"mov.b64 e, {{x{words - 2}, x{words - 1}}};" if returns else "mov.b64 e, a;"),
        f"{pair} {pair} {pair} -> {pair} {pair}",
        lambda a, b, c: (tuple(map(change, a, b)), a),
        since=90,
    )


def atomics():
    for place in "global", "shared", "generic_global", "generic_shared":
        yield from atomics_in(place)
    for order in spellings("relaxed acquire release acq_rel", "cta gpu sys"):
        yield Case(
            f"st.global.b32 [to_global], a; atom{order}.global.add.u32 e, [from_global], b;"
            "ld.global.b32 d, [from_global];",
            "u32 u32 -> u32 u32",
            lambda a, b: (a + b, a),
        )
    for instruction, words in itertools.product(("atom", "red"), (2, 4)):
        yield vector_atomic(instruction, "add", "f32", words)
        for name, kind in itertools.product(("add", "min", "max"), ("f16x2", "bf16x2")):
            yield vector_atomic(instruction, name, kind, words)


def shuffle(mode, lane, a, b, c):
    by, limit, segment = b[lane] % 32, c[lane] % 32, c[lane] >> 8 & 31
    last = lane & segment | limit & ~segment
    source = {
        "up": lane - by,
        "down": lane + by,
        "bfly": lane ^ by,
        "idx": lane & segment | by & ~segment,
    }[mode]
    valid = source >= last if mode == "up" else source <= last
    return a[source if valid else lane], valid


def mask_of(truths):
    return sum(bool(x) << n for n, x in enumerate(truths))


def warp():
    def case(text, types, result, since=75, until=999):
        return Case(text, types, result, since, until, across_lanes=True)

    for mode in "up", "down", "bfly", "idx":
        yield case(
            f"shfl.sync.{mode}.b32 d|e, a, b, c, -1;",
            "b32 shift b32 -> b32 pred",
            partial(shuffle, mode),
        )
        for control in 0, 31, 0x101F, 0x1800:
            yield case(
                f"shfl.sync.{mode}.b32 d|e, a, 3, {control}, -1;",
                "b32 -> b32 pred",
                lambda lane, a, mode=mode, c=control: shuffle(mode, lane, a, [3] * 32, [c] * 32),
            )
    votes = {"all": all, "any": any, "uni": lambda x: len(set(x)) == 1, "ballot": mask_of}
    for (mode, vote), sign in itertools.product(votes.items(), ("", "!")):
        kind = "b32" if mode == "ballot" else "pred"
        yield case(
            f".reg.pred p; setp.lt.u32 p, a, 256; vote.sync.{mode}.{kind} d, {sign}p, -1;",
            f"u32 -> {kind}",
            lambda lane, a, vote=vote, sign=sign: vote([(x < 256) != bool(sign) for x in a]),
        )
    for kind in "b32", "b64":
        yield case(
            f"match.any.sync.{kind} d, a, -1;",
            f"{kind} -> b32",
            lambda lane, a: mask_of(x == a[lane] for x in a),
        )
        yield case(
            f"shr.{kind} a, a, 8; match.all.sync.{kind} d|e, a, -1;",
            f"{kind} -> b32 pred",
            lambda lane, a: (-(same := len({x >> 8 for x in a}) == 1), same),
        )
    reductions = {"add.u32": operator.add, "add.s32": operator.add}
    reductions |= {f"{f.__name__}.{kind}": f for f in (min, max) for kind in ("u32", "s32")}
    reductions |= {"and.b32": operator.and_, "or.b32": operator.or_, "xor.b32": operator.xor}
    for name, join in reductions.items():
        yield case(
            f"redux.sync.{name} d, a, -1;",
            f"{name[-3:]} -> b32",
            lambda lane, a, join=join: reduce(join, a),
            since=80,
        )
        # Each half of the warp names itself.
        yield case(
            ".reg.b32 m; mov.b32 m, %laneid; and.b32 m, m, 16; shl.b32 m, 0xffff, m;"
            f"redux.sync.{name} d, a, m;",
            f"{name[-3:]} -> b32",
            lambda lane, a, join=join: reduce(join, a[lane & 16 :][:16]),
            since=80,
        )
    for name, modifiers in itertools.product(("min", "max"), spellings("- abs", "- NaN")):
        yield case(
            f"redux.sync.{name}{modifiers}.f32 d, a, -1;",
            "f32 -> f32",
            lambda lane, a, name=name, modifiers=modifiers: extreme(name, modifiers, *a),
            since=100,
            until=100,
        )
    yield case("activemask.b32 d;", "b32 -> b32", lambda lane, a: -1)
    yield case(
        "mov.b32 d, 0; @a activemask.b32 d;", "pred -> b32", lambda lane, a: a[lane] * mask_of(a)
    )
    yield case("elect.sync d|e, -1;", "b32 -> b32 pred", lambda lane, a: (0, lane == 0), since=90)
    for name in "eq", "lt", "le", "gt", "ge":
        yield case(
            f"mov.b32 d, %lanemask_{name};",
            "b32 -> b32",
            lambda lane, a, holds=RELATIONS[name]: mask_of(holds(n, lane) for n in range(32)),
        )
    # Each half of the warp names itself.
    halves = ".reg.b32 m; mov.b32 m, %laneid; and.b32 m, m, 16; shl.b32 m, 0xffff, m;"
    for text, result in {
        "shfl.sync.bfly.b32 d, a, 5, 31, m;": lambda lane, a: a[lane ^ 5],
        "match.any.sync.b32 d, a, m;": lambda lane, a: (
            mask_of(x == a[lane] for x in a) & 0xFFFF << (lane & 16)
        ),
        ".reg.pred p; setp.lt.u32 p, a, 256; vote.sync.any.pred p, p, m; selp.b32 d, 1, 0, p;": (
            lambda lane, a: min(a[lane & 16 :][:16]) < 256
        ),
    }.items():
        yield case(halves + text, "b32 -> b32", result)
    yield case(
        f"{halves} elect.sync d|e, m;",
        "b32 -> b32 pred",
        lambda lane, a: (lane & 16, lane % 16 == 0),
        90,
    )
    # Each warp waits alone at a barrier, whose number and count are both in registers.
    yield case(
        ".reg.b32 n, m; mov.b32 n, %tid.x; shr.u32 n, n, 5; cvt.u32.u64 m, zero; add.u32 m, m, 32;"
        "bar.red.popc.u32 d, n, m, a;",
        "pred -> u32",
        lambda lane, a: sum(a),
    )
