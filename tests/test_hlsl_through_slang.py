"""Valid HLSL that Slang does not accept as it is written, compiled with no DXC."""

import struct

import pytest

TEXTURES = "Texture2D pages[8];\n"
OUT = "RWStructuredBuffer<uint> o;\n"


def check(lanewise, source, *options):
    """Asserts that the errors are the unmarked indices on the lines that end in `// here`."""
    lanewise.write({"a.hlsl": source})
    report = lanewise.json("a.hlsl", *options)
    wanted = [n for n, line in enumerate(source.splitlines(), 1) if line.endswith("// here")]
    errors = [f for f in report["findings"] if f["severity"] == "error"]
    assert [(f["line"], f["rule"]) for f in errors] == [
        (n, "non-uniform-resource-index") for n in wanted
    ]
    return errors


def run(lanewise, source, count, *options):
    """The first `count` words that one thread leaves in `o`."""
    lanewise.write({"a.hlsl": OUT + source})
    lanewise("profile", "a.hlsl", "--arg", f"o=u32[{count}]=0", "--save", "o=o.npy", *options)
    return list(struct.unpack(f"<{count}I", (lanewise.folder / "o.npy").read_bytes()[-4 * count :]))


def rejection(lanewise, source):
    lanewise.write({"a.hlsl": source})
    return lanewise.json("a.hlsl", status=2)["failures"][0]["message"]


@pytest.mark.parametrize("options", [[], ["--hlsl-version", "2018"]])
def test_two_loops_may_name_their_counters_alike(lanewise, options):
    source = """float4 main(nointerpolation uint pick : PICK) : SV_Target {
    float4 sum = 0;
    for (uint k = 0; k < 4; k++) sum += pages[k].Load(0);
    [loop] for (uint k = pick; k < 8; k++) sum += pages[k].Load(0); // here
    for (int k = 0; k < 2; k++)
        for (int j = 0; j < 2; j++) sum += pages[k + j].Load(0);
    for (int n = 0; n < 2; n++)
        for (int j = 0; j < 2; j++) sum += pages[n + j].Load(0);
    return sum;
}"""
    check(lanewise, TEXTURES + source, *options)


@pytest.mark.parametrize(("version", "seen"), [(None, 7), ("2021", 7), ("2018", 3)])
def test_the_language_version_decides_the_scope_of_a_counter(lanewise, version, seen):
    source = """static uint k = 7;
[numthreads(1, 1, 1)] void main() { for (uint k = 0; k < 3; k++) o[1] += 2; o[0] = k; }"""
    options = ["--hlsl-version", version] if version else []
    assert run(lanewise, source, 2, *options) == [seen, 6]


def test_old_code_may_use_a_counter_after_its_loop(lanewise):
    source = """[numthreads(1, 1, 1)] void main() {
    for (uint k = 0; k < 3; k++) o[2]++;
    o[0] = k;
    for (uint k = 0; k < 5; k++) o[2]++;
    o[1] = k;
}"""
    assert run(lanewise, source, 3) == [3, 5, 8]


def test_a_name_may_follow_a_structure_on_the_next_line(lanewise):
    source = """static struct { uint a; }
state;
[numthreads(1, 1, 1)] void main() { state.a = 4; o[0] = state.a; }"""
    assert run(lanewise, source, 1) == [4]


def test_hlsl_is_not_told_that_it_is_slang(lanewise):
    source = "[numthreads(1, 1, 1)] void main() { o[0] = __HLSL__; o[1] = __SLANG__; }"
    assert run(lanewise, source, 2) == [1, 0]


@pytest.mark.parametrize(
    ("options", "words"), [([], [2049, 70000, 6]), (["--enable-16bit-types"], [2048, 4464, 6])]
)
def test_minimum_precision_types_have_32_bits_by_default(lanewise, options, words):
    source = """#define VECTOR(n) min16float##n
[numthreads(1, 1, 1)] void main() {
    VECTOR(2) f = (VECTOR(2))float2(o[0] + 2049, 0);
    min16uint u = (min16uint)(o[1] + 70000);
    min16float2x3 m = min16float2x3(1, 2, 3, 4, 5, 6);
    o[0] = (uint)f.x; o[1] = u; o[2] = (dword)m[1][2];
}"""
    assert run(lanewise, source, 3, *options) == words


def test_interpolation_modifiers_may_be_combined_and_columns_stay(lanewise):
    line = "float4 main(%s float at : AT) : SV_Target { return pages[at].Load(0); } // here"
    both = check(lanewise, TEXTURES + line % "linear noperspective centroid")
    one = check(lanewise, TEXTURES + line % "linear                       ")
    assert both[0]["column"] == one[0]["column"]


