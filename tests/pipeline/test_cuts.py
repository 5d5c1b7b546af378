"""Ranges are fitted to their findings, and targets may be comparisons."""

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat import OptionError, find_anomalies, find_exceptions, find_rules, scan
from offbeat.pipeline import cuts
from tests.pipeline.views import is_as_saved


def levels(seed=0, n=4000):
    """Illness sets in above a level of 35, which is no quartile."""
    rng = np.random.default_rng(seed)
    level = rng.gamma(4, 5, n).round(1)
    ill = rng.random(n) < np.where(level > 35, 0.8, 0.01)
    return pl.DataFrame({"level": level, "site": rng.choice(list("abc"), n), "ill": ill})


@pytest.mark.parametrize("seed", range(3))
def test_a_range_moves_to_the_round_edge_where_the_data_changes(seed):
    table = levels(seed)
    first = find_rules(table, target="ill=true")[0]
    above = table.filter(pl.col("level") > 35)
    assert first["antecedent"] == ["level>35"]
    assert (first["count"], first["antecedent_count"]) == (above["ill"].sum(), above.height)


def test_a_fitted_range_is_saved_known_and_gives_its_rows(tmp_path):
    found = scan(levels())
    [i] = [i for i, one in enumerate(found) if "level is over 35" in one["text"]]
    assert found.rows(i)["level"].min() > 35
    found.save(tmp_path / "found.json")
    assert is_as_saved(offbeat.check(levels(), tmp_path / "found.json"))
    assert found[i]["text"] not in scan(levels(), known=found).sentences()


def test_the_users_cuts_and_the_complete_list_never_move():
    assert find_rules(levels(), target="ill=true", cuts={"level": [25]})[0]["antecedent"] == [
        "level>25"
    ]
    every = find_rules(levels(), all=True, min_count=50)
    assert not any("35" in name for one in every for name in one["antecedent"])


def test_a_move_pays_for_the_cuts_that_were_tried(monkeypatch):
    def among_very_many(*arguments):
        move = best_range(*arguments)
        return move and (*move[:2], 1e300)

    best_range = cuts._best_range
    monkeypatch.setattr(cuts, "_best_range", among_very_many)
    assert find_rules(levels(n=1000), target="ill=true")[0]["antecedent"] != ["level>35"]


def test_anomalies_and_exceptions_are_fitted_too():
    assert (
        find_anomalies(levels(), target="ill=false", min_confidence=0.7)[0]["anomaly"] == "level>35"
    )
    rng = np.random.default_rng(0)
    age, drug = rng.integers(0, 100, 6000), rng.choice(list("abcde"), 6000)
    is_bad = np.where((drug == "a") & (age > 80), 0.95, 0.1) > rng.random(6000)
    table = pl.DataFrame({"age": age, "drug": drug, "outcome": np.where(is_bad, "bad", "good")})
    first = find_exceptions(table, target="outcome")[0]
    assert {*first["antecedent"], *first["unless"]} == {"drug=a", "age>80"}


def test_a_typo_is_never_an_edge():
    table = levels().with_columns(pl.col("level").replace(levels()["level"].max(), 4550))
    assert max(offbeat.read(table).items.frame["high"].drop_nulls()) < 35
    assert find_rules(table, target="ill=true")[0]["antecedent"] == ["level>35"]


def departures(n=5000):
    rng = np.random.default_rng(0)
    line, wind = rng.choice(list("abc"), n), rng.uniform(0, 50, n).round()
    delay = (rng.exponential(15, n) + 50 * (line == "a") * rng.random(n)).round(1)
    table = pl.DataFrame({"line": line, "wind": wind, "delay": delay})
    return table.with_columns(late=pl.col("delay") > 15, seconds=pl.col("delay") * 60)


@pytest.mark.parametrize("target", ["delay>60", "delay > 60", "delay"])
def test_a_target_is_a_comparison_or_a_number_and_what_restates_it_is_set_aside(target):
    table = departures()
    found = find_rules(table, target=target)
    assert found[0]["antecedent"] == ["line=a"]
    assert "Set aside, since they restate the `target`: 'late', 'seconds'." in found.notes
    assert not any("late" in text or "seconds" in text for text in found.sentences())
    if ">" in target:
        assert {one["consequent"][0] for one in found} == {"delay>60"}
        assert found[0]["consequent_count"] == (table["delay"] > 60).sum()
        assert any("delay is over 60" in text for text in scan(table, target=target).sentences())


def test_a_comparison_of_no_column_is_refused():
    with pytest.raises(OptionError, match="matches 'dealy>60'"):
        find_rules(departures(), target="dealy>60")
