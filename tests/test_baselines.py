"""Baselines, and results that are saved and merged."""

import json

import pytest
from conftest import INDEX, PIXEL, TESTS, VERTEX, places

pytestmark = pytest.mark.windows
AGAIN = VERTEX.replace("rows[row]; }", "rows[row];\n    gl_Position += rows[row + 1]; }")


def adopt(lanewise, files):
    lanewise.write(files)
    lanewise("check", ".", "--write-baseline", "base.json", status=0)


@pytest.mark.parametrize(
    "edited",
    [
        VERTEX.replace("void", "\n\n// moved\nvoid"),
        VERTEX.replace("{ gl_Position = ", "{\n\tgl_Position = 2 * "),
        VERTEX.replace("rows[row]", "rows[ row ]").replace("\n", "\r\n"),
    ],
)
@pytest.mark.quick
def test_a_baseline_survives_edits(lanewise, edited):
    adopt(lanewise, {"a.vert": VERTEX})
    lanewise.write({"a.vert": edited})
    report = lanewise.json(".", "--baseline", "base.json", status=0)
    assert (report["findings"], report["accepted"], report["gone"]) == ([], 1, 0)


@pytest.mark.quick
def test_only_new_findings_fail(lanewise):
    adopt(lanewise, {"a.vert": VERTEX, "moved.vert": VERTEX})
    (lanewise.folder / "moved.vert").rename(lanewise.folder / "there.vert")
    lanewise.write({"a.vert": AGAIN, "z.vert": VERTEX, "lanewise.json": {"baseline": "base.json"}})
    assert places(lanewise.json(status=1)) == [("a.vert", 5), ("z.vert", 4)]
    assert len(lanewise.json("--no-baseline")["findings"]) == 4
    lanewise.write(
        {
            "lanewise.json": {
                "baseline": "base.json",
                "rules": {"divergent-buffer-index-on-uniform-resource": "error"},
            }
        }
    )
    assert len(lanewise.json()["findings"]) == 4


def test_a_fixed_finding_is_counted_and_a_part_keeps_the_rest(lanewise):
    adopt(lanewise, {"a/a.vert": VERTEX, "b/b.vert": VERTEX})
    lanewise.write({"a/a.vert": VERTEX.replace("[row]", "[0]")})
    assert lanewise.json("a", "--baseline", "base.json")["gone"] == 1
    lanewise("check", "a", "--write-baseline", "base.json", status=0)
    assert [
        e["file"] for e in json.loads((lanewise.folder / "base.json").read_text())["accepted"]
    ] == ["b/b.vert"]
    lanewise.folder /= "b"
    lanewise("check", "b.vert", "--baseline", "../base.json", status=0)


def test_a_baseline_as_people_save_it(lanewise):
    adopt(lanewise, {"a.vert": VERTEX})
    text = (lanewise.folder / "base.json").read_text()
    lanewise.write({"base.json": text.replace("\n", "\r\n").encode("utf-16")})
    lanewise("check", ".", "--baseline", "base.json", status=0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "base.json:1"),
        ({}, "not a baseline"),
        ({"version": 2, "accepted": []}, "`version`"),
        ({"version": 1, "accepted": [{}]}, "accepted[0]"),
    ],
)
def test_a_bad_baseline_is_refused_and_kept(lanewise, content, message):
    lanewise.write({"a.vert": VERTEX, "base.json": content})
    before = (lanewise.folder / "base.json").read_bytes()
    for option in ("--baseline", "--write-baseline"):
        assert message in lanewise("check", "a.vert", option, "base.json", status=2).stderr
    assert (lanewise.folder / "base.json").read_bytes() == before


