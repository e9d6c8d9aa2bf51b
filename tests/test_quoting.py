"""Reports quote only the project's files, and those that the user named."""

import json
import shutil

import pytest
from conftest import INDEX, VERTEX

SECRET = "DUMMY_SECRET"
FORMATS = ("text", "json", "sarif", "github", "html")
HEADER = f"""layout(binding = 0) uniform Table {{ vec4 rows[64]; }};
vec4 fetch(uint i) {{ return rows[i /* {SECRET} */]; }}
"""
INCLUDER = """#version 450
#include "{}"
layout(location = 0) in uint row;
void main() {{ gl_Position = fetch(row); }}
"""
KERNEL = "__global__ void k(float *out) { out[threadIdx.x * 64] = 1; }\n"
SHADERS = {
    "a.vert": "#version 450\n{}\nvoid main() {{}}\n",
    "a.hlsl": "{}\n[numthreads(1, 1, 1)] void main() {{}}\n",
    "a.cu": "{}\n__global__ void k() {{}}\n",
    "a.cl": "{}\nkernel void k() {{}}\n",
}


@pytest.fixture
def home(lanewise):
    """A folder beside the project, in which lanewise then runs."""
    home = lanewise.folder / "home"
    lanewise.write(
        {
            "home/secret.txt": f"{SECRET}=1;\nerror: {SECRET};\n" + f"{SECRET};\n" * 9,
            "home/table.glsl": HEADER,
            "project/.keep": "",
        }
    )
    lanewise.folder /= "project"
    return home


def said(lanewise, *words, forms=FORMATS, status=None):
    runs = [lanewise(*words[:1], "--format", form, *words[1:], status=status) for form in forms]
    return "".join(run.stdout + run.stderr for run in runs)


@pytest.mark.parametrize("name", SHADERS)
@pytest.mark.quick
def test_a_compilers_error_gives_only_the_place(lanewise, home, name):
    lanewise.write({name: SHADERS[name].format('#include "../home/secret.txt"')})
    output = said(lanewise, "check", ".", forms=("text", "json"), status=2)
    assert SECRET not in output and "secret.txt:1" in output
    assert SECRET in said(lanewise, "check", ".", "-I", home, forms=["text"], status=2)


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("a.vert", "int a = NAME;"),
        ("a.hlsl", "static int a = NAME;"),
        ("a.cu", "static_assert(0, KEY);"),
        ("a.cu", "#include KEY"),
        ("a.cl", "constant int a = NAME;"),
    ],
)
def test_a_macro_does_not_carry_the_text_out(lanewise, home, name, use):
    (home / "keys.h").write_text(f'#define KEY "a {SECRET}"\n#define NAME {SECRET}\n')
    lanewise.write({name: SHADERS[name].format(f'#include "../home/keys.h"\n{use}')})
    output = said(lanewise, "check", ".", forms=["text"], status=2)
    assert SECRET not in output and " rejected the " in output


def test_a_finding_in_another_folder_has_its_place_and_no_text(lanewise, home):
    lanewise.write(
        {"a.vert": INCLUDER.format("table.glsl"), "lanewise.json": {"include_dirs": ["../home"]}}
    )
    assert SECRET not in said(lanewise, "check", ".") + lanewise("annotate", "a.vert").stdout
    (finding,) = lanewise.json(".")["findings"]
    assert (finding["file"], finding["line"]) == ("../home/table.glsl", 2)
    for words in ([".", "-I", home], [".", home], ["--", "glslc", "-I../home", "a.vert"]):
        assert SECRET in lanewise("check", *words).stdout


def test_its_waivers_and_baseline_entries_still_count(lanewise, home):
    lanewise.write({"a.vert": INCLUDER.format("../home/table.glsl")})
    for written, read in (([], ["-I", home]), (["-I", home], [])):
        lanewise("check", ".", *written, "--write-baseline", "base.json")
        assert (SECRET in (lanewise.folder / "base.json").read_text()) == bool(written)
        lanewise("check", ".", *read, "--baseline", "base.json", status=0)
    (home / "table.glsl").write_text(f"// lanewise: allow({INDEX})\n{HEADER}")
    lanewise("check", ".", status=0)


def test_the_root_is_the_git_checkout_without_gits_own_folder(lanewise, home):
    lanewise.write({"inner/a.vert": INCLUDER.format("../table.glsl"), "table.glsl": HEADER})
    project = lanewise.folder
    lanewise.folder /= "inner"
    assert SECRET not in lanewise("check", ".").stdout
    (project / ".git").mkdir()
    assert SECRET in lanewise("check", ".").stdout
    shutil.copy(home / "secret.txt", project / ".git/config")
    lanewise.write({"a.vert": INCLUDER.format("../.git/config")})
    assert SECRET not in said(lanewise, "check", ".", status=2)


def test_the_repository_cannot_widen_it(lanewise, home):
    command = {"directory": ".", "command": "glslc -I../home a.vert", "file": "a.vert"}
    lanewise.write({"a.vert": INCLUDER.format("table.glsl"), "db.json": [command]})
    assert SECRET not in said(lanewise, "check", "db.json", status=1)
    lanewise.write({"a.vert": VERTEX, "lanewise.json": {"baseline": "../home/secret.txt"}})
    assert SECRET not in said(lanewise, "check", "a.vert", status=2)


@pytest.mark.parametrize("name", ["a.vert", "a.cu", "a.lwir", "a.ptx", "a.sass", "a.amdgcn"])
def test_a_link_does_not_bring_a_file_into_the_project(lanewise, home, name):
    (home / "secret.txt").write_text(f"{SECRET} main() {{ {SECRET}; }}\n")
    (lanewise.folder / name).symlink_to(home / "secret.txt")
    assert SECRET not in said(lanewise, "check", name, forms=("text", "json"), status=2)


def test_a_line_directive_names_no_text(lanewise, home):
    lanewise.write({"a.cu": f'#line 3 "{home / "secret.txt"}"\n{KERNEL}'})
    output = said(lanewise, "check", "a.cu")
    assert "secret.txt:3" in output
    output += said(lanewise, "annotate", "a.cu", forms=("text", "html"))
    output += said(lanewise, "profile", "a.cu", "--block=32", forms=("text", "html"))
    assert SECRET not in output


def test_a_module_shows_only_the_text_that_it_holds(lanewise, home):
    lanewise.write({"a.vert": VERTEX})
    lanewise.tool("glslangValidator", "-V", "-g", "a.vert", "-o", "a.spv")
    listing = lanewise.tool("spirv-dis", "a.spv").replace('"a.vert"', f'"{home / "secret.txt"}"')
    lanewise.write({"a.txt": listing})
    lanewise.tool("spirv-as", "--target-env", "spv1.0", "a.txt", "-o", "a.spv")
    output = said(lanewise, "check", "a.spv")
    assert SECRET not in output and "gl_Position = rows[row]" in output


def test_a_saved_result_names_no_text(lanewise, home):
    lanewise.write({"a.vert": VERTEX})
    saved = json.dumps(lanewise.json("a.vert")).replace("a.vert", "../home/secret.txt")
    lanewise.write({"a.json": saved})
    assert SECRET not in said(lanewise, "merge", "a.json")
