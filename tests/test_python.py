"""The Python package, and Triton's cache. tests/python has what needs Triton or Numba itself."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, Runner, cuda_tool

BUILD = Path(os.environ.get("LANEWISE_OPTIMISED", ROOT / "build/lanewise")).parent
# Python cannot load a library that has the sanitizers.
pytestmark = pytest.mark.long

USES_THE_PACKAGE = r"""
import concurrent.futures, pickle, sys
import numpy as np, pytest, lanewise

SOURCE = '''
#ifndef STEP
#define STEP 1
#endif
struct Pair { int a; float b; };
__constant__ float bias;
__global__ void scale(float *out, const float *in, Pair *pairs, float factor) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i * STEP] * factor + bias;
    if (!i) pairs->a++;
}
__global__ void race(int *p) { p[0] = threadIdx.x; }
'''
LAUNCH = dict(kernel="scale", grid=64, block=256, target="a100")

def arguments():
    pairs = np.array([(1, 2.0)], [("a", "i4"), ("b", "f4")])
    return [np.zeros(2 << 14, "f4")[::2], np.arange(32 << 14) / 3, pairs, np.float32(2)]

def run(STEP):
    return lanewise.profile(SOURCE, args=arguments(), defines={"STEP": STEP}, **LAUNCH)

def test_arrays_get_the_results():
    out, values, pairs, _ = args = arguments()
    report = lanewise.profile(SOURCE, args=args, symbols={"bias": 1.0}, html=True, **LAUNCH)
    assert np.allclose(out, values[: 1 << 14] * 2 + 1) and pairs.tolist() == [(2, 2.0)]
    assert values[1] == 1 / 3  # the kernel read it as floats, and it keeps its doubles
    (launch,) = report.launches
    assert (launch.kernel, launch.grid, launch.sampled) == ("scale", (64, 1, 1), False)
    assert launch.counts["global_store_requests"] == 513 and report.duration_ns > 1000
    assert "kernel `scale`" in repr(report) and report._repr_html_().startswith("<iframe")
    assert pickle.loads(pickle.dumps(report)) == report

def test_a_sweep_ranks_and_keeps_failures():
    with concurrent.futures.ProcessPoolExecutor(1) as executor:
        trials = lanewise.sweep(run, {"STEP": [33, 32, 1]}, executor)
    assert [trial.parameters["STEP"] for trial in trials] == [1, 32, 33]
    assert "coalesce" in {advice.kind for advice in trials[1].report.launches[0].advice}
    assert "out of bounds" in trials[2].error and not trials[1].error

def test_check_and_tune():
    (finding,) = lanewise.check(SOURCE, kernel="scale", defines={"STEP": 32}).findings
    assert (finding.rule, finding.line) == ("uncoalesced-access", 9)
    report = lanewise.tune(SOURCE, args=arguments(), **LAUNCH)
    assert report.patch == "" and report.json["tuning"]

def test_bad_input():
    same = np.zeros(1 << 14, "f4")
    with pytest.raises(lanewise.Error, match="writes `0`, which shares memory with `1`"):
        lanewise.profile(SOURCE, args=[same, same, "auto", 1.0], symbols={"bias": 1.0}, **LAUNCH)
    with pytest.raises(lanewise.Error, match="absent.cu"):
        lanewise.check("absent.cu")
    with pytest.raises(TypeError, match="blocks"):
        lanewise.check(SOURCE, blocks=3)
    with pytest.raises(ValueError, match="shape"):
        lanewise.profile(SOURCE, grid=(1, 0))

def test_the_fixture_fails_on_a_race(lanewise_gpu):
    lanewise_gpu.profile(SOURCE, kernel="race", grid=1, block=1)
    with pytest.raises(pytest.fail.Exception, match="data-race"):
        lanewise_gpu.profile(SOURCE, kernel="race", grid=1, block=64)
