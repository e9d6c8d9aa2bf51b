"""Holds the rules to the marks in the shaders and kernels under rules/, analysis/ and cases/.

// expect: RULE [SEVERITY], ...   is reported on this line
// expect-quiet: RULE, ...        is a hint here, or absent
// expect-not: RULE, ...          is absent here
// possible: RULE, ...            is reported here only with --possible
// ways: N                        the one finding here that has ways has N
// says: TEXT                     a finding here has this in its message

An error or warning that no `expect` mark names fails the test. RULE may be shortened to how its
name starts. SEVERITY may be the one before weighing, since a file with many samples in one entry
point makes each a small share of it; test_ranking.py checks the weighing.
"""

import re
from pathlib import Path

import pytest
from conftest import ROOT, TESTS, check_snapshot

FOLDERS = ["rules", "analysis", "cases"]
MARK = re.compile(r"// (expect-quiet|expect-not|expect|possible|ways|says): (.*?)(?= //|$)")
SHADERS = sorted(
    p.relative_to(TESTS) for f in FOLDERS for p in (TESTS / f).rglob("*") if p.is_file()
)
DXC_MODULES = sorted((TESTS / "dxc").glob("*.spv"))
PAGES = sorted((ROOT / "docs" / "rules").glob("*.md"))
# test_races.py has the examples of the rule that needs a run.
STATIC_PAGES = [page for page in PAGES if page.stem != "undefined-value"]


def broken_marks(path, findings):
    checked = 0
    for number, line in enumerate(path.read_text().splitlines(), 1):
        everything = [f for f in findings if f["line"] == number]
        here = [f for f in everything if not f["possible"]]
        expected = []
        for kind, text in MARK.findall(line):
            checked += 1
            if kind == "ways" and [f["ways"] for f in here if "ways" in f] != [int(text)]:
                yield number, kind, text, here
            if kind == "says" and not any(text in f["message"] for f in everything):
                yield number, kind, text, [f["message"] for f in everything]
            for item in text.split(",") if kind not in ("ways", "says") else []:
                rule, *severity = item.split()
                seen = {f["severity"] for f in here if f["rule"].startswith(rule)}
                unweighed = {f["full_severity"] for f in here if f["rule"].startswith(rule)}
                maybe = any(f["possible"] and f["rule"].startswith(rule) for f in everything)
                holds = {
                    "expect": set(severity) in (seen, unweighed) if severity else bool(seen),
                    "expect-quiet": seen <= {"hint"},
                    "expect-not": not seen,
                    "possible": maybe and not seen,
                }[kind]
                expected += [rule] if kind == "expect" else []
                if not holds:
                    yield number, kind, item, seen
        for finding in here:
            is_expected = finding["rule"].startswith(tuple(expected))
            if finding["severity"] in ("error", "warning") and not is_expected:
                yield number, "unexpected", finding["rule"], finding["message"]
    assert checked, "the file has no marks"


@pytest.fixture(scope="module")
def report(in_tests):
    return in_tests.json(*FOLDERS, "--level", "hint", "--possible", status=1)


@pytest.mark.parametrize("shader", SHADERS, ids=str)
def test_marks(report, shader):
    assert report["skipped"] == []
    findings = [f for f in report["findings"] if f["file"] in (str(shader), shader.stem)]
    assert list(broken_marks(TESTS / shader, findings)) == []


@pytest.mark.windows
@pytest.mark.quick
def test_marks_that_need_no_toolkit(in_tests):
    shaders = [s for s in SHADERS if s.suffix not in (".cu", ".cl", ".hip", ".lwir")]
    findings = in_tests.json(*shaders, "--level", "hint", "--possible", status=1)["findings"]
    for shader in shaders:
        assert (
            list(broken_marks(TESTS / shader, [f for f in findings if f["file"] == str(shader)]))
            == []
        )


@pytest.mark.windows
@pytest.mark.parametrize("name", sorted({p.name.split(".")[0] for p in DXC_MODULES}))
@pytest.mark.quick
def test_marks_on_dxc_output(in_tests, name):
    modules = [p for p in DXC_MODULES if p.name.startswith(f"{name}.")]
    findings = in_tests.json(*modules, "--level", "hint")["findings"]
    assert list(broken_marks(TESTS / "cases" / f"{name}.hlsl", findings)) == []


@pytest.mark.quick
def test_every_mark_names_a_rule():
    names = [page.stem for page in PAGES]
    for shader in SHADERS:
        for line in (TESTS / shader).read_text().splitlines():
            for kind, text in MARK.findall(line):
                for item in text.split(",") if kind not in ("ways", "says") else []:
                    assert sum(n.startswith(item.split()[0]) for n in names) == 1, (shader, item)


def test_possible_findings_need_the_option(in_tests, report):
    definite = in_tests.json(*FOLDERS, "--level", "hint")["findings"]
    assert any(f["possible"] for f in report["findings"])
    assert [f["message"] for f in definite] == [
        f["message"] for f in report["findings"] if not f["possible"]
    ]


def test_divergence_has_evidence(report):
    for finding in report["findings"]:
        assert finding["help"]
        assert finding["evidence"] or finding["rule"].startswith("scratch-"), finding


@pytest.fixture(scope="module")
def page_examples(in_tests, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for page in PAGES:
        pattern = r"## (Bad|Good)\n\n```(hlsl|cu|amdgcn)(?:da)?\n(.*?)```"
        for kind, suffix, code in re.findall(pattern, page.read_text(), re.S):
            (folder / f"{page.stem}.{kind}.{suffix}").write_text(code)
    report = in_tests.json(folder, "--level", "hint")
    assert report["analysed"] == 2 * len(PAGES)
    return report["findings"]


@pytest.mark.parametrize("page", STATIC_PAGES, ids=lambda page: page.stem)
def test_page(in_tests, page_examples, page):
    def found(kind):
        return [f for f in page_examples if Path(f["file"]).stem == f"{page.stem}.{kind}"]

    (bad,) = {f["severity"] for f in found("Bad") if f["rule"] == page.stem}
    # A good descriptor for scratch is still for scratch.
    allowed = "scratch-memory" if page.stem == "scratch-descriptor" else None
    assert all(f["severity"] == "hint" or f["rule"] == allowed for f in found("Good"))
    assert bad != "hint" or page.stem not in [f["rule"] for f in found("Good")]
    assert in_tests("explain", page.stem).stdout == page.read_text()
    assert (TESTS / "rules" / page.stem).is_dir()


@pytest.mark.quick
def test_every_rule_has_a_page(in_tests):
    listed = re.findall(r"^[a-z0-9-]+$", in_tests("explain").stdout, re.M)
    assert sorted(listed) == [page.stem for page in PAGES]


def test_examples(in_tests):
    report = in_tests.json("../examples")
    assert report["analysed"] == 8
    assert [(Path(f["file"]).name, f["severity"]) for f in report["findings"]] == [
        ("material_table.hlsl", "error"),
        ("material_table.hlsl", "warning"),
        ("skinning.vert", "warning"),
        ("transpose.cu", "warning"),
    ]


@pytest.mark.parametrize("rule", [page.stem for page in STATIC_PAGES])
def test_snapshot(in_tests, rule):
    level = "hint" if rule == "wave-active-all-equal-precheck" else "note"
    text = in_tests("check", f"rules/{rule}", "--level", level).stdout
    text = re.sub(r"^kernel `.*?\n\n", "", text, flags=re.M | re.S)
    check_snapshot(rule, text)
