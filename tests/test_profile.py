"""`profile` as a user meets it: counts, arguments, sampling and faults."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import LANEWISE, TESTS, check_snapshot, top_stall

FAULTS = TESTS / "kernels" / "faults.cu"
GATHER = """__constant__ float scale[2];
__global__ void gather(float *out, const float *in, const int *index, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = in[index[i]] * scale[1];
}
"""
LAUNCH = ["gather.cu", "--grid=4", "--block=64", "--arg=n=250", "--counts-only"]


@pytest.fixture
def gather(lanewise):
    lanewise.write({"gather.cu": GATHER})
    return lanewise


@pytest.mark.parametrize("case", sorted(path.name for path in (TESTS / "profile").iterdir()))
def test_case(in_tests, case):
    marks = re.findall(
        r"// (options|run|holds|timing) ?(\w*): (.*)", (TESTS / "profile" / case).read_text()
    )
    options = [word for kind, _, text in marks if kind == "options" for word in shlex.split(text)]
    names = {"near": lambda value, wanted, tolerance: abs(value - wanted) <= tolerance * wanted}
    for kind, name, text in marks:
        if kind == "run":
            launch = in_tests.profile(f"profile/{case}", "--exact", *options, *shlex.split(text))
            estimates = launch.get("estimates") or {}
            names[name] = SimpleNamespace(**launch["counts"], **estimates)
            names[name].top_stall = estimates and top_stall(estimates)
        elif kind != "options":
            assert eval(text, names), text


@pytest.mark.quick
def test_report(in_tests):
    words = ["--kernel=banks", "--grid=4", "--block=256", "--arg=stride=32", "--counts-only"]
    check_snapshot("profile", in_tests("profile", "profile/memory.cu", *words).stdout)


@pytest.mark.quick
def test_lines_add_up_to_the_launch(gather):
    launch = gather.profile(*LAUNCH)
    for name in "warp_instructions", "thread_instructions", "global_load_sectors":
        instructions = [
            i["counts"].get(name, 0) for line in launch["lines"] for i in line["instructions"]
        ]
        assert (
            launch["counts"][name]
            == sum(line["counts"][name] for line in launch["lines"])
            == sum(instructions)
        )


def test_assumptions_that_differ_in_a_name_share_a_line(lanewise):
    (lanewise.folder / "k.cu").write_text(
        "__global__ void k(float *a, float *b, float *c, float *d) { *c = *a + *b; d[1] = 0; }"
    )
    words = ["profile", "k.cu", "--block=1", "--arg=a=f64[1]=1", "--arg=b=f64[1]=2"]
    said = [line for line in lanewise(*words).stdout.splitlines() if line.startswith("assumed:")]
    (converted,) = [line for line in said if "converted" in line]
    assert converted.startswith("assumed: `a` (and likewise `b`) holds f32")
    (made_up,) = [line for line in said if "made up" in line]
    assert "`c` (4 bytes), `d` (8 bytes)" in made_up and made_up.endswith("--arg NAME=@FILE.npy")
    (launch,) = json.loads(lanewise(*words, "--format=json").stdout)["launches"]
    assert sum("converted" in text for text in launch["assumptions"]) == 2


def test_only_counts_that_depend_on_made_up_data_are_marked(gather):
    launch = gather.profile(*LAUNCH)
    assert "global_load_sectors" in launch["made_up"]
    assert not {"global_store_sectors", "warp_instructions"} & set(launch["made_up"])
    assert any("`index` (1000 bytes)" in text for text in launch["assumptions"])
    assert gather.profile(*LAUNCH, "--arg=index=i32[256]=iota")["made_up"] == []


def test_made_up_data_follows_the_seed(gather):
    def saved(*words):
        gather("profile", *LAUNCH, "--save=index=index.npy", *words)
        return np.load(gather.folder / "index.npy").tolist()

    assert saved() == saved() != saved("--seed=1")


def test_files_go_in_and_out(gather):
    values = np.arange(300, dtype="f4").reshape(3, 100)
    np.save(gather.folder / "in.npy", values)
    words = [
        "--arg=in=@in.npy",
        "--arg=index=i32[250]=iota",
        "--arg=out=f32[25,10]=0",
        "--symbol=scale=0.0,2.0",
    ]
    gather("profile", *LAUNCH, *words, "--save=out=out.npy")
    assert (np.load(gather.folder / "out.npy") == 2 * values.ravel()[:250].reshape(25, 10)).all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--arg=in=f33[4]=1"], "f32[1024]=iota"),
        (["--arg=in=@missing.npy"], "missing.npy"),
        (["--arg=in=@gather.cu"], "gather.cu"),
        (["--arg=inn=auto"], "signature"),
        (["--save=nothing=x.npy"], "no buffer named `nothing`"),
        (["--save=out=nowhere/x.npy"], "nowhere/x.npy"),
        (["--symbol=scales=1"], "scale"),
        (["--block=2048"], "1024"),
    ],
)
def test_bad_arguments_are_named(gather, words, message):
    assert message in gather("profile", *LAUNCH, *words, status=2).stderr


def test_a_structure_can_hold_buffers(lanewise):
    source = """struct P { float *out; int n; double by; const float *in; };
    __global__ void k(P p)
    { if (threadIdx.x < p.n) p.out[threadIdx.x] = p.in[threadIdx.x] * p.by; }"""
    lanewise.write({"k.cu": source})
    lanewise("profile", "k.cu", "--arg=p=auto,3,f64:0.5,f32[2,2]=iota", "--save=p.0=out.npy")
    assert list(np.load(lanewise.folder / "out.npy")) == [0, 0.5, 1]
    assert "has 32 bytes" in lanewise("profile", "k.cu", "--arg=p=auto,3", status=2).stderr


def test_shared_atomics_have_bank_conflicts(lanewise):
    body = "__shared__ int s[1024]; *v = atomicAdd(s + threadIdx.x * 8, 2);"
    lanewise.write({"k.cu": f"__global__ void k(int *v) {{ {body} }}"})
    counts = lanewise.profile("k.cu", "--block=32")["counts"]
    assert (counts["shared_atomic_wavefronts"], counts["shared_atomic_wavefronts_ideal"]) == (8, 1)


def test_a_missing_scalar_is_asked_for(gather):
    said = gather("profile", "gather.cu", "--block=64", status=2).stderr
    assert "--arg n=VALUE" in said
    assert re.search(r"gather\(float ?\* ?out, .*, int n\)", said)


def test_threads_and_vector_instructions_change_no_count(gather):
    words = [*LAUNCH, "--grid=500", "--block=96"]
    words[3] = "--arg=n=47000"
    assert (
        gather.profile(*words, "-j1")
        == gather.profile(*words, "-j3")
        == gather.profile(*words, LANEWISE_PORTABLE="avx2")
        == gather.profile(*words, LANEWISE_PORTABLE=1)
    )


@pytest.mark.long
def test_a_large_launch_is_sampled(lanewise):
    # What is never run costs nothing, but counts toward the choice to sample.
    lanewise.write(
        {"big.cu": "__global__ void big(float *v) { if (v[0] > 2) v[1] = erff(v[threadIdx.x]); }"}
    )
    launch = lanewise.profile("big.cu", "--grid=2000000000", "--block=1024", "--counts-only")
    assert launch["sampled"] and 8 <= launch["blocks_run"] < launch["blocks"]
    assert launch["counts"]["global_load_requests"] == 32 * launch["blocks_run"]
    assert launch["estimates"]["global_load_requests"] == pytest.approx(32 * 2e9)


STEERED = """
__noinline__ __device__ int twice(int x) { return 2 * x; }
__global__ void steered(float *out, const float *data, const int *index, int *spare, int n) {
    __shared__ int staged[64];
    int i = threadIdx.x, table[8];
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum = fmaf(sum, data[k * 64 + i], 1);
    staged[i] = twice(index[i]);
    for (int k = 0; k < 8; k++)
        table[k] = k * index[k];
    if (WAY == 3)
        atomicAdd(spare + i, index[i]);
    __syncthreads();
    int at[] = {i, staged[63 - i], table[n & 7] * i, spare[63 - i], int(sum * 40),
                __shfl_xor_sync(~0u, index[i], 1), i % 3 ? index[i] : i * n};
    out[at[WAY]] = sum;
}
"""


@pytest.mark.parametrize("way", range(7))
def test_counts_do_not_depend_on_whether_values_are_kept(lanewise, way):
    lanewise.write({"a.cu": STEERED})
    words = ["a.cu", f"-DWAY={way}", "--block=64", "--arg=spare=i32[64]=0", "--arg=n=11"]
    words += ["--no-advice", "--no-checks"]
    skipping, exact = lanewise.profile(*words), lanewise.profile(*words, "--exact")
    assert skipping["lines"] == exact["lines"]
    assert (skipping["counts"]["global_store_sectors"] > 8) == (way > 0)


NEIGHBOURS = """
__global__ void neighbours(float *out, const float *in, int trips, int start) {
    __shared__ float tile[1024];
    int i = threadIdx.x;
    float sum = tile[i] = 0;
    __syncthreads();
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++, in += 3) {
        sum += in[i] * in[i + 1] + in[i + 7] * in[i + start + 64] + in[i + 100];
        for (int k = 0; k < 4; k++)
            sum += tile[i * trip + 33 * k];
        if (i % 3 == trip)
            sum *= in[i + 2];
    }
    out[i] = sum;
}
"""


@pytest.mark.parametrize("target", ["sm_86", "sm_90"])
def test_accesses_from_one_base_are_each_counted_and_checked(lanewise, target):
    lanewise.write({"a.cu": NEIGHBOURS})
    words = ["a.cu", f"--target={target}", "--block=64", "--arg=trips=5", "--arg=start=0"]
    words += ["--counts-only", "--no-checks"]
    skipping, exact = (
        lanewise.profile(*words, "--arg=in=f32[176]", *more) for more in ([], ["--exact"])
    )
    assert skipping["lines"] == exact["lines"]
    assert skipping["counts"]["shared_wavefronts"] > skipping["counts"]["shared_requests"]
    beyond = lanewise("profile", *words, "--arg=in=f32[175]", status=2)
    assert "thread (63,0,0)" in beyond.stdout + beyond.stderr


@pytest.mark.long
def test_large_buffers_take_memory_only_where_they_are_touched(lanewise):
    source = """__global__ void pick(float *out, const int *index) {
        size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
        out[i] = 1;
        if (index[i] < 1 || index[i] > 99) __trap();
    }"""
    lanewise.write({"a.cu": source})
    words = ["a.cu", "--grid=1000000", "--block=1024", "--format=json"]
    words += ["--arg=f32[1024000000]=random", "--arg=i32[1024000000]=random:1..100"]
    with subprocess.Popen(
        [lanewise.program, "profile", *words],
        cwd=lanewise.folder,
        env=lanewise.environment,
        stdout=subprocess.PIPE,
    ) as process:
        launch = json.load(process.stdout)["launches"][0]
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and launch["blocks_run"] > 10000
    assert usage.ru_maxrss < 500_000


def test_a_paged_buffer_holds_the_values_of_a_filled_one(lanewise):
    source = """__global__ void far(float *out, int *index) {
        int i = 9000000 + blockIdx.x * 70001 + threadIdx.x * 1033;
        out[index[i] += index[i + 1]] = 0;
    }"""
    lanewise.write({"a.cu": source})
    words = ["a.cu", "--grid=8", "--block=64", "--no-advice"]
    assert lanewise.profile(*words)["lines"] == lanewise.profile(*words, "--exact")["lines"]


def test_random_values_do_not_depend_on_the_length_of_the_buffer(lanewise):
    fills = ["f32:-2..5", "f16:-3..70000", "u8:0..256", "i8:-100..100", "i16:0..999", "u32:5..9"]
    lanewise.write(
        {"a.cu": "__global__ void none(void *a, void *b, void *c, void *d, void *e, void *f) {}"}
    )
    saved = []
    for length in 63, 300:  # only the second is drawn in vectors
        words = [f"--arg={fill.replace(':', f'[{length}]=random:')}" for fill in fills]
        words += [f"--save={name}={name}.npy" for name in "abcdef"]
        lanewise.profile("a.cu", "--block=1", "--counts-only", *words)
        saved.append([np.load(lanewise.folder / f"{name}.npy")[:63].tolist() for name in "abcdef"])
    assert saved[0] == saved[1]


@pytest.mark.parametrize(
    ("kernel", "message", "place"),
    [
        (
            "past_the_end",
            "at byte 400 of `v`, which has 400 bytes",
            "block (1,0,0), thread (36,0,0)",
        ),
        (
            "before_the_start",
            "at byte -4 of `v`, before its start",
            "block (0,0,0), thread (41,0,0)",
        ),
        ("null_pointer", "address 0x0, which is in no buffer", "thread (0,0,0)"),
        ("past_shared", "at byte 200 of", "thread (50,0,0)"),
        ("misaligned", "misaligned: a store of 16 bytes at byte 4", "thread (1,0,0)"),
        ("deadlock", "barrier deadlock: 32 of the block's 64", "thread (0,0,0)"),
        ("endless", "budget of 1000000 warp instructions", "block (0,0,0)"),
        ("asserts", "an assertion failed", "thread (35,0,0)"),
        ("textured", "a texture object cannot be made up", "thread (0,0,0)"),
        ("uncovered", "does not cover the instruction `SULD", "thread (0,0,0)"),
    ],
)
@pytest.mark.quick
def test_a_fault_names_its_line_block_and_thread(lanewise, kernel, message, place):
    words = [
        FAULTS,
        "--kernel",
        kernel,
        "--grid=40",
        "--block=64",
        "--arg=f32[100]=0",
        "--budget=1",
        "--save=0=v.npy",
    ]
    done = lanewise("profile", *words, "--format=json", status=2)
    line = 1 + [text.endswith(f"// {kernel}") for text in FAULTS.read_text().splitlines()].index(
        True
    )
    report = json.loads(done.stdout)
    assert report["launches"] == [] and report["failures"][0]["location"]["line"] == line
    assert message in report["failures"][0]["message"] and place in report["failures"][0]["message"]
    assert not (lanewise.folder / "v.npy").exists()


def test_a_shared_load_that_ptxas_widens_past_the_end_is_no_fault(lanewise):
    kernel = """__global__ void k(int *v) {
        extern __shared__ __align__(16) int s[];
        if (threadIdx.x < 3) s[threadIdx.x] = 5;
        __syncthreads();
        v[threadIdx.x] = s[0] + s[1] + s[2];
    }"""
    lanewise.write({"k.cu": kernel})
    words = ["profile", "k.cu", "--block=32", "--counts-only"]
    assert "no findings" in lanewise(*words, "--shared=12").stdout
    lanewise.write({"k.cu": kernel.replace("x < 3", "x < 2")})
    assert "a load of 16 bytes" in lanewise(*words, "--shared=8", status=2).stderr


def test_a_shader_that_faults(lanewise):
    head = (
        "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer B { uint v[]; };\n"
    )
    lanewise.write({"a.comp": head + "void main() { v[gl_GlobalInvocationID.x] = 1; }\n"})
    said = lanewise("profile", "a.comp", "--arg=B=u32[10]=0", status=2).stderr
    assert "a.comp:4" in said and "group (0,0,0), thread (10,0,0)" in said
    lanewise.write(
        {"b.comp": head + "void main() { v[gl_GlobalInvocationID.x * 9 % v.length()] = 1; }"}
    )
    assert "global_store_sectors" in lanewise.profile("b.comp")["made_up"]
    assert "SPIR-V's, not a machine's" in lanewise("profile", "a.comp").stdout


def test_control_c_stops_a_run(lanewise):
    words = ["profile", FAULTS, "--kernel=endless", "--block=32", "--arg=f32[1]=0"]
    lanewise(*words, "--budget=1", status=2)
    with subprocess.Popen(
        [LANEWISE, *words, "--budget=1000000"],
        env=lanewise.environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        time.sleep(1.5)
        process.send_signal(signal.SIGINT)
        assert "stopped" in process.communicate(timeout=20)[1]
    assert process.returncode == -signal.SIGINT
