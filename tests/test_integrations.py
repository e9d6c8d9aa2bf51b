"""What other tools read: SARIF, GitHub's commands, the Action, depfiles, and an installed tree."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import attr
import pytest
import sarif_om
import yaml
from conftest import INDEX, LANEWISE, PIXEL, ROOT, VERTEX

BUILD = Path(LANEWISE).parent
KERNEL = "__global__ void k(float *v) { v[threadIdx.x] = 1; }\n"

# The class of each of SARIF's objects, by the key that holds it.
SARIF_CLASSES = {
    "runs": "Run",
    "tool": "Tool",
    "driver": "ToolComponent",
    "rules": "ReportingDescriptor",
    "shortDescription": "MultiformatMessageString",
    "fullDescription": "MultiformatMessageString",
    "help": "MultiformatMessageString",
    "invocations": "Invocation",
    "toolExecutionNotifications": "Notification",
    "results": "Result",
    "message": "Message",
    "locations": "Location",
    "location": "Location",
    "physicalLocation": "PhysicalLocation",
    "artifactLocation": "ArtifactLocation",
    "region": "Region",
    "logicalLocations": "LogicalLocation",
    "codeFlows": "CodeFlow",
    "threadFlows": "ThreadFlow",
}


def check_sarif(value, name):
    """Against the classes that Microsoft generates from the 2.1.0 schema."""
    fields = {f.metadata["schema_property_name"]: f for f in attr.fields(getattr(sarif_om, name))}
    assert value.keys() <= fields.keys() and None not in value.values()
    assert {key for key, f in fields.items() if f.default is attr.NOTHING} <= value.keys()
    for key in value.keys() & SARIF_CLASSES.keys():
        for item in value[key] if isinstance(value[key], list) else [value[key]]:
            check_sarif(item, "ThreadFlowLocation" if name == "ThreadFlow" else SARIF_CLASSES[key])


@pytest.mark.windows
@pytest.mark.quick
def test_sarif(lanewise):
    lanewise.write({"a b/ü#.hlsl": PIXEL, "bad.vert": VERTEX + "oops", "lonely.hlsli": ""})
    log = json.loads(lanewise("check", ".", "--format=sarif", status=2).stdout)
    check_sarif(log, "SarifLog")
    (result,), (invocation,) = log["runs"][0]["results"], log["runs"][0]["invocations"]
    assert (
        log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
        == result["ruleId"]
        == INDEX
    )
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "a%20b/%C3%BC%23.hlsl"
    assert place["region"] == {"startLine": 3, "startColumn": 12, "endLine": 3, "endColumn": 21}
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert (
        "`row`" in steps[0]["location"]["message"]["text"]
        and steps[-1]["location"]["physicalLocation"] == place
    )
    assert not invocation["executionSuccessful"]
    assert [n["level"] for n in invocation["toolExecutionNotifications"]] == ["error", "warning"]

    lanewise.write({"a b/ü#.hlsl": "\n\n" + PIXEL})
    moved = json.loads(lanewise("check", "a b", "--format=sarif").stdout)["runs"][0]["results"][0]
    assert moved["partialFingerprints"] == result["partialFingerprints"]


def test_github_commands_hold_any_name(lanewise):
    lanewise.write({"in/a,b:%\n::error::x.vert": VERTEX, "in/bad.vert": VERTEX + "oops"})
    workspace, lanewise.folder = lanewise.folder, lanewise.folder / "in"
    done = lanewise("check", ".", "--format=github", status=2, GITHUB_WORKSPACE=workspace)
    failure, finding, summary = done.stdout.splitlines()
    assert failure.startswith("::error file=in/bad.vert,line=5,") and "1 warning" in summary
    assert finding.startswith(
        "::warning file=in/a%2Cb%3A%25%0A%3A%3Aerror%3A%3Ax.vert,line=4,endLine=4,"
        "col=29,endColumn=37,title="
    )
    assert done.stderr == ""


def test_the_action(lanewise):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    (step,) = action["runs"]["steps"]
    lanewise.write({"a b/a.vert": VERTEX, "$(touch x).vert": VERTEX})

    def run(**given):
        inputs = {
            name: given.get(name, about["default"]) for name, about in action["inputs"].items()
        }
        variables = {
            key: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", text)[1]]
            for key, text in step["env"].items()
        }
        variables.update(
            GITHUB_ACTION_PATH=str(ROOT), PATH=f"{BUILD}:{lanewise.environment['PATH']}"
        )
        words = ["bash", "-e", "-c", step["run"]]
        return subprocess.run(
            words,
            cwd=lanewise.folder,
            env=lanewise.environment | variables,
            capture_output=True,
            text=True,
        )

    done = run(paths="a b\n$(touch x).vert\n", sarif="out.sarif")
    assert done.returncode == 1 and done.stdout.count("::warning file=") == 2
    assert len(json.loads((lanewise.folder / "out.sarif").read_text())["runs"][0]["results"]) == 2
    assert (
        run(options="--write-baseline\nb.json").returncode == run(baseline="b.json").returncode == 0
    )
    assert run(**{"fail-on": "error"}).returncode == 0 and not (lanewise.folder / "x").exists()


@pytest.mark.quick
def test_a_depfile_names_all_that_was_read(lanewise):
    lanewise.write(
        {
            "a $#.hlsl": '#include "t.hlsli"\n',
            "t.hlsli": PIXEL,
            "k.cu": '#include "k.h"\n',
            "k.h": KERNEL,
            "lanewise.json": {},
        }
    )
    for _ in ("compiled", "cached"):
        lanewise(
            "check", "a $#.hlsl", "k.cu", "-E", "*", "-o", "out", "--depfile", "out.d", status=2
        )
        lanewise("check", "a $#.hlsl", "k.cu", "-o", "out", "--depfile", "out.d")
        rule = (lanewise.folder / "out.d").read_text().replace(f"{lanewise.folder}/", "")
        own = [line.strip(" \\") for line in rule.splitlines() if "/" not in line]
        names = [r"a\ $$\#.hlsl", "k.cu", "k.h", "lanewise.json", "t.hlsli"]
        assert own == ["out:", *names, *(f"{name}:" for name in names)]


def test_make_follows_headers_that_go_and_come(lanewise):
    step = f"{LANEWISE} check a.hlsl --fail-on never --format json -o out --depfile out.d"
    lanewise.write(
        {
            "Makefile": f"out:\n\t-{step}\n-include out.d\n",
            "a.hlsl": '#include "t.h"\n',
            "t.h": PIXEL,
        }
    )

    def failures():
        lanewise.tool("make")
        return len(json.loads((lanewise.folder / "out").read_text())["failures"])

    assert failures() == 0
    (lanewise.folder / "t.h").unlink()
    assert failures() == 1
    lanewise.write({"t.h": PIXEL})
    assert failures() == 0
    lanewise.tool("make", "--question")


def test_github_gets_paths_in_the_repository_and_a_line(lanewise):
    lanewise.write({"real/a.vert": VERTEX})
    lanewise.tool("glslangValidator", "-V", "real/a.vert", "-o", "real/a.spv")
    link = lanewise.folder / "link"
    link.symlink_to("real")
    done = lanewise("check", link / "a.spv", "--format=sarif", GITHUB_WORKSPACE=link)
    (result,) = json.loads(done.stdout)["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("a.spv", {"startLine": 1})
    assert list(result["partialFingerprints"]) == ["lanewise/v1"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Installed in one place and moved to another."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True, capture_output=True
    )
    return (folder / "first").rename(folder / "moved")


def try_installed(lanewise, program, **environment):
    lanewise.write(
        {
            "a.hlsl": PIXEL,
            "k.cu": KERNEL + "int main() { float *v; cudaMalloc(&v, 256); k<<<1, 64>>>(v); }",
        }
    )
    assert INDEX in lanewise.tool(
        program, "check", "a.hlsl", "--fail-on=never", "--no-cache", **environment
    )
    for words in (["--block=64"], ["--"]):
        report = json.loads(
            lanewise.tool(program, "profile", "--format=json", "k.cu", *words, **environment)
        )
        assert report["launches"][0]["counts"]["global_store_sectors"] == 8


def test_an_installed_tree_works(lanewise, installed):
    path = f"{ROOT}/.tools/slang:{ROOT}/.tools/cuda/nvidia/cu13/bin:{lanewise.environment['PATH']}"
    try_installed(lanewise, installed / "bin/lanewise", PATH=path)


def test_a_program_builds_with_pkg_config(lanewise, installed):
    example = re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1]
    lanewise.write({"main.c": example, "a.vert": VERTEX})
    folder = next(installed.rglob("pkgconfig"))
    flags = lanewise.tool(
        "pkg-config", "--cflags", "--libs", "lanewise", PKG_CONFIG_PATH=str(folder)
    ).split()
    sanitizers = re.search(
        "^LANEWISE_SANITIZE:.*=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M
    )[1]
    flags += [f"-fsanitize={sanitizers}"] if sanitizers else []
    lanewise.tool("cc", "-Wall", "-Werror", "main.c", *flags, f"-Wl,-rpath,{folder.parent}")
    done = subprocess.run(
        ["./a.out", "a.vert"],
        cwd=lanewise.folder,
        env=lanewise.environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("4: the index `row`")


def test_the_cmake_function_checks_only_what_changed(lanewise, installed):
    project = """cmake_minimum_required(VERSION 3.20)
