import json
import math
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import offbeat
from offbeat.data.items import Item
from tests.findings import synthetic

# Written by the first release. It is never written again: it stands for the files that users keep.
FORMAT_1 = Path(__file__).with_name("format_1.json")


def parse(text):
    return json.loads(text, parse_constant=pytest.fail)


def reopened(saved, tmp_path):
    path = tmp_path / "saved.json"
    path.write_text(saved if isinstance(saved, str) else json.dumps(saved), "utf-8")
    return offbeat.load(path)


def test_json_is_strict_and_has_the_promised_shape():
    found = synthetic.shop_rules()
    saved = parse(replace(found, parameters={"a": math.inf, "b": [math.nan]}).to_json())
    assert (saved["format"], saved["kind"], saved["data"]["rows"]) == (1, "rules", 100)
    assert saved["parameters"] == {"a": "inf", "b": [None]}
    assert [one["antecedent"] for one in saved["findings"] if one["conviction"] == "inf"] == [
        ["bread"]
    ]
    assert [item["name"] for item in saved["items"]] == ["bread", "butter", "jam", "tea"]


@pytest.mark.parametrize(
    "find",
    [
        synthetic.hostile_rules,
        lambda: offbeat.find_rules(synthetic.shop(), all=True, min_count=99),
        lambda: offbeat.find_anomalies(synthetic.clinic(), holdout=0.3, value="age"),
        lambda: offbeat.find_outliers(synthetic.clinic(), method="statistical"),
        lambda: offbeat.check(synthetic.clinic(), "age>60, not drug=a -> outcome=well"),
    ],
)
def test_what_is_saved_comes_back(find, tmp_path):
    found = find()
    loaded = reopened(found.to_json(), tmp_path)
    assert loaded.to_polars().schema == found.to_polars().schema
    assert list(loaded) == list(found)
    assert loaded.notes == found.notes
    assert loaded.to_json() == found.to_json()


def test_json_holds_no_control_code():
    assert not set(synthetic.hostile_rules().to_json()) & {"\x1b", "\x07", "\x9b"}


def test_saved_bins_are_used_on_new_data(tmp_path):
    old = pl.DataFrame({"age": [*range(20, 60)] * 5, "plan": (["x"] * 21 + ["y"] * 19) * 5})
    found = offbeat.find_rules(old, cuts={"age": [40]}, all=True, min_count=1, target="plan=y")
    loaded = reopened(found.to_json(), tmp_path)
    (antecedent,) = loaded.sections[0].frame["antecedent"][0]
    assert replace(loaded.items[antecedent], name="", closed=None) == Item("", "age", low=40)
    new = pl.DataFrame({"age": [40, 41, 90, 95], "plan": ["y", "y", "y", "x"]})
    (checked,) = offbeat.check(new, loaded)
    assert (checked["count"], checked["antecedent_count"]) == (2, 3)


def test_format_1_opens_whole():
    saved, loaded = parse(FORMAT_1.read_text("utf-8")), offbeat.load(FORMAT_1)
    again = parse(loaded.to_json())
    for name in ("kind", "data", "parameters", "sections", "findings"):
        assert again[name] == saved[name]
    for item, before in zip(again["items"], saved["items"], strict=True):
        assert item.items() >= before.items()
    kinds = {"itemsets", "rules", "anomalies", "exceptions", "rare", "negative", "outliers"}
    assert {finding["kind"] for finding in loaded} == kinds
    assert math.inf in loaded.to_polars()["conviction"]


def test_saved_text_is_kept_and_findings_can_be_deleted(tmp_path):
    saved = parse(synthetic.shop_rules().to_json())
    saved["findings"] = [saved["findings"][2] | {"text": "As an older release put it."}]
    assert reopened(saved, tmp_path).sentences() == ["As an older release put it."]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda saved: saved.update(format=2), "Upgrade offbeat"),
        (lambda saved: saved.pop("format"), "holds no saved findings"),
        (lambda saved: saved.pop("data"), "'data' is missing"),
        (lambda saved: saved["items"].pop(0), "'bread' has no definition"),
        (lambda saved: saved["items"].append({"name": "jam"}), "defined twice"),
        (lambda saved: saved["items"][0].update(column="c"), "not properly defined"),
        (lambda saved: saved["findings"][0].pop("count"), "lacks 'count'"),
        (lambda saved: saved["findings"][0].update(count="3"), "'count' is of the wrong type"),
        (lambda saved: saved["findings"][0].update(count=10**30), "out of range"),
        (lambda saved: saved["findings"][0].update(antecedent="jam"), "wrong type"),
        (lambda saved: saved["findings"][0].update(antecedent=[None]), "wrong type"),
        (lambda saved: saved["findings"][0].update(kind="poems"), "have no section"),
        (lambda saved: saved["sections"][0]["fields"].update(count=[]), "not a type"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(damage, cause, tmp_path):
    saved = parse(synthetic.shop_rules().to_json())
    damage(saved)
    with pytest.raises(offbeat.InputError, match=cause):
        reopened(saved, tmp_path)


def test_a_cut_or_missing_file_is_refused(tmp_path):
    with pytest.raises(offbeat.InputError, match="damaged"):
        reopened(synthetic.shop_rules().to_json()[:-50], tmp_path)
    with pytest.raises(offbeat.InputError, match="Cannot open"):
        offbeat.load(tmp_path / "none.json")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("data.left_out", None),
        ("data.left_out", [1]),
        ("data.columns", "age"),
        ("data.name", "\ud800"),
        ("items.0.label", "\ud800"),
        ("sections.0.parameters.min_support", "5%"),
        ("sections.2.parameters.min_anomaly_count", None),
        ("sections.6.parameters.by", 5),
        ("findings.2.count", None),
        ("findings.14.items", []),
        ("findings.16.reasons", [None]),
        ("findings.16.peers.x", []),
    ],
)
def test_a_wrong_value_anywhere_is_damage(tmp_path, place, value):
    inner = saved = json.loads(Path(__file__).with_name("format_1.json").read_bytes())
    *way, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in way:
        inner = inner[key]
    inner[last] = value
    (tmp_path / "f.json").write_text(json.dumps(saved))
    with pytest.raises(offbeat.InputError, match="is damaged"):
        offbeat.load(tmp_path / "f.json")
