"""`annotate` and `lop3`, and the cases in cuda/, which also have these marks:

// becomes: KIND|KIND   annotate gives the line one of these controls
// targets: T ...       the file is judged for each
// options: ARGS        with these
"""

import json
import re

import pytest
from conftest import TESTS, check_snapshot
from test_rules import broken_marks


def marked(path, name):
    return re.search(rf"// {name}: (.*)", path.read_text())[1].split()


CASES = [(p.name, t) for p in sorted((TESTS / "cuda").glob("*.cu")) for t in marked(p, "targets")]


def annotate(runner, *words, **options):
    return json.loads(runner("annotate", "--format", "json", *words, status=0, **options).stdout)


@pytest.mark.parametrize(("name", "target"), CASES)
def test_cases(in_tests, name, target):
    path = TESTS / "cuda" / name
    words = [path, "--target", target, *marked(path, "options")]
    assert list(broken_marks(path, in_tests.json(*words, "--level", "hint")["findings"])) == []
    lines = annotate(in_tests, *words)["lines"]
    for number, text in enumerate(path.read_text().splitlines(), 1):
        if wanted := re.search(r"// becomes: (.*)", text):
            seen = {line["control"] for line in lines if line["line"] == number} - {None}
            assert seen
            assert seen <= set(wanted[1].split("|")), text


SNAPSHOTS = {
    "annotate": ["cuda/conditionals.cu", "--block", "256"],
    "annotate-asm": ["cuda/load_chains.cu", "--kernel", "one_at_a_time", "--asm"],
    "annotate-compare": ["cuda/conditionals.cu", "--compare", "logical_and", "bitwise_and"],
    "annotate-shader": ["../examples/material_table.hlsl"],
}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_snapshot(in_tests, name):
    """The kernels' snapshots hold for the nvcc of cuda-wheels.txt."""
    text = in_tests("annotate", *SNAPSHOTS[name], status=0).stdout
    check_snapshot(name, text)


@pytest.mark.quick
def test_each_wait_names_its_load(in_tests):
    lines = annotate(in_tests, "cuda/load_chains.cu", "--kernel", "eight_at_a_time")["lines"]
    instructions = {i["address"]: i for line in lines for i in line["instructions"]}
    sums = [i for i in instructions.values() if i["text"].startswith("FADD") and i["waits"]]
    assert len(sums) >= 4
    for add in sums:
        loaded = {re.search(r" (R\d+),", w["text"])[1] for w in add["waits"]}
        assert loaded & set(re.findall(r"R\d+", add["text"])[1:])
        assert all(instructions[w["address"]]["text"].startswith("LDG") for w in add["waits"])
    assert all(i["stall"] in range(16) for i in instructions.values())


def test_memory_and_plain_words(lanewise):
    source = """__constant__ float table[64];
__global__ void k(float *v, const int *at, int pitch) {
    __shared__ double tile[512];
    tile[threadIdx.x * 2] = v[0];
    __syncthreads();
    float a = table[blockIdx.x] + table[threadIdx.x];
    float b = v[at[255 - threadIdx.x]];
    float c = sinf(a) / b;
    v[threadIdx.x * pitch] = max(c, (float)tile[0]);
}
"""
    lanewise.write({"a.cu": source})
    lines = {line["line"]: line for line in annotate(lanewise, "a.cu")["lines"]}

    def memory(line):
        return {tuple(m[k] for k in ("space", "pattern", "stride", "path")) for m in line["memory"]}

    assert memory(lines[4]) == {
        ("global", "uniform", 0, "vector"),
        ("shared", "strided", 16, "vector"),
    }
    assert memory(lines[6]) == {
        ("constant", "uniform", 0, "scalar"),
        ("constant", "divergent", None, "vector"),
    }
    assert memory(lines[7]) == {
        ("global", "strided", -4, "vector"),
        ("global", "divergent", None, "vector"),
    }
    assert ("global", "scaled", None, "vector") in memory(lines[9])
    assert (lines[8]["control"], lines[9]["control"]) == ("possible-branch", "minmax")
    assert not any("needs changing" in note for line in lines.values() for note in line["notes"])
    assert [("stride" in n, "does not diverge" in n) for n in lines[9]["notes"]] == [(1, 0), (0, 1)]


