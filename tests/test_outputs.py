"""What -o, --depfile, --save and --capture may replace, and what they leave alone."""

import json
import os
import subprocess

import numpy
import pytest
from conftest import LANEWISE, ROOT, VERTEX

FILL = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Values { float values[]; };
layout(binding = 1) buffer Others { float others[]; };
void main() { values[gl_LocalInvocationIndex] = others[gl_LocalInvocationIndex] + 1; }
"""
PROGRAM = """__global__ void fill(float *out) { out[threadIdx.x] = 1; }
int main() { float *out; cudaMalloc(&out, 128); fill<<<1, 32>>>(out); }
"""
PRECIOUS = {
    "a.vert": VERTEX,
    "other.FRAG": "// 1 entry point in 1 file analysed\n",
    "main.cpp": "int main() {}\n",
    "Makefile": "all: \\\n  shaders\n\tmake -C shaders\n",
    "CMakeLists.txt": "project(game)\n",
    "index.html": "<!doctype html>\n<title>My game</title>\n",
    "lanewise.json": "{}\n",
    "package.json": '{"schema": 1, "name": "game"}\n',
    "base.json": '{"version": 1, "accepted": []}\n',
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(lanewise, *words):
    before = contents(lanewise.folder)
    said = lanewise(*words, status=2).stderr
    assert contents(lanewise.folder) == before
    return said


@pytest.mark.windows
@pytest.mark.parametrize("name", PRECIOUS)
def test_no_output_replaces_a_file_of_the_users(lanewise, name):
    lanewise.write({**PRECIOUS, "fill.comp": FILL})
    for words in (
        ["check", "a.vert", "-o", name],
        ["check", "a.vert", "-o", "report.txt", "--depfile", name],
        ["diff", "a.vert", "a.vert", "-o", name],
        ["profile", "fill.comp", "--save", f"0={name}"],
    ):
        said = refused(lanewise, *words)
        assert "would replace" in said and name in said


def test_a_source_is_known_by_any_path_to_it(lanewise):
    lanewise.write({"a.vert": VERTEX, "inner/.keep": "", "b.vert": VERTEX})
    (lanewise.folder / "link.vert").symlink_to("a.vert")
    (lanewise.folder / "here").symlink_to(".")
    for path in ("inner/../a.vert", "here/a.vert", "link.vert", "/proc/self/cwd/a.vert"):
        assert "would replace" in refused(lanewise, "check", "b.vert", "-o", path)


def test_what_the_run_reads_is_kept_even_if_it_is_a_report_or_empty(lanewise):
    includer = VERTEX.replace("void", '#include "empty.txt"\nvoid')
    lanewise.write({"a.vert": includer, "empty.txt": "", "fill.comp": FILL})
    lanewise("check", "a.vert", "--format=json", "-o", "a.json")
    numpy.save(lanewise.folder / "in.npy", numpy.ones(4, "f4"))
    for words in (
        ["check", "a.vert", "-o", "empty.txt"],
        ["merge", "a.json", "-o", "./a.json"],
        ["diff", "a.json", "a.vert", "-o", "a.json"],
        ["profile", "fill.comp", "--arg", "Others=@in.npy", "--save", "Values=./in.npy"],
    ):
        assert "which this run reads" in refused(lanewise, *words)


def test_an_array_may_be_written_back_to_its_own_file(lanewise):
    lanewise.write({"fill.comp": FILL.replace("= others[", "= values[")})
    numpy.save(lanewise.folder / "a.npy", numpy.ones(4, "f4"))
    lanewise("profile", "fill.comp", "--arg", "Values=@a.npy", "--save", "Values=a.npy", status=0)
    assert list(numpy.load(lanewise.folder / "a.npy")) == [2] * 4


@pytest.mark.quick
def test_two_outputs_cannot_share_a_file(lanewise):
    lanewise.write({"a.vert": VERTEX, "fill.comp": FILL})
    for words in (
        ["check", "a.vert", "-o", "x", "--depfile", "./x"],
        ["check", "a.vert", "-o", "x", "--write-baseline", "x"],
        ["profile", "fill.comp", "-o", "x", "--save", "0=x"],
        ["profile", "fill.comp", "--save", "0=x", "--save", "1=x"],
        ["profile", "-o", "capture.json", "--capture", ".", "--", "true"],
    ):
        assert " write " in refused(lanewise, *words)


REPORTS = [
    *(
        ["check", "a.vert", "--format", form]
        for form in ("text", "json", "sarif", "github", "html")
    ),
    ["check", "a.vert", "--color", "always"],
    ["check", "broken.vert"],
    ["annotate", "a.vert"],
    ["profile", "fill.comp", "--color", "always"],
    *(["diff", "a.vert", "a.vert", "--format", form] for form in ("text", "json", "markdown")),
]


@pytest.mark.parametrize("words", REPORTS, ids=" ".join)
@pytest.mark.quick
def test_an_earlier_report_is_replaced_and_stays_private(lanewise, words):
    lanewise.write({"a.vert": VERTEX, "broken.vert": VERTEX + "x", "fill.comp": FILL, "out": ""})
    out = lanewise.folder / "out"
    out.chmod(0o640)
    lanewise(*words, "-o", "out", status=2 if "broken.vert" in words else None)
    assert out.stat().st_size
    lanewise("check", "a.vert", "--level=error", "-o", "out")
    assert out.read_text().startswith("1 entry point") and out.stat().st_mode & 0o777 == 0o640


def test_depfiles_arrays_and_baselines_are_replaced_and_stay_private(lanewise):
    lanewise.write({"a.vert": VERTEX, "fill.comp": FILL, "a.d": "", "a.npy": "", "base.json": ""})
    files = [lanewise.folder / name for name in ("a.d", "a.npy", "base.json")]
    for file in files:
        file.chmod(0o600)
    for value in (1, 2):
        lanewise("check", "a.vert", "-o=r=1.txt", "--depfile=a.d", "--write-baseline=base.json")
        lanewise("profile", "fill.comp", f"--arg=Others=f32[4]={value}", "--save=Values=a.npy")
        assert numpy.load(files[1])[0] == value + 1
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3


def test_standard_output_by_name_keeps_what_a_log_already_has(lanewise):
    lanewise.write({"a.vert": VERTEX, "log": "earlier\n"})
    with open(lanewise.folder / "log", "a") as log:
        subprocess.run(
            [LANEWISE, "check", "a.vert", "-o", "/dev/stdout"],
            cwd=lanewise.folder,
            env=lanewise.environment,
            stdout=log,
        )
    assert (lanewise.folder / "log").read_text().startswith("earlier\nwarning[")


@pytest.mark.parametrize(
    "files",
    [
        {"capture.json": '{"camera": "mine"}'},
        {"kernel.cubin": "mine"},
        {"memory3.bin": "mine"},
    ],
)
def test_a_capture_replaces_no_other_file(lanewise, files):
    lanewise.write({"app.cu": PROGRAM, **files})
    assert next(iter(files)) in refused(lanewise, "profile", "app.cu", "--capture", ".", "--")


def test_a_capture_replaces_a_capture_and_stays_private(lanewise):
    lanewise.write({"app.cu": PROGRAM, "kept/notes.txt": "mine"})
    kept = lanewise.folder / "kept"
    lanewise("profile", "app.cu", "--capture", "kept", "-o", "report", "--", status=0)
    for name in os.listdir(kept):
        (kept / name).chmod(0o600)
    lanewise("profile", ROOT / "examples/saxpy.cu", "--capture", "kept", "-o", "report", "--")
    assert json.loads((kept / "capture.json").read_text())["kernel"].startswith("saxpy")
    assert {file.stat().st_mode & 0o777 for file in kept.iterdir()} == {0o600}
    assert (kept / "notes.txt").read_text() == "mine"
    lanewise.write({"kept/memory9.bin": "mine"})
    assert "memory9.bin" in refused(lanewise, "profile", "app.cu", "--capture", "kept", "--")
