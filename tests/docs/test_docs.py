import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.repo import command
from tools import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "testbench" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_has_every_command_and_key():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, "run `python -m tools.reference`"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    assert [link for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose) if not (page.parent / link).exists()] == []


def test_the_tutorial_s_commands_print_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "tests")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tests@example.com")
    sessions = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL))
    for step in re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]:
        line, *shown = step.splitlines()
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(arguments[0])
        elif program == "driftkit":
            done = command(*arguments)
            assert done.code == int("  HELD  " in step), done.text
            assert [each for each in shown if each not in done.text] == [], done.text
        else:
            subprocess.run(line, shell=True, check=True, capture_output=True)
    assert ".net" in Path("sources/shop.yml").read_text("utf-8")