@pytest.mark.quick
def test_merged_results_are_one_run(lanewise):
    shared = "cbuffer T { float4 rows[64]; };\nfloat4 fetch(uint i) { return rows[i]; }\n"
    user = '#include "t.hlsli"\nfloat4 main(uint row : ROW) : SV_Target { return fetch(row); }\n'
    files = {
        "a.hlsl": user,
        "b.hlsl": user,
        "c.hlsl": PIXEL + "// lanewise: allow-file(divergent-buffer-index-on-uniform-resource)\n",
        "d.vert": VERTEX + "oops",
        "e.sass": (TESTS.parent / "src/lab/kernels/lab.sass").read_text(),
        "f.amdgcn": (TESTS / "rules/scratch-descriptor/strides.amdgcn").read_text(),
    }
    lanewise.write(
        {
            **files,
            "t.hlsli": shared,
            "saved/.keep": "",
            "list": "\r\n".join(f"saved/{n}.json" for n in files),
        }
    )
    for name in files:
        lanewise(
            "check",
            name,
            "--format=json",
            "-o",
            f"saved/{name}.json",
            status=2 if name == "d.vert" else None,
        )
    for form in ("text", "json", "sarif", "github"):
        whole = lanewise("check", *files, "--format", form, status=2)
        for source in ("saved", "@list"):
            merged = lanewise("merge", source, "--format", form, status=2)
            assert (merged.stdout, merged.stderr) == (whole.stdout, whole.stderr)
    lanewise("merge", "saved/a.hlsl.json", "--write-baseline", "base.json", status=0)
    lanewise("check", "b.hlsl", "--baseline", "base.json", status=0)


def test_a_damaged_result_fails_alone(lanewise):
    lanewise.write({"a.vert": VERTEX})
    good = lanewise.json("a.vert")
    lanewise.write({"good.json": good, "bad.json": {**good, "findings": [{}]}})
    done = lanewise("merge", "bad.json", "good.json", status=2)
    assert "bad.json" in done.stderr and "damaged" in done.stderr and "1 warning" in done.stdout


TWO = """layout(binding = 0) uniform Table { vec4 rows[64]; };
vec4 first(uint i) {
    return rows[i];
}
vec4 second(uint i) {
    return rows[i];
}
"""


def user_of(function):
    return (
        '#version 450\n#include "two.glsl"\nlayout(location = 0) in uint row;\n'
        f"void main() {{ gl_Position = {function}(row); }}\n"
    )


def accepted(lanewise):
    entries = json.loads((lanewise.folder / "base.json").read_text())["accepted"]
    return [entry["function"] for entry in entries]


def test_a_function_is_renamed_only_if_its_name_is_gone(lanewise):
    adopt(lanewise, {"two.glsl": TWO, "a.vert": user_of("first")})
    lanewise.write({"b.vert": user_of("second")})
    lanewise("check", "b.vert", "--baseline", "base.json", status=1)
    lanewise.write({"two.glsl": TWO.replace("first", "third"), "a.vert": user_of("third")})
    lanewise("check", "a.vert", "--baseline", "base.json", status=0)


def test_a_part_drops_only_its_own_entries_of_a_header(lanewise):
    adopt(lanewise, {"two.glsl": TWO, "a.vert": user_of("first"), "b.vert": user_of("second")})
    assert lanewise.json("a.vert", "--baseline", "base.json")["gone"] == 0
    lanewise("check", "a.vert", "--write-baseline", "base.json", status=0)
    assert accepted(lanewise) == ["first", "second"]
    lanewise.write({"a.vert": user_of("vec4")})
    assert "1 dropped" in lanewise("check", "a.vert", "--write-baseline", "base.json").stdout
    assert accepted(lanewise) == ["second"]


def test_a_merge_matches_the_steps_baseline_once(lanewise):
    adopt(lanewise, {"two.glsl": TWO, "a.vert": user_of("first"), "b.vert": user_of("second")})
    before = (lanewise.folder / "base.json").read_text()
    for name in "ab":
        report = lanewise.json(f"{name}.vert", "--baseline", "base.json", status=0)
        lanewise.write({f"out/{name}.json": report})
    assert "2 in the baseline\n" in lanewise("merge", "out", status=0).stdout
    assert "2 warnings" in lanewise("merge", "out", "--no-baseline", status=1).stdout
    lanewise("merge", "out", "--write-baseline", "base.json", status=0)
    assert (lanewise.folder / "base.json").read_text() == before
    assert "next merge" in lanewise("merge", "out", "-o", "out/all.json", status=2).stderr


def test_a_step_at_a_higher_level_hides_only_its_own(lanewise):
    lanewise.write({"a.vert": VERTEX, "b.vert": VERTEX})
    lanewise.write(
        {"a.json": lanewise.json("a.vert"), "b.json": lanewise.json("b.vert", "--level=error")}
    )
    report = json.loads(lanewise("merge", "a.json", "b.json", "--format=json").stdout)
    assert places(report) == [("a.vert", 4)] and report["counts"]["warning"] == 2
    assert "only counted" in report["skipped"][0]["message"]
    lanewise.write({"a.vert": VERTEX.replace("[row]", "[0]")})
    lanewise.write({"a.json": lanewise.json("a.vert")})
    assert lanewise("merge", "a.json", "b.json").stdout.endswith(" analysed: 1 warning\n")


