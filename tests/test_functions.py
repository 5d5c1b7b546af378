"""The public functions, and what they say to a Python user."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import offbeat
from offbeat import spark
from tools import write_functions

SOURCE = Path(offbeat.__file__).parent
PUBLIC = [getattr(offbeat, name) for name in offbeat.__all__]
FUNCTIONS = [*filter(inspect.isfunction, PUBLIC), spark.write_findings, spark.write_scores]


def test_the_written_functions_follow_the_declarations():
    for path, text in write_functions.modules().items():
        assert path.read_text("utf-8") == text, "Run python -m tools.write_functions."


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_argument_is_explicit_and_documented(function):
    for name, parameter in inspect.signature(function).parameters.items():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert f"\n        {name}: " in function.__doc__
    assert "--" not in function.__doc__


def test_an_unknown_keyword_names_the_nearest():
    with pytest.raises(offbeat.OptionError, match="Did you mean 'min_support'"):
        offbeat.find_rules([["a"]], min_suport=0.1)


def test_notes_keep_both_spellings_when_saved(tmp_path):
    found = offbeat.find_itemsets([["a"], ["b"]], min_count=2)
    found.save(tmp_path / "found.json")
    assert "Lower --min-support or --min-count" in (tmp_path / "found.json").read_text("utf-8")
    assert offbeat.load(tmp_path / "found.json").notes == found.notes
    assert "Lower `min_support` or `min_count`" in found.notes[0]


def test_the_library_spells_no_flag_itself():
    """Only the command knows that `min_count` is written --min-count."""
    spelt = []
    for path in SOURCE.rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        exempt = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]  # docstrings
        for node in ast.walk(tree):
            if isinstance(node, ast.keyword) and node.arg in ("command", "examples"):
                exempt += ast.walk(node)
        texts = [n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in exempt]
        if "cli" not in path.relative_to(SOURCE).parts:
            spelt += [n.value for n in texts if re.search(r"(?<![{-])--[a-z]", str(n.value))]
    assert spelt == []
