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


def assemble(lanewise, body, declarations="", notes=""):
    lanewise.write({"a.spvasm": FRAME.format(body=body, declarations=declarations, notes=notes)})
    lanewise.tool("spirv-as", "a.spvasm", "-o", "a.spv")


def run(lanewise, values, body, declarations="", notes="", *words):
    assemble(lanewise, body, declarations, notes)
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
@pytest.mark.quick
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


TOWARD_ZERO = "OpExecutionMode %main RoundingModeRTZ 32"
FLUSH = "OpExecutionMode %main DenormFlushToZero 32"
SCAN = "%y = OpGroupNonUniformFAdd %float %wave InclusiveScan %x"
ATOMIC = "%old = OpAtomicFAddEXT %float %place %one %zero %small\n%y = OpLoad %float %place"
DOT = """%pair = OpCompositeConstruct %two %yes %x\n%other = OpCompositeConstruct %two %less %x
    %y = OpDot %float %pair %other"""
CONSTANTS = """%small = OpConstant %float 1e-7\n%less = OpConstant %float -1
    %two = OpTypeVector %float 2\n%double = OpTypeFloat 64\n%third = OpSpecConstant %double 0.1
    %narrow = OpSpecConstantOp %float FConvert %third"""


@pytest.mark.parametrize(
    ("notes", "values", "body", "usual", "changed"),
    [
        (TOWARD_ZERO, [1, 1e-7], SCAN, 1 + 2**-23, 1),
        (FLUSH, [2**-130], SCAN, 2**-129, 0),
        (TOWARD_ZERO, [1], ATOMIC, 1 + 2**-23, 1),
        (TOWARD_ZERO, [0], "%y = OpFAdd %float %yes %small", 1 + 2**-23, 1),
        (TOWARD_ZERO, [0], "%y = OpCopyObject %float %narrow", 13421773 / 2**27, 13421772 / 2**27),
        ("OpDecorate %y NoContraction", [1 + 2**-12], DOT, 2**-11 + 2**-24, 2**-11),
    ],
)
def test_what_changes_a_float(lanewise, notes, values, body, usual, changed):
    assert run(lanewise, values, body, CONSTANTS)[0][1] == usual
    assert run(lanewise, values, body, CONSTANTS, notes)[0][1] == changed


def test_a_pointer_steps_back_but_not_out(lanewise):
    notes = "OpDecorate %to_float ArrayStride 4"
    body = """%last = OpAccessChain %to_float %data %zero %four
        %back = OpPtrAccessChain %to_float %last {}\n%y = OpLoad %float %back"""
    assert run(lanewise, range(8), body.format("%minus"), "", notes)[0][7] == 2
    assemble(lanewise, body.format("%far"), "%far = OpConstant %uint 0xc0000000", notes)
    assert "out of bounds" in lanewise("profile", "a.spv", status=2).stderr


def test_an_index_of_64_bits_is_not_cut_short(lanewise):
    declarations = "%long = OpTypeInt 64 0\n%far = OpConstant %long 0x100000000"
    body = """%wide = OpUConvert %long %lane\n%sum = OpIAdd %long %wide %far
        %there = OpAccessChain %to_float %data %zero {}\n%y = OpLoad %float %there"""
    assert run(lanewise, range(8), body.format("%wide"), declarations)[0][7] == 7
    for index in "%sum", "%far":
        assemble(lanewise, body.format(index), declarations)
        assert "out of bounds" in lanewise("profile", "a.spv", status=2).stderr


# `!N` is a word that the assembler does not check.
@pytest.mark.parametrize(
    ("body", "notes", "named"),
    [
        ("%y = OpLoad %float %place !0x40", "", "OpLoad with memory operands 0x40"),
        ("%y = OpFNegate %float %x", "OpDecorate %y FPRoundingMode RTZ", "rounding mode 1"),
        ("%y = OpConvertUToF %float %lane", "OpDecorate %y SaturatedConversion", "decoration 28"),
        ("%y = OpGroupNonUniformFAdd %float %one Reduce %x", "", "FAdd with scope 1"),
        ("%y = OpGroupNonUniformFAdd %float %wave Reduce %x %four", "", "more operands"),
        ("%y = OpGroupNonUniformFAdd %float %wave ClusteredReduce %x %wave", "", "cluster of 3"),
    ],
)
def test_what_has_no_meaning_is_unknown(lanewise, body, notes, named):
    assemble(lanewise, body, "", notes)
    assert named in " ".join(lanewise("profile", "a.spv", status=2).stderr.split())
    assert named in " ".join(lanewise("check", "a.spv").stdout.split())


@pytest.mark.parametrize(
    ("declarations", "notes", "named"),
    [
        ("", "OpExecutionMode %main RoundingModeRTPINTEL 32", "execution mode 5620"),
        ("", "OpDecorate %Data CPacked", "decoration 10"),
        ("%odd = OpSpecConstantOp %float FMod %tenth %yes", "", "OpSpecConstantOp"),
    ],
)
def test_a_declaration_with_no_meaning_stops_a_run(lanewise, declarations, notes, named):
    assemble(lanewise, "%y = OpCopyObject %float %x", declarations, notes)
    assert named in " ".join(lanewise("profile", "a.spv", status=2).stderr.split())


def test_a_header_that_numpy_would_not_write(lanewise):
    run(lanewise, [0], "%y = OpCopyObject %float %x")
    header = b"{'shape':\t(1,1,1,1,1,1,\n2,4), 'fortran_order': False, 'descr':\n'f4'}\n"
    data = np.arange(8, dtype="f4")
    lanewise.write(
        {"in.npy": b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data.tobytes()}
    )
    lanewise.profile("a.spv", "--arg=data=@in.npy", "--save=data=out.npy")
    assert np.load(lanewise.folder / "out.npy").ravel().tolist() == data.tolist()
