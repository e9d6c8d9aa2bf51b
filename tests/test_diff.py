"""`lanewise diff`"""

import json
import re

import pytest
from conftest import TESTS, VERTEX, check_snapshot

KERNELS = """
extern "C" __global__ void same(float *v) { v[threadIdx.x] *= 2; }
extern "C" __global__ void NAME(float *v) { v[0] = 1; }
extern "C" __global__ void __launch_bounds__(1024, BLOCKS) crowded(float *v, int n) {
    float kept[40];
    for (int i = 0; i < 40; i++) kept[i] = v[i * 1024 + threadIdx.x];
#pragma unroll 1
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 40; i++) kept[i] = kept[i] * kept[(i + 1) % 40] + v[k];
    for (int i = 0; i < 40; i++) v[i * 1024 + threadIdx.x] = kept[i];
}
"""
BRANCHED = VERTEX.replace(
    "gl_Position = rows[row];", "for (uint i = 0; i < row; i++) gl_Position += rows[i];"
)


def diff(lanewise, *words, **options):
    return json.loads(lanewise("diff", "--format=json", *words, **options).stdout)


def names(entries):
    return [entry["name"] for entry in entries]


def test_kernels_hurt_added_and_removed(lanewise):
    lanewise.write(
        {
            "old.cu": KERNELS.replace("NAME", "gone").replace("BLOCKS", "1"),
            "new.cu": "\n\n" + KERNELS.replace("NAME", "fresh").replace("BLOCKS", "2"),
        }
    )
    words = ["--target=sm_80", "old.cu", "new.cu"]
    result = diff(lanewise, *words, status=0)
    assert [names(result[key]) for key in ("hurt", "helped", "added", "removed")] == [
        ["crowded"],
        [],
        ["fresh"],
        ["gone"],
    ]
    changes = result["hurt"][0]["changes"]
    assert changes["registers"]["new"] == 32 and changes["occupancy"] == {"old": 32, "new": 64}
    assert (
        changes["spills_depth_1"]["old"]
        == 0
        < changes["spills_depth_1"]["new"]
        < changes["spills"]["new"]
    )
    assert result["totals"]["registers"]["helped"] == 1 and result["compared"] == 2

    for threshold, status in [
        ("spills=0", 1),
        ("spills=9999", 0),
        ("registers=0", 0),
        ("total.instructions=1%", 1),
    ]:
        assert (
            len(diff(lanewise, *words, "--threshold", threshold, status=status)["breaches"])
            == status
        )
    assert diff(lanewise, words[0], "new.cu", "old.cu", "--threshold=occupancy=10%", status=1)[
        "breaches"
    ]

    for side in ("old", "new"):
        lanewise("check", words[0], "--format=json", "-o", f"{side}.json", f"{side}.cu")
    assert (
        diff(lanewise, "old.json", "new.json")
        == diff(lanewise, words[0], "old.json", "new.cu")
        == result
    )


@pytest.mark.windows
def test_renamed_registers_and_moved_lines_are_no_change(lanewise):
    listing = (TESTS.parent / "src/lab/kernels/lab.sass").read_text()
    swapped = re.sub(r"\bP([01])\b", lambda m: f"P{1 - int(m[1])}", listing)
    lanewise.write(
        {"a.sass": listing, "b.sass": "\n" * 9 + re.sub(r", line (\d)", r", line 1\1", swapped)}
    )
    result = diff(lanewise, "a.sass", "b.sass", "--threshold=instructions=0", status=0)
    assert result["compared"] == 11 and result["hurt"] == result["helped"] == []


@pytest.mark.windows
@pytest.mark.quick
def test_folders_as_text_and_markdown(lanewise):
    lanewise.write({f"old/{name}.vert": VERTEX for name in ("same", "worse", "broken", "gone")})
    lanewise.write(
        {
            "old/`*better*.vert".replace("*", "_"): BRANCHED,
            "new/`_better_.vert": VERTEX,
            "new/worse.vert": BRANCHED,
        }
    )
    lanewise.write({"new/moved/same.vert": "\n" + VERTEX, "new/broken.vert": VERTEX + "oops"})
    words = ["diff", "old", "new", "--threshold=divergent_branches=0"]
    text, markdown = (
        lanewise(*words, "--format", form, status=2).stdout for form in ("text", "markdown")
    )
    check_snapshot("diff", text + "\n" + markdown)


def test_only_the_worst_ten_are_listed(lanewise):
    for n in range(12):
        longer = VERTEX.replace(
            "rows[row]", "rows[row]" + "".join(f" * rows[{k}]" for k in range(n + 1))
        )
        lanewise.write({f"old/{n}.vert": VERTEX, f"new/{n}.vert": longer})
    listed = re.findall(r"new/(\d+)\.vert", lanewise("diff", "old", "new").stdout)
    assert listed == [str(n) for n in range(11, 1, -1)]


def test_profiles(lanewise):
    lanewise.write(
        {
            "k.cu": (
                "__global__ void k(float *v) { v[(blockIdx.x * 256 + threadIdx.x) * STRIDE] += 1; }"
            )
        }
    )
    for name, stride in ("old.json", 1), ("new.json", 8):
        lanewise(
            "profile",
            "k.cu",
            f"-DSTRIDE={stride}",
            "--grid=256",
            "--block=256",
            "--exact",
            "--format=json",
            "-o",
            name,
        )
    result = diff(lanewise, "old.json", "new.json", "--threshold=cycles=5%", status=1)
    assert result["hurt"][0]["changes"]["global_load_sectors"] == {"old": 8192, "new": 65536}
    assert (
        result["totals"]["cycles"]["estimated"]
        and not result["totals"]["global_load_sectors"]["estimated"]
    )


@pytest.mark.windows
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.vert"], "name the old and the new"),
        (["a.vert", "none.vert"], "none.vert"),
        (["a.vert", "a.vert", "--threshold=regsters=1"], "did you mean `registers`"),
        (["a.vert", "a.vert", "--threshold=registers"], "METRIC=AMOUNT"),
        (["a.vert", "a.vert", "--threshold=registers=1"], "cannot be checked"),
        (["a.vert", "other.json"], "not a result"),
    ],
)
def test_what_cannot_be_compared_is_an_error(lanewise, words, message):
    lanewise.write({"a.vert": VERTEX, "other.json": {}})
    assert message in lanewise("diff", *words, status=2).stderr
