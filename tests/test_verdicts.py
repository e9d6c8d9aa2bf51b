"""Verdicts that depend on the target, on the compiled module, or on the call site."""

import json

import pytest
from conftest import TESTS
from test_amd import CLANG, HAZARDS, HSA
from test_rules import broken_marks

INDEX = "non-uniform-resource-index"


def severities(report, rule):
    return [f["severity"] for f in report["findings"] if f["rule"] == rule]


def controls(lanewise, *words):
    """The control of each line that has one."""
    report = json.loads(lanewise("annotate", "--format", "json", *words).stdout)
    return {line["line"]: line["control"] for line in report["lines"] if line.get("control")}


@pytest.mark.quick
def test_a_compiled_module_is_judged_like_its_source(lanewise):
    source = TESTS / "rules" / INDEX / "lost_marks.comp"
    lanewise.write({"a.comp": source.read_text()})
    lanewise.tool("glslangValidator", "-V", "-g", "a.comp", "-o", "a.spv")
    assert list(broken_marks(source, lanewise.json("a.spv")["findings"])) == []


MODULE = """OpCapability Shader
OpCapability ShaderNonUniform
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %id %out
OpExecutionMode %main OriginUpperLeft
OpDecorate %id Flat
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
{decorations}
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%zero = OpConstant %uint 0
%eight = OpConstant %uint 8
%at = OpConstantNull %vec2
%image = OpTypeImage %float 2D 0 0 0 1 Unknown
%sampler = OpTypeSampler
%sampled = OpTypeSampledImage %image
%block = OpTypeStruct %vec4
%images = OpTypeArray %image %eight
%blocks = OpTypeArray %block %eight
%to_images = OpTypePointer UniformConstant %images
%to_image = OpTypePointer UniformConstant %image
%to_sampler = OpTypePointer UniformConstant %sampler
%to_blocks = OpTypePointer StorageBuffer %blocks
%to_item = OpTypePointer StorageBuffer %vec4
%to_id = OpTypePointer Input %uint
%to_out = OpTypePointer Output %vec4
%pages = OpVariable %to_images UniformConstant
%wrap = OpVariable %to_sampler UniformConstant
%lists = OpVariable %to_blocks StorageBuffer
%id = OpVariable %to_id Input
%out = OpVariable %to_out Output
%main = OpFunction %void None %function
%start = OpLabel
%index = OpLoad %uint %id
{access}
OpStore %out %colour
OpReturn
OpFunctionEnd
"""
ACCESSES = {
    "image": """%pointer = OpAccessChain %to_image %pages %index
%page = OpLoad %image %pointer
%how = OpLoad %sampler %wrap
%pair = OpSampledImage %sampled %page %how
%colour = OpImageSampleImplicitLod %vec4 %pair %at""",
    "buffer": """%pointer = OpAccessChain %to_item %lists %index %zero
%colour = OpLoad %vec4 %pointer""",
}


@pytest.mark.parametrize(
    ("access", "decorated", "expected"),
    [
        ("image", "", ["error"]),
        ("image", "index", ["error"]),
        ("image", "index pointer page", ["warning"]),
        ("image", "index pointer page pair", []),
        ("image", "pair", []),
        ("buffer", "colour", ["error"]),
        ("buffer", "index", ["warning"]),
        ("buffer", "pointer", []),
    ],
)
def test_the_operand_of_the_access_needs_the_decoration(lanewise, access, decorated, expected):
    decorations = "\n".join(f"OpDecorate %{name} NonUniform" for name in decorated.split())
    lanewise.write({"a.txt": MODULE.format(decorations=decorations, access=ACCESSES[access])})
    lanewise.tool("spirv-as", "a.txt", "-o", "a.spv")
    assert severities(lanewise.json("a.spv"), INDEX) == expected


WAVES = """#version 450
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = {threads}) in;
layout(binding = 0) buffer Values {{ uint values[]; }};
layout(binding = 1) uniform usampler2D pages[8];
void main() {{
    uint id = gl_LocalInvocationIndex;
    if (subgroupAny(values[id] > 3))
        barrier();
    values[id] = texelFetch(pages[id / 32], ivec2(0), 0).x;
}}
"""


@pytest.mark.parametrize(
    ("threads", "options", "barrier", "index"),
    [
        (8, "--target intel", [], []),
        (16, "--target intel", ["error"], []),
        (32, "--target intel", ["error"], []),
        (32, "--target intel --wave 32", [], []),
        (32, "", [], []),
        (64, "", ["warning"], ["warning"]),
        (64, "--target intel", ["error"], []),
        (64, "--target nvidia", ["error"], []),
        (64, "--target amd", ["error"], ["warning"]),
        (64, "--target gfx900", [], ["error"]),
    ],
)
def test_a_shader_must_be_right_at_each_wave_size(lanewise, threads, options, barrier, index):
    lanewise.write({"a.comp": WAVES.format(threads=threads)})
    lanewise.tool("glslangValidator", "--target-env", "vulkan1.1", "a.comp", "-o", "a.spv")
    report = lanewise.json("a.spv", *options.split())
    assert severities(report, "barrier-in-divergent-cf") == barrier
    assert severities(report, INDEX) == index


