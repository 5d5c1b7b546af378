import polars as pl
import pytest

import offbeat
from offbeat.findings import tables
from offbeat.results import Findings
from tests.findings import synthetic


@pytest.fixture(scope="module")
def rules():
    return synthetic.shop_rules()


@pytest.fixture(scope="module")
def mixed(rules):
    itemsets = offbeat.find_itemsets(rules.dataset, min_count=24)
    return Findings.of("scan", rules.dataset, [*itemsets.sections, *rules.sections], {})


def rule(found, antecedent, consequent):
    sides = [(one["antecedent"], one["consequent"]) for one in found]
    return sides.index(([antecedent], [consequent]))


def test_a_finding_is_a_dict_of_names_and_counts(rules):
    finding = rules[rule(rules, "butter", "bread")]
    assert list(finding)[:2] == ["kind", "text"]
    assert (finding["kind"], finding["count"], finding["antecedent_count"]) == ("rules", 30, 40)
    assert finding["confidence"] == 0.75
    assert "30 of 40" in finding["text"]


def test_every_way_to_look_agrees(rules):
    listed = list(rules)
    assert len(listed) == len(rules) == 6
    assert listed == rules.to_polars().to_dicts() == list(rules[:]) == [rules[i] for i in range(6)]
    assert listed == rules.to_pandas().to_dict("records")
    assert rules.sentences() == [finding["text"] for finding in listed]
    assert rules[-1] == listed[-1]


@pytest.mark.parametrize("i", [6, -7])
def test_an_index_past_the_end_is_an_index_error_of_offbeat(rules, i):
    with pytest.raises(IndexError, match="there are 6") as caught:
        rules.rows(i)
    assert isinstance(caught.value, offbeat.OffbeatError)


def test_sections_share_one_table_and_one_numbering(mixed, rules):
    table = mixed.to_polars()
    assert table["kind"].to_list() == ["itemsets"] * 7 + ["rules"] * 6
    assert table["confidence"].null_count() == 7
    assert mixed[7] == rules[0]
    assert mixed.rows(7).equals(rules.rows(0))


def test_batches_do_not_show(mixed, monkeypatch, tmp_path):
    def everything():
        mixed.save(tmp_path / "f.csv")
        mixed.save(tmp_path / "f.parquet")
        parquet = pl.read_parquet(tmp_path / "f.parquet").to_dicts()
        return list(mixed), mixed.to_json(), (tmp_path / "f.csv").read_text(), parquet

    whole = everything()
    monkeypatch.setattr(tables, "BATCH", 2)
    assert everything() == whole


def test_rows_are_those_behind_the_pattern(rules):
    rows = rules.rows(rule(rules, "jam", "butter"))
    assert [sorted(basket) for basket in rows.to_series().to_list()] == [["butter", "jam"]] * 10


def test_after_check_rows_are_those_that_break_the_rule():
    data = synthetic.clinic()
    checked = offbeat.check(data, "drug=a -> outcome=well")
    assert (checked[0]["kind"], checked[0]["checked"]) == ("check", "rules")
    assert checked.rows(0).equals(data.filter(drug="a", outcome="relapse"))


def test_an_outlier_gives_its_own_row():
    data = synthetic.clinic()
    found = offbeat.find_outliers(data, method="statistical")
    assert found[0]["row"] == 7
    assert found.rows(0).equals(data[6])


def test_an_outlier_of_long_data_gives_the_lines_of_its_basket():
    lines = pl.DataFrame({"order": ["x", "y", "x", "y", "z"], "sku": ["a", "b", "c", "a", "a"]})
    found = offbeat.find_outliers(lines, basket="order", item="sku", all=True)
    assert [found.rows(i)["sku"].to_list() for i in range(3)] == [["a", "c"], ["b", "a"], ["a"]]


def test_loaded_findings_say_how_to_get_rows(rules, tmp_path):
    rules.save(tmp_path / "f.json")
    with pytest.raises(offbeat.OffbeatError, match=r"offbeat\.check"):
        offbeat.load(tmp_path / "f.json").rows(0)


def test_nothing_found_keeps_its_fields_and_says_why(rules):
    nothing = offbeat.find_rules(synthetic.shop(), all=True, min_count=99)
    assert (len(nothing), list(nothing), nothing.sentences()) == (0, [], [])
    assert nothing.to_polars().schema == rules.to_polars().schema
    assert nothing.notes[0] in repr(nothing)


def test_the_repr_holds_no_control_code():
    found = offbeat.find_itemsets([[synthetic.ESCAPE]], min_count=1)
    assert r"\x1b[31mred\x9b" in repr(found)
    assert "\x1b" not in repr(found)
