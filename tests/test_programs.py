"""`profile -- PROGRAM`: the stand-in runtime, the report of a whole program, and captures."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import LANEWISE, ROOT, TESTS, Runner, cuda_tool, script

PROGRAMS = TESTS / "programs"
RUNTIME = Path(LANEWISE).parent / "runtime"


def toolkit_runtime():
    return next(cuda_tool("nvcc").parent.parent.glob("lib*/libcudart.so.13"))


def nvcc(runner, *words, shared=True):
    """Builds as a user would, against NVIDIA's own library."""
    folder = toolkit_runtime().parent
    linking = [
        "-cudart=none",
        "-l:libcudart.so.13",
        f"-Xlinker=--disable-new-dtags,-rpath,{folder}",
    ]
    runner.tool(str(cuda_tool("nvcc")), "-w", f"-L{folder}", *words, *(linking if shared else []))


@pytest.fixture(scope="module")
def scenes(tmp_path_factory, cache):
    folder = tmp_path_factory.mktemp("scenes")
    nvcc(Runner(folder, cache), "-arch=sm_86", "-lineinfo", PROGRAMS / "scenes.cu", "-o", "scenes")
    return folder / "scenes"


def profile(lanewise, *words, status=0):
    """The report, and what the program and lanewise said beside it."""
    done = lanewise("profile", "--format", "json", *words, status=status)
    return json.loads(done.stdout), done.stderr


def all_passed(said):
    return re.search(r"^[1-9]\d* passed, 0 failed$", said, re.M)


def test_a_launch_is_replayed_only_on_the_same_bytes(lanewise):
    report, said = profile(lanewise, "--counts-only", PROGRAMS / "repeats.cu", "--")
    assert all_passed(said) and said.count("again\n") == 5, said
    for launch in report["launches"]:
        times = {"scale": 40, "bump": 60, "speak": 5, "copy": 880, "mark": 8}[launch["kernel"]]
        assert launch["total"]["launches"] == times
        counted = launch["total"]["counts"]["warp_instructions"]
        assert counted == times * launch["counts"]["warp_instructions"]


def test_the_runtime_keeps_its_rules_and_events_follow_the_model(lanewise):
    report, said = profile(lanewise, "--no-advice", PROGRAMS / "calls.cu", "--")
    assert all_passed(said), said
    assert "RTX A6000 (modelled by lanewise): sm_86, 84 SMs, 48 GiB" in said
    (timed,) = [launch for launch in report["launches"] if launch["grid"][0] == 1024]
    elapsed = float(re.search(r"elapsed (\S+)", said)[1]) * 1e6
    assert timed["total"]["launches"] == 10
    assert elapsed == pytest.approx(timed["total"]["estimates"]["duration_ns"], rel=1e-4)
    assert 5 < elapsed / timed["estimates"]["duration_ns"] < 10  # the later launches are warm
    for options in (["--counts-only"], ["--kernel", "weigh"]):
        _, again = profile(lanewise, *options, PROGRAMS / "calls.cu", "--")
        assert re.search(r"elapsed \S+", said)[0] in again


def test_ptx_runs_on_a_later_card_with_a_stream_for_each_thread(lanewise):
    nvcc(lanewise, "-arch=compute_75", "--default-stream=per-thread", PROGRAMS / "calls.cu")
    report, said = profile(lanewise, "--target", "h100", "--counts-only", "--", "./a.out")
    assert all_passed(said) and "H100 SXM (modelled by lanewise): sm_90, 132 SMs, 80 GiB" in said
    assert {launch["target"] for launch in report["launches"]} == {"sm_90"}


@pytest.mark.parametrize("target", ["sm_86", "sm_90", "sm_120"])
def test_textures(lanewise, target):
    report, said = profile(
        lanewise, "--target", target, "--no-advice", PROGRAMS / "textures.cu", "--"
    )
    assert all_passed(said), said
    assert all(
        launch["counts"]["image_requests"] and launch["estimates"]["cycles"]
        for launch in report["launches"]
    )


def test_the_properties_are_where_the_headers_have_them(lanewise):
    rows = re.findall(
        r"^RT_PROPERTY\(\d+, +(\d+), +([48]), (\S+),",
        (ROOT / "src/runtime/cudart/properties.def").read_text(),
        re.M,
    )
    errors = re.findall(
        r"^RT_ERROR\((\w+), +([1-9]\d*),",
        (ROOT / "src/runtime/cudart/errors.def").read_text(),
        re.M,
    )
    claims = [
        f"offsetof(cudaDeviceProp, {n}) == {at} && sizeof(cudaDeviceProp{{}}.{n}) == {size}"
        for at, size, n in rows
    ]
    claims += [f"cudaError{name} == {code}" for name, code in errors] + [
        "sizeof(cudaDeviceProp) == 1008"
    ]
    lanewise.write(
        {"a.cu": "#include <cstddef>\n" + "".join(f"static_assert({c});\n" for c in claims)}
    )
    assert len(rows) > 50 and len(errors) > 25
    nvcc(lanewise, "-c", "a.cu", shared=False)


