"""A cached result is used only while a fresh compile would give the same; and DXC's -P."""

import os
import re

import pytest
from conftest import ROOT, script
from llvm import llvm_tool

# The kernel's name shows which header was found.
KERNEL = "__global__ void NAME(float *o) { o[0] = 1; }\n"


def named(name):
    return f"#define NAME {name}\n"


def check(lanewise, *words, **environment):
    """The name of the kernel, and whether a compiler ran."""
    done = lanewise("check", "--stats", "--cache-dir", ".cache", *words, **environment)
    return re.search(r"kernel `(\w+)`", done.stdout)[1], "compiler runs: 0" not in done.stderr


def rewrite_in_disguise(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.mark.parametrize("source", ["k.cu", "k.cl"])
def test_headers_that_change_appear_or_hide_others(lanewise, source):
    kernel = KERNEL if source == "k.cu" else "kernel void NAME(global float *o) { o[0] = 1; }\n"
    test = "#if __has_include(<extra.h>)\n#undef NAME\n#define NAME extra\n#endif\n"
    lanewise.write(
        {source: f'#include "lib/name.h"\n{test}{kernel}', "b/lib/name.h": named("old"), "a/x": ""}
    )
    words = [source, "-Ia", "-Ib"]
    assert check(lanewise, *words) == ("old", True)
    lanewise.write({"a/unrelated.h": "", "b/lib/other.h": ""})
    assert check(lanewise, *words) == ("old", False)
    rewrite_in_disguise(lanewise.folder / "b/lib/name.h", named("now"))
    assert check(lanewise, *words) == ("now", True)
    for path, name in ("a/lib/name.h", "earlier"), ("lib/name.h", "beside"), ("b/extra.h", "extra"):
        lanewise.write({path: named(name)})
        assert check(lanewise, *words) == (name, True)


def test_a_header_that_a_macro_names_and_the_environment(lanewise):
    source = "#define Q(x) #x\n#include Q(name.h)\nkernel void NAME(global int *o) { o[0] = 1; }\n"
    lanewise.write({"k.cl": source, "a/name.h": named("a"), "b/name.h": named("b"), "c/x": ""})
    a, b, c = (lanewise.folder / name for name in "abc")
    assert check(lanewise, "k.cl", C_INCLUDE_PATH=a) == ("a", True)
    assert check(lanewise, "k.cl", C_INCLUDE_PATH=b) == ("b", True)
    assert check(lanewise, "k.cl", CPATH=f"{c}:{a}") == ("a", True)
    assert check(lanewise, "k.cl", CPATH=f"{c}:{a}") == ("a", False)
    for path, name in ("c/name.h", "earlier"), ("name.h", "beside"):
        lanewise.write({path: named(name)})
        assert check(lanewise, "k.cl", CPATH=f"{c}:{a}") == (name, True)


def test_a_wrapper_that_changes_in_disguise(lanewise):
    lanewise.write({"k.cl": "kernel void NAME(global int *o) { o[0] = 1; }\n"})
    wrapper = script(lanewise.folder / "clang", f'exec {llvm_tool("clang")} -DNAME=old "$@"')
    assert check(lanewise, "k.cl", LANEWISE_CLANG=wrapper) == ("old", True)
    rewrite_in_disguise(wrapper, wrapper.read_text().replace("old", "new"))
    assert check(lanewise, "k.cl", LANEWISE_CLANG=wrapper) == ("new", True)


@pytest.mark.parametrize(
    "reads_p",
    [
        "-P) out=${out:-input.i}; preprocess=1 ;; -Fi) out=$2; shift ;;",
        "-P) out=$2; preprocess=1; shift ;;",
        "-P) out=$2; preprocess=1; shift; [ $out = -Fi ] && exit 1 ;;",
        "-P) preprocess=1; prints=1 ;; -Fi) shift ;;",
    ],
    ids=["current", "old", "old-and-strict", "printing"],
)
@pytest.mark.quick
def test_dxc_preprocesses_in_every_release(lanewise, reads_p):
    """The stand-in takes -P as a release of DXC does, and leaves the work to Slang."""
    body = f"""while [ $# != 0 ]; do
    case $1 in {reads_p}
        -Fo) out=$2; shift ;; -E) entry=$2; shift ;; -T) shift ;; -*) ;; *) in=$1 ;; esac
    shift
done
slangc='{ROOT}/.tools/slang/slangc'
[ "$prints" ] && exec "$slangc" -lang hlsl "$in" -E
[ "$preprocess" ] && exec "$slangc" -lang hlsl "$in" -E > "./$out"
exec "$slangc" -lang hlsl "$in" -target spirv -O0 -g1 -entry "$entry" -stage compute -o "$out" """
    source = """#define KERNEL(name) [numthreads(64, 1, 1)] void name(uint i : SV_GroupIndex)
KERNEL(Reduce) { if (i < 7) GroupMemoryBarrierWithGroupSync(); }
#ifdef DEBUG
[numthreads(64, 1, 1)] void Debug() {}
#endif
"""
    lanewise.write({"a.hlsl": source})
    report = lanewise.json("a.hlsl", status=1, LANEWISE_DXC=script(lanewise.folder / "dxc", body))
    assert [f["entry_points"] for f in report["findings"]] == [["Reduce"]]
    assert (report["analysed"], report["skipped"]) == (1, [])
