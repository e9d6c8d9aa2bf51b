"""Valid HLSL that Slang does not accept as it is written, compiled with no DXC."""

import re
import struct
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "slang"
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


def saved_words(lanewise, count):
    return list(struct.unpack(f"<{count}I", (lanewise.folder / "o.npy").read_bytes()[-4 * count :]))


def run(lanewise, source, count, *options):
    """The first `count` words that one thread leaves in `o`."""
    lanewise.write({"a.hlsl": OUT + source})
    lanewise("profile", "a.hlsl", "--arg", f"o=u32[{count}]=0", "--save", "o=o.npy", *options)
    return saved_words(lanewise, count)


def rejection(lanewise, source):
    lanewise.write({"a.hlsl": source})
    return lanewise.json("a.hlsl", status=2)["failures"][0]["message"]


@pytest.mark.parametrize("sample", sorted(path.name for path in SAMPLES.glob("*.hlsl")))
def test_a_sample_computes_what_hlsl_says(lanewise, sample):
    lines = (SAMPLES / sample).read_text().splitlines()
    count = len(lines) + 1
    lanewise("profile", SAMPLES / sample, "--arg", f"o=u32[{count}]=0", "--save", "o=o.npy")
    words = saved_words(lanewise, count)
    tests = [(n, line.strip()) for n, line in enumerate(lines, 1) if "SAME(" in line]
    assert tests
    assert [(n, line) for n, line in tests if words[n] != 1] == []


def test_each_rewrite_has_a_sample():
    table = (SAMPLES.parents[1] / "src/toolchain/slang/rewrites.c").read_text()
    text = "".join(path.read_text() for path in [Path(__file__), *SAMPLES.glob("*.hlsl")])
    named = " ".join(re.findall(r"(?:#|//) rewrites: ([\w ]+)", text)).split()
    assert set(named) == set(re.findall(r"{(?:TOKEN|DECLARATION|ANSWER)\((\w+)", table))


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


# rewrites: let_counter_outlive_loop hide_earlier_counter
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


# rewrites: keep_one_interpolation_modifier
def test_interpolation_modifiers_may_be_combined_and_columns_stay(lanewise):
    line = "float4 main(%s float at : AT) : SV_Target { return pages[at].Load(0); } // here"
    both = check(lanewise, TEXTURES + line % "linear noperspective centroid")
    one = check(lanewise, TEXTURES + line % "linear                       ")
    assert both[0]["column"] == one[0]["column"]


# rewrites: rename_namesakes
def test_an_entry_point_may_have_a_prototype_in_a_header(lanewise):
    lanewise.write({"a.hlsli": "struct In { uint pick : PICK; };\nfloat4 Shade(In v) : SV_Target;"})
    source = """#include "a.hlsli"
float4 Shade(In v) : SV_Target { return pages[v.pick].Load(0); } // here"""
    check(lanewise, TEXTURES + source)


def test_a_block_size_on_the_prototype_alone_is_not_lost(lanewise):
    source = "[numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex);\n"
    assert run(lanewise, source + "void main(uint i : SV_GroupIndex) { o[i] = 1; }", 4) == [
        1,
        1,
        1,
        0,
    ]


# rewrites: flatten_stage_structure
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


def test_slang_sources_are_not_repaired(lanewise):
    lanewise.write({"a.slang": "float4 main() : SV_Target { min16float x = 0; return x; }"})
    assert "min16float" in lanewise("check", "a.slang", status=2).stderr


def test_an_entry_point_may_share_its_name_with_a_helper(lanewise):
    source = """float4 Shade(uint pick, float by) { return pages[pick].Load(0) * by; } // here
float4 Shade(nointerpolation uint pick : PICK) : SV_Target { return Shade(pick, 2); }"""
    check(lanewise, TEXTURES + source, "-E", "Shade")


def test_a_finding_in_a_truncated_expression_keeps_its_place(lanewise):
    line = "float4 main(uint a : A) : SV_Target { float3 b = pages[0].Load(0)%s; "
    line += "float3 c = pages[a].Load(0)%s; return (b + c).xyzz; } // here"
    cut = check(lanewise, TEXTURES + line % ("    ", "    "))
    written = check(lanewise, TEXTURES + line % (".xyz", ".xyz"))
    assert (cut[0]["column"], cut[0]["message"]) == (written[0]["column"], written[0]["message"])


def test_findings_keep_their_places_in_code_that_is_copied_or_moved(lanewise):
    source = """#define FETCH(i) pages[i].Load(0)
template <typename T> float4 fetch(T i) {
    /* é */ return pages[i].Load(0); // here
}
template <typename T> struct Heap {
    T operator[](uint i) { return (T)ResourceDescriptorHeap[NonUniformResourceIndex(i)]; }
};
static const Heap<Texture2D> heap;
struct Reader { float4 read(uint i); };
float4 Reader::read(uint i) { return pages[i].Load(0); } // here
float4 main(nointerpolation uint a : A) : SV_Target {
    Reader reader;
    float4 sum = fetch(a) + fetch(3) + heap[a].Load(0) + reader.read(a) + FETCH(2);
    sum += FETCH(a); // here
    return sum;
}"""
    assert [f["column"] for f in check(lanewise, TEXTURES + source)] == [20, 38, 5]


