"""An outlier of several lines points to the line at fault."""

import numpy as np
import pytest

import offbeat
from offbeat.cli import main
from offbeat.findings.faults import records_at_fault
from tests.present.pages import cards

USUAL = ["open", "read", "check", "write", "close"]
LOG = {"basket": "session", "item": "event", "order": "step"}


def log(path, odd, usual=(USUAL,)):
    """Write sessions whose lines are shuffled, so that no line's place says anything."""
    sessions = [*usual * (600 // len(usual)), odd]
    lines = [f"s{i},{event},{n}" for i, own in enumerate(sessions) for n, event in enumerate(own)]
    lines = ["session,event,step", *np.random.default_rng(0).permutation(lines)]
    path.write_text("\n".join(lines) + "\n")
    return lines


@pytest.mark.parametrize(
    ("odd", "words", "line"),
    [
        (["open", "read", "crash", "check", "write", "close"], "it has crash", "crash,2"),
        (["open", "read", "write", "check", "close"], "after check comes close", "close,4"),
        (["open", "read", "write", "close"], "after read comes write", "read,1"),
        (["open", "read", "check"], "it stops after check", "check,2"),
        (["open|read", "check|crash|write", "close"], "it has crash", "check|crash|write,1"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"all": True, "top": 1}])
def test_a_log_gives_the_line_of_the_odd_step(odd, words, line, options, tmp_path):
    lines = log(tmp_path / "log.csv", odd)
    [one] = offbeat.find_outliers(tmp_path / "log.csv", **LOG, **options)
    assert words in one["reasons"][0]
    assert lines[one["line"] - 1] == f"s600,{line}"


@pytest.mark.parametrize(
    ("odd", "words", "line"),
    [
        (["open", "wait", "look", "wait", "close"], "sign", "look,2"),
        (["open", "look", "sign", "wait", "look", "sign", "wait", "close"], "twice", "sign,5"),
    ],
)
def test_a_step_that_is_missing_or_repeated_is_found_where_each_step_is_usual(
    odd, words, line, tmp_path
):
    usual = [
        ["open", *before, "look", "sign", "wait", *after, "close"]
        for before in ([], ["wait"], ["look", "wait"])
        for after in ([], ["look", "wait"])
    ]
    lines = log(tmp_path / "log.csv", odd, usual)
    [one] = offbeat.find_outliers(tmp_path / "log.csv", **LOG)
    assert words in one["reasons"][0]
    assert "position" not in one["reasons"][0]
    assert lines[one["line"] - 1] == f"s600,{line}"


def test_the_terminal_and_the_report_give_that_line(tmp_path, capsys, visit):
    path = tmp_path / "log.csv"
    line = log(path, ["open", "read", "check", "crash", "write", "close"]).index("s600,crash,3") + 1
    main(["outliers", str(path), *(f"--{name}={column}" for name, column in LOG.items())])
    assert f"line {line} of log.csv" in " ".join(capsys.readouterr().out.split())
    page = visit(offbeat.find_outliers(path, **LOG))
    assert f"line {line} of log.csv" in cards(page).first.inner_text()


def test_a_basket_gives_the_line_of_its_odd_item_and_not_of_its_return(tmp_path):
    usual = [f"{order},{item},1" for order in range(300) for item in ("tea", "jam")]
    new = ["300,tea,1", "301,tea,1", "300,caviar,-1", "300,jam,1", "300,caviar,2"]
    for name, lines in {"before.csv": usual, "new.csv": new}.items():
        (tmp_path / name).write_text("\n".join(["order,item,n", *lines]) + "\n")
    found = offbeat.find_outliers(
        tmp_path / "new.csv",
        basket="order",
        item="item",
        quantity="n",
        baseline=tmp_path / "before.csv",
    )
    # The second basket lacks jam, which no line of it is to blame for.
    assert {one["row"]: one["line"] for one in found} == {1: 6, 2: 3}
    frame = found.sections[0].frame.sort("row")
    assert records_at_fault(frame, found.dataset).to_list() == [4, None]
