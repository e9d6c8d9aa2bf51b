"""A buffer of another type than its kernel or shader declares is converted or refused."""

import numpy as np
import pytest
from conftest import Runner, cuda_tool

TYPES = {"f4": "float", "f8": "double", "i4": "int", "u4": "uint", "u1": "uint8_t"}
SHADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
struct Item {{ float weight; int count; }};
struct Point {{ float x, y; }};
layout(binding = 0) buffer X {{ {0} x[]; }};
void main() {{ x[gl_LocalInvocationIndex]{1} += x[gl_LocalInvocationIndex]{1}; }}
"""
HEADER = """typedef float real;
struct Item { float weight; int count; __device__ int twice() const { return 2 * count; } };
typedef struct { real x, y; } Point;
struct Job { char flag; float2 scale; real offset[2]; double *out; };
#ifdef WIDE
typedef double either;
#else
typedef int either;
#endif
"""
KERNELS = """#include <cstdint>
#include "types.h"
typedef unsigned uint;
__constant__ real scale, table[2];
__device__ double total[2];
__device__ int *indirect;
__device__ either open;
extern "C" __global__ void job(Job j, real plain) {
    j.out[0] = j.flag + j.scale.y * j.offset[1] + plain;
}
extern "C" __global__ void symbols() { total[0] = scale * table[1] + *indirect + open; }
""" + "".join(
    f'extern "C" __global__ void of_{name}({name} *x) {{ x[threadIdx.x]{member} *= 2; }}\n'
    for name, member in [*((t, "") for t in TYPES.values()), ("Item", ".count"), ("Point", ".y")]
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cache):
    lanewise = Runner(tmp_path_factory.mktemp("types"), cache)
    lanewise.write({"k.cu": KERNELS, "types.h": HEADER})
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-lineinfo", "-arch=sm_86", "k.cu")
    for name, member in [*((t, "") for t in TYPES.values()), ("Item", ".count"), ("Point", ".y")]:
        lanewise.write({f"{name}.comp": SHADER.format(name, member)})
    lanewise.write({"vec3.comp": SHADER.format("vec3", "")})
    return lanewise


def launch(folder, language, declared, value, status=0):
    """The doubled buffer, or the error."""
    if isinstance(value, np.ndarray):
        np.save(folder.folder / "in.npy", value)
        value = "@in.npy"
    words = ["k.cubin", f"--kernel=of_{declared}", "--block=4", "--counts-only"]
    words = words if language == "cuda" else [f"{declared}.comp"]
    done = folder("profile", *words, f"--arg={value}", "--save=0=out.npy", status=status)
    return " ".join(done.stderr.split()) if status else np.load(folder.folder / "out.npy")


def numbers(kind):
    return np.array([1, 2, 3, 100], kind)


@pytest.mark.parametrize("language", ["cuda", "glsl"])
@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("f4", numbers("f8")),
        ("f4", numbers(">f4")),
        ("f4", numbers("f2")),
        ("f4", numbers("i4")),
        ("f8", numbers("f4")),
        ("i4", numbers("i8")),
        ("i4", numbers("u4")),
        ("u4", numbers(">i2")),
        ("u1", numbers("i8")),
        ("f4", "i32[4]=1,2,3,100"),
        ("i4", "f64[4]=1,2,3,100"),
    ],
)
@pytest.mark.quick
def test_numbers_are_converted(folder, language, declared, value):
    saved = launch(folder, language, TYPES[declared], value)
    assert (saved.dtype, saved.tolist()) == (declared, [2, 4, 6, 200])


@pytest.mark.parametrize("language", ["cuda", "glsl"])
@pytest.mark.parametrize(
    ("declared", "value", "message"),
    [
        ("int", numbers("f4"), "holds i32, and its file holds f32"),
        ("float", numbers("u1"), "holds f32, and its file holds u8"),
        ("float", numbers("u4"), "`bytes:` before the value"),
        ("int", numbers("i8") << 30, "cannot hold the i64 value 2147483648"),
        ("uint", -numbers("i8"), "cannot hold the i64 value -1"),
        ("float", numbers("f8") * 1e300, "cannot hold the f64 value"),
        ("int", "f32[4]=0.5", "cannot hold the f32 value 0.5"),
        ("uint8_t", "i32[300]=iota", "cannot hold the i32 value 299"),
        ("Item", np.ones((4, 2), "f4"), "holds structures of f32 and i32"),
        ("float", np.ones((2, 2), "f4", order="F"), "Fortran order"),
    ],
)
def test_what_cannot_be_converted_is_refused(folder, language, declared, value, message):
    assert message in launch(folder, language, declared, value, status=2)


@pytest.mark.parametrize("language", ["cuda", "glsl"])
def test_bytes_are_taken_where_they_are_meant(folder, language):
    items = np.array([(0.5, n) for n in range(4)], "f4,i4")
    saved = launch(folder, language, "Item", items.view("u1"))
    assert saved.view(items.dtype).tolist() == [(0.5, 2 * n) for n in range(4)]
    assert launch(folder, language, "Point", np.ones((4, 2))).tolist() == [[1, 2]] * 4
    for value in "u32[4]=0x3f800000", "bytes:i32[4]=0x3f800000":
        assert launch(folder, language, "float", value).tolist() == [0x40000000] * 4


@pytest.mark.parametrize("language", ["cuda", "glsl"])
def test_a_made_up_buffer_is_saved_in_its_declared_type(folder, language):
    assert [launch(folder, language, name, "auto").dtype for name in TYPES.values()] == list(TYPES)


def test_rows_need_the_padding_of_their_elements(folder):
    assert "pad each row to 4" in launch(folder, "glsl", "vec3", np.ones((8, 3), "f4"), status=2)
    assert launch(folder, "glsl", "vec3", np.ones((4, 4), "f4")).tolist() == [[2, 2, 2, 1]] * 4


def test_members_and_aliases_have_the_types_in_the_source(folder):
    words = ["profile", "k.cubin", "--kernel=job", "--block=1", "--counts-only", "--arg=plain=1"]
    folder(*words, "--arg=j=100,0,3,0,5,auto", "--save=j.5=out.npy")
    assert np.load(folder.folder / "out.npy").tolist() == [116]
    assert "6 members" in folder(*words, "--arg=j=1,2,auto", status=2).stderr


def test_templates_and_base_classes_give_members_their_types(lanewise):
    source = """namespace lib {
template <class T, typename U, int N = 2> struct Pack { T a; U b[N]; };
}
template <class T> struct Special { T a, b; };
template <> struct Special<float> { int a, b; };
__global__ void plain(lib::Pack<float, double> p, float *out) { *out = p.a * p.b[1]; }
__global__ void nested(lib::Pack<lib::Pack<char, float, 1>, float *, 1> p) { *p.b[0] = p.a.b[0]; }
struct Base { float a; };
struct Derived : public Base { double b; };
__global__ void derived(Derived p, float *out) { *out = p.a * p.b; }
__global__ void special(Special<float> p, float *out) { *out = p.a * p.b; }
"""
    lanewise.write({"k.cu": source})
    for kernel, value, saved, known in [
        ("plain", "2,0,3", "out", True),
        ("nested", "1,6,auto", "p.2", True),
        ("derived", "2,3", "out", True),
        ("special", "2,3", "out", False),
    ]:
        words = [f"--kernel={kernel}", f"--arg=p={value}", f"--save={saved}={kernel}.npy"]
        said = lanewise.profile("k.cu", "--block=1", "--counts-only", *words)["assumptions"]
        assert np.load(lanewise.folder / f"{kernel}.npy").tolist() == [6]
        assert any("is not known" in text for text in said) != known


def test_symbols_have_the_types_in_the_source(folder):
    np.save(folder.folder / "table.npy", np.array([0, 1.5]))
    words = ["--symbol=scale=2", "--symbol=table=@table.npy", "--symbol=indirect=i64[1]=10"]
    words += ["--symbol=open=100", "--save=total=out.npy", "--block=1", "--counts-only"]
    said = folder.profile("k.cubin", "--kernel=symbols", *words)["assumptions"]
    assert np.load(folder.folder / "out.npy").tolist() == [113, 0]
    assert [text.split()[3] for text in said if "is not known" in text] == ["`open`"]


def test_doubles_for_a_kernel_of_no_known_type(lanewise):
    source = 'extern "C" __global__ void of_%s(%s *x) { x[threadIdx.x] *= 3; }\n'
    lanewise.write({"k.cu": source % ("float", "float") + source % ("double", "double")})
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-arch=sm_86", "k.cu")
    assert launch(lanewise, "cuda", "double", numbers("f8")).tolist() == [3, 6, 9, 300]
    assert launch(lanewise, "cuda", "float", numbers("f4")).tolist() == [3, 6, 9, 300]
    assert "narrower floats" in launch(lanewise, "cuda", "float", numbers("f8"), status=2)


def test_random_structures_are_laid_out_as_nvcc_does(lanewise):
    rng = np.random.default_rng(4)
    # Each type, with the paths to its numbers.
    known = {name: [""] for name in ["char", "unsigned short", "float", "double", "long long"]}
    known |= {
        "float2": [".x", ".y"],
        "int3": [".x", ".y", ".z"],
        "uchar4": [".x", ".y", ".z", ".w"],
    }
    source, counts = "", []
    for n in range(8):
        members, paths = "", []
        for k, name in enumerate(rng.choice(list(known), 3)):
            length = rng.integers(3)
            members += f"{name} m{k}{f'[{length}]' * bool(length)}; "
            indices = [f"[{i}]" for i in range(length)] or [""]
            paths += [f".m{k}{index}{path}" for index in indices for path in known[name]]
        source += f"struct S{n} {{ {members}}};" if n % 2 else f"typedef struct {{{members}}} S{n};"
        copies = "".join(f"out[{i}] = s{path};" for i, path in enumerate(paths))
        source += f"\n__global__ void k{n}(S{n} s, double *out) {{ {copies} }}\n"
        counts.append(len(paths))
        if len(paths) < 10:
            known[f"S{n}"] = paths
    lanewise.write({"k.cu": source})
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-lineinfo", "-arch=sm_86", "k.cu")
    for n, count in enumerate(counts):
        values = list(range(1, count + 1))
        words = [f"--kernel=k{n}", f"--arg=s={','.join(map(str, values))}", "--save=out=out.npy"]
        lanewise("profile", "k.cubin", "--block=1", "--counts-only", *words)
        assert np.load(lanewise.folder / "out.npy").tolist() == values
