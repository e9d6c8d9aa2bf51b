"""Makes one kernel of many cases, and compares what it leaves with their results."""

import functools
import math
import random
import re

import numpy as np

from .case import Near
from .values import ROWS, column, decode, type_of

THREADS = 128
START = f"""
.shared .align 32 .b8 tile[{32 * THREADS}];
.local .align 32 .b8 frame[32];
.reg.b64 out, in, row, zero, to_global, from_global, to_shared, from_shared, to_local, from_local;
.reg.b64 to_generic_global, to_generic_shared, to_generic_local;
.reg.b64 from_generic_global, from_generic_shared, from_generic_local;
.reg.b32 thread, block;
mov.b32 thread, %tid.x;
mov.b32 block, %ctaid.x;
mad.lo.u32 block, block, {THREADS}, thread;
mul.wide.u32 row, block, 8;
ld.param.b64 out, [results];
ld.param.b64 in, [sources];
ld.param.b64 to_global, [scratch];
add.u64 out, out, row;
add.u64 in, in, row;
mad.wide.u32 to_global, block, 32, to_global;
mov.b64 to_shared, tile;
mad.wide.u32 to_shared, thread, 32, to_shared;
mov.b64 to_local, frame;
ld.global.b64 zero, [to_global];
"""
# The xor hides from ptxas which space a generic address is in.
START += "".join(
    f"""add.u64 from_{space}, to_{space}, zero;
cvta.{space}.u64 to_generic_{space}, to_{space};
xor.b64 to_generic_{space}, to_generic_{space}, zero;
add.u64 from_generic_{space}, to_generic_{space}, zero;
"""
    for space in ("global", "shared", "local")
)


def sides(case):
    return [side.split() for side in case.types.split("->")]


@functools.cache
def values_of(kind, position):
    return [decode(bits, kind) for bits in column(kind, position)]


def with_constant(case, seed=0):
    """The same case with constant sources, which machine code has other forms for.

    One source is a literal or is in constant memory, or all are in constant memory, which lets
    ptxas use the uniform datapath.
    """
    sources, rng = sides(case)[0], random.Random(f"{seed} {case.text}")
    if len(sources) < 2 or case.across_lanes or not case.takes_constants:
        return None
    row, literal = rng.randrange(ROWS), rng.random() < 0.5
    chosen = [n for n, kind in enumerate(sources) if kind != "pred"]
    if chosen and (literal or rng.random() < 0.5):
        chosen = [rng.choice(chosen)]
    text = ""
    for n in chosen:
        name, size, bits = "abcf"[n], type_of(sources[n]).register, column(sources[n], n)[row]
        if literal:
            text += f"mov.b{size} {name}, {bits:#x};"
        else:
            text += f"ld.const.b{size} {name}, [constant_{bits:#x}];"
    fixed = {n: values_of(sources[n], n)[row] for n in chosen}
    return case._replace(
        text=text + case.text,
        result=lambda *v: case.result(*(fixed.get(n, x) for n, x in enumerate(v))),
    )


@functools.cache
def expected(case):
    sources = [values_of(kind, n) for n, kind in enumerate(sides(case)[0])]
    if not case.across_lanes:
        return list(map(case.result, *sources))
    return [
        case.result(row % 32, *(s[row - row % 32 :][:32] for s in sources)) for row in range(ROWS)
    ]


def agrees(got, wanted):
    if isinstance(wanted, Near):
        return agrees(got, wanted.value) or (
            math.isfinite(wanted.value) and abs(got - wanted.value) <= wanted.error
        )
    if math.isnan(wanted):
        return math.isnan(got)
    return got == wanted and math.copysign(1, got) == math.copysign(1, wanted)


def is_right(bits, kind, wanted):
    element, width, count = type_of(kind)
    if wanted is None:
        return True
    if count > 1:
        return all(is_right(bits >> i * width, element, x) for i, x in enumerate(wanted))
    if isinstance(wanted, int):
        return not (bits - wanted) % (1 << width)
    return agrees(decode(bits, element), wanted)


class Kernel:
    def __init__(self, cases):
        self.cases = cases
        self.columns = {}
        self.outputs = 0
        self.body = START + "".join(map(self._code_of, cases))

    def _code_of(self, case):
        sources, results = sides(case)
        before, after = [], []
        for position, kind in enumerate(sources):
            index = self.columns.setdefault((kind, position), len(self.columns))
            name, bits = "abcf"[position], type_of(kind).register
            # A volatile load keeps ptxas from sharing work between cases.
            load = f"ld.volatile.global.b{bits} {{}}, [in+{index * ROWS * 8}];"
            if kind == "pred":
                before += [
                    f".reg.pred {name};",
                    load.format("thread"),
                    f"setp.ne.b32 {name}, thread, 0;",
                ]
            else:
                before += [f".reg.b{bits} {name};", load.format(name)]
        for name, kind in zip("de", results, strict=False):
            bits, place = type_of(kind).register, f"[out+{self.outputs * ROWS * 8}]"
            self.outputs += 1
            if kind == "pred":
                before += [f".reg.pred {name};"]
                after += [f"selp.b32 thread, 1, 0, {name}; st.global.b32 {place}, thread;"]
            else:
                before += [f".reg.b{bits} {name};"]
                after += [f"st.global.b{bits} {place}, {name};"]
        return " ".join(["{", *before, case.text, *after, "}\n"])

    def text(self, target):
        values = sorted(set(re.findall(r"constant_(\w+)", self.body)))
        constants = "".join(f".visible .const .b64 constant_{x} = {x};\n" for x in values)
        return (
            f".version 8.8\n.target {target}\n.address_size 64\n{constants}"
            ".visible .entry table(.param.b64 results, .param.b64 sources, .param.b64 scratch)\n"
            f"{{{self.body}ret;\n}}\n"
        )

    def arrays(self):
        sources = np.array([column(*key) for key in self.columns], "u8")
        return np.zeros((self.outputs, ROWS), "u8"), sources, np.zeros((ROWS, 4), "u8")

    def mismatches(self, results):
        """Describes the first wrong row of each case that has one."""
        outputs = iter(results.tolist())
        for case in self.cases:
            sources, kinds = sides(case)
            for index, kind in enumerate(kinds):
                got = next(outputs)
                wanted = [x[index] for x in expected(case)] if len(kinds) > 1 else expected(case)
                wrong = [n for n in range(ROWS) if not is_right(got[n], kind, wanted[n])]
                if wrong:
                    row = wrong[0]
                    given = [values_of(kind, n)[row] for n, kind in enumerate(sources)]
                    yield (
                        f"{case.text} of {given} gives {'de'[index]} = {decode(got[row], kind)},"
                        f" not {wanted[row]} ({len(wrong)} rows are wrong)"
                    )
