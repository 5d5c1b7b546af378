"""The reference has the commands, options and defaults that are declared, and no others."""

import inspect
import re
from pathlib import Path

import pytest

import offbeat
from offbeat.cli import main
from offbeat.cli.commands import commands, options_of
from offbeat.text.messages import Interface

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "reference.md").read_text("utf-8")
COMMANDS = commands()


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def rows(page, first_heading):
    """Give the rows of every table that starts with this column, as cells by heading."""
    for table in re.findall(rf"^\| {first_heading} \|.*\n(?:\|.*\n)+", page, re.MULTILINE):
        header, _, *lines = (
            [c.strip() for c in row.split("|")[1:-1]] for row in table.splitlines()
        )
        yield from (dict(zip(header, line, strict=True)) for line in lines)


def commands_in(cell):
    named = quoted(cell)
    assert set(named) <= set(COMMANDS), cell
    return [name for name in COMMANDS if name not in named] if cell.startswith("all") else named


def documented(page):
    """Give each command's options as the page writes them: spelling, default and choices."""
    return sorted(
        (name, usage, row["default"].replace("`", ""), choices_in(row["meaning"]))
        for row in rows(page, "option")
        for name in commands_in(row.get("commands", "all"))
        for usage in quoted(row["option"])
    )


def choices_in(meaning):
    listed = re.search(r": (.* or .*)\.$", meaning)
    return sorted(quoted(listed[1])) if listed else []


def declared():
    return sorted(
        (name, f"{flag} {option.form.placeholder or ''}".strip(), default(option), choices(option))
        for name, command in COMMANDS.items()
        for option in options_of(command)
        for flag in filter(None, [option.short, option.flag])
    )


def default(option):
    """Take the default from the help, which also states those that a miner settles."""
    stated = re.search(r"Default: (.*)\.$", option.explained(Interface.COMMAND))
    return stated[1] if stated else ""


def choices(option):
    """Take the choices from the check or, where they are checked later, from the help."""
    in_help = re.match(r"(\w+, )+\w+ or \w+\.", option.help)
    words = re.split(r", | or ", in_help[0][:-1]) if in_help else ()
    return sorted(getattr(option.form.check, "keywords", {}).get("choices", words))


def test_the_options_are_the_declared_ones():
    assert documented(PAGE) == declared()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("| `--negated` | `rules` |", "| `--inverted` | `rules` |"),
        ("| `--negated` | `rules` |", "| `--negated` | `rules`, `rare` |"),
        ("| `--header`, `--no-header` |", "| `--header` |"),
        ("`--max-unless N` | `exceptions`", "`--max-unless SHARE` | `exceptions`"),
        ("| all but `outliers`, `gate`, `schema` |", "| all |"),
        ("| 65% |", "| 60% |"),
        ("| 0.5 |", "| |"),
        ("`all`, `closed` or `maximal`", "`all` or `closed`"),
    ],
)
def test_a_slip_in_the_page_is_caught(right, wrong):
    assert documented(PAGE.replace(right, wrong)) != documented(PAGE)


def test_the_commands_are_those_of_the_help(capsys):
    assert main(["--help"]) == 0
    listed = capsys.readouterr().out.split("Commands:")[1]
    names = re.findall(r"^  (\w+)", listed, re.MULTILINE)
    assert [quoted(row["command"])[0] for row in rows(PAGE, "command")] == names


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.stem
)
def test_no_page_names_an_option_that_does_not_exist(page):
    flags = {option.flag for command in COMMANDS.values() for option in options_of(command)}
    flags |= {"--help", "--version", "--conf", "--driver-memory"}  # the last two are Spark's
    if page.stem != "code":  # which has the commands of other tools
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", page.read_text("utf-8"))) <= flags


def test_the_python_names_are_the_public_ones():
    cells = [row[heading] for heading in ("function", "error") for row in rows(PAGE, heading)]
    names = {code.split("(")[0] for cell in cells for code in quoted(cell)} - {""}
    classes = set(re.findall(r"^### (Dataset|Schema|Findings)$", PAGE, re.MULTILINE))
    assert names | classes == set(offbeat.__all__)


def test_the_members_exist_and_take_the_keywords_shown():
    data = offbeat.read([["bread", "butter"], ["bread"]])
    owners = {"data": data, "schema": data.schema, "found": offbeat.find_itemsets(data)}
    cells = " ".join(row["member"] for row in rows(PAGE, "member"))
    members = re.findall(r"`(data|schema|found)\.(\w+)([^`]*)`", cells)
    assert members
    for owner, name, arguments in members:
        member = getattr(owners[owner], name)
        for keyword, value in re.findall(r"(\w+)=(\w+)", arguments):
            assert repr(inspect.signature(member).parameters[keyword].default) == value