@pytest.mark.parametrize(
    ("arguments", "control"),
    [
        ("group lane", "predicated"),
        ("lane group", "predicated"),
        ("group group+1", "uniform-branch"),
    ],
)
def test_a_helper_is_uniform_only_if_every_call_is(lanewise, arguments, control):
    first, second = arguments.split()
    shader = f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values {{ uint values[]; }};
uint even(uint x) {{
    if ((x & 1u) != 0u)
        x += 1u;
    return x;
}}
void main() {{
    uint group = gl_WorkGroupID.x, lane = gl_LocalInvocationIndex;
    values[lane] = even({first}) + even({second});
}}
"""
    lanewise.write({"a.comp": shader})
    assert controls(lanewise, "a.comp") == {5: control}


def test_an_inlined_function_is_uniform_only_if_every_call_is(lanewise):
    kernel = """__device__ void put(float *to, unsigned x, int count) {
    if (x & 1)
        for (int i = 0; i < count; i++) to[i * 256] += x;
}
extern "C" __global__ void both(float *to, int count) {
    put(to + threadIdx.x, blockIdx.x, count);
    put(to + threadIdx.x + 65536, threadIdx.x, 1);
}
"""
    lanewise.write({"a.cu": kernel})
    assert controls(lanewise, "a.cu")[2] in ("predicated", "divergent-branch")


TYPEDEFS = """#include "types.h"
typedef float Tint;
typedef int floating_index;
using Longitude = Tint;
extern "C" __global__ void a(float *o, Tint t) { o[threadIdx.x * (int)t] = 1; }
extern "C" __global__ void b(float *o, floating_index t) { o[threadIdx.x * t] = 1; }
extern "C" __global__ void c(float *o, const Longitude t) { o[threadIdx.x * (int)t] = 1; }
extern "C" __global__ void d(float *o, Point t) { o[threadIdx.x * (int)t] = 1; }
extern "C" __global__ void e(float *o, dim2 t) { o[threadIdx.x * (int)t] = 1; }
"""
TYPES = """#ifdef PRECISE
typedef double Point;
#else
typedef float Point;
#endif
#define dim2 float
"""


def test_a_typedef_is_what_it_stands_for(lanewise):
    lanewise.write({"a.cu": TYPEDEFS, "types.h": TYPES})
    findings = lanewise.json("a.cu", "--arg", "t=32")["findings"]
    assert [f["line"] for f in findings if "128 bytes apart" in f["message"]] == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(("last", "expected"), [("lane", ["error"]), ("gl_WorkGroupID.x", [])])
def test_divergence_crosses_a_long_chain_of_carried_copies(lanewise, last, expected):
    count = 300
    steps = ["v{0} = v{1};", "if (v{1} > 3) v{0} = 1;", "for (v{0} = 0; v{0} < v{1}; v{0}++) {{}}"]
    shader = f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values {{ uint values[]; }};
void main() {{
    uint lane = gl_LocalInvocationIndex, {", ".join(f"v{i} = 0" for i in range(count + 1))};
    for (uint i = 0; i < values[0]; i++) {{
        {" ".join(steps[i % 3].format(i, i + 1) for i in range(count))}
        v{count} = {last};
    }}
    if (v0 > 0)
        barrier();
}}
"""
    lanewise.write({"a.comp": shader})
    assert severities(lanewise.json("a.comp"), "barrier-in-divergent-cf") == expected


def test_a_profile_counts_a_switch_on_its_own_line(lanewise):
    shader = """#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Values { uint values[]; };
void main() {
    uint id = gl_LocalInvocationIndex, kind = id & 1u;
    switch (kind) {
    case 0: values[id] = 1; break;
    }
}
"""
    lanewise.write({"a.comp": shader})
    lines = lanewise.profile("a.comp")["lines"]
    assert [line["line"] for line in lines if line["counts"].get("divergent_branches")] == [6]


def test_a_run_gives_a_typedef_its_real_type(lanewise):
    kernel = """typedef float Tint;
extern "C" __global__ void fill(Tint *to, Tint step) { to[threadIdx.x * (int)step] = step; }
"""
    lanewise.write({"a.cu": kernel})
    launch = lanewise.profile("a.cu", "--block", "32", "--grid", "1", "--arg", "step=8")
    assert launch["counts"]["global_store_sectors"] == 32


def test_a_library_table_is_known_where_the_source_may_not_be_quoted(lanewise):
    lanewise.tool(*CLANG, *HSA, "-mcpu=gfx1030", HAZARDS, "-S", "-o", "k.s")
    lines = [f["line"] for f in lanewise.json("k.s")["findings"] if "buffer-index" in f["rule"]]
    assert lines == [10, 11]