# rewrites: replace_texture_buffer
def test_a_subscript_that_statements_repeat_has_a_finding_in_each(lanewise):
    source = """groupshared float tile[64][32];
[numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex) {
    float sum = pages[id].Load(0).x; // here
    sum += pages[id].Load(1).x; // here
    Texture2D held = pages[id + 1]; // here
    sum += held.Load(0).x;
    sum += held.Load(1).x + pages[0].Load(0).x;
    if (!id) sum += pages[id].Load(2).x;
    tile[id][0] = sum;
    GroupMemoryBarrierWithGroupSync();
    o[id] = tile[id + 0][0];
    uint k = o[0];
    o[id] = tile[id][k] +
            tile[id][k + 1] +
            tile[id ^ 1][k];
}"""
    check(lanewise, TEXTURES + OUT + source)
    findings = lanewise.json("a.hlsl")["findings"]
    conflicts = [f["line"] for f in findings if f["rule"] == "shared-bank-conflict"]
    assert conflicts == [11, 13, 15, 16, 17]


def test_a_negated_integer_is_the_same_test_as_a_comparison_with_zero(lanewise):
    source = """groupshared uint ticket;
[numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex) {
    if (!id) InterlockedAdd(o[0], 1, ticket);
    GroupMemoryBarrierWithGroupSync();
    if (!(ticket & 1)) o[id] = 0;
    else InterlockedCompareStore(o[ticket], 0, 1);
}"""
    found = []
    for text in (
        source,
        source.replace("!id", "id == 0").replace("!(ticket & 1)", "(ticket & 1) == 0"),
    ):
        lanewise.write({"a.hlsl": OUT + text})
        found.append([(f["line"], f["message"]) for f in lanewise.json("a.hlsl")["findings"]])
    assert found[0] == found[1] != []


def test_findings_stay_at_a_subscript_that_slang_moves_to_its_uses(lanewise):
    # rewrites: spell_texture_in_cast
    source = """struct Camera { float4 near, rows[8]; float4 first() { return rows[0]; } };
cbuffer Cameras { Camera cameras[16]; };
SamplerState smooth;
#define CAMERA(i) (cameras[i])
Texture2D from_heap(uint i) { return (Texture2D)ResourceDescriptorHeap[i]; }
float4 texel(Texture2D t) { return t.Load(0); }
float4 near(Camera camera) { return camera.near + camera.first(); }
float4 main(float2 uv : UV, nointerpolation uint k : K) : SV_Target {
    Camera camera = cameras[k];
    Texture2D plain = pages[0];
    Texture2D picked = pages[k];
    float4 sum = near(camera);
    sum += texel(plain) + texel(picked);
    if (uv.x > 0)
        sum += from_heap(0).Sample(smooth, uv * uv);
    Camera next = CAMERA(k + 1);
    sum += near(next);
    if (uv.y > 0)
        sum += from_heap(0).Load(0) + ddx_coarse(uv.x * uv.y);
    return sum + near(cameras[k + 2]);
}"""
    lanewise.write({"a.hlsl": TEXTURES + source})
    findings = lanewise.json("a.hlsl", "--level", "warning")["findings"]
    assert sorted((f["line"], f["column"], f["rule"]) for f in findings) == [
        (10, 21, "divergent-buffer-index-on-uniform-resource"),
        (12, 24, "non-uniform-resource-index"),
        (16, 16, "derivative-in-divergent-cf"),
        (17, 19, "divergent-buffer-index-on-uniform-resource"),
        (20, 39, "derivative-in-divergent-cf"),
        (21, 23, "divergent-buffer-index-on-uniform-resource"),
    ]


def test_an_input_patch_is_no_private_array(lanewise):
    source = """struct Point { float4 rows[8] : ROWS; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() { return (Factors)1; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
Point main(InputPatch<Point, 3> patch, uint id : SV_OutputControlPointID) {
    Point p = patch[id];
    float4 own[32] = (float4[32])0;
    own[id] = p.rows[0];
    p.rows[1] = own[id + 1];
    return p;
}"""
    lanewise.write({"a.hlsl": source})
    findings = lanewise.json("a.hlsl")["findings"]
    assert [f["line"] for f in findings if f["rule"] == "scratch-memory"] == [9]


