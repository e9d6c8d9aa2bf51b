"""`lanewise descriptor`"""

import json
import re

import pytest
from llvm import llvm_tool
from test_amd import CLANG, STACK


def ask(lanewise, *words, status=None):
    return json.loads(lanewise("descriptor", *words, "--format=json", status=status).stdout)


@pytest.mark.parametrize(
    ("target", "wave"),
    [
        ("gfx600", 64),
        ("gfx700", 64),
        ("gfx803", 64),
        ("gfx900", 64),
        ("gfx1030", 32),
        ("gfx1030", 64),
    ],
)
def test_words_2_and_3_are_llvms(lanewise, target, wave):
    lanewise.write({"k.cl": STACK})
    size = "-mwavefrontsize64" if wave == 64 else "-mno-wavefrontsize64"
    code = lanewise.tool(
        *CLANG, "-target", "amdgcn--", f"-mcpu={target}", size, "k.cl", "-S", "-o-"
    )
    first = int(re.search(r"s_mov_b32 s(\d+), SCRATCH_RSRC_DWORD0", code)[1])
    theirs = [int(re.search(rf"s_mov_b32 s{first + i}, (\S+)", code)[1], 0) % 2**32 for i in (2, 3)]
    built = ask(lanewise, "scratch", "--target", target, "--wave", wave, status=0)
    assert built["words"][2:] == theirs and built["lines"] == built["ideal_lines"]
    assert ask(lanewise, "decode", *map(hex, built["words"]), "--target", target, status=0) == built


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx12"])
def test_later_targets_need_none(lanewise, target):
    built = ask(lanewise, "scratch", "--target", target, status=0)
    assert "need no descriptor" in built["notes"][0] and built["lines"] == built["ideal_lines"]


@pytest.mark.parametrize(
    ("words", "lines", "overlaps"),
    [
        (["--no-swizzle", "--stride=256"], 64, False),
        (["--index-stride=8", "--stride=256"], 8, False),
        ([], 4, False),
        (["--index-stride=8"], 1, True),
        (["--index-stride=8", "--stride=128"], 8, True),
        (["--set", "add_tid_enable=0"], 1, True),
    ],
)
@pytest.mark.quick
def test_layouts(lanewise, words, lines, overlaps):
    built = ask(lanewise, "scratch", "--target=gfx803", *words, status=int(bool(words)))
    assert (built["lines"], built["ideal_lines"], built["overlaps"]) == (lines, 4, overlaps)
    assert any(problem["severity"] == "error" for problem in built["problems"]) == overlaps
    text = lanewise("descriptor", "scratch", "--target=gfx803", *words).stdout
    assert len(re.findall(r"^ +\w+ \|", text, re.M)) == min(lines, 8)


def test_every_way_to_give_words(lanewise):
    def decode(*words):
        return ask(lanewise, "decode", *words, "--target=GFX803", status=0)["words"]

    assert decode("0xE80000") == decode("00e80000") == [None, None, None, 0xE80000]
    assert (
        decode("0xe80000ffffffff")
        == decode("ffffffff", "e80000")
        == [None, None, 2**32 - 1, 0xE80000]
    )
    assert decode("{0x1000, 0x80000000, 0xffffffff, 0xe80000}")[:2] == [0x1000, 2**31]


@pytest.mark.parametrize(
    ("word", "target", "field", "message"),
    [
        ("e8f000", "gfx803", "DATA_FORMAT", "16384 bytes"),
        ("880000", "gfx803", "INDEX_STRIDE", "8 lanes"),
        ("f80000", "gfx803", "ELEMENT_SIZE", "16 bytes"),
        ("30c16000", "gfx1030", "RESOURCE_LEVEL", "has to be 1"),
        ("31c16000", "gfx1100", None, "0x01000000"),
        ("80027fac", "gfx900", "TYPE", "not a buffer"),
        ("00000fac", "gfx900", "DATA_FORMAT", "not bound"),
    ],
)
@pytest.mark.quick
def test_faults(lanewise, word, target, field, message):
    problems = ask(lanewise, "decode", word, "--target", target, status=1)["problems"]
    assert any(p["field"] == field and message in p["message"] for p in problems)


@pytest.mark.parametrize("check", range(4))
def test_no_records_fail_every_kind_of_bounds_check(lanewise, check):
    word = hex(check << 28 | 0x1016FAC)
    ask(lanewise, "decode", "0x10", word, "--target=gfx1030", status=0)
    problems = ask(lanewise, "decode", "0x0", word, "--target=gfx1030", status=1)["problems"]
    assert [problem["field"] for problem in problems] == ["NUM_RECORDS"]


def test_formats_are_named_as_llvm_names_them(lanewise):
    for target, formats in ("gfx1030", range(1, 78, 4)), ("gfx1100", range(3, 64, 4)):
        code = [f"tbuffer_load_format_x v0, off, s[0:3], 0 format:{n + 1}\n" for n in formats]
        lanewise.write({"f.s": "".join(code).replace(":78", ":77").replace(":64\n", ":63\n")})
        listing = lanewise.tool(llvm_tool("llvm-mc"), "-triple=amdgcn", f"-mcpu={target}", "f.s")
        numbers = re.findall(r":(\d+)\n", (lanewise.folder / "f.s").read_text())
        for number, name in zip(numbers, re.findall(r"BUF_FMT_(\w+)", listing), strict=True):
            fields = ask(lanewise, "decode", hex(int(number) << 12), "--target", target)["fields"]
            assert fields["FORMAT"]["meaning"] == name


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("scratch", "needs --target"),
        ("scratch --target sm_86", "not one of AMD's"),
        ("scratch --target gfx900 --wave 32", "has 64 lanes"),
        ("scratch --target gfx900 --element-size 4", "no field"),
        ("scratch --target gfx900 --index-stride 12", "not a value"),
        ("scratch --target gfx900 --set STRIDE=16384", "not a value"),
        ("decode 1 2 3 --target gfx900", "not 3 numbers"),
        ("decode xyz --target gfx900", "`xyz`"),
    ],
)
def test_bad_usage(lanewise, words, message):
    assert message in lanewise("descriptor", *words.split(), status=2).stderr
