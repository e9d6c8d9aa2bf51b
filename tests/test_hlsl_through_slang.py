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
