"""The manual's examples run, and print what it says."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from offbeat.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|output)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def flowed(text):
    return " ".join(text.split())


def with_examples(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    on_spark = any("spark" in code for _, code in blocks)
    return pytest.param(page, id=page.stem, marks=[pytest.mark.xdist_group("spark")] * on_spark)


@pytest.mark.parametrize(
    "page", [with_examples(p) for p in PAGES if BLOCK.search(p.read_text("utf-8"))]
)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                # The README's commands begin by installing, which .ci/run does as it is written.
                program, *arguments = shlex.split(line.split("&&")[-1], comments=True)
                if Path(program).name != "pytest":
                    assert Path(program).name == "offbeat"
                    assert main(arguments) == 0, capsys.readouterr().err
        if language != "output":
            printed = flowed(capsys.readouterr().out)
        else:
            for part in code.split("...\n"):
                assert flowed(part) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
