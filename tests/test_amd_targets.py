"""Every processor that clang knows, as a target and in code objects, bundles and listings."""

import json
import re
import struct
import zlib

import pytest
from llvm import COMPLETE, TARGET_NAMES, VERSION, flags_for, known_to_llvm, llvm_tool
from test_amd import CLANG, HAZARDS, HSA, STACK, found
from test_annotate import annotate

BARE = [*CLANG[:-1], "-target", "amdgcn-amd-amdhsa"]
PROCESSORS = [name for name in TARGET_NAMES if name.startswith("gfx")]


def kernel(name, vgpr=1, sgpr=1, lds=4, threads=64, attribute=""):
    return f"""__attribute__((reqd_work_group_size({threads}, 1, 1))) {attribute}
        kernel void {name}(void) {{
        local volatile char s[{lds}]; s[__builtin_amdgcn_workitem_id_x()] = 1;
        __asm volatile("" ::: "v{vgpr}", "s{sgpr}"); }}\n"""


def shapes(processor):
    """Kernels that each meet one limit."""
    most = {"gfx6": 32, "gfx950": 160, "gfx125": 320}
    kib = next((size for prefix, size in most.items() if processor.startswith(prefix)), 64)
    yield from ({"vgpr": v} for v in (27, 67, 97, 129, 250))
    yield from ({"sgpr": s, "threads": 256} for s in (44, 84, 95))
    yield from ({"lds": n, "threads": t} for n, t in ((9000, 128), (32000, 256), (kib << 10, 512)))
    yield from ({"threads": t} for t in (128, 192, 768))
    yield {"attribute": "__attribute__((amdgpu_waves_per_eu(1, 3)))"}


def compare_occupancy(lanewise, processor, *flags):
    source = "".join(kernel(f"k{i}", **shape) for i, shape in enumerate(shapes(processor)))
    lanewise.write({"k.cl": source})
    lanewise.tool(*BARE, *flags_for(processor), *flags, "k.cl", "-S")
    theirs = list(
        map(int, re.findall(r"; Occupancy: (\d+)", (lanewise.folder / "k.s").read_text()))
    )
    assert len(set(theirs)) > 3
    forms = ["k.s"]
    # LLVM has no disassembler for gfx6 and gfx7.
    if not processor.startswith(("gfx6", "gfx7")):
        lanewise.tool(*BARE, *flags_for(processor), "k.s", "-c")
        forms.append("k.o")
    report = lanewise.json(*forms, "--target", processor)
    for form in forms:
        kernels = [k for k in report["kernels"] if k["file"] == form]
        assert [k["occupancy"]["warps"] for k in kernels] == theirs, form
        assert {(k["target"], k["unknown_instructions"]) for k in kernels} == {
            (processor.split(":")[0], 0)
        }


@pytest.mark.long
@pytest.mark.parametrize("processor", PROCESSORS)
def test_occupancy_is_llvms(lanewise, processor):
    compare_occupancy(lanewise, processor)


@pytest.mark.parametrize(
    "words",
    [
        "gfx1030 -mcumode",
        "gfx1201 -mcumode -mwavefrontsize64",
        "gfx1100 -mwavefrontsize64",
        "gfx906:sramecc+:xnack-",
    ],
)
def test_occupancy_follows_the_codes_modes(lanewise, words):
    compare_occupancy(lanewise, *words.split())


def test_llvms_other_names_are_targets(lanewise):
    assert len(PROCESSORS) > (50 if VERSION >= COMPLETE else 30)
    lanewise.write({"k.cl": "kernel void k(void) {}"})
    for name in set(TARGET_NAMES) - set(PROCESSORS):
        lanewise.tool(*BARE, f"-mcpu={name}", "k.cl", "-S")
        (own,) = re.findall(r'amdgcn_target ".*--(\w+)', (lanewise.folder / "k.s").read_text())
        assert lanewise.json("k.s", "--target", name)["kernels"][0]["target"] == own


