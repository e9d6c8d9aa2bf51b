#!/usr/bin/env python3
"""How lanewise's own time grows, on inputs that are made here at one size and at ten times that.

usage: bench/scale.py [CASE...]

Compilers run once beforehand, into a cache. A ratio of 10 is linear.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import LANEWISE, seconds

Files = dict[str, str]
LIMIT = 60
HEAD = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { float b[]; };
layout(binding = 1) uniform U { vec4 rows[64]; uint n; };
"""


def shader(body: str, before: str = "") -> Files:
    start = "void main() {\nuint t = gl_GlobalInvocationID.x; float x = b[t];\n"
    return {"a.comp": f"{HEAD}{before}{start}{body}b[t] = x;\n}}\n"}


def repeat(count: int, text: str) -> str:
    return "".join(text.replace("#", str(i + 1)).replace("@", str(i)) for i in range(count))


def calls(count: int) -> Files:
    """Chains 200 deep, one for each thousand: glslang takes minutes over 10,000 functions."""
    text, body = "", ""
    for chain in range(count // 1000):
        text += f"float c{chain}_0(float v) {{ return v + b[n]; }}\n"
        text += repeat(
            199, f"float c{chain}_#(float v) {{ return v > #.0 ? c{chain}_@(v * 2) : v; }}\n"
        )
        body += f"x = c{chain}_199(x);\n"
    return shader(body, text)


def tree(count: int) -> Files:
    """Each level calls the one below twice."""
    levels = repeat(7, "float f#(float v) { return f@(v) * f@(v + 1); }\n")
    leaf = "float f0(float v) { if (v > 3) { b[n] = v; } return v; }\n"
    return shader(repeat(count // 125, "x = f7(x);\n"), leaf + levels)


def sass(count: int, text: str) -> Files:
    start = (
        "S2R R0, SR_TID.X ;\nMOV R7, 0x4 ;\nIMAD.WIDE R2, R0, R7, c[0x0][0x160] ;\n"
        "LDG.E R4, [R2.64] ;\n"
    )
    return {"a.sass": f"{start}{repeat(count, text)}STG.E [R2.64], R4 ;\nEXIT ;\n"}


def amd(count: int) -> Files:
    branch = """v_cmp_gt_f32_e32 vcc_lo, #, v1
s_and_saveexec_b32 s8, vcc_lo
s_cbranch_execz .LBB0_#
global_load_dword v1, v0, s[0:1]
s_waitcnt vmcnt(0)
.LBB0_#:
s_or_b32 exec_lo, exec_lo, s8
"""
    text = (
        "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\n"
        f"{repeat(count, branch)}global_store_dword v0, v1, s[0:1]\ns_endpgm\n"
    )
    return {"a.amdgcn": text}


def carried(count: int, step: str) -> Files:
    """Each variable of a loop gets its value from the next, so divergence moves one a round."""
    variables = repeat(count + 1, "uint v@ = 0;\n")
    loop = f"for (uint i = 0; i < n; i++) {{\n{repeat(count, step)}v{count} = t;\n}}\n"
    return shader(f"{variables}{loop}x += rows[v0].x;\n")


def in_loop(count: int, text: str) -> Files:
    return shader(f"for (uint i = 0; i < n; i++) {{\n{repeat(count, text)}}}\n")


def shared_accesses(count: int) -> Files:
    body = repeat(count, "tile[(t & 63) * 32] = x; barrier(); x += tile[t * 2 + #u];\n")
    return shader(body, "shared float tile[8192];\n")


def textures(count: int) -> Files:
    body = repeat(count, "x += textureLod(pages[t + #u], vec2(x), 0).x;\n")
    return shader(body, "layout(binding = 2) uniform sampler2D pages[64];\n")


WAIVER = "// lanewise: allow(divergent-buffer-index-on-uniform-resource)"
BRANCH = "if (x > #.0) { x = b[t + #u] * sin(x); b[t + @u] = x; }\n"
SASS_BRANCH = """FSETP.GT.AND P0, PT, R4, #, PT ;
BSSY B0, `(.L_x_#0) ;
!P0 BRA `(.L_x_#1) ;
LDG.E R4, [R2.64+#00] ;
.L_x_#1:
BSYNC B0 ;
.L_x_#0:
"""


SASS_LOOP = """.L_x_#0:
LDG.E R4, [R2.64+#00] ;
FSETP.GT.AND P0, PT, R4, #, PT ;
!P0 BRA `(.L_x_#0) ;
"""
SASS_BARRIER = SASS_BRANCH.replace(".L_x_#1:", "BAR.SYNC 0x0 ;\n.L_x_#1:")


def guarded_sass(count: int, part: str) -> Files:
    return {name: text.replace("!P0", "@!P0") for name, text in sass(count, part).items()}


# Each gives the files for a count.
CASES: dict[str, Callable[[int], Files]] = {
    "statements": lambda n: shader(repeat(n, "x = x * b[t + #u] + rows[n].x;\n")),
    "findings": lambda n: shader(repeat(n, "x += rows[(t + #u) & 63].x;\n")),
    "one-line": lambda n: shader(repeat(n, "x += rows[(t + #u) & 63].x; ")),
    "waivers": lambda n: shader(repeat(n, f"x += rows[(t + #u) & 63].x; {WAIVER}\n")),
    "carriage-returns": lambda n: shader("\r" * (100 * n)),
    "branches": lambda n: shader(repeat(n, BRANCH)),
    "early-returns": lambda n: shader(repeat(n, "if (x > #.0) return;\nx = b[t + #u];\n")),
    "switch": lambda n: shader(
        f"switch (uint(x)) {{\n{repeat(n, 'case #: x = b[t + #u]; break; ')}}}\n"
    ),
    "loops": lambda n: shader(repeat(n, "for (uint i = t; i < n; i += 64) x += b[i + #u];\n")),
    "shift-register": lambda n: carried(n, "v@ = v#;\n"),
    "carried-sums": lambda n: carried(n, "v@ = v@ + v# * 3;\n"),
    "carried-loops": lambda n: carried(n // 10, "for (v@ = 0; v@ < v#; v@++) {}\n"),
    "copies": lambda n: shader("uint v0 = t;\n" + repeat(n, "uint v# = v@; b[v#] = x;\n")),
    "breaks": lambda n: in_loop(n, "x += b[t + #u]; if (x > #.0) break;\n"),
    "continues": lambda n: in_loop(n, "x += b[t + #u]; if (x > #.0) continue;\n"),
    "branches-in-loop": lambda n: in_loop(n, BRANCH),
    "dead-branches": lambda n: shader("float y = 0;\n" + repeat(n, "if (x > #.0) y += sin(x);\n")),
    "lane-switch": lambda n: shader(
        "switch (gl_LocalInvocationIndex) {\n" + repeat(n, "case #: x = b[#]; break;\n") + "}\n"
    ),
    "shared-accesses": shared_accesses,
    "barriers": lambda n: shader(repeat(n, "if (x > #.0) barrier();\n")),
    "else-ifs": lambda n: shader(
        repeat(n // 100, repeat(99, "if (x < #.0) x = b[t + #u]; else ") + "x = 0;\n")
    ),
    "local-arrays": lambda n: shader(
        "float a[100];\n" + repeat(n, "a[(t + #u) % 100] = x; x += a[(t * #u) % 100];\n")
    ),
    "constant-chain": lambda n: shader(
        "uint v0 = 1;\n" + repeat(n, "uint v# = 0; if (v@ == 1) v# = 1; else x += b[#];\n")
    ),
    "textures": textures,
    "deep-calls": calls,
    "call-tree": tree,
    "sass-statements": lambda n: sass(n, "LDG.E R5, [R2.64+#00] ;\nFFMA R4, R4, R5, R4 ;\n"),
    "sass-branches": lambda n: guarded_sass(n, SASS_BRANCH),
    "sass-loops": lambda n: guarded_sass(n, SASS_LOOP),
    "sass-barriers": lambda n: guarded_sass(n, SASS_BARRIER),
    "amd-branches": amd,
    "files": lambda n: {f"{i}/a.comp": shader("x += rows[t].x;\n")["a.comp"] for i in range(n)},
}


def measure(files: Files, command: str) -> float | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        target = folder / next(iter(files)) if len(files) == 1 else folder
        words: list[str | Path] = [
            LANEWISE,
            command,
            "-j1",
            "--cache-dir",
            folder / ".cache",
            target,
        ]
        first = seconds(words, LIMIT, check=True)
        return first and min(first, seconds(words, LIMIT) or first)


def main(names: list[str]) -> None:
    for name in names or CASES:
        for command in ("check", "annotate"):
            small, large = (measure(CASES[name](count), command) for count in (1000, 10000))
            figures = (
                f"{small:7.3f} s {large:7.3f} s {large / small:5.1f}"
                if small and large
                else f"over {LIMIT} s"
            )
            print(f"{name:16} {command:9} {figures}", flush=True)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= CASES.keys():
        sys.exit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    main(sys.argv[1:])
