"""`lanewise lsp`: the protocol by itself, and under Neovim."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import INDEX, LANEWISE, PIXEL, ROOT, TESTS, VERTEX, script
from lsp_client import Client

HEADER = (
    "layout(binding = 0) uniform Table { vec4 rows[64]; };\n"
    "vec4 fetch(uint i) { return rows[0]; }\n"
)
INCLUDER = (
    '#version 450\n#include "table.glsl"\nlayout(location = 0) in uint row;\n'
    "void main() { gl_Position = fetch(row); }\n"
)


@pytest.fixture
def editor(lanewise):
    client = Client([LANEWISE, "lsp"], lanewise.folder, lanewise.environment)
    client.start()
    yield client
    assert client.stop() == 0


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def feature(editor, method, name, **params):
    return editor.ask(f"textDocument/{method}", {"textDocument": editor.document(name), **params})[
        "result"
    ]


def hover(editor, name, line, character):
    answer = feature(editor, "hover", name, position={"line": line, "character": character})
    return answer and answer["contents"]["value"]


@pytest.mark.quick
def test_unsaved_text_has_diagnostics_with_evidence(editor, lanewise):
    lanewise.write({"a.vert": VERTEX.replace("[row]", "[0]")})
    editor.edit("a.vert", VERTEX)
    (found,) = editor.diagnostics("a.vert")
    assert (found["code"], found["severity"], found["range"]) == (INDEX, 2, span(3, 28, 37))
    assert "vertex input" in found["relatedInformation"][0]["message"]
    assert found["relatedInformation"][0]["location"]["range"] == span(3, 33, 36)
    editor.edit("a.vert", "1", span(3, 33, 36))
    assert editor.diagnostics("a.vert") == []
    editor.edit("a.vert", "missing", span(3, 33, 34))
    assert [(d["severity"], d["range"]["start"]["line"]) for d in editor.diagnostics("a.vert")] == [
        (1, 3)
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_positions_are_in_utf16(editor, end):
    editor.edit("ü b.vert", VERTEX.replace("{ gl_", "{ /*\U0001f600é*/ gl_").replace("\n", end))
    assert editor.diagnostics("ü b.vert")[0]["range"] == span(3, 36, 45)
    assert "`row`" in hover(editor, "ü b.vert", 3, 42)
    editor.edit("ü b.vert", "7", span(3, 41, 44))
    assert editor.diagnostics("ü b.vert") == []


def test_a_hover_says_whether_a_value_is_uniform(editor):
    text = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint b[]; };
void main() {
    uint group = gl_WorkGroupID.x * 2;
    uint own = group + gl_LocalInvocationID.x;
    if (own % 2 == 0) { b[own * 8] = atomicAdd(b[group], 1); }
}
"""
    editor.edit("a.comp", text)
    assert "uniform" in hover(editor, "a.comp", 4, 10)
    said = hover(editor, "a.comp", 5, 10)
    assert "differs" in said and "gl_LocalInvocationID" in said
    assert hover(editor, "a.comp", 0, 3) is None
    hints = feature(
        editor, "inlayHint", "a.comp", range={**span(0, 0, 0), "end": {"line": 99, "character": 0}}
    )
    assert [(h["position"]["line"], "divergent" in h["label"]) for h in hints] == [(6, True)]


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.quick
def test_a_waiver_silences_the_finding(editor, which):
    editor.edit("a.hlsl", PIXEL)
    actions = feature(
        editor, "codeAction", "a.hlsl", range=span(2, 0, 0), context={"diagnostics": []}
    )
    ((edit,),) = actions[which]["edit"]["changes"].values()
    editor.edit("a.hlsl", edit["newText"], edit["range"])
    assert editor.diagnostics("a.hlsl") == []


def test_an_edited_header_rechecks_its_includers(editor, lanewise):
    lanewise.write({"table.glsl": HEADER, "closed.vert": INCLUDER})
    editor.edit("table.glsl", HEADER)
    assert editor.diagnostics("table.glsl") == []
    editor.edit("table.glsl", HEADER.replace("[0]", "[i]"))
    (found,) = editor.diagnostics("table.glsl")
    assert any(r["location"]["uri"].endswith("closed.vert") for r in found["relatedInformation"])
    editor.edit("open.vert", INCLUDER)
    assert editor.diagnostics("open.vert") == []
    since = len(editor.seen)
    editor.edit("table.glsl", HEADER.replace("fetch", "renamed"))
    assert "fetch" in editor.diagnostics("open.vert", since)[0]["message"]


def test_a_hover_tells_a_member_from_a_variable(editor):
    text = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint b[]; };
