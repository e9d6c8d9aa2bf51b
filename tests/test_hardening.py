"""A machine that misbehaves, a repository that is not to be trusted, and inputs past the limits."""

import os
import re
import resource
import signal
import subprocess
import time

import pytest
from conftest import LANEWISE, PIXEL, VERTEX, cuda_tool, script

KERNEL = "__global__ void k(float *v) { v[threadIdx.x * 32] = 1; }\n"
SOURCES = {
    "a.vert": VERTEX,
    "a.hlsl": PIXEL,
    "a.cu": KERNEL,
    "a.cl": "kernel void k(global int *v) { *v = 1; }",
}


@pytest.fixture
def tidy(lanewise):
    """Fails a test that leaves a temporary file."""
    folder = lanewise.folder / ".tmp"
    folder.mkdir()
    lanewise.environment.update(
        TMPDIR=str(folder), LANEWISE_CACHE_DIR=str(lanewise.folder / ".cache")
    )
    yield
    assert list(folder.iterdir()) == []


def start(lanewise, *words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen(
        [LANEWISE, *words], cwd=lanewise.folder, env=lanewise.environment, text=True, **options
    )


def working_in(folder):
    """The processes whose working folder is or was inside it."""
    found = subprocess.run(
        ["find", "/proc", "-maxdepth", "2", "-name", "cwd", "-lname", f"{folder}/*"],
        capture_output=True,
    )
    return found.stdout.split()


def await_true(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def small_disk(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("name", SOURCES)
def test_a_full_disk_is_named_and_not_cached(lanewise, tidy, name):
    lanewise.write(SOURCES)
    with start(lanewise, "check", name, preexec_fn=small_disk(700)) as run:
        assert re.search("cannot write .*: file too large", run.stderr.read())
    assert run.returncode == 2 and lanewise.json(name)["analysed"] == 1


@pytest.mark.parametrize("option", ["-o", "--write-baseline"])
def test_a_full_disk_leaves_the_old_output(lanewise, tidy, option):
    lanewise.write(SOURCES)
    lanewise("check", "a.vert", option, "kept")
    before, kept = sorted(os.listdir(lanewise.folder)), (lanewise.folder / "kept").read_bytes()
    with start(lanewise, "check", "a.vert", option, "kept", preexec_fn=small_disk(100)) as run:
        assert "cannot write kept" in run.stderr.read()
    assert run.returncode == 2 and sorted(os.listdir(lanewise.folder)) == before
    assert (lanewise.folder / "kept").read_bytes() == kept


@pytest.mark.parametrize("words", [["check", "a.hlsl"], ["explain", "divergent-branch"], ["cards"]])
def test_a_closed_pipe(lanewise, tidy, words):
    lanewise.write(SOURCES)
    reading, writing = os.pipe()
    os.close(reading)
    with start(lanewise, *words, stdout=writing) as run:
        os.close(writing)
        assert run.stderr.read() == "lanewise: cannot write the output: Broken pipe\n"
    assert run.returncode == 2


@pytest.mark.parametrize("how", ["interrupt", "timeout"])
@pytest.mark.parametrize("name", ["a.cu", "a.cl"])
def test_a_compiler_that_hangs_is_ended_with_its_children(lanewise, tidy, name, how):
    lanewise.write({name: '#include "endless"\n' + SOURCES[name]})
    os.mkfifo(lanewise.folder / "endless")
    with start(
        lanewise, "check", name, "-o", "out", f"--timeout={1 if how == 'timeout' else 99}"
    ) as run:
        if how == "interrupt":
            await_true(lambda: len(working_in(lanewise.folder / ".tmp")) > (name == "a.cu"))
            run.send_signal(signal.SIGINT)
        said = run.stderr.read()
    await_true(lambda: not working_in(lanewise.folder / ".tmp"))
    if how == "interrupt":
        assert (
            run.returncode == -signal.SIGINT
            and "stopped" in said
            and not (lanewise.folder / "out").exists()
        )
    else:
        assert run.returncode == 2 and "did not finish in 1 s" in said


@pytest.mark.parametrize(
    ("variable", "name", "body", "message"),
    [
        (
            "NVCC",
            "a.cu",
            "echo \"nvcc fatal   : Unsupported gpu architecture 'compute_86'\"; exit 1",
            "too old",
        ),
        ("DXC", "a.hlsl", "echo \"dxc failed : Unknown argument: '-spirv'\"; exit 1", "too old"),
        ("GLSLANG", "a.vert", "echo garbage > lanewise.out", "not SPIR-V"),
        ("GLSLANG", "a.vert", "true", "wrote no output"),
        ("NVDISASM", "a.cu", "echo 'a format from the future'", "nvdisasm"),
    ],
)
def test_a_compiler_of_the_wrong_version(lanewise, tidy, variable, name, body, message):
    lanewise.write(SOURCES)
    tool = script(lanewise.folder / variable.lower(), body)
    said = lanewise("check", name, status=2, **{f"LANEWISE_{variable}": tool}).stderr
    assert message in " ".join(said.split())  # where it wraps depends on the path


def test_links_that_lead_nowhere_or_never_end(lanewise, tidy):
    lanewise.write({"a.vert": VERTEX, "b.vert": VERTEX.replace("void", '#include "loop.h"\nvoid')})
    for name, target in {
        "loop.hlsl": "loop.hlsl",
        "loop.h": "loop.h",
        "up": ".",
        "zero.spv": "/dev/zero",
    }.items():
        (lanewise.folder / name).symlink_to(target)
    os.mkfifo(lanewise.folder / "pipe.hlsl")
    report = lanewise.json(".", status=2)
    messages = {f["file"]: f["message"] for f in report["failures"]}
    assert report["analysed"] == 1 and sorted(messages) == [
        "b.vert",
        "loop.hlsl",
        "pipe.hlsl",
        "zero.spv",
    ]
    assert "too many symbolic links" in messages["loop.hlsl"]


@pytest.mark.quick
def test_no_name_or_setting_becomes_a_command(lanewise, tidy):
    touch = "$(touch $MARK)`touch $MARK`;touch $MARK;"
    folders = [f"{touch}'\"", "-fplugin=x", "@x", "a,-fplugin=x"]
    lanewise.write(
        {
            f"{folder}/-{touch}{name}": text
            for folder in folders[:2]
            for name, text in SOURCES.items()
        }
    )
    lanewise.write({f"{folder}/.keep": "" for folder in folders})
    lanewise.write(
        {
            "lanewise.json": {
                "include_dirs": folders,
                "defines": {"A": f'"{touch}" -fplugin=x.so', "B": "1,-fplugin=x"},
            }
        }
    )
    for program in ("nvcc", "dxc", "slangc", "glslang", "gcc", "cicc"):
        script(lanewise.folder / program, "touch $MARK")
    mark = lanewise.folder / "mark"
    report = lanewise.json(".", MARK=mark, PATH=f".::{lanewise.environment['PATH']}")
    assert report["analysed"] == 8 and not mark.exists()


@pytest.mark.parametrize(
    "setting",
    [
        {"compiler": "./dxc"},
        {"nvcc_options": ["-ccbin", "./gcc"]},
        {"nvcc_options": ["-Xcompiler=-fplugin=x.so"]},
        {"nvcc_options": ["-Xptxas=-o=../x"]},
        {"nvcc_options": ["-std=c++17;id"]},
        {"nvcc_options": ["--options-file=x"]},
        {"defines": {"A\n-fplugin=x": 1}},
        {"shaders": [{"files": "*", "entry": "-Fo"}]},
    ],
)
@pytest.mark.quick
def test_settings_that_could_run_or_write_are_refused(lanewise, setting):
    lanewise.write({**SOURCES, "lanewise.json": setting})
    done = lanewise("check", "--stats", status=2)
    assert "lanewise.json" in done.stderr and done.stdout == ""


def test_a_binarys_names_cannot_place_a_file(lanewise, tidy):
    lanewise.write({"XXXXXXXXescaped.cu": KERNEL})
    lanewise.tool(
        cuda_tool("nvcc"),
        "-fatbin",
        "-lineinfo",
        "-arch=sm_86",
        "-o",
        "a.fatbin",
        "XXXXXXXXescaped.cu",
    )
    binary = (lanewise.folder / "a.fatbin").read_bytes()
    lanewise.write({"a.fatbin": binary.replace(b"XXXXXXXX", b"../../ab", 1)})
    before = {*os.listdir(lanewise.folder), ".cache"}
    assert lanewise.json("a.fatbin")["analysed"] == 1 and set(os.listdir(lanewise.folder)) == before


def test_a_link_in_the_outputs_place_is_replaced(lanewise):
    lanewise.write({"a.vert": VERTEX, "precious": "mine"})
    for target in ("precious", "/dev/full"):
        (lanewise.folder / "out").unlink(missing_ok=True)
        (lanewise.folder / "out").symlink_to(target)
        lanewise("check", "a.vert", "-o", "out", status=1)
        assert not (lanewise.folder / "out").is_symlink()
    assert (lanewise.folder / "precious").read_text() == "mine"


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif", "html"])
def test_no_output_commands_a_ci_runner(lanewise, form):
    lanewise.write(
        {
            "::error::a.vert": VERTEX.replace("}\n", "} // ##[error]x ##vso[task.complete]\n"),
            "::b ##[x].vert": VERTEX + "x",
        }
    )
    for command in ["check", *["annotate"] * (form == "text")]:
        done = lanewise(command, ".", "--format", form, status=2)
        said = done.stdout + done.stderr
        assert (
            "##[" not in said
            and "##vso[" not in said
            and not re.search(r"^\s*::(error::|b)", said, re.M)
        )


def functions(count, body):
    chain = "".join(
        f"float f{i + 1}(float v) {{ return {body.format(f'f{i}')}; }}\n" for i in range(count)
    )
    return VERTEX.replace(
        "void", f"float f0(float v) {{ return v + rows[row].x; }}\n{chain}void"
    ).replace("rows[row];", f"vec4(f{count}(1));")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("deep.vert", functions(300, "{0}(v)"), "256"),
        ("wide.vert", functions(60, "{0}(v) * {0}(v + 1)"), "8000000"),
        (
            "array.vert",
            VERTEX.replace("{ gl_", "{ float a[9999999], b[9999999] = a; gl_"),
            "1048576",
        ),
        (
            "nest.sass",
            "".join(f".L_x_{i}:\nNOP ;\n" for i in range(1100))
            + "".join(f"@P0 BRA `(.L_x_{i}) ;\n" for i in reversed(range(1100))),
            "1024",
        ),
    ],
    ids=lambda value: value[:10],
)
def test_a_limit_is_named(lanewise, name, text, message):
    lanewise.write({name: text})
    assert message in lanewise("check", name, status=2).stderr.replace(",", "")


def test_a_file_and_a_buffer_that_are_too_large(lanewise):
    lanewise.write({"a.cu": KERNEL, "huge.spv": ""})
    os.truncate(lanewise.folder / "huge.spv", 1 << 31)
    assert "1 GiB" in lanewise("check", "huge.spv", status=2).stderr
    assert (
        "can spare"
        in lanewise("profile", "a.cu", "--block=32", "--arg=f32[99999999999999]=1", status=2).stderr
    )
