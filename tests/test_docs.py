"""The manual's examples run, and print what it says.

An `output` block is part of what the code before it prints, and a `notes` block is part of what
that writes to standard error. A line of `...` skips some text. A command exits with 0, unless its
comment says otherwise.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from offbeat.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|output|notes)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def flowed(text):
    return " ".join(text.split())


def is_on_spark(page):
    return any("spark" in code for _, code in BLOCK.findall(page.read_text("utf-8")))


def with_examples(page):
    marks = [pytest.mark.xdist_group("spark")] * is_on_spark(page)
    return pytest.param(page, id=page.stem, marks=marks)


@pytest.fixture
def spark_if_needed(page):
    """Skip a page that needs Spark where there is none, and leave no session for other tests."""
    if not is_on_spark(page):
        yield
        return
    sql = pytest.importorskip("pyspark.sql", reason="No PySpark", exc_type=ImportError)
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    before = sql.SparkSession.getActiveSession()
    yield
    if not before and (started := sql.SparkSession.getActiveSession()):
        started.stop()


@pytest.mark.parametrize(
    "page", [with_examples(p) for p in PAGES if BLOCK.search(p.read_text("utf-8"))]
)
@pytest.mark.usefixtures("spark_if_needed")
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
                    assert main(arguments) == line.endswith("# exits with 1"), (
                        capsys.readouterr().err
                    )
        if language in ("sh", "python"):
            printed = dict(zip(("output", "notes"), capsys.readouterr(), strict=True))
        else:
            for part in re.split(r"^\.\.\.$", code, flags=re.MULTILINE):
                assert flowed(part) in flowed(printed[language])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