void main() {
    uvec3 t = gl_LocalInvocationID;
    uint x = b[gl_WorkGroupID.x];
    b[t.x] = x;
    x += t.x;
    b[0] = x;
}
"""
    editor.edit("a.comp", text)
    assert "is divergent" in hover(editor, "a.comp", 6, 8)
    assert "is uniform" in hover(editor, "a.comp", 6, 13)
    assert "`x`, which" not in hover(editor, "a.comp", 6, 13)
    assert "is divergent" in hover(editor, "a.comp", 7, 4)


def test_a_header_follows_its_includers_on_disk(editor, lanewise):
    def after(files):
        since = len(editor.seen)
        lanewise.write(files)
        editor.notify("workspace/didChangeWatchedFiles", {"changes": []})
        return [d.get("code") or d["message"] for d in editor.diagnostics("table.glsl", since)]

    header = HEADER.replace("[0]", "[i]")
    lanewise.write({"table.glsl": header, "old.vert": INCLUDER.replace("(row)", "(0)")})
    editor.edit("table.glsl", header)
    assert editor.diagnostics("table.glsl") == []
    assert after({"new.vert": INCLUDER}) == [INDEX]
    (remark,) = after({"new.vert": INCLUDER + "oops"})
    assert remark.startswith("not analysed through new.vert")
    (lanewise.folder / "new.vert").unlink()
    assert after({}) == []


def test_a_saved_header_hides_another(editor, lanewise):
    lanewise.write({"inc/table.glsl": HEADER, "lanewise.json": {"include_dirs": ["inc"]}})
    editor.edit("a.vert", INCLUDER)
    assert editor.diagnostics("a.vert") == []
    nearer = HEADER.replace("[0]", "[i]")
    editor.edit("table.glsl", nearer)
    editor.diagnostics("table.glsl")
    since = len(editor.seen)
    lanewise.write({"table.glsl": nearer})
    editor.notify("textDocument/didSave", {"textDocument": editor.document("table.glsl")})
    assert hover(editor, "a.vert", 3, 35)
    assert [d["code"] for d in editor.diagnostics("table.glsl", since)] == [INDEX]


def test_a_file_that_is_open_under_two_names(editor, lanewise):
    lanewise.write({"a.vert": VERTEX})
    (lanewise.folder / "link.vert").symlink_to("a.vert")
    editor.edit("a.vert", VERTEX)
    editor.edit("link.vert", VERTEX.replace("[row]", "[0]"))
    assert [len(editor.diagnostics(name)) for name in ("a.vert", "link.vert")] == [1, 0]


ENTRIES = """cbuffer Table { float4 rows[64]; };
float4 fetch(uint i) { return rows[i]; }
[shader("vertex")] float4 first(uint row : ROW) : SV_Position { return fetch(row); }
[shader("vertex")] float4 second() : SV_Position { return fetch(3); }
[shader("fragment")] float4 third(nointerpolation uint row : ROW) : SV_Target { return rows[row]; }
"""
NESTED = {
    "a.vert": INCLUDER.replace("table.glsl", "lib/outer.glsl"),
    "lib/outer.glsl": '#include "table.glsl"\n',
    "lib/table.glsl": HEADER.replace("[0]", "[i]"),
    "table.glsl": HEADER,
}


@pytest.mark.parametrize(
    ("files", "shown"), [({"a.slang": ENTRIES}, "a.slang"), (NESTED, "lib/table.glsl")]
)
def test_the_editors_quicker_compiles_find_what_check_does(editor, lanewise, files, shown):
    lanewise.write(files)
    name = next(iter(files))
    editor.edit(name, files[name] + "\n")
    editor.diagnostics(name)
    editor.edit(shown, files[shown] + "\n\n")
    wanted = {(f["rule"], f["line"]) for f in lanewise.json(name)["findings"]}
    found = editor.diagnostics(shown)
    assert wanted and {(d["code"], d["range"]["start"]["line"] + 1) for d in found} == wanted


def test_what_was_not_analysed_does_not_look_clean(editor):
    editor.edit("lonely.hlsli", "float f() { return 1; }\n")
    assert "not analysed" in editor.diagnostics("lonely.hlsli")[0]["message"]


def test_stale_work_is_dropped(lanewise):
    real = shutil.which("glslangValidator")
    slow = script(
        lanewise.folder / "glslang", f'echo >> {lanewise.folder}/runs; sleep 0.5; exec {real} "$@"'
    )
    editor = Client(
        [LANEWISE, "lsp"], lanewise.folder, {**lanewise.environment, "LANEWISE_GLSLANG": str(slow)}
    )
    editor.start()
    for number in range(30):
        editor.edit("a.vert", VERTEX + "\n" * number)
    assert len(editor.diagnostics("a.vert")) == 1
    assert [m["params"]["version"] for m in editor.seen if "method" in m] == [30]
    assert len((lanewise.folder / "runs").read_text()) <= 3
    assert editor.stop() == 0


def test_it_outlives_a_compiler(lanewise):
    real = shutil.which("glslangValidator")
    frail = script(
        lanewise.folder / "glslang", f'grep -qr CRASH . && kill -SEGV $$; exec {real} "$@"'
    )
    editor = Client(
        [LANEWISE, "lsp"], lanewise.folder, {**lanewise.environment, "LANEWISE_GLSLANG": str(frail)}
    )
    editor.start()
    editor.edit("a.vert", VERTEX + "#define CRASH\n")
    assert "crashed" in editor.diagnostics("a.vert")[0]["message"]
    editor.edit("a.vert", VERTEX)
    assert editor.diagnostics("a.vert")[0]["code"] == INDEX

    editor.edit("a.hlsl", PIXEL)
    editor.diagnostics("a.hlsl")
    workers = subprocess.run(
        ["pgrep", "-P", str(editor.process.pid), "slang"], capture_output=True
    ).stdout.split()
    death = os.pidfd_open(int(workers[0]))
    os.kill(int(workers[0]), signal.SIGSEGV)
    assert select.select([death], [], [], 60)[0]
    os.close(death)
    editor.edit("a.hlsl", PIXEL + "\n")
    assert editor.diagnostics("a.hlsl")[0]["code"] == INDEX
    assert editor.stop() == 0


def test_an_unsaved_kernel(editor, lanewise):
    lanewise.write({"k.cu": "", "n.h": "#define N 1\n"})
    editor.edit("n.h", "#define N 32\n")
    editor.edit(
        "k.cu", '#include "n.h"\n__global__ void k(float *v) {\n    v[threadIdx.x * N] = 1;\n}\n'
    )
    assert [(d["code"], d["range"]["start"]["line"]) for d in editor.diagnostics("k.cu")] == [
        ("uncoalesced-access", 2)
    ]


def test_the_protocols_errors(lanewise):
    editor = Client([LANEWISE, "lsp", "--stdio"], lanewise.folder, lanewise.environment)
    assert editor.ask("textDocument/hover")["error"]["code"] == -32002
    assert editor.start()["result"]["capabilities"]["positionEncoding"] == "utf-16"
    assert editor.ask("textDocument/rename")["error"]["code"] == -32601
    assert editor.ask("textDocument/hover", {})["error"]["code"] == -32602
    editor.send_bytes(b"{nonsense")
    assert editor.wait(lambda m: m.get("id", 0) is None)["error"]["code"] == -32700
    editor.edit("a.vert", VERTEX + "// \ud800 \0\n")
    assert len(editor.diagnostics("a.vert")) == 1
    editor.notify("exit")
    assert editor.process.wait() == 1


# Debian's Neovim, and conda-forge's newer one where scripts/setup could fetch it.
@pytest.mark.parametrize("nvim", ["nvim", *map(str, ROOT.glob(".tools/conda/bin/nvim"))])
def test_neovim_with_the_manuals_lines(lanewise, nvim):
    modern, older = re.findall(
        r"```lua\n(.*?)```", (ROOT / "docs/team/editors.md").read_text(), re.S
    )
    version = re.match(r"NVIM v(\d+)\.(\d+)", lanewise.tool(nvim, "--version")).groups()
    lines = modern if tuple(map(int, version)) >= (0, 11) else older
    if tuple(map(int, version)) == (0, 10):
        lines += "vim.lsp.inlay_hint.enable()\n"
    lanewise.write({"init.lua": lines, "a.vert": VERTEX.replace("[row]", "[0]")})
    path = os.pathsep.join([str(Path(LANEWISE).parent), lanewise.environment["PATH"]])
    places = {
        f"XDG_{kind}_HOME": str(lanewise.folder / kind)
        for kind in ("STATE", "DATA", "CONFIG", "CACHE")
    }
    words = ["--headless", "-n", "-u", "init.lua", "a.vert", "-S", TESTS / "neovim.lua"]
    seen = json.loads(lanewise.tool(nvim, *words, PATH=path, **places))
    assert seen["marked"] == "rows[row]" and seen["code"] == INDEX
    assert "differs" in seen["hover"] and "constant" in seen["hint"]
    assert seen["waiver"].strip() == f"// lanewise: allow({INDEX})"
