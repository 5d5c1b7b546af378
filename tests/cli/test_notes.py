"""The terminal opens with a line or two, and keeps the details for --verbose."""

import io
import logging
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import offbeat
from offbeat.cli.progress import showing_progress
from offbeat.pipeline.scan import _with_findings
from offbeat.present.screen import Screen
from offbeat.present.terminal import listing
from offbeat.text.messages import Interface, essentials

OPENING = "sales.csv: a table of 60 rows and 5 columns."
ORDERS = pl.DataFrame({"order": [1, 1, 2, 2], "product": ["tea", "jam"] * 2})


def flat(text):
    return " ".join(text.split())


@pytest.fixture
def sales(run):
    lines = ["day;paid;shop;profit;weight"]
    for i in range(60):
        day, numbers = f"2024-{i % 12 + 1:02}-{i % 20 + 1:02}", f"{i * i % 97};{i * 7 % 53}"
        lines.append(f"{day};{day.replace('2024', '2025')};{'ab'[i % 2]};{numbers}")
    Path("sales.csv").write_text("\n".join(lines))
    return lines


@pytest.fixture
def opened(run, monkeypatch):
    """Give what a command says before it searches."""

    def stop(*_):
        raise offbeat.OffbeatError("Stopped.")

    monkeypatch.setattr("offbeat.calls._refuse_lists", stop)
    return lambda line: flat(run(*line.split()).err).removesuffix(" Error: Stopped.")


@pytest.mark.usefixtures("sales")
def test_the_opening_names_the_roles_that_a_command_uses(opened):
    assert opened("rules sales.csv") == OPENING
    assert opened("scan sales.csv").startswith(f"{OPENING} Time: 'day' (--time). Outcome: '")
    assert "'profit'" in opened("scan sales.csv")
    assert "profit" not in opened("scan sales.csv --exclude profit")
    own = "sales.csv --time paid --target shop=a"
    assert opened(f"trends {own}").endswith("Time: 'paid' (--time). Outcome: 'shop=a' (--target).")
    assert opened(f"subgroups {own}") == f"{OPENING} Outcome: 'shop=a' (--target)."
    assert "Time: none found (--time)." in opened("scan clinic.csv")


@pytest.mark.parametrize(("layout", "noun"), [("baskets", "item"), ("sequences", "event")])
def test_baskets_and_sequences_have_no_roles(layout, noun, opened):
    Path("b.csv").write_text("a,b\nb,c,d\na\n")
    said = opened(f"scan b.csv --layout {layout}")
    assert said == f"b.csv: 3 {layout} with 4 distinct {noun}s (--layout)."


@pytest.mark.usefixtures("sales")
def test_verbose_and_schema_give_every_note_on_reading(opened):
    notes = offbeat.read("sales.csv").notes_for(Interface.COMMAND)
    assert len(notes) > 2
    assert opened("rules sales.csv --verbose") == " ".join([OPENING, *notes])
    assert opened("schema sales.csv") == " ".join(notes)


def test_what_was_lost_is_always_said_and_briefly(sales, opened):
    sales[5] = sales[5].rsplit(";", 2)[0] + ";ask;heavy"
    Path("sales.csv").write_text("\n".join(["Sales report", "", *sales]))
    said = opened("rules sales.csv")
    assert "Skipped 1 line above the data" in said
    assert said.endswith("so taken as unknown: 1 cell in 'profit'; 1 cell in 'weight'.")
    assert "'heavy'" in opened("rules sales.csv --verbose")


def test_details_of_a_search_are_said_if_asked_for_or_if_nothing_is_listed(run):
    assert "that occur in" not in run("negative", "clinic.csv").out
    assert "that occur in" in run("negative", "clinic.csv", "--verbose").out
    assert "that occur in" in run("negative", "clinic.csv", "--json").out
    Path("even.csv").write_text("a,b\n" + "x,p\nx,q\ny,p\ny,q\n" * 20)
    assert "that occur in" in run("negative", "even.csv").out


@pytest.mark.usefixtures("run")
def test_cases_are_said_only_where_they_are_few():
    found = offbeat.find_rules("clinic.csv", unit="age")
    [section] = found.sections

    def said(cases, *, verbose=False):
        own = replace(section, frame=section.frame.with_columns(unit_count=cases))
        screen, result = Screen(io.StringIO()), replace(found, sections=(own,))
        text = flat("".join(listing(result, screen, most=None, commands={}, verbose=verbose)))
        return " cases]" in text or " cases;" in text, "Tests count each" in text

    assert said(pl.lit(2)) == (True, True)
    assert said(pl.col("count")) == (False, False)
    assert said(pl.col("count"), verbose=True) == (True, True)


def test_lines_as_baskets_are_said_only_with_a_finding_about_them():
    found = offbeat.find_itemsets(lines := offbeat.read(ORDERS, basket="order", item="product"))
    [section] = found.sections
    empty = replace(found, sections=(replace(section, frame=section.frame.clear()),))
    assert essentials(_with_findings(found, lines).sections[0].notes)
    assert not essentials(_with_findings(empty, lines).sections[0].notes)


def test_an_empty_scan_says_what_to_try(run):
    Path("even.csv").write_text("a,b\n" + "x,p\nx,q\ny,p\ny,q\n" * 20)
    out = flat(run("scan", "even.csv").out)
    assert out.startswith("Nothing stands out.")
    assert "--target" in out


def test_a_short_run_leaves_no_progress_in_a_pipe(sales):
    piped = io.StringIO()
    with showing_progress(Screen(piped)):
        offbeat.read("sales.csv")
        logging.getLogger("offbeat").info("Mining", extra={"done": 1, "total": 4})
    assert not piped.getvalue()