def test_every_call_of_the_real_runtime_has_an_answer(lanewise):
    def names(library):
        return set(re.findall(r" T (\w+)", lanewise.tool("nm", "-D", library)))

    assert len(names(toolkit_runtime())) > 400
    assert not names(toolkit_runtime()) - names(RUNTIME / "libcudart.so.13")


@pytest.mark.quick
def test_kernels_are_ranked_and_repeats_merged(lanewise, scenes):
    report, said = profile(lanewise, "--", scenes, "tuning")
    program = report["program"]
    assert all_passed(said)
    assert (program["exit_status"], program["launches"], program["measured"]) == (0, 9, 8)
    assert [(k["kernel"], k["launches"], k["shapes"]) for k in program["kernels"]] == [
        ("spin", 2, 1),
        ("scale", 6, 2),
    ]
    spin, scale, _ = report["launches"]
    assert (scale["grid"][0], scale["total"]["launches"], spin["first_launch"]) == (32, 5, 6)
    assert scale["total"]["counts"]["warp_instructions"] == 5 * scale["counts"]["warp_instructions"]
    assert spin["total"]["estimates"]["duration_ns"] == pytest.approx(
        4 * spin["estimates"]["duration_ns"], rel=0.05
    )
    assert any("scaled from another" in text for text in spin["assumptions"])

    text = lanewise("profile", "--", scenes, "tuning").stdout
    assert re.match(
        r"\d+ passed, 0 failed\n\n==== lanewise: `.*` exited with status 0 after 9 launches", text
    )
    assert text.index("---- kernel `spin`") < text.index("---- kernel `scale`")
    # The assumptions of all the kernels come together at the end, and name their kernel.
    assert text.index("assumed:") > text.index("---- kernel `scale`")
    assert text.count("assumed: `spin`: launches of this shape") == 1


def test_launches_are_chosen_as_in_nsight_compute(lanewise, scenes):
    report, said = profile(
        lanewise, "--kernel", "sc*", "--launch-skip", 4, "--launch-count", 1, "--", scenes, "tuning"
    )
    (launch,) = report["launches"]
    assert all_passed(said) and launch["first_launch"] == 4 and launch["total"]["launches"] == 1
    assert launch["counts"]["global_load_sectors"] > 8192
    assert (
        "it launched `scale`, `spin`, `poke`"
        in profile(lanewise, "--kernel", "no", "--", scenes, "tuning", status=2)[1]
    )
    assert (
        "8 launches matched"
        in profile(lanewise, "--launch-skip", 8, "--", scenes, "tuning", status=2)[1]
    )


def test_a_launch_counts_as_its_kernel_does_alone(lanewise, scenes):
    report, _ = profile(lanewise, "--kernel", "rotate", "--", scenes, "cooperation")
    alone = lanewise.profile(
        scenes, "--kernel", "rotate", "--grid", 10, "--block", 64, "--arg", "rounds=3"
    )
    assert report["launches"][0]["counts"] == alone["counts"]
    assert report["launches"][0]["estimates"]["cycles"] == pytest.approx(
        alone["estimates"]["cycles"], rel=0.05
    )


@pytest.mark.parametrize("target", ["sm_90", "sm_120"])
def test_cooperative_launches(lanewise, target):
    assert all_passed(
        profile(lanewise, "--target", target, PROGRAMS / "scenes.cu", "--", "cooperation")[1]
    )


def test_printf_comes_in_order_when_the_program_waits(lanewise, scenes):
    done = lanewise("profile", "-o", "report.txt", "--", scenes, "talk")
    lines = [
        f"{b}.{t}  1.50|ab  |z|0xff|-1099511627776|-3|1.000000e+10|100%"
        for b in range(40)
        for t in range(2)
    ]
    assert done.stdout.splitlines() == ["before", "queued", *lines, "1 passed, 0 failed"]
    assert "kernel `talk`" in (lanewise.folder / "report.txt").read_text()


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        ("bounds", "a store of 4 bytes at byte 400 of pinned allocation 1, which has 400 bytes"),
        ("freed", "out of bounds"),
        ("host", "which is in no buffer"),
        ("misaligned", "misaligned"),
        (
            "assert",
            "void insist(int): block: [0,0,0], thread: [3,0,0] Assertion `threadIdx.x < "
            "most` failed.",
        ),
        ("trap", "trap instruction"),
        ("uncooperative", "cudaLaunchCooperativeKernel"),
    ],
)
def test_a_fault_is_sticky_and_has_its_line(lanewise, scenes, scene, words):
    report, said = profile(lanewise, "--", scenes, scene, status=2)
    assert all_passed(said) and words in said, said
    assert report["program"]["exit_status"] == 0
    assert report["failures"][0]["location"]["file"].endswith("scenes.cu")


