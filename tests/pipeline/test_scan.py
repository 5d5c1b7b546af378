import os
import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import offbeat
from benchmarks import trust
from offbeat import scan
from offbeat.cli import main
from offbeat.kinds.rare.search import Associated
from offbeat.pipeline import scan as scanning
from tests.pipeline.views import is_as_saved

EXAMPLES = Path(__file__).parents[2] / "examples"
KINDS = [
    "constraints",
    "rules",
    "anomalies",
    "exceptions",
    "reversals",
    "rare",
    "negative",
    "subgroups",
    "trends",
    "outliers",
]


def said(found, kind):
    return [finding["text"] for finding in found if finding["kind"] == kind]


def noise(n=2000, **more):
    rng = np.random.default_rng(0)
    return pl.DataFrame({name: rng.choice(list("pqr"), n) for name in "abc"}).with_columns(**more)


def test_every_story_planted_in_the_clinic_is_told():
    found = scan(EXAMPLES / "clinic.csv")
    assert [section.kind for section in found.sections] == KINDS
    assert "it is rash (20 of 20)" in said(found, "anomalies")[0]
    assert said(found, "exceptions")[0].startswith("If first_drug is warfadin")
    assert "unless second_drug is aspirex: then it is bleeding" in said(found, "exceptions")[0]
    assert "age is 540" in said(found, "outliers")[0]
    # The exception's rows are all that makes either drug a group with much bleeding.
    assert not any("_drug" in str(one["items"]) for one in found if one["kind"] == "subgroups")
    assert found.sentences() == scan(EXAMPLES / "clinic.csv", threads=1).sentences()


def test_one_list_ranks_across_kinds_and_top_gives_so_many_of_each(capsys):
    found = scan(EXAMPLES / "clinic.csv")
    in_order = sorted(found, key=lambda finding: finding["rank"])
    assert [finding["rank"] for finding in in_order] == list(range(1, len(found) + 1))
    assert {finding["kind"] for finding in in_order[:4]} >= {"anomalies", "exceptions", "outliers"}
    assert main(["scan", str(EXAMPLES / "clinic.csv")]) == 0
    printed = re.sub(r" \[.*?]", "", " ".join(capsys.readouterr().out.split()))
    assert printed.startswith(" ".join(f"{one['rank']}. {one['text']}" for one in in_order))
    two_each = scan(EXAMPLES / "clinic.csv", top=2)
    assert max(section.frame.height for section in two_each.sections) == 2
    assert sorted(finding["rank"] for finding in two_each) == list(range(1, len(two_each) + 1))


def test_a_story_is_told_once_by_the_kind_that_says_most():
    found = scan(EXAMPLES / "shop.csv")
    for item, kind in [("margarine", "anomalies"), ("south coffee", "negative")]:
        assert [finding["kind"] for finding in found if item in finding["text"]] == [kind]
    assert sum("watch strap" in text for text in found.sentences()) == 1


def test_outliers_with_one_reason_are_listed_once():
    table = noise(size=np.r_[np.arange(1996) % 50, [9000.0] * 4])
    assert [finding["stands_for"] for finding in offbeat.find_outliers(table)] == [4]
    assert sum("9,000" in text for text in scan(table).sentences()) == 1


def test_noise_gives_nothing_significant():
    assert not trust.significant(scan(noise()))


def test_copies_of_a_column_are_left_out_unless_they_are_the_target():
    days = np.arange(2000) // 50
    times = [datetime(2025, 1, 1) + timedelta(int(day), 43_200) for day in days]
    table = noise(time=pl.Series(times), day=days + 0.5)
    found = scan(table)
    assert not said(found, "rules")
    assert "day, which follows time" in " ".join(found.notes)
    table = table.with_columns(late=(pl.col("day") > 30) ^ (pl.col("a") + pl.col("b") == "pq"))
    assert any(
        "late is" in text and "day" in text for text in scan(table, target="day").sentences()
    )


def test_a_code_and_its_name_are_no_finding():
    table = noise().with_columns(name=pl.col("a").replace({"p": "x", "q": "y", "r": "z"}))
    assert not len(scan(table))
    found = scan(table, top=3)
    assert [(one["kind"], one["plain"]) for one in found] == [("constraints", True)]
    rules = offbeat.find_rules(table)
    assert not len(rules)
    assert "`find_constraints` says what restates what" in rules.notes[-1]


def test_accounts_are_peers_and_not_items():
    found = scan(EXAMPLES / "cards.csv", by="card", time="time")
    assert "card 'C007'" in said(found, "outliers")[0]
    assert not any("card is" in f["text"] for f in found if f["kind"] != "outliers")
    assert scan(found.dataset, by="card", time="time").sentences() == found.sentences()
    with pytest.raises(offbeat.OptionError, match="no column 'when'"):
        scan(EXAMPLES / "cards.csv", time="when")