def test_an_entry_point_may_have_a_prototype_in_a_header(lanewise):
    lanewise.write({"a.hlsli": "struct In { uint pick : PICK; };\nfloat4 Shade(In v) : SV_Target;"})
    source = """#include "a.hlsli"
float4 Shade(In v) : SV_Target { return pages[v.pick].Load(0); } // here"""
    check(lanewise, TEXTURES + source)


def test_a_block_size_on_the_prototype_alone_is_not_lost(lanewise):
    source = "[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex);\n"
    assert "DXC" in rejection(
        lanewise, OUT + source + "void main(uint i : SV_GroupIndex) { o[i] = 1; }"
    )


def test_inputs_and_outputs_may_inherit(lanewise):
    base = """struct Base {
    float4 at : SV_Position;
#ifdef ABSENT
    float4 absent : ABSENT;
#endif
    nointerpolation uint first : FIRST;
};"""
    lanewise.write({"base.hlsli": base})
    source = """#include "base.hlsli"
struct Middle : Base { noperspective centroid float2 uv : UV; };
struct In : Middle { nointerpolation uint second : SECOND; };
float4 fetch(Base b) { return pages[b.first].Load(0); } // here
float4 fixed(Base b) { return pages[b.first].Load(0); }
float4 PSMain(In v) : SV_Target {
    In same = v;
    same.first = 2;
    return fetch(v) + fixed((Base)same) + pages[v.second].Load(0); // here
}
In VSMain(uint id : SV_VertexID) {
    In v = (In)0;
    v.at = pages[id].Load(0); // here
    return v;
}"""
    check(lanewise, TEXTURES + source)


def test_a_repaired_shader_is_cached_and_follows_its_edits(lanewise):
    source = """struct Base { float4 at : SV_Position; };
struct In : Base { nointerpolation min16uint pick : PICK; };
float4 main(In v) : SV_Target { return pages[%s].Load(0); } %s"""
    check(lanewise, TEXTURES + source % ("v.pick", "// here"))
    said = lanewise("check", "a.hlsl", "--stats").stderr
    assert "compiler runs: 0" in said
    check(lanewise, TEXTURES + source % ("3", ""))


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("min16float5 x = 0;", "min16float5"),
        ("min16float x = 0; int k; int k;", "'k'"),
        ("min16float x = missing;", "missing"),
    ],
)
def test_a_mistake_stays_an_error_on_its_line(lanewise, body, says):
    message = rejection(lanewise, f"float4 main() : SV_Target {{\n{body}\nreturn 0; }}")
    assert message.startswith("a.hlsl:2:")
    assert says in message


def test_slang_sources_are_not_repaired(lanewise):
    lanewise.write({"a.slang": "float4 main() : SV_Target { min16float x = 0; return x; }"})
    assert "min16float" in lanewise("check", "a.slang", status=2).stderr


def test_an_entry_point_may_share_its_name_with_a_helper(lanewise):
    source = """float4 Shade(uint pick, float by) { return pages[pick].Load(0) * by; } // here
float4 Shade(nointerpolation uint pick : PICK) : SV_Target { return Shade(pick, 2); }"""
    check(lanewise, TEXTURES + source, "-E", "Shade")


def test_vectors_are_truncated(lanewise):
    source = """uint second(uint2 pair) { return pair.y; }
uint3 shorter(uint4 v) { return v + 1; }
[numthreads(1, 1, 1)] void main() {
    uint4 four = uint4(2, 3, 5, 7) + o[0];
    uint3 three = four * 2;
    uint one = four.wzyx;
    o[0] = three.z; o[1] = one; o[2] = second(four) + second(shorter(four));
    o[3] = (uint)four.yzwx + ((uint2)four.zwxy).y * 10;
    three *= four + 1;
    o[4] = three.y;
    o[5] = (100 / four * three).z;
    o[6] = (three - four * 2 - four).z;
    o[7] = dot(float2(1, 10), float4(four));
    float2 mixed = one == 7 ? four : four * 2;
    o[8] = mixed.y;
    o[9] = max(four.wzyx, three.zyx - 23).y;
    int3 negated = -(int3)four;
    o[10] = -negated.z;
}"""
    assert run(lanewise, source, 11) == [10, 7, 7, 73, 24, 1200, 45, 32, 3, 5, 5]


def test_a_finding_in_a_truncated_expression_keeps_its_place(lanewise):
    line = "float4 main(uint a : A) : SV_Target { float3 b = pages[0].Load(0)%s; "
    line += "float3 c = pages[a].Load(0)%s; return (b + c).xyzz; } // here"
    cut = check(lanewise, TEXTURES + line % ("    ", "    "))
    written = check(lanewise, TEXTURES + line % (".xyz", ".xyz"))
    assert (cut[0]["column"], cut[0]["message"]) == (written[0]["column"], written[0]["message"])


