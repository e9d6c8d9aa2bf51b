"""Random programs with nested divergent control flow, each as CUDA, GLSL and C++ for the host.

A program is a few phases. Each is a function of one thread, and between them the threads exchange
values. Inside a phase, what depends on which lanes are together goes only into `noise`, which the
host cannot predict. Integers are kept from overflowing where the analysis assumes that they do not.
"""

import random

GROUPS, SCALAR, WORDS = 3, 37, 256
VARIABLES = "abcd"
LIMIT = 1 << 12  # of a variable
SHAPES = [(64, 1), (128, 1), (16, 4), (8, 16), (32, 2), (192, 1)]
STATE = "a, b, c, d, noise"
PARAMETERS = "STATE(a), STATE(b), STATE(c), STATE(d), STATE(noise), IDS"

CUDA = """typedef unsigned uint;
#define STATE(x) uint &x
#define IDS const uint *data, uint u
#define tx threadIdx.x
#define ty threadIdx.y
#define bid blockIdx.x
#define tid (threadIdx.y * blockDim.x + threadIdx.x)
#define gid (blockIdx.x * blockDim.x + threadIdx.x)
#define FIRST(x) __shfl_sync(__activemask(), x, __ffs(__activemask()) - 1)
#define ANY(x) __any_sync(__activemask(), x)
"""
GLSL = """#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(binding = 0) buffer Result { uint result[]; };
layout(binding = 1) readonly buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint u; };
#define STATE(x) inout uint x
#define IDS uint unused
#define tx gl_LocalInvocationID.x
#define ty gl_LocalInvocationID.y
#define bid gl_WorkGroupID.x
#define tid gl_LocalInvocationIndex
#define gid gl_GlobalInvocationID.x
#define FIRST(x) subgroupBroadcastFirst(x)
#define ANY(x) subgroupAny(x)
"""
HOST = f"""#include <algorithm>
#include <cstdio>
using std::min; using std::max;
typedef unsigned uint;
#define STATE(x) uint &x
#define IDS uint tx, uint ty, uint bid, uint tid, uint gid
#define FIRST(x) (x)
#define ANY(x) (x)
static const uint u = {SCALAR};
static uint data[{WORDS}], s[5][256], old[256];
"""


