"""The stand-in's graphs, and its version of the driver's interface."""

import ctypes
import re

from conftest import ROOT, cuda_tool
from test_programs import PROGRAMS, RUNTIME, all_passed, nvcc, profile

HEADERS = cuda_tool("nvcc").parent.parent / "include"
KERNEL = (
    'extern "C" {\n__device__ int offset = 3;\n'
    "__global__ void shift(char scale, int *p) "
    "{ p[threadIdx.x] = p[threadIdx.x] * scale + offset; }\n}\n"
)


def test_graphs_run_their_nodes_in_order_when_launched(lanewise):
    report, said = profile(lanewise, "--counts-only", PROGRAMS / "graphs.cu", "--")
    assert all_passed(said), said
    launches = {k["kernel"]: k["launches"] for k in report["program"]["kernels"]}
    assert launches == {"add": 6, "twice": 3}


def test_the_driver_loads_each_form_of_code(lanewise):
    lanewise.write({"k.cu": KERNEL})
    nvcc(lanewise, "-arch=sm_86", "-lineinfo", "-fatbin", "--keep", "k.cu", shared=False)
    forms = [next(lanewise.folder.glob(f"k*.{form}")) for form in ("cubin", "ptx", "fatbin")]
    report, said = profile(
        lanewise, "--counts-only", PROGRAMS / "driver.cu", "-lcuda", "--", *forms
    )
    assert all_passed(said), said
    assert report["program"]["launches"] == 12
    assert {line["file"][-4:] for line in report["launches"][0]["lines"]} == {"k.cu"}


def test_every_documented_call_and_error_is_known():
    driver = ctypes.CDLL(str(RUNTIME / "libcuda.so.1"))
    calls = re.findall(r"\*PFN_(cu\w+?)_v(\d{4,})\)", (HEADERS / "cudaTypedefs.h").read_text())
    found = {}
    for name, version in set(calls):
        function = ctypes.c_void_p()
        status = driver.cuGetProcAddress(
            name.encode(), ctypes.byref(function), int(version), ctypes.c_uint64()
        )
        assert status == 0, (name, version)
        found[function.value] = name
    assert len(found) == len(set(calls)) > 500  # each version of a call is a function of its own

    header = (HEADERS / "cuda.h").read_text()
    errors = (ROOT / "src/runtime/driver/errors.def").read_text()
    for name, code in re.findall(r"^CU_ERROR\((\w+), +(\d+)", errors, re.M):
        assert re.search(rf"CUDA_{name} += {code}\b", header), name
