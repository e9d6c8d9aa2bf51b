"""Runs the manual's commands on the examples, and follows its links."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import OPTIMISED, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def shell(lanewise):
    """Runs a command as if in a checkout, and keeps any change of folder."""
    shutil.copytree(ROOT / "examples", lanewise.folder / "examples")
    (lanewise.folder / "build").symlink_to(Path(OPTIMISED).parent)
    environment = lanewise.environment | {
        "PATH": f"{Path(OPTIMISED).parent}:{lanewise.environment['PATH']}"
    }

    def run(command):
        words = ["bash", "-c", f"{command}\nstatus=$?; pwd; exit $status"]
        done = subprocess.run(
            words, cwd=lanewise.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode in (0, 1) and done.stderr == "", command
        *lines, lanewise.folder = done.stdout.splitlines()
        return lines

    return run


def check_shown(shown, lines):
    """They appear in order, and `...` stands for anything."""
    rest = iter(lines)
    for line in shown:
        pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
        assert any(re.fullmatch(pattern, said.strip()) for said in rest), "\n".join([line, *lines])


def test_the_tutorial(shell):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    steps = re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]
    assert len(steps) > 10
    for command, *shown in map(str.splitlines, steps):
        check_shown(shown, shell(command))


def test_the_readme(shell):
    text = (ROOT / "README.md").read_text()
    commands = re.findall(r"^build/lanewise .*", text, re.M)
    assert len(commands) > 5
    said = [line for command in commands for line in shell(command)]
    check_shown(re.search(r"```\n(warning.*?)```", text, re.S)[1].splitlines(), said)


def test_commands_that_need_only_the_examples(shell):
    text = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"^lanewise (?:\w+ examples|descriptor |explain ).*", text, re.M)
    assert len(commands) > 8
    for command in commands:
        shell(command)


@pytest.mark.quick
def test_every_command_is_in_the_reference(lanewise):
    commands = re.findall(r"^  ([a-z]\w+) ", lanewise("--help").stdout, re.M)
    assert set(
        re.findall(r"^\| `(\w+)", (ROOT / "docs/reference/commands.md").read_text(), re.M)
    ) == set(commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.quick
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
        ]


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\]\(([^)#]*\.md)", PAGES[0].read_text()))
    assert linked == {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


def test_the_files_that_pages_and_comments_name_exist():
    sources = [path for folder in ("src", "include") for path in (ROOT / folder).rglob("*.[ch]")]
    named = {name for path in sources for name in re.findall(r"docs/\S+\.md", path.read_text())}
    for page in PAGES:
        named.update(re.findall(r"`((?:src|tests|bench)/[a-z0-9_/]+\.\w+)[` ]", page.read_text()))
    assert [name for name in sorted(named) if not (ROOT / name).exists()] == []
