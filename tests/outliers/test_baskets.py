import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.outliers.tables import METHODS


@pytest.fixture(scope="module")
def baskets():
    """Synthetic baskets, of which the first four are odd."""
    rng = np.random.default_rng(0)
    goods = [f"g{n}" for n in range(60)]
    extras = [["printer", "cable"], ["cable"], ["tofu"], ["ham"], []]
    usual = [
        [*map(str, rng.choice(goods, rng.integers(2, 7), replace=False)), *extras[i % 5]]
        for i in range(2_000)
    ]
    return [goods, ["printer", "g1"], ["tofu", "ham", "g2"], ["yak", "emu", "g3"], *usual]


def test_baskets_are_flagged_for_size_company_and_rarity(baskets, flagged):
    found = flagged(baskets)
    assert {row: finding["column"] for row, finding in found.items()} in [
        {0: "size", 1: "cable", 2: item, 3: "items"} for item in ("tofu", "ham")
    ]
    assert found[0]["text"].startswith("Basket 1: the number of items is 60; among all 2,004 ")
    assert found[1]["reasons"] == [
        "cable is absent; among the 401 baskets with printer it is absent only once"
    ]
    assert found[2]["reasons"][0].endswith("present only once, though it is in 401 of all 2,004")
    assert found[3]["reasons"] == [
        "half or more of its items are rare: of all 2,004 baskets, emu is in 1, yak is in 1"
    ]


def test_items_as_common_as_the_rest_are_not_called_rare():
    rng = np.random.default_rng(0)
    old = [["open", *(f"g{n}" for n in rng.choice(30, 4, replace=False))] for _ in range(1_000)]
    least = sorted(
        {good for basket in old for good in basket}, key=lambda g: sum(g in b for b in old)
    )
    (finding,) = offbeat.find_outliers([least[:4]], baseline=old)
    assert not any("rare" in reason for reason in finding["reasons"])


def test_what_a_baseline_never_shows_is_flagged(baskets):
    old = [["open", *basket] for basket in baskets[4:]]
    new = [old[0], [*old[1], "wipe"], old[2][1:], [*old[3], "wipe"]]
    found = offbeat.find_outliers(new, baseline=old)
    assert {finding["reasons"][0]: finding["rows"] for finding in found} == {
        "'wipe' is present, though in none of the 2,000 baseline baskets": [2, 4],
        "'open' is absent, though present in all 2,000 baseline baskets": [3],
    }
    assert not offbeat.find_outliers([*old, *new[:2]])  # among its own rows, an item can be rare


@pytest.mark.parametrize(
    ("method", "rows"),
    [
        ("statistical", [0, 3]),
        ("categorical", [1, 2, 3]),
        ("contextual", [1, 2]),
        ("distance", [0]),
    ],
)
def test_each_method_finds_its_own_kind(baskets, method, rows, flagged):
    assert sorted(flagged(baskets, method=method)) == rows


@pytest.mark.parametrize("method", METHODS)
def test_a_basket_scores_the_same_alone_as_in_a_batch(baskets, method, scored):
    options = {"method": method, "baseline": offbeat.read(baskets[4:600])}
    batch = scored([*baskets[:10], []], **options)["score"]
    assert batch.is_finite().all()
    for row in (2, 3, 7):
        assert scored([baskets[row]], **options)["score"][0] == batch[row]


def test_long_data_is_judged_by_basket(baskets):
    lines = [(f"i{n:04}", item) for n, basket in enumerate(baskets) for item in basket]
    table = pl.DataFrame(lines, ["invoice", "sku"], orient="row")
    found = offbeat.find_outliers(table, basket="invoice", item="sku")
    assert sorted(found.rows(i)["invoice"][0] for i in range(len(found))) == [
        f"i{n:04}" for n in range(4)
    ]


def test_accounts_need_a_table(baskets):
    with pytest.raises(offbeat.OptionError, match="`by` needs a table"):
        offbeat.find_outliers(offbeat.read(baskets), by="card")


def test_saved_findings_still_speak_of_baskets(baskets, tmp_path):
    offbeat.find_outliers(baskets).save(tmp_path / "found.json")
    assert offbeat.load(tmp_path / "found.json").to_polars()["text"].str.starts_with("Basket").all()


@pytest.mark.parametrize("method", ["auto", "distance"])
def test_long_data_names_a_basket_unless_rows_are_left_out(baskets, method, tmp_path):
    lines = [(f"INV{n}", item) for n, basket in enumerate(baskets) for item in basket]
    long = pl.DataFrame([(None, "g1"), *lines], ["invoice", "item"], orient="row")
    found = offbeat.find_outliers(long, method=method)
    assert any(text.startswith("Basket 1 (invoice=INV0): ") for text in found.sentences())
    found.save(tmp_path / "saved.json")
    for one in (found, offbeat.load(tmp_path / "saved.json")):
        assert "INV" not in one.without_rows().to_json()