"""


def test_the_package(lanewise):
    lanewise.write({"test_mine.py": USES_THE_PACKAGE})
    said = lanewise.tool(
        *(sys.executable, "-m", "pytest", "-q", "-p", "lanewise.pytest_plugin", "test_mine.py"),
        PYTHONPATH=str(BUILD / "runtime/python"),
    )
    assert "5 passed" in said


def test_the_cuda_extra_has_the_disassembler_that_doctor_installs():
    extra = re.findall(r'"(nvidia-.*)"', (ROOT / "pyproject.toml").read_text())
    assert extra and set(extra) <= set((ROOT / "scripts/cuda-wheels.txt").read_text().split())


def test_an_untested_triton_is_refused_when_it_is_used(lanewise):
    lanewise.write(
        {
            "triton/__init__.py": "import types\n__version__ = '2.1.0'\n"
            "driver = types.SimpleNamespace(set_active=lambda d: setattr(driver, 'active', d))\n"
            "runtime = types.SimpleNamespace(driver=driver)\n",
            "site/sitecustomize.py": "print('hidden')",
            # A finder that goes ahead of the others, as pytest's does, must not hide the import.
            "a.py": "import sys, importlib.machinery as m\nsys.meta_path.insert(0, m.PathFinder)\n"
            "import triton\nprint('imported')\ntriton.driver.active.get_current_target()",
        }
    )
    lanewise.environment["PYTHONPATH"] = "site"
    done = lanewise("profile", "--", sys.executable, "a.py", status=2)
    assert done.stdout.startswith("hidden\nimported\n")
    assert "and this is 2.1.0" in done.stderr and "Traceback" not in done.stderr


def test_a_script_that_fails_before_any_kernel_keeps_its_status(lanewise):
    done = lanewise("profile", "--", sys.executable, "-c", "raise SystemExit(7)", status=7)
    assert "error" not in done.stderr and "exited with status 7" in done.stdout


# These stand for Triton's code, which has two hidden parameters. The second has a bank conflict.
KERNELS = {
    "spread": "out[i] = in[i * step];",
    "turn": "extern __shared__ short t[]; for (int k = 0; k < step; k++) { "
    "t[threadIdx.x * 64 + k % 64] += in[i]; __syncthreads(); } out[i] = t[threadIdx.x];",
}
SIGNATURE = (
    '  tt.func public @{}(%out: !tt.ptr<i16> {{tt.divisibility = 16 : i32}} loc("a,b)"(#loc)), '
    '%in: !tt.ptr<f16, 1> loc("in"(#loc)), %step: i32) attributes {{noinline = false}} {{\n'
)


@pytest.fixture(scope="module")
def triton_cache(tmp_path_factory, cache):
    runner = Runner(tmp_path_factory.mktemp("triton"), cache)
    for name, body in KERNELS.items():
        runner.write(
            {
                "k.cu": f'extern "C" __global__ void {name}(short *a, short *b, int c, void *, '
                "void *) { short *out = a, *in = b; int step = c, "
                f"i = blockIdx.x * 128 + threadIdx.x; {body} }}",
                f"{name}/{name}.json": {"num_warps": 4, "num_stages": 3, "shared": 16384},
                f"{name}/{name}.ttgir": SIGNATURE.format(name),
                f"{name}/__grp__{name}.json": {},
            }
        )
        runner.tool(
            str(cuda_tool("nvcc")), "-arch=sm_80", "-cubin", "k.cu", "-o", f"{name}/{name}.cubin"
        )
    (runner.folder / "k.cu").unlink()
    return runner.folder


def test_a_cache_folder_gives_names_types_and_the_launch(lanewise, triton_cache):
    launch = lanewise.profile(
        *(triton_cache, "--kernel", "spread", "--grid", 2048, "--arg", "step=32"),
        *("--save", "in=in.npy"),
    )
    assert launch["block"] == [128, 1, 1] and np.load(lanewise.folder / "in.npy").dtype == "f2"
    assert "tl.max_contiguous" in launch["advice"][0]["message"]
    findings = lanewise.json(triton_cache / "spread", "--arg", "step=32")["findings"]
    assert ["tl.max_contiguous" in text for f in findings for text in f["help"]] == [True]
    assert "turn.cubin" in lanewise("profile", triton_cache, status=2).stderr


def test_advice_leaves_out_what_only_the_compiler_controls(lanewise, triton_cache):
    launch = ("--grid", 1024, "--arg", "2=16", "--no-checks")
    own = lanewise.profile(triton_cache / "turn", *launch)
    lanewise.write({"bare.cubin": (triton_cache / "turn/turn.cubin").read_bytes()})
    bare = lanewise.profile("bare.cubin", *launch, "--block", 128, "--shared", 16384)
    assert "pad" in {a["kind"] for a in bare["advice"]} - {a["kind"] for a in own["advice"]}
    assert own["estimates"]["cycles"] == bare["estimates"]["cycles"]


def test_an_amd_kernel_counts_once_with_its_lds(lanewise):
    lanewise.write(
        {
            "c/k.amdgcn": '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\nk:\n  s_endpgm\n'
            ".amdhsa_kernel k\n  .amdhsa_private_segment_fixed_size 0\n"
            "  .amdhsa_next_free_vgpr 4\n  .amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n",
            "c/k.hsaco": b"not read",
            "c/k.json": json.dumps({"num_warps": 4, "shared": 65536}),
        }
    )
    (kernel,) = lanewise.json("c")["kernels"]
    assert (kernel["dynamic_shared_bytes"], kernel["occupancy"]["limiter"]) == (65536, "LDS")