def test_a_feature_reaches_the_compiler(lanewise):
    lanewise.write({"k.cl": kernel("k", sgpr=40)})
    counts = [
        lanewise.json("k.cl", "--target", target)["kernels"][0]["scalar_registers"]
        for target in ("gfx906:xnack-", "GFX906:xnack+:sramecc-")
    ]
    assert counts[0] < counts[1]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("gfx1030:xnack+", "gfx1030 takes no feature"),
        ("gfx900:sramecc+", "only :xnack+ or :xnack- after"),
        ("gfx90a:xnack", "only :xnack+"),
        ("gfx90a:xnack+:xnack-", "only :xnack+"),
        ("gfx13-generic", "did you mean"),
    ],
)
@pytest.mark.quick
def test_a_wrong_target_is_refused(lanewise, target, message):
    lanewise.write({"k.cl": STACK})
    assert message in lanewise("check", "k.cl", "--target", target, status=2).stderr


def bundle_of(lanewise, sources):
    """An offload bundle, laid out as clang's manual gives it."""
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(sources))
    body = b""
    for target, source in sources.items():
        lanewise.write({"part.cl": source})
        # An older libclc cannot be linked with code for a generic target.
        library = HSA[:3] if target.endswith("-generic") else HSA
        lanewise.tool(*CLANG, *library, *flags_for(target), "part.cl", "-o", "part.co")
        code, name = (
            (lanewise.folder / "part.co").read_bytes(),
            f"hipv4-amdgcn-amd-amdhsa--{target}",
        )
        head += struct.pack("<QQQ", 4096 + len(body), len(code), len(name)) + name.encode()
        body += code
    return head.ljust(4096, b"\0") + body


@pytest.mark.quick
def test_a_bundle_is_checked_for_every_target_unless_one_is_named(lanewise):
    sources = {
        "gfx90a:xnack+": kernel("on"),
        "gfx90a:xnack-": kernel("off"),
        "gfx11-generic": kernel("any11", vgpr=90),
        "gfx1102": HAZARDS.read_text(),
    }
    lanewise.write({"all.hipfb": bundle_of(lanewise, sources)})

    def names(*words):
        return [k["name"] for k in lanewise.json("all.hipfb", *words)["kernels"]]

    whole = lanewise.json("all.hipfb")
    assert {k["target"] for k in whole["kernels"]} == {"gfx90a", "gfx11-generic", "gfx1102"}
    assert found(whole) == found(lanewise.json("all.hipfb", "--target=gfx1102")) != set()
    assert names("--target=gfx90a") == ["on", "off"]
    assert names("--target=gfx90a:xnack-") == ["off"]
    assert "any11" not in names("--target=gfx1102")
    # Generic code has the occupancy of the chip that runs it, and gfx1100 has more registers.
    for target, waves in ("gfx1100", 16), ("gfx1103", 10), ("gfx11-generic", 10):
        (only,) = lanewise.json("all.hipfb", "--target", target)["kernels"]
        assert (only["name"], only["target"], only["occupancy"]["warps"]) == (
            "any11",
            target,
            waves,
        )
    assert [k["name"] for k in annotate(lanewise, "all.hipfb")["kernels"]] == ["on"]
    said = lanewise("check", "all.hipfb", "--target=gfx1030", status=2).stderr
    assert "only for gfx90a:xnack+, gfx90a:xnack-, gfx11-generic, gfx1102" in said


def test_what_cannot_be_read_in_a_bundle_is_a_failure(lanewise):
    plain = bundle_of(lanewise, {"gfx900": kernel("a"), "gfx1030": kernel("b")})
    packed = zlib.compress(plain)
    header = b"CCOB" + struct.pack("<HHQQQ", 3, 0, 32 + len(packed), len(plain), 0)
    future = bytearray(plain)
    future[4096 + 48] = 0xF0
    files = {"mixed": plain + header + packed, "future": bytes(future)}
    lanewise.write({**files, "packed": header + packed, "letters": plain + b"CCOB\3\0\0\0" * 9})
    for name in "mixed", "packed":
        assert "compressed" in lanewise("check", name, status=2).stderr
    assert "processor 0xf0" in lanewise("check", "future", status=2).stderr
    assert len(lanewise.json("future", "--target=gfx1030")["kernels"]) == 1
    assert len(lanewise.json("letters")["kernels"]) == 2


def listing_for(lanewise, processor):
    """Compiles k.cl. Where LLVM lacks the processor, the listing is gfx942's under that name."""
    known = processor if known_to_llvm(processor) else "gfx942"
    return lanewise.tool(*BARE, f"-mcpu={known}", "k.cl", "-S", "-o-").replace(known, processor)


