"""Random shaders, run lane by lane here: an index that differs in a run is never called uniform."""

import random

from conftest import INDEX

LANES, WAVE, GROUP = 128, 32, 3
VARIABLES = "abcd"
PRELUDE = """#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 128) in;
layout(binding = 0) uniform Table { uvec4 table[256]; uint u; };
layout(binding = 1) buffer Result { uint result[]; };
uint a, b, c, d, sum;
"""
LEAVES = {
    "gl_LocalInvocationID.x": lambda lane: lane,
    "gl_GlobalInvocationID.x": lambda lane: GROUP * LANES + lane,
    "gl_WorkGroupID.x": lambda lane: GROUP,
    "u": lambda lane: 5,
}
OPERATORS = {
    "+": lambda x, y: x + y,
    "-": lambda x, y: x - y,
    "*": lambda x, y: x * y,
    "&": lambda x, y: x & y,
    "|": lambda x, y: x | y,
    "^": lambda x, y: x ^ y,
    "/": lambda x, y: x // y,
    "%": lambda x, y: x % y,
    "<": lambda x, y: x < y,
    ">=": lambda x, y: x >= y,
    "==": lambda x, y: x == y,
}


class Shader:
    """Writes GLSL, and builds beside it functions from active lanes to those that go on."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = PRELUDE.splitlines()
        self.state = {name: [0] * LANES for name in VARIABLES}
        self.divergent, self.probes = set(), set()
        self.loops = []  # for each open loop, the lanes that have met `break` and `continue`
        self.lines.append("void body() {")
        body = self.block(3, in_loop=False)
        self.lines.append("}")
        self.lines.append("void main() { a = b = c = d = sum = 0u; body();")
        after = [self.probe(self.variable(name)) for name in VARIABLES]
        self.lines.append("result[gl_GlobalInvocationID.x] = sum; }")
        for first in range(0, LANES, WAVE):
            for step in [body, *after]:
                step(list(range(first, first + WAVE)))

    def variable(self, name):
        return name, lambda lanes: [self.state[name][lane] for lane in lanes]

    def constant(self):
        value = self.random.choice([1, 2, 3, 4, 16, 32, 63, 64, 96, 128])
        return f"{value}u", lambda lanes: [value] * len(lanes)

    def combine(self, sign, left, right):
        def run(lanes):
            pairs = zip(left[1](lanes), right[1](lanes), strict=True)
            return [OPERATORS[sign](x, y) % 2**32 for x, y in pairs]

        return f"({left[0]} {sign} {right[0]})", run

    def value(self, depth):
        roll = self.random.random()
        if depth and roll < 0.3:
            return self.combine(self.random.choice("/%&"), self.value(depth - 1), self.constant())
        if depth and roll < 0.55:
            sign = self.random.choice("++-*&|^")
            return self.combine(sign, self.value(depth - 1), self.value(depth - 1))
        if depth and roll < 0.6:
            text, run = self.value(depth - 1)
            return f"subgroupBroadcastFirst({text})", lambda lanes: run(lanes)[:1] * len(lanes)
        roll = self.random.random()
        if roll < 0.45:
            return self.variable(self.random.choice(VARIABLES))
        if roll < 0.7:
            return self.constant()
        name = self.random.choice(list(LEAVES))
        return name, lambda lanes: [LEAVES[name](lane) for lane in lanes]

    def condition(self):
        if self.random.random() < 0.1:
            text, run = self.value(1)
            return (
                f"(subgroupAllEqual({text}))",
                lambda lanes: [len(set(run(lanes))) == 1] * len(lanes),
            )
        return self.combine(self.random.choice(["<", ">=", "=="]), self.value(2), self.value(1))

    def probe(self, value):
        self.lines.append(f"sum += table[{value[0]} & 255u].x;")
        line = len(self.lines)
        self.probes.add(line)

        def run(lanes):
            if len({x & 255 for x in value[1](lanes)}) > 1:
                self.divergent.add(line)
            return lanes

        return run

    def assignment(self):
        name, (text, value) = self.random.choice(VARIABLES), self.value(2)
        self.lines.append(f"{name} = {text};")

        def run(lanes):
            for lane, x in zip(lanes, value(lanes), strict=True):
                self.state[name][lane] = x
            return lanes

        return run

    def branch(self, depth, in_loop):
        text, test = self.condition()
        self.lines.append(f"if {text} {{")
        then = self.block(depth - 1, in_loop, may_jump=True)
        self.lines.append("} else {")
        otherwise = self.block(0, in_loop)
        self.lines.append("}")

        def run(lanes):
            taken = [lane for lane, yes in zip(lanes, test(lanes), strict=True) if yes]
            return sorted(then(taken) + otherwise([x for x in lanes if x not in taken]))

        return run

    def loop(self, depth):
        self.lines.append(f"for (uint i{depth} = 0u; i{depth} < u; i{depth}++) {{")
        body = self.block(depth - 1, in_loop=True)
        self.lines.append("}")

        def run(lanes):
            self.loops.append({"break": [], "continue": []})
            for _ in range(LEAVES["u"](0)):
                self.loops[-1]["continue"] = []
                lanes = sorted(body(lanes) + self.loops[-1]["continue"])
            return sorted(lanes + self.loops.pop()["break"])

        return run

    def jump(self, in_loop):
        word = self.random.choice(
            ["break", "break", "continue", "return"] if in_loop else ["return"]
        )
        self.lines.append(f"{word};")

        def run(lanes):
            if word != "return":
                self.loops[-1][word] += lanes
            return []

        return run

    def block(self, depth, in_loop, may_jump=False):
        steps = []
        for _ in range(self.random.randint(1, 2 + depth)):
            roll = self.random.random()
            if depth and roll < 0.3:
                steps.append(self.branch(depth, in_loop))
            elif depth and roll < 0.45:
                steps.append(self.loop(depth))
            else:
                steps.append(self.assignment() if roll < 0.75 else self.probe(self.value(1)))
        if may_jump and self.random.random() < 0.4:
            steps.append(self.jump(in_loop))

        def run(lanes):
            for step in steps:
                lanes = step(lanes) if lanes else lanes
            return lanes

        return run


def test_no_divergent_index_is_called_uniform(lanewise):
    shaders = {f"{seed}.comp": Shader(seed) for seed in range(150)}
    lanewise.write({name: "\n".join(shader.lines) for name, shader in shaders.items()})
    findings = lanewise.json(".", "--possible", "--wave", WAVE)["findings"]
    reported = {(f["file"], f["line"]) for f in findings if f["rule"] == INDEX}
    divergent = {(name, line) for name, shader in shaders.items() for line in shader.divergent}
    probes = {(name, line) for name, shader in shaders.items() for line in shader.probes}
    assert divergent - reported == set()
    # Reporting everything would pass the line above.
    assert len(divergent) > 100
    assert len(probes - reported) > len(probes - divergent) // 2