@pytest.mark.parametrize(
    "body",
    [
        "float4 longer = a.xy; sum = longer.w;",
        "float spread[8] = { a, a }; sum = spread[1];",
        "BOTH(a);",
        "three = three * PLUS;",
        "Pair pair = { 1, 2 }; sum = (float)pair;",
    ],
)
def test_a_swizzle_is_not_added_where_it_would_change_the_meaning(lanewise, body):
    source = """#define BOTH(v) three = v; sum = length(v)
#define PLUS a + a
struct Pair { float y, x; };
float4 main(float4 a : A) : SV_Target { float3 three = 1; float sum = 0;
%s
return float4(three, sum); }"""
    assert "Slang rejected" in rejection(lanewise, source % body)


def test_methods_may_write_members(lanewise):
    source = """struct Tally {
    uint seen;
    uint read() { return seen; }
    void set(uint to) { seen = to; }
    void add(uint by) { if (by) { seen += by; } }
    void twice(uint by) { add(by); add(by); }
};
uint peek(const Tally t) { return t.read(); }
[numthreads(1, 1, 1)] void main() { Tally t; t.set(1); t.twice(3); o[0] = peek(t); }"""
    assert run(lanewise, source, 1) == [7]


def test_unsigned_a_late_const_and_simple_templates(lanewise):
    source = """template <typename T> T either(bool c, T a, T b) { if (c) return a; return b; }
[numthreads(1, 1, 1)] void main() {
    unsigned int all = o[0] - 1;
    vector<unsigned int, 2> pair = all;
    static const uint one = 1;
    uint const two = one + 1;
    unsigned halved = pair.y / two;
    o[0] = halved; o[1] = either<uint>(all, 4, 5);
}"""
    assert run(lanewise, source, 2) == [2**31 - 1, 4]


def test_effect_syntax_a_bare_space_and_an_offset_parameter(lanewise):
    source = """Texture2D pages[] : register(space3);
SamplerState smooth : register(s0) {
    Filter = MIN_MAG_MIP_LINEAR;
};
BlendState Additive { BlendEnable[0] = TRUE; };
float4 near(uint n, float2 uv, int2 by = 0) { return pages[n].Sample(smooth, uv, by); } // here
float4 main(float2 uv : UV, uint pick : PICK) : SV_Target { return near(pick, uv, int2(1, 0)); }
technique11 Draw { pass P0 { SetPixelShader(CompileShader(ps_5_0, main())); } }"""
    check(lanewise, source)


def test_a_patch_constant_function_may_take_the_primitive_id(lanewise):
    source = """struct V { float4 p : POSITION; };
struct F { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; };
F factors(InputPatch<V, 3> patch, uint id : SV_PrimitiveID) {
    F f = (F)0;
    f.i = pages[id].Load(0).x;
    return f;
}
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
V main(InputPatch<V, 3> patch, uint i : SV_OutputControlPointID) { return patch[i]; }"""
    lanewise.write({"a.hlsl": TEXTURES + source})
    found = [(f["line"], f["rule"], f["severity"]) for f in lanewise.json("a.hlsl")["findings"]]
    assert found == [(6, "non-uniform-resource-index", "warning")]


@pytest.mark.parametrize(
    ("before", "options", "words"),
    [
        ("", [], [2049, 4097, 8]),
        ("", ["-Dhalf=float", "-Dhalf2=float2"], [2049, 4097, 8]),
        ("#define half2 float2", [], [2049, 4097, 8]),
        ("", ["--enable-16bit-types"], [2048, 4096, 4]),
        ("static float16_t needs_16_bits;", [], [2048, 4096, 4]),
        ("half same(half x) { return x; } float same(float x) { return x; }", [], [2048, 4096, 4]),
    ],
)
def test_half_has_32_bits_unless_16_bit_types_are_in_use(lanewise, before, options, words):
    source = """
[numthreads(1, 1, 1)] void main() {
    half2 h = half2(o[0] + 2049, o[1] + 4097.0h);
    o[0] = h.x; o[1] = h.y; o[2] = sizeof(half2);
}"""
    assert run(lanewise, before + source, 3, *options) == words


@pytest.mark.parametrize(
    ("attribute", "lines"), [("", [3]), ("[require(spvDescriptorHeapEXT)]", [])]
)
def test_a_shader_that_requires_the_descriptor_heap_needs_no_mark(lanewise, attribute, lines):
    source = """%s [shader("fragment")]
float4 main(nointerpolation uint pick : PICK) : SV_Target {
    Texture2D page = Texture2D.Handle(uint2(pick, 0)); return page.Load(0);
}"""
    lanewise.write({"a.slang": source % attribute})
    assert [f["line"] for f in lanewise.json("a.slang")["findings"]] == lines
    command = ["slangc", "a.slang", "-capability", "spvRayQueryKHR+spvDescriptorHeapEXT"]
    assert "no findings" in lanewise("check", "--", *command, status=0).stdout