def test_joined_listings_each_keep_their_processor(lanewise):
    lanewise.write({"k.cl": kernel("k", lds=32000, threads=256)})
    parts = [listing_for(lanewise, processor) for processor in ("gfx942", "gfx950")]
    lanewise.write({"both.s": "".join(parts), "future.s": parts[0].replace("gfx942", "gfx1999")})
    kernels = lanewise.json("both.s")["kernels"]
    assert [(k["target"], k["occupancy"]["warps"]) for k in kernels] == [
        ("gfx942", 2),
        ("gfx950", 5),
    ]
    assert "gfx1999, which lanewise does not know" in lanewise("check", "future.s", status=2).stderr


def test_a_guessed_processor_gives_no_occupancy(lanewise):
    lanewise.write({"k.cl": kernel("k", lds=32000, threads=256)})
    listing = listing_for(lanewise, "gfx950")
    lanewise.write({"k.s": re.sub(r".*gfx950.*", "", listing)})
    assert lanewise.json("k.s")["kernels"][0]["occupancy"] is None
    assert lanewise.json("k.s", "--target=gfx950")["kernels"][0]["occupancy"]["warps"] == 5


def decode(lanewise, target, *words):
    said = lanewise("descriptor", "decode", *map(hex, words), "--target", target, "--format=json")
    return json.loads(said.stdout)


@pytest.mark.parametrize("target", known_to_llvm("gfx950", "gfx11-generic", "gfx1201", "gfx1250"))
def test_a_descriptors_fields_are_where_llvm_puts_them(lanewise, target):
    records = 0x123456789AB if target == "gfx1250" else 0x456789AB
    source = f"""kernel void k(void) {{
        __amdgpu_buffer_rsrc_t r = __builtin_amdgcn_make_buffer_rsrc(
            (void *)0x7654321000ul, 48, {records}ul, 0);
        __builtin_amdgcn_raw_buffer_store_b32(1, r, 0, 0, 0); }}"""
    lanewise.write({"k.cl": source})
    code = lanewise.tool(*BARE, "-cl-std=CL2.0", *flags_for(target), "k.cl", "-S", "-o-")
    words = {}
    for first, number in re.findall(r"s_mov_b(?:32|64) s\[?(\d+)\S* (-?\w+)$", code, re.M):
        value = int(number, 0)
        words[int(first)] = value % 2**32
        if f"s_mov_b64 s[{first}:" in code:
            words[int(first) + 1] = value >> 32
    fields = decode(lanewise, target, *(words[i] for i in range(4)))["fields"]
    ours = [fields[name]["bits"] for name in ("BASE_ADDRESS", "STRIDE", "NUM_RECORDS")]
    assert ours == [0x7654321000, 48, records]


def test_gfx12_scales_its_stride_and_gfx1250_has_no_scratch_descriptor(lanewise):
    scaled = decode(lanewise, "gfx1201", 0, 16 << 16, 64, 0x30016FAC | 2 << 18)
    assert scaled["addresses"][:2] == [0, 128] and scaled["problems"] == []
    said = lanewise("descriptor", "scratch", "--target=gfx1250", status=2).stderr
    assert "has no scratch descriptor" in said


def test_source_is_compiled_for_a_generic_target(lanewise):
    lanewise.write({"k.cl": kernel("k")})
    assert (
        lanewise.json("k.cl", "--target=gfx11-generic")["kernels"][0]["target"] == "gfx11-generic"
    )


def test_a_descriptor_that_counts_sgprs_is_read_on_gfx10(lanewise):
    """Clang 19 sets these reserved bits, and llvm-objdump will not decode them."""
    source = "kernel void k(global int *v, constant int *t) { *v = t[get_local_id(0)]; }"
    lanewise.write({"k.cl": source})
    lanewise.tool(*CLANG, *HSA, "-mcpu=gfx1030", "k.cl", "-o", "k.hsaco")
    sections = lanewise.tool(llvm_tool("llvm-readelf"), "--sections", "k.hsaco")
    descriptor = int(re.search(r"\.rodata +PROGBITS +\w+ (\w+)", sections)[1], 16)
    code = bytearray((lanewise.folder / "k.hsaco").read_bytes())
    code[descriptor + 48] |= 0xC0
    code[descriptor + 49] |= 0x03
    lanewise.write({"k.hsaco": bytes(code)})
    assert found(lanewise.json("k.hsaco")) == found(lanewise.json("k.cl")) != set()