project(game NONE)
find_package(lanewise REQUIRED)
lanewise_check(hazards ALL FILES "a b.vert" other.vert OPTIONS -DROW=0)
"""
    shader = VERTEX.replace("void", '#include "row.glsl"\nvoid').replace("[row]", "[INDEX]")
    lanewise.write(
        {
            "CMakeLists.txt": project,
            "a b.vert": shader,
            "row.glsl": "#define INDEX ROW\n",
            "other.vert": VERTEX.replace("[row]", "[0]"),
        }
    )
    lanewise.tool(
        "cmake",
        "-B",
        "out",
        "-G",
        "Ninja",
        f"-Dlanewise_DIR={next(installed.rglob('lanewise-config.cmake')).parent}",
    )
    assert lanewise.tool("ninja", "-C", "out").count("Checking") == 2
    assert "Checking" not in lanewise.tool("ninja", "-C", "out")
    lanewise.write({"row.glsl": "#define INDEX row\n"})
    done = subprocess.run(
        ["ninja", "-C", lanewise.folder / "out"],
        env=lanewise.environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode and done.stdout.count("Checking") == 1 and INDEX in done.stdout


def test_the_man_page_and_completions(lanewise, installed):
    share = installed / "share"
    page = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbu", share / "man/man1/lanewise.1"],
        capture_output=True,
        text=True,
    )
    assert page.stderr == "" and "--write-baseline" in page.stdout
    bash = (
        f"source {share}/bash-completion/completions/lanewise; "
        "COMP_WORDS=(lanewise diff --thr); COMP_CWORD=2; "
        "_lanewise lanewise --thr diff; echo $COMPREPLY"
    )
    assert lanewise.tool("bash", "-c", bash).strip() == "--threshold"
    fish = (
        f"source {share}/fish/vendor_completions.d/lanewise.fish; complete -C 'lanewise diff --thr'"
    )
    assert lanewise.tool("fish", "--no-config", "-c", fish, HOME=str(lanewise.folder)).startswith(
        "--threshold"
    )
    assert lanewise.tool("zsh", "-n", share / "zsh/site-functions/_lanewise") == ""


@pytest.mark.packages
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_it(lanewise, source):
    lanewise.tool(sys.executable, "-m", "venv", "venv")
    pip, program = (str(lanewise.folder / "venv/bin" / name) for name in ("pip", "lanewise"))
    if source == "wheel":
        lanewise.tool(str(ROOT / "scripts/wheel"), lanewise.folder)
    wheel = next(lanewise.folder.glob("*manylinux*.whl"), None)
    place = wheel.as_uri() if source == "wheel" else f"git+file://localhost{ROOT}"
    lanewise.tool(pip, "install", f"lanewise[cuda] @ {place}")
    home = {"XDG_DATA_HOME": str(lanewise.folder / "data")}
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    said = lanewise.tool(str(lanewise.folder / "venv/bin/python"), "-c", example, **home)
    assert said.startswith("3.0 ")
    assert re.search("Slang +not found", lanewise.tool(program, "doctor", **home))
    for what in ("slang", "cuda"):
        lanewise.tool(program, "doctor", "--install", what, **home)
    try_installed(lanewise, program, **home)
    assert str(ROOT) not in lanewise.tool(program, "doctor", **home)


@pytest.mark.packages
def test_the_pre_commit_hook(lanewise):
    lanewise.write({"a.vert": VERTEX})
    lanewise.tool("git", "init", "-q")
    lanewise.tool("git", "add", ".")
    done = subprocess.run(
        ["pre-commit", "try-repo", ROOT, "--all-files"],
        cwd=lanewise.folder,
        env=os.environ,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and INDEX in done.stdout