class Program:
    omitted = None  # the phase and the place of a barrier that is left out

    def __init__(self, seed, wave=None):
        self.random = random.Random(seed)
        self.name = f"p{seed}"
        self.shape = self.random.choice(SHAPES)
        self.threads = self.shape[0] * self.shape[1]
        self.wave = wave or self.random.choice([4, 8, 16, 32, 64])
        self.counters = []
        self.loops = 0
        self.phases = [self.phase() for _ in range(self.random.randint(1, 3))]

    def leaf(self):
        """Each expression comes with a bound on its value."""
        names = {"tx": 192, "ty": 16, "bid": GROUPS, "tid": 192, "gid": 192 * GROUPS, "u": SCALAR}
        names.update({name: LIMIT for name in VARIABLES})
        names.update({name: 8 for name in self.counters})
        if self.random.random() < 0.2:
            value = self.random.choice([0, 1, 2, 3, 5, 8, 31, 32, 64, 100])
            return f"{value}u", value
        name = self.random.choice(list(names))
        return name, names[name]

    def value(self, depth=2):
        r = self.random
        if depth == 0 or r.random() < 0.2:
            return self.leaf()
        (x, high), (y, other) = self.value(depth - 1), self.value(depth - 1)
        k, shift = r.choice([2, 3, 4, 7, 16, 32, 48, 64]), r.randint(1, 6)
        text, bound = r.choice(
            [
                (f"({x} + {y})", high + other),
                (f"({x} + {y})", high + other),
                (f"({x} * {k}u + {y})", high * k + other),
                (f"({x} * {y})", high * other),
                (f"({other}u - {y} + {x})", other + high),
                (f"({x} / {k}u)", high // k),
                (f"({x} % {k}u)", k),
                (f"({x} / ({y} + 1u))", high),
                (f"({x} >> {shift})", high >> shift),
                (f"({x} & {k - 1}u)", k),
                (f"({x} & ~{k - 1}u)", high),
                (f"({x} {r.choice('&|^')} {y})", 2 * max(high, other)),
                (f"{r.choice(['min', 'max'])}({x}, {y})", max(high, other)),
                (f"({self.condition(0)} ? {x} : {y})", max(high, other)),
                (f"data[{x} % {WORDS}u]", LIMIT),
                (f"own[{x} & 7u]", LIMIT),
                (f"uint(float({x}) * 0.5f + 1.0f)", high + 1),
                (f"uint(int({x}) / {k})", high),
            ]
        )
        return (text, bound) if bound < 1 << 22 else (f"({x} & {LIMIT - 1}u)", LIMIT)

    def small(self):
        text, bound = self.value()
        return text if bound <= LIMIT else f"{text} % {LIMIT}u"

    def condition(self, depth=1):
        r = self.random
        if depth and r.random() < 0.25:
            return f"({self.condition(depth - 1)} {r.choice(['&&', '||'])} {self.condition(0)})"
        left = self.value(depth)[0]
        if r.random() < 0.5:
            return f"({left} % {r.choice([2, 3, 4])}u {r.choice(['==', '!='])} 0u)"
        return f"({left} {r.choice(['<', '>=', '=='])} {self.value(depth)[0]})"

    def loop(self, depth):
        self.loops += 1
        name, bound = f"i{self.loops}", f"{self.value(1)[0]} % {self.random.randint(2, 6)}u"
        self.counters.append(name)
        body = self.block(depth - 1, True)
        self.counters.pop()
        if self.random.random() < 0.3:
            return f"{{ uint {name} = 0u; do {body} while (++{name} < {bound}); }}"
        return f"for (uint {name} = 0u; {name} < {bound}; {name}++) {body}"

    def switch(self, depth):
        cases = "".join(
            f"case {n}u: {self.block(depth - 1, False)} "
            f"{self.random.choice(['break;'] * 3 + [''])}\n"
            for n in range(self.random.randint(2, 5))
        )
        return f"switch ({self.value(1)[0]} % 7u) {{\n{cases}default: {self.block(0, False)} }}"

    def statement(self, depth, in_loop):
        r = self.random
        roll = r.random() if depth else r.uniform(0.5, 1)
        if roll < 0.25:
            other = f" else {self.block(depth - 1, in_loop)}" if r.random() < 0.5 else ""
            return f"if {self.condition()} {self.block(depth - 1, in_loop)}{other}"
        if roll < 0.43:
            return self.loop(depth)
        if roll < 0.5:
            return self.switch(depth)
        if roll < 0.6:
            leave = r.choice(["break", "break", "continue", "return"] if in_loop else ["return"])
            return f"if {self.condition()} {{ {r.choice(VARIABLES)} = {self.small()}; {leave}; }}"
        if roll < 0.66:
            return f"own[{self.value(1)[0]} & 7u] = {self.small()};"
        if roll < 0.72:
            index = f"(FIRST({self.value(1)[0]}) + {self.leaf()[0]}) % {WORDS}u"
            return f"if (ANY({self.condition(0)})) noise += data[{index}];"
        return f"{r.choice(VARIABLES)} = {self.small()};"

    def block(self, depth, in_loop):
        count = self.random.randint(1, 3)
        return "{\n" + "\n".join(self.statement(depth, in_loop) for _ in range(count)) + "\n}"

    def phase(self):
        r = self.random
        body = "uint own[8]; for (uint k = 0u; k < 8u; k++) own[k] = k + (a & 255u);\n"
        body += "\n".join(self.statement(3, False) for _ in range(r.randint(2, 3)))
        exchange = r.choice(["shared", "shuffle", "ballot"]), r.randrange(4), r.randint(1, 3)
        return body, exchange, r.random() < 0.25

    def omit_a_barrier(self):
        """Returns whether one was needed: before a read of the tile, or before its next write."""
        shared = [n for n, (_, (kind, _, _), _) in enumerate(self.phases) if kind == "shared"]
        needed = [(n, 0) for n in shared] + [
            (n, 1) for n in shared[:-1] if self.threads > self.wave
        ]
        self.omitted = self.random.choice(needed) if needed else None
        return bool(needed)

    def device_body(self, ids, barrier, shuffle, ballot):
        lines = ["uint a = tid, b = bid, c = u, d = gid, noise = data[u];"]
        for n, (_, (kind, which, by), _) in enumerate(self.phases):
            v = VARIABLES[which]
            lines.append(f"{self.name}_{n}({STATE}, {ids});")
            if kind == "shared":
                read = f"{v} = tile[(tid * {by}u + 5u) % {self.threads}u];"
                first, second = ("" if self.omitted == (n, k) else barrier for k in (0, 1))
                lines.append(f"tile[tid] = {v}; {first}; {read} {second};")
                lines += [f"noise += {v};"] if self.omitted else []
            else:
                lines.append(f"{v} = {(shuffle if kind == 'shuffle' else ballot).format(v, by)};")
        for k, v in enumerate([*VARIABLES, "noise"]):
            lines.append(f"result[(bid * {self.threads}u + tid) * 5u + {k}u] = {v};")
        return "\n".join(lines)

    def functions(self, qualifiers=("", "")):
        return "".join(
            f"{qualifiers[apart]} void {self.name}_{n}({PARAMETERS}) {{\n{body}\n}}\n"
            for n, (body, _, apart) in enumerate(self.phases)
        )

    def cuda(self):
        body = self.device_body(
            "data, u",
            "__syncthreads()",
            "__shfl_xor_sync(~0u, {}, {})",
            "__popc(__ballot_sync(~0u, {} % 3u < {}u - 1u))",
        )
        return (
            self.functions(("__device__ __forceinline__", "__device__ __noinline__"))
            + f"__global__ void {self.name}(uint *result, const uint *data, uint u) {{\n"
            + f"__shared__ uint tile[{self.threads}];\n{body}\n}}\n"
        )

    def glsl(self):
        body = self.device_body(
            "0u",
            "barrier()",
            "subgroupShuffleXor({}, {}u)",
            "subgroupBallotBitCount(subgroupBallot({} % 3u < {}u - 1u))",
        )
        size = f"layout(local_size_x = {self.shape[0]}, local_size_y = {self.shape[1]}) in;\n"
        tile = f"shared uint tile[{self.threads}];\n"
        return f"{GLSL}{size}{tile}{self.functions()}void main() {{\n{body}\n}}\n"

    def host(self):
        each, width, wave = f"for (uint t = 0; t < {self.threads}; t++)", self.shape[0], self.wave
        gid = f"g * {width} + t % {width}"
        lines = [f"{each} s[0][t] = t, s[1][t] = g, s[2][t] = u, s[3][t] = {gid};"]
        for n, (_, (kind, which, by), _) in enumerate(self.phases):
            state = ", ".join(f"s[{k}][t]" for k in range(5))
            lines.append(f"{each} {self.name}_{n}({state}, t % {width}, t / {width}, g, t, {gid});")
            new = {
                "shared": f"old[(t * {by} + 5) % {self.threads}]",
                "shuffle": f"old[t ^ {by}]",
                "ballot": f"std::count_if(old + t / {wave} * {wave}, "
                f"old + (t / {wave} + 1) * {wave}, "
                f"[](uint x) {{ return x % 3 < {by - 1}; }})",
            }[kind]
            lines.append(f"{each} old[t] = s[{which}][t]; {each} s[{which}][t] = {new};")
        lines.append(f"{each} for (int k = 0; k < 4; k++) fwrite(&s[k][t], 4, 1, stdout);")
        loop = f"for (uint g = 0; g < {GROUPS}; g++) {{\n" + "\n".join(lines) + "\n}"
        return f"{self.functions()}void {self.name}() {{\n{loop}\n}}\n"


def host_source(programs):
    """Reads the data from standard input, and writes every program's results."""
    calls = " ".join(f"{p.name}();" for p in programs)
    main = f"int main() {{ if (!fread(data, sizeof data, 1, stdin)) return 1; {calls} }}\n"
    return HOST + "".join(p.host() for p in programs) + main
