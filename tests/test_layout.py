"""Holds the folders' includes to the table in docs/architecture.md."""

import re

import pytest
from conftest import ROOT

SOURCE = ROOT / "src"
ROWS = re.findall(
    r"^\| `([a-z/]+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M
)


def folder_of(path):
    return "/".join(path.split("/")[: 2 if path.startswith(("isa/", "analysis/ssa/")) else 1])


@pytest.mark.quick
def test_folders_include_only_what_they_may():
    allowed = {}
    for folder, uses in ROWS:  # a row can only name those above it, so there is no cycle
        allowed[folder] = {folder}.union(*(allowed[name] for name in re.findall("`(.*?)`", uses)))
    files = [p for p in SOURCE.rglob("*") if p.suffix in (".c", ".h", ".inc", ".def", ".js")]
    assert {folder_of(str(p.relative_to(SOURCE))) for p in files} == allowed.keys()
    for path in files:
        own, text = folder_of(str(path.relative_to(SOURCE))), path.read_text()
        included = {folder_of(name) for name in re.findall(r'#include "(\S+/\S+)"', text)}
        assert included <= allowed[own], path
        assert own == "os" or "<uv.h>" not in text, path
    assert "analysis" not in allowed["exec"]


# The calls that copy, print or serialise a string whole, and `if`, which tests that it is there.
SHOWING = {"if", "lw_strdup", "lw_format", "lw_paint", "lw_json_text", "lw_text_printf"}
SHOWING |= {"lw_problem_set", "LW_FAIL"}


def without_comments_and_literals(code):
    return re.sub(r"""//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", " ", code)


def enclosing_call(code, position):
    """The name before the innermost open parenthesis of a statement that has a name, or None."""
    depth = 0
    for at in range(position, max(code.rfind(";", 0, position), 0), -1):
        depth += (code[at] == ")") - (code[at] == "(")
        if depth < 0:
            if name := re.search(r"(\w+) ?$", code[max(at - 80, 0) : at]):
                return name[1]
            depth = 0
    return None


def looks_inside(code):
    """The reads of `display_text` in C code that do more than show it."""
    code = without_comments_and_literals(code)
    found = []
    for use in re.finditer(r"(\*?)[\w.>\[\]-]*(?:\.|->)display_text\b\s*(==|\S)", code):
        dereferenced, following = use.groups()
        if following != "=" and (
            dereferenced
            or following not in ",)?:&|"
            or enclosing_call(code, use.start()) not in SHOWING
        ):
            found.append(use[0])
    return found


def test_no_two_types_share_a_name():
    homes = {}
    for path in SOURCE.rglob("*.h"):
        for name in re.findall(
            r"^(?:\}|typedef (?!struct \w+ \w+;).*) (lw_\w+);", path.read_text(), re.M
        ):
            assert homes.setdefault(name, path) == path, name
    assert len(homes) > 300


def test_only_the_readers_look_inside_an_instructions_text():
    files = [p for p in SOURCE.rglob("*.[ch]") if SOURCE / "isa" not in p.parents]
    assert sum("display_text" in p.read_text() for p in files) > 5
    assert not {p: found for p in files if (found := looks_inside(p.read_text()))}
    for path in SOURCE.rglob("*.js"):
        assert not re.search(r"insn\.text(\[|\.(?!length\b))", path.read_text()), path


@pytest.mark.parametrize(
    "code",
    [
        'if (strstr(insn->display_text, "LDG")) {}',
        'lw_format(a, "%s", strchr(insn->display_text, 32));',
        "const char *alias = insn->display_text;",
        "if (*insn->display_text) {}",
        "if (insn->display_text[0]) {}",
        "lw_strdup(a, insns[i].display_text + 4);",
    ],
)
def test_the_layout_test_sees_a_search_of_the_text(code):
    assert looks_inside("; " + code)
