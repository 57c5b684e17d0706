"""The manual stays true: its examples run, its links lead somewhere, and its reference is that of the code."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

from docs.make_reference import PAGE, reference
from eigenlens.cli.main import main
from tests.manual_files import python_names, write_files

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
_MEASURED = ROOT / "docs/performance.md"  # its commands are benchmarks

_BLOCK = re.compile(r"^(?P<excuse><!-- not run: .+ -->\n)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```", re.MULTILINE)
_OPTIONAL = {"distributed", "movement", "torch"}


class Block(NamedTuple):
    language: str
    code: str


def examples(page):
    blocks = _BLOCK.finditer(page.read_text(encoding="utf-8"))
    found = [Block(block["language"], block["code"]) for block in blocks if not block["excuse"]]
    return [block for block in found if block.language in ("sh", "console", "python", "toml")]


def words_of(command):
    """Split a command and expand its patterns, as a shell would."""
    program, *words = shlex.split(command, comments=True)
    assert program == "eigenlens", f"mark this block as not run: {command}"
    return [str(match) for word in words for match in (sorted(Path().glob(word)) if "*" in word else [word])]


def run_shell(code, capsys):
    for command in re.split(r"\n| && ", code.replace("\\\n", "").strip()):
        assert (main(words_of(command)), "warning:" in (told := capsys.readouterr().err)) == (0, False), (command, told)


def run_console(code, capsys):
    """Run each command of a transcript, which must fail in the words shown or else succeed."""
    for exchange in code.split("$ ")[1:]:
        command, *shown = exchange.splitlines()
        errors = [line for line in shown if line.startswith("error:")]
        assert bool(main(words_of(command))) == bool(errors), command
        assert set(errors) <= set(capsys.readouterr().err.splitlines())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("manual"))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != _MEASURED and examples(page)], ids=lambda page: page.name
)
def test_a_pages_examples_run_one_after_another(page, files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    names = python_names()
    for language, code in examples(page):
        if language == "python":
            try:
                exec(compile(code, f"<{page.name}: {code.splitlines()[0]}>", "exec"), names)
            except ModuleNotFoundError as error:
                assert error.name in _OPTIONAL
        elif language == "toml":
            assert tomllib.loads(code)
        else:
            {"sh": run_shell, "console": run_console}[language](code, capsys)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", _BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = _BLOCK.sub("", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.is_file(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_reference_is_that_of_the_code():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python docs/make_reference.py"