def test_a_narrowed_search_says_so(monkeypatch):
    monkeypatch.setattr(scanning, "_BUDGET", 1)
    anomalies = scan(EXAMPLES / "clinic.csv").sections[KINDS.index("anomalies")]
    assert anomalies.parameters["max_antecedent"] == 1
    assert "150 or more rows with at most 1 condition." in anomalies.notes[-1]


def test_known_findings_may_come_through_a_pipe():
    clinic = EXAMPLES / "clinic.csv"
    found, (out, into) = scan(clinic), os.pipe()
    with os.fdopen(into, "w") as writer:
        writer.write(found.to_json())  # it is far smaller than a pipe's buffer
    with os.fdopen(out):
        pipe = f"/dev/fd/{out}"
        assert scan(clinic, known=pipe).sentences() == scan(clinic, known=found).sentences()


def test_a_saved_scan_is_rechecked_and_then_known(tmp_path):
    found = scan(EXAMPLES / "clinic.csv")
    found.save(tmp_path / "scan.json")
    checked = offbeat.check(EXAMPLES / "clinic.csv", findings=tmp_path / "scan.json")
    assert (len(checked), is_as_saved(checked)) == (len(found) - 1, True)
    assert {finding["verdict"] for finding in checked} == {"holds"}
    again = scan(EXAMPLES / "clinic.csv", known=tmp_path / "scan.json")
    assert set(again.sentences()).isdisjoint(found.sentences()[:-1])


@pytest.mark.parametrize(
    "source",
    [
        [["a"]],
        [["a", "b"]] * 30,
        [[], ["a"]],
        pl.DataFrame({"a": ["x"], "b": [1.5]}),
        pl.DataFrame({"a": ["x"] * 40, "b": [None] * 40}),
    ],
)
def test_tiny_or_constant_data_gives_an_empty_page(source, tmp_path):
    found = scan(source)
    found.save(tmp_path / "report.html")
    assert not len(found)
    assert "Nothing found." in (tmp_path / "report.html").read_text("utf-8")


def test_a_basket_with_a_category_among_its_marks(public):
    found = scan(public / "baskets/supermarket.arff")
    checked = offbeat.check(found.dataset, found)
    assert is_as_saved(checked)


def small_baskets():
    rng = np.random.default_rng(0)
    baskets = [[f"s{item}" for item in rng.choice(60, 4)] for _ in range(2000)]
    return baskets + [["strap", "watch"]] * 30


@pytest.mark.parametrize(("items", "copies"), [(4500, 3), (3000, 200)])
def test_items_on_the_same_rows_are_told_once(items, copies):
    found = offbeat.scan(small_baskets() + [[f"b{i}" for i in range(items)]] * copies)
    assert not any(section.was_stopped for section in found.sections)
    assert sum("b0" in one["text"] for one in found if one["kind"] != "outliers") == 1
    assert any("watch" in text for text in found.sentences())
    assert sum(f"{items:,} items are on exactly the same rows" in note for note in found.notes) == 1


def test_only_items_on_exactly_the_same_rows_stand_for_each_other():
    block = [f"b{i}" for i in range(60)]
    baskets = [*small_baskets(), *[[*block, "near"]] * 30, [*block, "other"], ["near"]]
    found = offbeat.find_rules(baskets, target=["b59", "near"], max_antecedent=1, top=99)
    assert found.notes[0].startswith("60 items are")
    assert "b59" in " ".join(found.sentences())
    every = offbeat.find_rules(baskets, all=True, min_count=31, min_confidence=1, max_antecedent=1)
    assert len(every) == 60 * 59


def test_one_kind_past_its_limit_costs_no_other(monkeypatch, tmp_path):
    def flood(thresholds, length):
        if thresholds.scope.data.n_rows:
            raise offbeat.LimitError("Set max_length.")
        return search(thresholds, length)

    whole, search = offbeat.scan(small_baskets()), Associated.search
    monkeypatch.setattr(Associated, "search", flood)
    found = offbeat.scan(small_baskets())
    assert [one.kind for one in found.sections if one.was_stopped] == ["rare"]
    assert found.sentences() == whole.sentences() != []
    assert "`find_rare`" in " ".join(found.notes)
    assert "max_length" not in " ".join(found.notes)
    for name in ("f.html", "f.csv", "f.json"):
        found.save(tmp_path / name)
    assert "Not finished." in (tmp_path / "f.html").read_text("utf-8")
    assert len(offbeat.check(small_baskets(), tmp_path / "f.json")) > 0
