"""SPIR-V that users compiled themselves, broken SPIR-V, and the IR's text form."""

import json
import random
import struct
import subprocess

import pytest
from conftest import INDEX, ROOT, TESTS, VERTEX, places

pytestmark = pytest.mark.windows
ASSEMBLY = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %row %out
OpName %table "table"
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %rows ArrayStride 16
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%0 = OpConstant %uint 0
%64 = OpConstant %uint 64
%rows = OpTypeArray %uint %64
%block = OpTypeStruct %rows
%p_block = OpTypePointer Uniform %block
%p_uint = OpTypePointer Uniform %uint
%p_in = OpTypePointer Input %uint
%p_out = OpTypePointer Output %uint
%table = OpVariable %p_block Uniform
%row = OpVariable %p_in Input
%out = OpVariable %p_out Output
%main = OpFunction %void None %fn
%start = OpLabel
%loaded = OpLoad %uint %row
%index = OpBitReverse %uint %loaded
%pointer = OpAccessChain %p_uint %table %0 %index
%value = OpLoad %uint %pointer
OpStore %out %value
OpReturn
OpFunctionEnd
"""


def assemble(text):
    words = ["spirv-as", "-", "-o", "-"]
    return subprocess.run(words, input=text.encode(), capture_output=True, check=True).stdout


def compile_glsl(lanewise, *flags):
    lanewise.write({"a.vert": VERTEX})
    words = ["glslangValidator", "-V", *flags, "a.vert", "-o", "a.spv"]
    subprocess.run(words, cwd=lanewise.folder, capture_output=True, check=True)


def test_without_lines_a_finding_has_a_function_and_names(lanewise):
    compile_glsl(lanewise)
    (finding,) = lanewise.json("a.spv")["findings"]
    assert (finding["file"], finding["line"], finding["function"]) == ("a.spv", 0, "main")
    assert (
        "`row` differs between lanes, and `rows` in `Table` (set 0, binding 0)"
        in finding["message"]
    )
    assert "a.spv, in `main`" in lanewise("check", "a.spv").stdout


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
@pytest.mark.quick
def test_with_lines_the_source_comes_from_the_module(lanewise, flag):
    compile_glsl(lanewise, flag)
    lanewise.write({"a.vert": "changed since"})
    assert places(lanewise.json("a.spv")) == [("a.vert", 4)]
    assert "4 | void main() { gl_Position = rows[row]; }" in lanewise("check", "a.spv").stdout


def test_optimised_modules_give_the_same_findings(lanewise):
    source = TESTS / "cases" / "exit_step.comp"
    for command in [f"glslangValidator -V -g '{source}' -o a.spv", "spirv-opt -O a.spv -o b.spv"]:
        subprocess.run(command, shell=True, cwd=lanewise.folder, capture_output=True, check=True)
    findings = lanewise.json("b.spv")["findings"]
    assert [f["line"] for f in findings if f["rule"] == INDEX] == [19, 20]


def test_big_endian(lanewise):
    module = assemble(ASSEMBLY)
    count = len(module) // 4
    lanewise.write({"a.spv": struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))})
    assert len(lanewise.json("a.spv")["findings"]) == 1


def test_an_unknown_opcode_gives_an_unknown_result_and_is_listed(lanewise):
    bit_reverse, unknown = struct.pack("<HH", 204, 4), struct.pack("<HH", 60000, 4)
    lanewise.write({"a.spv": assemble(ASSEMBLY).replace(bit_reverse, unknown)})
    assert "opcode 60000 is not modelled" in lanewise("check", "a.spv", status=0).stdout
    assert [f["possible"] for f in lanewise.json("a.spv", "--possible")["findings"]] == [True]


def test_descriptor_heap_modules_need_no_mark(lanewise):
    module = (TESTS / "dxc" / "ground_layers.main.spv").read_bytes()
    capability = struct.pack("<HHI", 17, 2, 5128)
    lanewise.write({"a.spv": module[:20] + capability + module[20:]})
    assert lanewise.json("a.spv")["findings"] == []


def edited(old, new):
    return lambda: assemble(ASSEMBLY.replace(old, new))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "not SPIR-V"),
        (lambda: b"DXBC" + bytes(60), "this is DXIL"),
        (lambda: assemble(ASSEMBLY)[:-2], "whole number of words"),
        (lambda: assemble(ASSEMBLY)[:-12], "runs past the end"),
        (lambda: assemble(ASSEMBLY)[:-4], "inside a function"),
        (lambda: assemble(ASSEMBLY) + bytes(4), "length of zero"),
        (edited("%table %0 %index", "%table %64 %index"), "member 64, which is out of range"),
        (edited("OpStore %out %value", "OpStore %out %nothing"), "not a value defined before"),
        (edited("OpLoad %uint %row", "OpLoad %row %row"), "as a type, which it is not"),
        (edited("OpReturn\n", ""), "no terminator"),
        (edited("OpReturn\n", "%r = OpFunctionCall %void %main\nOpReturn\n"), "is recursive"),
        (edited("Vertex %main", "Kernel %main"), "an OpenCL kernel"),
        (edited('OpEntryPoint Vertex %main "main" %row %out', ""), "no entry point"),
    ],
)
def test_broken_modules(lanewise, make, message):
    lanewise.write({"a.spv": make()})
    assert message in lanewise("check", "a.spv", status=2).stderr


def test_damaged_modules_never_crash(lanewise):
    rng = random.Random(1)
    originals = [path.read_bytes() for path in sorted((TESTS / "dxc").glob("*.spv"))]
    for i in range(3000):
        module = rng.choice(originals)
        words = list(struct.unpack(f"<{len(module) // 4}I", module))
        at = rng.randrange(len(words) // 3, len(words))
        choices = [0, 2**32 - 1, words[at] + 1, words[at] - 1, rng.randrange(words[3])]
        words[at] = rng.choice([*choices, words[at] & ~0xFFFF | rng.randrange(400)]) % 2**32
        lanewise.write({f"{i}.spv": struct.pack(f"<{len(words)}I", *words)})
    report = lanewise.json(".", "--level", "hint", "--possible", status=2)
    assert report["analysed"] + len(report["failures"]) + len(report["skipped"]) == 3000
    assert report["analysed"] > 300


@pytest.mark.quick
def test_text_form_round_trips(lanewise):
    inputs = [*sorted((TESTS / "dxc").glob("*.spv")), TESTS / "analysis" / "machine_code.lwir"]
    for path in inputs:
        text = lanewise("ir", path).stdout
        lanewise.write({f"{path.stem}.lwir": text})
        assert lanewise("ir", f"{path.stem}.lwir").stdout == text

    def messages(*paths):
        return sorted(f["message"] for f in lanewise.json(*paths, "--level", "hint")["findings"])

    assert messages(".") == messages(*inputs)


def test_the_manuals_example_parses(lanewise):
    text = (ROOT / "docs" / "ir.md").read_text().split("```lwir\n")[1].split("```")[0]
    lanewise.write({"a.lwir": text})
    assert [f["rule"] for f in lanewise.json("a.lwir")["findings"]] == [INDEX]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%0:32 = frob #1:32", "a.lwir:6: expected an operation"),
        ("%0:32 = iadd #1:32", "wrong number of operands"),
        ("%0:32 = mov $4", "does not exist"),
        ("%0:32 = mov ^0", "wrong kind"),
        ("%0:32 = mov #1:32\n%0:32 = mov #1:32", "written twice"),
        ("%0:32 = mov %1\n%1:32 = mov #1:32", "does not define it"),
        ("exit", "a terminator in mid-block"),
        ("%0:32 = phi", "only in the SSA view"),
    ],
)
@pytest.mark.quick
def test_verifier(lanewise, body, message):
    start = 'lanewise-ir 2\nentry name="e" function=0\nfunction &0\nblock ^0\ninsn\n'
    lanewise.write({"a.lwir": f"{start}{body}\nreturn\n"})
    assert message in lanewise.json("a.lwir", status=2)["failures"][0]["message"]


def test_the_irs_text_keeps_a_counted_wait(lanewise):
    source = """#include <cuda_pipeline.h>
        __global__ void k(const float *in, float *out) {
            __shared__ float tile[2][32];
            for (int i = 0; i < 2; i++) {
                __pipeline_memcpy_async(&tile[i][threadIdx.x], in + 32 * i + threadIdx.x, 4);
                __pipeline_commit();
            }
            __pipeline_wait_prior(1);
            out[threadIdx.x] = tile[0][threadIdx.x];
        }"""
    lanewise.write({"k.cu": source})
    lanewise.write({"k.lwir": lanewise("ir", "k.cu").stdout})
    for name in "k.cu", "k.lwir":
        lines = json.loads(lanewise("annotate", name, "--format=json").stdout)["lines"]
        waits = {i["text"]: i["waits"] for line in lines for i in line["instructions"]}
        assert {wait["text"] for wait in waits["DEPBAR.LE SB0, 0x1"]} == {"LDGDEPBAR"}
