"""Parts of SPIR-V and NPY that tools seldom write, with values from their specifications."""

import struct

import numpy as np
import pytest

FRAME = """
OpCapability Shader
OpMemoryModel Logical GLSL450
%glsl = OpExtInstImport "GLSL.std.450"
OpEntryPoint GLCompute %main "main" %index %data
OpExecutionMode %main LocalSize 8 1 1
{notes}
OpName %data "data"
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %floats ArrayStride 4
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%short = OpTypeInt 16 1
%float = OpTypeFloat 32
%function = OpTypeFunction %void
%floats = OpTypeRuntimeArray %float
%Data = OpTypeStruct %floats
%to_data = OpTypePointer StorageBuffer %Data
%to_float = OpTypePointer StorageBuffer %float
%to_index = OpTypePointer Input %uint
%data = OpVariable %to_data StorageBuffer
%index = OpVariable %to_index Input
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%wave = OpConstant %uint 3
%four = OpConstant %uint 4
%minus = OpConstant %short -2
%no = OpConstant %float 0
%yes = OpConstant %float 1
%tenth = OpSpecConstant %float 0.1
{declarations}
%main = OpFunction %void None %function
%start = OpLabel
%lane = OpLoad %uint %index
%place = OpAccessChain %to_float %data %zero %lane
%x = OpLoad %float %place
{body}
OpStore %place %y
OpReturn
OpFunctionEnd
"""


def run(lanewise, values, body, declarations="", notes="", *words):
    lanewise.write({"a.spvasm": FRAME.format(body=body, declarations=declarations, notes=notes)})
    lanewise.tool("spirv-as", "a.spvasm", "-o", "a.spv")
    np.save(lanewise.folder / "in.npy", np.resize(np.array(values, "f4"), 8))
    launch = lanewise.profile("a.spv", "--arg=data=@in.npy", "--save=data=out.npy", *words)
    return np.load(lanewise.folder / "out.npy").tolist(), launch


ALL_EQUAL = "%same = OpGroupNonUniformAllEqual %bool %wave %x\n%y = OpSelect %float %same %yes %no"


@pytest.mark.parametrize(
    ("values", "body", "expected"),
    [
        (range(8), "%y = OpGroupNonUniformRotateKHR %float %wave %x %one %four", [1, 2, 3, 0, 5]),
        ([0.0, -0.0], ALL_EQUAL, [1]),
        ([np.nan], ALL_EQUAL, [0]),
        ([8], "%y = OpExtInst %float %glsl Ldexp %x %minus", [2]),
        ([2**-15, 2**-14, 1 + 2**-12], "%y = OpQuantizeToF16 %float %x", [0, 2**-14, 1]),
    ],
)
def test_an_instruction(lanewise, values, body, expected):
    assert run(lanewise, values, body)[0][: len(expected)] == expected


def test_a_specialised_constant_is_quantised(lanewise):
    half = "%y = OpSpecConstantOp %float QuantizeToF16 %tenth"
    group = "OpDecorate %group SpecId 7\n%group = OpDecorationGroup\nOpGroupDecorate %group %tenth"
    assert run(lanewise, [0], "", half, group, "--arg=7=0.3")[0][0] == float(np.float16(0.3))


def test_blocks_of_shared_memory_are_one_memory(lanewise):
    notes = """OpDecorate %Near Block\nOpMemberDecorate %Near 0 Offset 16
        OpDecorate %Far Block\nOpMemberDecorate %Far 0 Offset 0
        OpMemberDecorate %Far 1 Offset 16"""
    declarations = """%Near = OpTypeStruct %float\n%Far = OpTypeStruct %uint %float
        %to_near = OpTypePointer Workgroup %Near\n%to_far = OpTypePointer Workgroup %Far
        %to_shared = OpTypePointer Workgroup %float
        %near = OpVariable %to_near Workgroup\n%far = OpVariable %to_far Workgroup"""
    body = """%a = OpAccessChain %to_shared %near %zero\n%b = OpAccessChain %to_shared %far %one
        OpStore %a %x\n%y = OpLoad %float %b"""
    assert run(lanewise, [5], body, declarations, notes)[0][0] == 5


@pytest.mark.parametrize(
    ("notes", "operand", "said"),
    [
        ("OpMemberDecorate %Data 0 Volatile", "", "volatile loads"),
        ("", "Volatile", "volatile loads"),
    ],
)
def test_what_changes_results_is_said(lanewise, notes, operand, said):
    body = f"%y = OpLoad %float %place {operand}"
    _, launch = run(lanewise, [1], body, "", notes, "--grid=100000")
    assert any(said in assumption for assumption in launch["assumptions"])


def test_a_header_that_numpy_would_not_write(lanewise):
    run(lanewise, [0], "%y = OpCopyObject %float %x")
    header = b"{'shape':\t(1,1,1,1,1,1,\n2,4), 'fortran_order': False, 'descr':\n'f4'}\n"
    data = np.arange(8, dtype="f4")
    lanewise.write(
        {"in.npy": b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data.tobytes()}
    )
    lanewise.profile("a.spv", "--arg=data=@in.npy", "--save=data=out.npy")
    assert np.load(lanewise.folder / "out.npy").ravel().tolist() == data.tolist()