def test_the_programs_ending_is_its_own(lanewise, scenes):
    report, said = profile(lanewise, "--", scenes, "status", 7, status=7)
    assert report["program"]["exit_status"] == 7 and said == "own error\n"
    # The host cannot read the device's memory.
    report, _ = profile(lanewise, "--", scenes, "crash", status=128 + signal.SIGSEGV)
    assert report["program"]["signal"] == signal.SIGSEGV and len(report["launches"]) == 1


def test_what_cannot_be_run_is_named(lanewise, scenes):
    report, said = profile(lanewise, "--", scenes, "sharing", status=2)
    assert (
        said.startswith("before\n") and "calls cudaIpcGetMemHandle" in said and "passed" not in said
    )
    assert report["program"]["stopped"] and len(report["launches"]) == 1
    assert "may never end" in profile(lanewise, "--budget", 1, "--", scenes, "endless", status=2)[1]
    assert (
        "made no call to the CUDA runtime" in profile(lanewise, "--", scenes, "silent", status=2)[1]
    )
    said = profile(lanewise, "--target", "sm_75", "--", scenes, "status", 0, status=2)[1]
    assert "none of that runs on sm_75" in said


def test_what_goes_round_the_runtime_is_named(lanewise):
    opens = (
        '#include <dlfcn.h>\nextern "C" int closedCreate() { return ((int '
        '(*)(void *))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable"))(0) + 1; }\n'
    )
    lanewise.write(
        {
            "plain.cu": "int main() { return cudaFree(0); }",
            "closed.cpp": opens,
            "user.cpp": 'extern "C" int closedCreate(); int main() { return closedCreate(); }',
        }
    )
    nvcc(lanewise, "plain.cu", "-o", "static", shared=False)
    lanewise.tool("g++", "-shared", "-fPIC", "closed.cpp", "-o", "libclosed.so")
    lanewise.tool("g++", "user.cpp", "./libclosed.so", "-o", "user")
    (lanewise.folder / "cupy").mkdir()
    shutil.copy(lanewise.folder / "libclosed.so", lanewise.folder / "cupy")
    lanewise.tool("g++", "user.cpp", "./cupy/libclosed.so", "-o", "wheel")
    assert "build it with `-cudart shared`" in profile(lanewise, "--", "./static", status=2)[1]
    assert "calls closedCreate in libclosed.so" in profile(lanewise, "--", "./user", status=2)[1]
    assert "CuPy holds a CUDA runtime" in profile(lanewise, "--", "./wheel", status=2)[1]


def test_each_process_of_a_script_is_profiled_from_any_folder(lanewise, scenes):
    script(lanewise.folder / "both.sh", f"{scenes} status 0 & {scenes} status 0; wait")
    moved = lanewise.folder / "with space: and colon"
    shutil.copytree(RUNTIME, moved / "runtime")
    shutil.copy(LANEWISE, moved)
    (moved / "tools").symlink_to(RUNTIME.parent / "tools")
    report = json.loads(
        lanewise.tool(str(moved / "lanewise"), "profile", "--format=json", "--", "./both.sh")
    )
    assert [launch["total"]["launches"] for launch in report["launches"]] == [2]


def test_an_interrupt_ends_the_program_and_keeps_the_report(lanewise, scenes):
    with subprocess.Popen(
        [LANEWISE, "profile", "--", scenes, "wait"],
        stdout=subprocess.PIPE,
        text=True,
        env=lanewise.environment,
    ) as run:
        program = int(run.stdout.readline())
        run.send_signal(signal.SIGINT)
        assert "was stopped after 1 launch" in run.stdout.read()
    assert run.returncode == -signal.SIGINT and not os.path.exists(f"/proc/{program}")


def test_several_files_are_built_and_their_errors_placed(lanewise):
    kernel = (
        "static __global__ void own(int *p) { *p += %d; }\nvoid %s(int *p) { own<<<1, 1>>>(p); }\n"
    )
    main = (
        "#include <cstdio>\nvoid a(int *), b(int *);\n"
        "int main(int, char **v) { int *p; cudaMallocManaged(&p, 4); a(p); b(p); "
        'cudaDeviceSynchronize(); printf("%s %d\\n", v[1], *p * N); }\n'
    )
    lanewise.write(
        {
            "a.cu": kernel % (1, "a"),
            "b.cu": kernel % (10, "b"),
            "my main.cu": main,
            "bad.cu": "\nint main() { x; }",
        }
    )
    assert lanewise(
        "profile", "-D", "N=2", "my main.cu", "a.cu", "b.cu", "--", "--sum"
    ).stdout.startswith("--sum 22\n")
    assert (
        "undefined reference to `b(int*)'"
        in lanewise("profile", "-DN=2", "my main.cu", "a.cu", "--", status=2).stderr
    )
    assert "bad.cu:2" in lanewise("profile", "bad.cu", "--", status=2).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--"], "a program after `--`"),
        (["--", "./absent"], "No such file"),
        (["--", "a.cu"], "before the `--`"),
        (["a.hlsl", "--"], "built from CUDA"),
        (["--grid", 2, "--", "true"], "sets up its own launches"),
        (["--capture", "c", "a.cu"], "are for a program"),
        (["a.cu", "b.cu"], "not a capture"),
    ],
)
def test_bad_usage(lanewise, words, complaint):
    assert complaint in lanewise("profile", *words, status=2).stderr


