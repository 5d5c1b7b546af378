"""Each of an outlier's reasons has its picture, under the same rules as the first."""

import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from tests.present.pages import cards
from tests.present.test_pictures import BY, START, more, purchases


def patients():
    """One is far out in both numbers, and is alone in its ward."""
    rng = np.random.default_rng(0)
    usual = {"age": rng.normal(50, 5, 2000).round(), "pulse": rng.normal(70, 5, 2000).round()}
    table = pl.DataFrame(usual | {"ward": rng.choice(["east", "west"], 2000)})
    return table, pl.DataFrame({"age": [540.0], "pulse": [300.0], "ward": ["Zq Quirke"]})


@pytest.fixture
def found():
    usual, odd = patients()
    return offbeat.find_outliers(odd, baseline=usual)


@pytest.fixture
def saved(found, tmp_path):
    found.save(tmp_path / "found.json")
    return tmp_path / "found.json"


@pytest.mark.parametrize("is_loaded", [False, True])
def test_each_reason_is_drawn(found, saved, is_loaded, visit):
    found = offbeat.load(saved) if is_loaded else found
    assert len(found[0]["reasons"]) == 3
    one = cards(visit(found)).first
    one.locator("summary").first.click()
    one.locator("figcaption").nth(2).wait_for()
    captions = one.locator("figcaption").all_text_contents()
    assert [text.split(",")[0] for text in captions] == [r.split()[0] for r in found[0]["reasons"]]
    assert all(words in one.inner_text() for words in ("row: 540", "row: 300", "◀ this row"))
    assert len({trace.yaxis for trace in found.plot(0).data}) == 3


def test_a_later_picture_has_the_alias_or_is_dropped(tmp_path):
    usual, odd = patients()
    found = offbeat.find_outliers(odd, baseline=usual, personal=["ward", "pulse", "age"])
    assert {one["form"] for one in (found[0]["peers"], *found[0]["more_peers"])} == {
        "histogram",
        "categories",
    }
    found.save(tmp_path / "whole.json")
    for one in (found, offbeat.load(tmp_path / "whole.json")):
        text = one.without_rows().to_json()
        assert "Quirke" not in text
        assert '"histogram"' not in text
    assert '"categories"' in found.without_rows().to_json()


def test_without_rows_no_timeline_is_left():
    extra = more(START + timedelta(40, hours=3), amount=900.0, city="Oslo")
    found = offbeat.find_outliers(pl.concat([purchases(), extra]), **BY)
    assert "timeline" in [one["form"] for one in found[0]["more_peers"]]
    assert '"timeline"' not in found.without_rows().to_json()


@pytest.mark.parametrize(("key", "value"), [("y", [1.0] * 50), ("label", None), ("column", 5)])
def test_a_damaged_later_picture_is_refused(saved, key, value):
    content = json.loads(saved.read_text())
    content["findings"][0]["more_peers"][0][key] = value
    saved.write_text(json.dumps(content))
    with pytest.raises(offbeat.InputError, match="is damaged"):
        offbeat.load(saved)