@pytest.mark.parametrize("suffix", ["hlsl", "slang"])
def test_lines_stay_after_cyclic_includes_that_a_condition_leaves_out(lanewise, suffix):
    source = """#include "a.h"
#ifdef ABSENT
#include "b.h"
#include "a.h"
#else /* the branch
         that is taken */
float4 first(uint i) { return pages[i].Load(0); }
#endif
[shader("pixel")] float4 main(uint i : I) : SV_Target { return first(i) + pages[i + 1].Load(0); }
"""
    lanewise.write(
        {
            "a.h": f'#ifndef A_H\n#define A_H\n#include "b.h"\n{TEXTURES}#endif\n',
            "b.h": '#pragma once\n#include "a.h"\n',
            f"a.{suffix}": source,
        }
    )
    assert [f["line"] for f in lanewise.json(f"a.{suffix}")["findings"]] == [7, 9]


def test_a_texture_buffer_is_no_constant_buffer(lanewise):
    source = """struct Table { uint4 rows[64]; };
tbuffer Gains : register(t0) { float4 gains[64]; uint pick; };
TextureBuffer<Table> table;
cbuffer Weights { float4 weights[64]; };
float4 hidden(float4 gains) { return gains; }
float4 main(nointerpolation uint a : A) : SV_Target {
    float4 sum = hidden(gains[a]) + table.rows[a] + pages[pick].Load(0);
    return sum + weights[a];
}"""
    lanewise.write({"a.hlsl": TEXTURES + source})
    findings = lanewise.json("a.hlsl")["findings"]
    assert [f["line"] for f in findings if f["severity"] == "warning"] == [9]


# rewrites: make_parameter_constant
def test_a_texel_offset_may_be_a_parameter(lanewise):
    source = """SamplerState smooth;
float4 near(uint n, float2 uv, int2 by = 0) { return pages[n].Sample(smooth, uv, by); } // here
float4 main(float2 uv : UV, uint pick : PICK) : SV_Target { return near(pick, uv, int2(1, 0)); }"""
    check(lanewise, TEXTURES + source)


def test_the_spirv_branch_is_judged_if_only_that_compiles(lanewise):
    source = """#ifndef __spirv__
#error for Vulkan only
#endif
float4 main(nointerpolation uint a : A) : SV_Target { return pages[a].Load(0); } // here"""
    check(lanewise, TEXTURES + source)
    assert "__spirv__" in lanewise.json("a.hlsl")["assumptions"][0]["message"]


def test_only_a_function_that_is_called_has_to_compile(lanewise):
    source = """uint unused() { return FROM_THE_BUILD; }
uint f(uint2 a) { return a.missing; }
uint f(uint a) { return 3; }
[numthreads(1, 1, 1)] void main() { o[0] = f(%s); }"""
    assert run(lanewise, source % "1u", 1) == [3]
    message = rejection(lanewise, OUT + source % "uint2(1, 2)")
    assert message.startswith("a.hlsl:3:28: ")
    assert "'missing'" in message


def test_mistakes_and_endless_expansions_are_errors_on_their_lines(lanewise):
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
    cases = {
        "longer": ("", "float4 longer = a.xy;", 2, "'vector<float,4>'"),
        "cast": ("struct S { float a, b, c; };", "S s = (S)a.xy;", 2, "float"),
        "deduced": ("template <class T> T f(T x, T y) { return x; }", "f(a, a.xy);", 2, "'f'"),
        "instance": ("template <class T> float f(T x) { return x.nope; }", "f(a);", 1, "nope"),
        "argument": ("template <class T> T f(T x) { return x; }", "f(missing);", 2, "'missing'"),
        "endless": ("template <class T> struct S { S<S<T> > s; };", "S<int> s;", 1, "deeply"),
        "unused": ("uint f(uint count) { return cuont; }", "", 1, "'cuont'"),
        "count": ("#define F(x, y) x", "F(1);", 2, "takes 2 arguments"),
        "condition": ("#if 1 +", "", 1, "not an integer expression"),
        "unclosed": ("#ifdef A", "", 1, "no #endif"),
        "said": ("#error it's wrong", "", 1, "#error: it's wrong"),
        "doubling": (doubling, "M40", 42, "more than"),
    }
    main = "%s\nfloat4 main(float4 a : A) : SV_Target { %s return a; }"
    lanewise.write({f"{name}.hlsl": main % case[:2] for name, case in cases.items()})
    failures = lanewise.json(".", "--jobs", "1", status=2)["failures"]
    said = {re.search(r"\w+", f["message"])[0]: f["message"] for f in failures}
    assert said.keys() == cases.keys()
    for name, (_, _, line, words) in cases.items():
        assert f".hlsl:{line}:" in said[name].splitlines()[0], said[name]
        assert words in said[name], said[name]


# rewrites: read_primitive_id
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


def test_the_translation_is_not_left_in_the_temporary_folder(lanewise):
    lanewise.write({"tmp/kept": "", "a.hlsl": OUT + "[numthreads(64, 1, 1)] void main() {}"})
    lanewise("check", "a.hlsl", "--no-cache", TMPDIR=lanewise.folder / "tmp")
    assert [path.name for path in (lanewise.folder / "tmp").iterdir()] == ["kept"]
