"""A finding that names a row says where the row is: its file and line, or its index."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import offbeat
from offbeat.cli import main

ROWS = [("ab"[i % 2], 9000 if i == 122 else 40 + i % 21) for i in range(300)]
LINES = [f"{kind},{size}" for kind, size in ROWS]
TITLED = ["Sizes in May", "", "kind,size", *LINES[:50], "", ",", *LINES[50:]]


def write(path, lines):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def frame():
    return pd.DataFrame(ROWS, columns=["kind", "size"])


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("plain.csv", ["kind,size", *LINES]),
        ("titled.csv", TITLED),
        ("broken.csv", ["kind,size", '"a', f'",{ROWS[0][1]}', *LINES[1:]]),
        ("a.jsonl", ["", *(json.dumps({"kind": kind, "size": size}) for kind, size in ROWS)]),
        ("a.arff", ["@attribute kind {a,b}", "@attribute size numeric", "@data", "% c", *LINES]),
    ],
)
def test_the_line_is_the_one_that_an_editor_shows(name, lines, tmp_path):
    [one] = offbeat.find_outliers(write(tmp_path / name, lines))
    assert (one["row"], one["file"]) == (123, name)
    assert "9000" in lines[one["line"] - 1]


def test_the_terminal_the_rows_and_the_report_say_it(tmp_path, capsys, visit):
    path = write(tmp_path / "may.csv", TITLED)
    assert main(["outliers", str(path)]) == 0
    assert "[line 128 of may.csv]" in capsys.readouterr().out
    found = offbeat.find_outliers(path)
    assert found.rows(0).rows(named=True) == [
        {"kind": "a", "size": "9000", "file": "may.csv", "line": 128}
    ]
    page = visit(found)
    page.click("#open")
    assert page.locator(".remarks").inner_text() == "line 128 of may.csv"
    assert page.locator("td").last.inner_text() == "line 128 of may.csv"


def test_rows_that_their_number_finds_gain_no_column(tmp_path):
    for source in (write(tmp_path / "plain.csv", ["kind,size", *LINES]), frame()):
        assert offbeat.find_outliers(source).rows(0).columns == ["kind", "size"]


def test_among_several_files_it_names_the_one(tmp_path):
    parts = {"jan/data.csv": LINES[:100], "feb/data.csv": LINES[100:]}
    paths = [write(tmp_path / name, ["kind,size", *lines]) for name, lines in parts.items()]
    found = offbeat.find_outliers(paths)
    assert (found[0]["file"], found[0]["line"]) == ("feb/data.csv", 24)
    assert found.without_rows()[0]["file"] is None


def test_a_file_without_lines_counts_records(tmp_path):
    pl.DataFrame([(None, None), *ROWS], ["kind", "size"], orient="row").write_parquet(
        tmp_path / "a"
    )
    assert offbeat.find_outliers(tmp_path / "a")[0]["record"] == 124


def test_a_worksheet_counts_its_empty_rows(tmp_path):
    table = pl.DataFrame(ROWS, ["kind", "size"], orient="row")
    table.write_excel(tmp_path / "book.xlsx", position="B4")
    assert offbeat.find_outliers(tmp_path / "book.xlsx")[0]["line"] == 127


def test_baskets_weights_and_baselines_keep_their_lines(tmp_path):
    usual = write(tmp_path / "usual.txt", ["tea,jam", "tea,bun,egg"] * 50)
    new = write(tmp_path / "new.txt", ["tea,jam", "", "tea,caviar"])
    assert offbeat.find_outliers(new, baseline=usual)[0]["line"] == 3
    counted = write(tmp_path / "n.csv", ["kind,size,n", *(f"{line},2" for line in LINES)])
    assert offbeat.find_outliers(counted, weight="n")[0]["line"] == 124
    lines = [f"{order},{item}" for order in range(300) for item in ("tea", "jam")]
    before = write(tmp_path / "before.csv", ["order,item", *lines])
    long = write(tmp_path / "long.csv", ["order,item", *lines, "300,tea", "300,caviar"])
    [one] = offbeat.find_outliers(long, basket="order", item="item", baseline=before)
    assert (one["row"], one["line"]) == (301, 603)


def test_a_constraint_says_where_its_first_example_is(tmp_path):
    parts = np.random.default_rng(0).integers(100, 900, (300, 2))
    lines = [f"{a},{b},{a + b + 50 * (i == 40)}" for i, (a, b) in enumerate(parts)]
    path = write(tmp_path / "sums.csv", ["Sums", "", "net,tax,gross", *lines])
    [one] = offbeat.find_constraints(path).filter(pl.col("form") == "formula")
    assert "Row 41 has" in one["text"]
    assert (one["row"], one["line"]) == (41, 44)


def test_a_frame_gives_its_index():
    found = offbeat.find_outliers(frame().iloc[100:])
    assert (found[0]["row"], found[0]["index"]) == (23, 122)
    assert found.rows(0)["index"].to_list() == [122]
    assert json.loads(found.to_json())["findings"][0]["index"] == 122


@pytest.mark.parametrize("suffix", ["html", "json", "csv"])
def test_labels_and_folders_that_may_name_people_are_not_saved(suffix, tmp_path):
    labelled = offbeat.find_outliers(frame().set_axis([f"zelda{i}" for i in range(300)]))
    assert labelled[0]["index"] == "zelda122"
    for name, lines in {"who=zelda": LINES[:200], "who=yves": LINES[200:]}.items():
        write(tmp_path / "parts" / name / "part.csv", ["kind,size", *lines])
    parted = offbeat.find_outliers(tmp_path / "parts", ignore="who")
    assert parted[0]["file"] == "who=zelda/part.csv"
    for found in (labelled, parted):
        found.save(tmp_path / f"found.{suffix}")
        assert "zelda" not in (tmp_path / f"found.{suffix}").read_text("utf-8")