def test_a_result_with_absolute_paths_moves_with_its_tree(lanewise):
    root = lanewise.folder
    lanewise.write({"farm/a.vert": VERTEX})
    lanewise.folder = root / "farm"
    lanewise("check", "a.vert", "--write-baseline", "base.json")
    lanewise.write({"a.json": lanewise.json(root / "farm/a.vert")})
    lanewise.folder = lanewise.folder.rename(root / "desk")
    lanewise("merge", "a.json", "--baseline", "base.json", status=0)


PERMUTED = """#version 450
layout(binding = 0) uniform Table { vec4 bones[64]; vec4 tints[64]; };
layout(location = 0) in uint row;
void main() {
#ifdef SKIN
    gl_Position = bones[row];
#else
    gl_Position = tints[row];
#endif
}
"""
PERMUTATIONS = {"shaders": [{"files": "a.vert", "permutations": {"SKIN": [None, 1]}}]}
TWO_ENTRIES = """RWStructuredBuffer<float> o;
[numthreads(64,1,1)] void A(uint i : SV_GroupIndex) { if (i < 7) AllMemoryBarrierWithGroupSync(); }
[numthreads(64,1,1)] void B(uint i : SV_GroupIndex) { if (i < 9) AllMemoryBarrierWithGroupSync(); }
"""
TWO_KERNELS = """template <int N> __global__ void A(float *o) { o[threadIdx.x * N] = 1; }
template __global__ void A<64>(float *);
__global__ void B(float *o) { o[threadIdx.x * 128] = 1; }
"""


def database(*options):
    return [{"directory": ".", "command": f"glslc {o} a.vert", "file": "a.vert"} for o in options]


@pytest.fixture(params=["check", "merge"])
def rewrite(request, lanewise):
    """Writes the baseline from a run, or from its saved result, and counts the entries."""

    def rewrite(*words):
        if request.param == "merge":
            lanewise("check", "--format=json", "-o", "step.json", *words)
            words = ["step.json"]
        lanewise(request.param, "--write-baseline", "base.json", *words)
        return len(json.loads((lanewise.folder / "base.json").read_text())["accepted"])

    return rewrite


@pytest.mark.parametrize(
    "part",
    [
        ["--", "glslc", "-DSKIN", "a.vert"],
        ["--", "glslc", "a.vert"],
        ["a.vert", "-DSKIN"],
        ["a.vert", "--no-config"],
        ["db.json"],
    ],
    ids=" ".join,
)
def test_a_permutation_keeps_the_others_entries(lanewise, rewrite, part):
    lanewise.write({"a.vert": PERMUTED, "lanewise.json": PERMUTATIONS, "db.json": database("")})
    assert (rewrite("."), rewrite(*part)) == (2, 2)
    assert lanewise.json(".", "--baseline", "base.json", status=0)["gone"] == 0
    lanewise.write({"a.vert": PERMUTED.replace("[row]", "[0]")})
    rewrite(*part)
    assert rewrite(".") == 0


def test_the_whole_run_repeats_a_typed_command(lanewise, rewrite):
    lanewise.write({"a.vert": PERMUTED, "lanewise.json": PERMUTATIONS})
    assert rewrite("--", "glslc", "-DSKIN", "a.vert") == 1
    lanewise.write({"a.vert": PERMUTED.replace("bones[row]", "bones[0]")})
    assert rewrite(".") == 1 and "bones" not in (lanewise.folder / "base.json").read_text()


@pytest.mark.parametrize("other", ["gl_Position = bones[row];", "gl_Position = -bones[row];"])
def test_lines_that_look_alike_keep_an_entry_each(lanewise, rewrite, other):
    source = PERMUTED.replace("gl_Position = tints[row];", other)
    lanewise.write({"a.vert": source, "db.json": database("", "-DSKIN")})
    assert rewrite("db.json") == 2
    for options in ("", "-DSKIN", ""):
        lanewise.write({"one.json": database(options)})
        assert rewrite("one.json") == 2
    lanewise("check", "db.json", "--baseline", "base.json", status=0)


