"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex

import pytest
from support.data import ROOT
from support.launch_reader import declared_arguments

from tracking_nodes.cli.main import _parser

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page, start):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    lines = (line.removeprefix("ros2 run tracking_nodes ") for line in lines)
    return [
        shlex.split(line, comments=True)[len(start.split()) :]
        for line in lines
        if line.startswith(start)
    ]


def pages(having):
    found = [page for page in PAGES if having(page)]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


@pages(lambda page: blocks(page, "python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("".join(blocks(page, "python")), page, "exec"), {"__name__": "__main__"})


@pages(lambda page: page.parent.name == "guides" and commands(page, "tracking-nodes"))
def test_a_guides_commands_run_on_the_simulator(page, cli):
    runnable = [
        words
        for words in commands(page, "tracking-nodes")
        if re.search(r"sim:|info ", " ".join(words))
    ]
    assert {cli(*words)[0] for words in runnable} == {0}


@pages(lambda page: commands(page, "tracking-nodes"))
def test_commands_have_the_options_that_are_shown(page):
    for words in commands(page, "tracking-nodes"):
        # Square brackets round an option make it a synopsis.
        if not any(word.startswith("[-") for word in words):
            assert _parser().parse_args(words).command == words[0]


@pages(lambda page: commands(page, "ros2 launch tracking_nodes"))
def test_launch_files_have_the_arguments_that_are_shown(page):
    for file, *given in commands(page, "ros2 launch tracking_nodes"):
        known = declared_arguments(ROOT / "launch" / file)
        if (ROOT / "config" / file.replace(".launch.xml", ".yaml")).exists():
            known += declared_arguments(ROOT / "launch/robot.launch.xml")
        assert {word.partition(":=")[0] for word in given} <= set(known)


@pages(lambda page: True)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in titles
            ]