@pytest.fixture
def captured(lanewise, scenes):
    return profile(
        lanewise,
        "--capture",
        "saved",
        "--launch-skip",
        4,
        "--launch-count",
        1,
        "--",
        scenes,
        "tuning",
    )[0]["launches"][0]


def test_a_capture_replays_the_same(lanewise, captured):
    replayed = lanewise.profile("saved", "--save", "out=out.npy")
    assert replayed["counts"] == captured["counts"] and "bit for bit" in replayed["against_capture"]
    # In the program, earlier launches had left some of its data in L2.
    warm = lanewise.profile("saved", "--warm")["estimates"]["cycles"]
    assert warm <= captured["estimates"]["cycles"] < replayed["estimates"]["cycles"]
    assert np.load(lanewise.folder / "out.npy")[:2].tolist() == [1100, 1124]
    assert sum(file.stat().st_size for file in (lanewise.folder / "saved").iterdir()) < 1 << 20
    changed = lanewise.profile("saved", "--arg", "step=1")
    assert changed["counts"]["global_load_sectors"] < captured["counts"]["global_load_sectors"] / 2
    assert "differs" in changed["against_capture"] and "`out`" in changed["against_capture"]


def test_a_capture_replays_on_an_edited_kernel(lanewise, captured):
    source = (PROGRAMS / "scenes.cu").read_text()
    kernel = source[source.index("__constant__") : source.index("__global__ void spin")]
    lanewise.write(
        {
            "same.cu": "__constant__ int first[9];\n"
            + kernel.replace("factors[i % 2]", "(2 + i % 2)"),
            "table.cu": kernel.replace("{2, 3}", "{2, 5}"),
            "more.cu": kernel.replace("int step", "int step, float extra").replace(
                "offsets[1]", "extra"
            ),
        }
    )
    same = lanewise.profile("saved", "same.cu", "--grid", 64, "--block", 128)
    assert "bit for bit" in same["against_capture"]
    assert same["counts"]["global_load_requests"] < captured["counts"]["global_load_requests"]
    assert "differs" in lanewise.profile("saved", "table.cu")["against_capture"]
    assert "--arg extra=VALUE" in lanewise("profile", "saved", "more.cu", status=2).stderr
    assert (
        "bit for bit"
        in lanewise.profile("saved", "more.cu", "--arg", "extra=100")["against_capture"]
    )


def test_a_capture_keeps_textures_and_faults(lanewise, scenes):
    profile(lanewise, "--capture", "saved", "--kernel", "each", PROGRAMS / "textures.cu", "--")
    assert "bit for bit" in lanewise.profile("saved")["against_capture"]
    profile(lanewise, "--capture", "saved", "--", scenes, "bounds", status=2)
    assert "at byte 400 of" in lanewise("profile", "saved", status=2).stderr


def test_a_damaged_capture_is_refused(lanewise, scenes, captured):
    path = lanewise.folder / "saved/capture.json"
    good = json.loads(path.read_text())
    path.write_text(json.dumps(good, indent=1).replace("\n", "\r\n"), encoding="utf-16")
    assert lanewise.profile("saved")["counts"] == captured["counts"]
    for change, complaint in [
        ({"version": 2}, "`version`"),
        ({"grid": [0, 1, 1]}, "`grid`"),
        ({"parameters": ["0g"]}, "`parameters`"),
        ({"memory": good["memory"][::-1]}, "`address`"),
        ({"variables": [{"name": "a", "symbol": "a", "memory": 99}]}, "`memory`"),
    ]:
        path.write_text(json.dumps(good | change))
        assert complaint in lanewise("profile", "saved", status=2).stderr
    path.write_text(json.dumps(good))
    lanewise.write({"saved/memory1.bin": b"", "mine/kernel.cubin": b"precious"})
    assert "memory1.bin" in lanewise("profile", "saved", status=2).stderr
    assert (
        "would replace"
        in lanewise("profile", "--capture", "mine", "--", scenes, "tuning", status=2).stderr
    )