def test_a_wide_division_does_not_speak_for_its_line(lanewise):
    source = """__global__ void k(const float *in, float *out, size_t n, size_t width) {
    size_t id = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (id >= n) return; out[id] = in[id / width];
}
"""
    lanewise.write({"a.cu": source})
    lines = {line["line"]: line for line in annotate(lanewise, "a.cu")["lines"]}
    assert lines[3]["control"] == "predicated"


@pytest.mark.quick
def test_shaders(lanewise):
    source = """#version 450
layout(local_size_x = 128) in;
layout(binding = 0) buffer Values { float v[]; };
layout(binding = 1) uniform Job { float scale; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    float x = max(v[i * 2], 0.0);
    if (x > 4.0) x = x * scale;
    x = x < 1.0 ? 2.0 : 3.0;
    if (scale > 0.0) v[0] = x;
    if (x > 2.0) v[i] = x;
}
"""
    lanewise.write({"a.comp": source})
    lines = {line["line"]: line for line in annotate(lanewise, "a.comp")["lines"]}
    controls = ["minmax", "predicated", "select", "uniform-branch", "divergent-branch"]
    assert [lines[n]["control"] for n in range(7, 12)] == controls
    assert [m["stride"] for m in lines[7]["memory"]] == [8]
    assert "precede the driver's compiler" in lanewise("annotate", "a.comp").stdout


def test_compare(lanewise):
    source = """__global__ void ternary(int *v) { int a = v[0], b = v[1]; v[2] = a < b ? a : b; }
__global__ void builtin(int *v) { int a = v[0], b = v[1]; v[2] = min(a, b); }
__global__ void loads(int *v) { v[2] = v[threadIdx.x] && v[threadIdx.x + 99] && v[v[7]]; }
template <int N> __global__ void twin(int *v) { v[0] = N; }
template __global__ void twin<1>(int *);
template __global__ void twin<2>(int *);
"""
    lanewise.write({"a.cu": source})
    same = annotate(lanewise, "a.cu", "--compare", "ternary", "builtin")["comparison"]
    assert same["same_code"]
    assert (same["left"]["branches"], same["right"]["controls"]["minmax"]) == (0, 1)
    other = annotate(lanewise, "--compare", "loads", "twin<2>", "a.cu")["comparison"]
    assert other["left"]["branches"] > other["right"]["branches"] == 0
    assert other["left"]["instructions"] > other["right"]["instructions"]
    assert not other["same_code"]
    for name, complaint in [("nothing", "no entry point named `nothing`"), ("twin", "names 2")]:
        done = lanewise("annotate", "a.cu", "--compare", "loads", name, status=2)
        assert complaint in done.stderr
    assert "needs two names" in lanewise("annotate", "a.cu", "--compare", "a", status=2).stderr


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ("0x80", "0x80 = a & b & c"),
        ("0XE8", "0xe8 = (a & (b | c)) | (b & c)"),
        ("150", "0x96 = a ^ b ^ c"),
        ("a & b | ~c", "0xd5 = (a & b) | ~c"),
        ("c && !a", "0x0a = ~a & c"),
        ("pick ? x : y", "0xca = (pick & x) | (~pick & y)"),
        ("a & b & c & d", "2 LOP3s, the fewest that can compute it:"),
    ],
)
@pytest.mark.quick
def test_lop3(lanewise, given, answer):
    assert lanewise("lop3", given, status=0).stdout.splitlines()[0] == answer


def test_lop3_tables_and_complaints(lanewise):
    rows = lanewise("lop3", "0x80").stdout.splitlines()[3:]
    assert [row[-1] for row in rows] == list("00000001")
    steps = json.loads(lanewise("lop3", "a&b | c&d", "--format", "json").stdout)["steps"]
    assert [step["result"] for step in steps] == ["t", "result"]
    for given, complaint in [
        ("0x100", "one byte"),
        ("a & (b", "character 7"),
        ("a + b", "character 3"),
        ("a&b&c&d&e", "`e` is a fifth input"),
        ("(" * 999, "nests too deeply"),
    ]:
        assert complaint in lanewise("lop3", given, status=2).stderr