def test_a_database_with_other_commands_keeps_what_it_cannot_find(lanewise, rewrite):
    lanewise.write({"a.vert": PERMUTED, "db.json": database("", "-DSKIN")})
    assert rewrite("db.json") == 2
    lanewise.write({"db.json": database("-DSKIN -DVERSION=2")})
    assert rewrite("db.json") == 2
    lanewise.write({"a.vert": PERMUTED.replace("[row]", "[0]")})
    assert rewrite("db.json") == 1 and "tints" in (lanewise.folder / "base.json").read_text()


@pytest.mark.parametrize(
    ("name", "source", "fixes"),
    [
        ("two.hlsl", TWO_ENTRIES, ("i < 7", "true")),
        ("two.cu", TWO_KERNELS, (" * N", "")),
    ],
    ids=["hlsl", "cuda"],
)
def test_an_entry_point_keeps_the_others_entries(lanewise, rewrite, name, source, fixes):
    lanewise.write({name: source})
    assert (rewrite(name, "-E", "A"), rewrite(name, "-E", "B")) == (1, 2)
    lanewise.write({name: source.replace(*fixes)})
    assert (rewrite(name, "-E", "B"), rewrite(name, "-E", "A")) == (2, 1)
    lanewise.write({name: source.replace("void B", "void C").replace(*fixes)})
    assert rewrite(name) == 1 and "-E B" not in (lanewise.folder / "base.json").read_text()
    assert rewrite(name, "-E", "A") == 1


def test_a_headers_entry_stays_while_any_includer_may_have_it(lanewise, rewrite):
    lanewise.write({"two.glsl": TWO, "a.vert": user_of("first"), "b.vert": user_of("first")})
    assert rewrite(".") == 1
    lanewise.write({"a.vert": user_of("vec4")})
    assert rewrite("a.vert") == 1
    (lanewise.folder / "a.vert").unlink()
    lanewise.write({"c.vert": user_of("vec4"), "b.vert": user_of("vec4")})
    assert (rewrite("c.vert"), rewrite("b.vert")) == (1, 0)


POSSIBLE = VERTEX.replace("rows[row]", "rows[gl_InstanceIndex]")
STRIDED = "__global__ void k(float *o, int n) { o[threadIdx.x * n] = 1; }\n"


@pytest.mark.parametrize(
    ("name", "source", "first", "second"),
    [
        ("a.vert", VERTEX, [], ["--level=error"]),
        ("a.vert", POSSIBLE, ["--possible"], []),
        ("a.cu", STRIDED, ["--arg=n=64"], ["--arg=n=1"]),
    ],
    ids=["level", "possible", "argument"],
)
def test_other_settings_keep_an_entry(lanewise, rewrite, name, source, first, second):
    lanewise.write({name: source})
    assert (rewrite(name, *first), rewrite(name, *second)) == (1, 1)


@pytest.mark.parametrize("config", [{"rules": {INDEX: "off"}}, {"exclude": ["two.glsl"]}])
def test_what_a_configuration_hides_is_kept(lanewise, rewrite, config):
    lanewise.write({"two.glsl": TWO, "a.vert": user_of("first")})
    assert rewrite(".") == 1
    lanewise.write({"lanewise.json": config})
    assert rewrite(".") == 1


def test_an_entry_whose_source_is_only_in_its_module_is_kept(lanewise, rewrite):
    lanewise.write({"a.vert": VERTEX, "b.vert": VERTEX})
    lanewise.tool("glslangValidator", "-V", "-g", "a.vert", "-o", "a.spv")
    (lanewise.folder / "a.vert").unlink()
    assert (rewrite("a.spv"), rewrite("b.vert")) == (1, 2)


def test_entries_and_results_without_searches_still_open(lanewise, rewrite):
    lanewise.write({"two.glsl": TWO, "a.vert": user_of("first"), "b.vert": VERTEX})
    result = lanewise.json(".")
    del result["merging"]["searches"], result["merging"]["excluded"]
    lanewise.write({"old.json": result})
    lanewise("merge", "old.json", "--write-baseline", "base.json", status=0)
    old = json.loads((lanewise.folder / "base.json").read_text())
    for entry in old["accepted"]:
        del entry["found_in"]
    lanewise.write({"base.json": old})
    assert lanewise.json(".", "--baseline", "base.json", status=0)["accepted"] == 2
    lanewise.write({"a.vert": user_of("vec4"), "b.vert": VERTEX.replace("[row]", "[0]")})
    assert (rewrite("b.vert", "-DX"), rewrite("a.vert", "b.vert"), rewrite(".")) == (2, 1, 0)
