import io
import logging
import re
import shlex

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from offbeat.cli import progress
from offbeat.present.screen import Screen
from tests.findings import synthetic


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    return Terminal()


def flat(text):
    return " ".join(text.split())


@given(st.lists(st.text("ab(1,漢é", min_size=1, max_size=120), max_size=30))
def test_wrapping_fits_and_loses_nothing(words):
    text = Screen(io.StringIO()).paragraph(" ".join(words), "12. ")
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "".join(text.split()) == "12." + "".join(words)


def test_a_count_is_not_split_over_two_lines():
    text = Screen(io.StringIO()).paragraph("x" * 71 + " (855 of 864).")
    assert text.splitlines()[1] == "(855 of 864)."


def test_only_a_terminal_gets_styles(terminal, monkeypatch):
    assert Screen(terminal).paragraph("a", bold=True) == "\x1b[1ma\x1b[0m\n"
    assert Screen(io.StringIO()).paragraph("a", bold=True) == "a\n"
    monkeypatch.setenv("NO_COLOR", "1")
    assert Screen(terminal).paragraph("a", bold=True) == "a\n"


@pytest.mark.parametrize("more", [[], ["--ignore", "y\x1b[2J"], ["--target", "[bold]\x1b"]])
def test_users_text_stays_text_in_findings_notes_and_errors(more, run):
    synthetic.hostile_table().with_columns(pl.lit(None).alias("e\x1b[2J")).write_csv("bad.csv")
    status, out, err = run("rules", "bad.csv", "--all", "--min-count", "5", *more)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", out + err)
    assert max(map(cell_len, out.splitlines()), default=0) <= 80
    assert status == (2 if more else 0)
    if not more:
        assert "[bold red]markup[/]" in flat(out)
        assert r"\x1b[31mred" in out


def test_weak_evidence_value_folding_and_holdout_are_shown(run):
    rows = [("bread", "butter")] * 54 + [("bread", "jam")] * 6
    table = pl.DataFrame(rows, ["base", "spread"], orient="row").with_columns(price=2.5)
    pl.concat(
        [table, pl.DataFrame({"base": "rice", "spread": ["jam", "oil"] * 5, "price": 1.0})]
    ).write_csv("s.csv")
    out = run("anomalies", "s.csv", "--value", "price", "--ignore", "price").out
    assert re.search(r"\(6 of 6\)\. \[weak evidence; .*value 15\]", flat(out))
    out = run("rules", "clinic.csv", "--holdout", "50%").out
    assert re.search(r"on the holdout: \d+ of \d+\]", flat(out))
    assert re.search(r"stands for \d+ alike", flat(out))


def test_check_shows_a_verdict_and_rows_that_break_the_rule(run):
    out = run("check", "clinic.csv", "drug=a -> outcome=well").out
    broken = synthetic.clinic().with_row_index(offset=1).filter(drug="a", outcome="relapse")
    assert "[verdict: holds]" in out
    assert f"Rows that break it (3 of {broken.height}):" in out
    assert f"{broken['index'][0]} a relapse {broken['patient'][0]}" in flat(out)


def test_nothing_found_says_why_and_is_no_error(run):
    status, out, _ = run("rules", "clinic.csv", "--all", "--min-support", "99%")
    assert status == 0
    assert "--min-support" in out


def test_a_saved_list_is_not_printed_whole(run):
    _, out, err = run("itemsets", "clinic.csv", "--top", "50", "-o", "all.csv")
    assert "... and 30 more in the saved file." in out
    assert "Saved 50 findings to all.csv." in err
    assert pl.read_csv("all.csv").height == 50


def test_scan_gives_commands_that_run(run):
    given = "--ignore patient --cuts age=30,40,50,60,70 --target outcome --exclude ward=north"
    out = "".join(
        run("scan", "clinic.csv", *given.split(), *top).out for top in ([], ["--top", "2"])
    )
    assert max(map(len, out.splitlines())) <= 80
    commands = re.findall(r"^More: (.*)", out.replace("\\\n", ""), re.MULTILINE)
    assert len(commands) > 1
    for command in commands:
        assert "--cuts age=30,40,50,60,70" in command
        assert run(*shlex.split(command)[1:]).status == 0


def test_progress_is_a_passing_bar_on_a_terminal_and_a_line_elsewhere(terminal, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(progress, "_INTERVAL", 0)
    log, piped = logging.getLogger("offbeat"), io.StringIO()
    for stream in (terminal, piped):
        with progress.showing_progress(Screen(stream)):
            log.info("Compiling")
            log.info("Mining [x]", extra={"done": 1, "total": 4})
    assert piped.getvalue() == "Compiling\nMining [x]: 25%\n"
    assert re.search(r"Mining \[x\].* 25%", terminal.getvalue())
    assert "\x1b[?25h" in terminal.getvalue()  # the cursor is given back
    assert log.handlers == []
