"""Sprees, limits, repeats and prominent accounts, on synthetic ledgers with dates and no times."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat

BY = {"by": "card", "time": "date"}
START = datetime(2025, 1, 1)


def lines(cards, days, merchants, amounts):
    """Any of the four may be one value for all."""
    parts = np.broadcast_arrays(cards, days, merchants, amounts)
    return pl.DataFrame(
        {
            "card": [f"c{card}" for card in parts[0]],
            "date": [START + timedelta(int(day)) for day in parts[1]],
            "merchant": [f"m{merchant}" for merchant in parts[2]],
            "amount": parts[3].astype(float).round(2),
        }
    )


@pytest.fixture(scope="module")
def ledger():
    rng, n = np.random.default_rng(0), 8_000
    places = (rng.integers(size, size=n) for size in (100, 360, 300))
    return lines(*places, rng.lognormal(5.5, 0.7, n))


def found_in(ledger, *planted, **options):
    """Give the findings, with the planted rows first in the table."""
    return offbeat.find_outliers(pl.concat([*planted, ledger]), **BY | options)


def test_a_spree_is_one_finding_with_its_rows_dates_and_money(ledger):
    spree = lines(7, [400] * 2 + [401] * 2 + [402] * 2, range(6), np.linspace(1_200, 1_700, 6))
    first = found_in(ledger, spree)[0]
    assert sorted(first["rows"]) == [1, 2, 3, 4, 5, 6]
    assert (first["first_date"], first["last_date"]) == ("2026-02-05", "2026-02-07")
    assert first["amount"] == pytest.approx(8_700)
    said = "it is one of 6 rows with card 'c7' from 2026-02-05 to 2026-02-07"
    assert first["reasons"][0].startswith(f"{said}, whose amount comes to 8,700")


def test_money_alone_makes_a_spree_and_its_reason_is_true(ledger):
    found = found_in(ledger, lines(7, [400, 401, 402], range(3), [1_900, 2_000, 2_100]))
    others = ledger.filter(card="c7")
    days = (others["date"].max() - others["date"].min()).days + 1
    usual = f"the account's {others.height} other rows, over {days} days, come to "
    assert sorted(found[0]["rows"]) == [1, 2, 3]
    assert f"{usual}{round(others['amount'].sum(), 2):,}" in found[0]["reasons"][0]


@pytest.mark.parametrize("slight", [12.5, -300])
def test_a_sprees_sentence_and_its_finding_have_the_same_rows(ledger, slight):
    found = found_in(ledger, lines(7, 400, range(3), [9_400, 8_900, slight]))
    first, total = found[0], 18_300 + slight
    assert (sorted(first["rows"]), first["stands_for"], first["amount"]) == ([1, 2, 3], 3, total)
    assert found.rows(0)["amount"].sum() == total
    assert (
        f"one of 3 rows with card 'c7' on 2026-02-05, whose amount comes to {total:,}"
        in first["text"]
    )
    assert ("(18,300 before refunds)" in first["text"]) == (slight < 0)
    assert "In all" not in first["text"]


def test_a_spree_that_outlasts_three_days_is_told_whole(ledger):
    first = found_in(ledger, lines(7, range(400, 408), range(8), np.arange(8) + 3_000))[0]
    assert sorted(first["rows"]) == list(range(1, 9))
    assert "one of 8 rows with card 'c7' from 2026-02-05 to 2026-02-12" in first["text"]


def test_the_money_at_stake_ranks(ledger):
    small = lines(1, 400, range(40), np.linspace(3, 5, 40))
    large = lines(2, 400, range(10), np.linspace(800, 900, 10))
    found = found_in(ledger, small, large, lines([3], 400, 0, 90_000))
    assert [finding["stands_for"] for finding in found][:2] == [1, 10]
    assert 40 in [finding["stands_for"] for finding in found][2:]


def test_a_reason_has_no_hours_where_the_dates_have_none(ledger):
    first = found_in(ledger, lines(7, 400, range(15), np.linspace(200, 300, 15)))[0]
    days = ledger.filter(card="c7")["date"].n_unique()
    assert first["text"].endswith(
        ": it is one of 15 rows with card 'c7' on 2026-02-05, whose amount comes to 3,750; "
        f"on the account's {days} other days with rows, the median number is 1."
    )


def test_what_is_routine_for_the_merchant_is_no_burst(ledger, flagged):
    fees = [lines(card, 30 * card, 999, np.linspace(90, 110, 20)) for card in range(8)]
    assert set(range(20)) <= set(flagged(pl.concat([fees[0], ledger]), **BY))
    assert min(flagged(pl.concat([*fees, ledger]), **BY), default=160) >= 160


def test_a_payment_made_twice_is_flagged_unless_it_is_regular(ledger, flagged):
    twice = lines(7, [400, 403], 5, 811.37)
    found = flagged(pl.concat([twice, ledger]), **BY)
    assert found[0]["reasons"] == found[1]["reasons"]
    assert found[0]["reasons"][0].endswith("whose amount is 811.37; it may be a repeated payment")
    weekly = lines(7, range(400, 440, 7), 5, 811.37)
    elsewhere = lines(8, [400, 403], [5, 6], 822.37)
    assert min(flagged(pl.concat([weekly, elsewhere, ledger]), **BY), default=8) >= 8


@pytest.fixture(scope="module")
def limited(ledger):
    """What would pass 1,000 is kept just under it."""
    under = np.random.default_rng(1).uniform(961, 1_000, ledger.height).round(2)
    amount = pl.col("amount")
    return ledger.with_columns(amount=pl.when(amount > 1_000).then(under).otherwise(amount))


def test_a_limit_is_found_only_where_amounts_bunch_under_it(ledger, limited):
    n = limited.filter(pl.col("amount") > 960).height
    note = f"amount bunches under 1,000, which looks like a limit: {n} rows are over 960 and"
    assert note in " ".join(found_in(limited).notes)
    for other in (ledger, ledger.filter(pl.col("amount") <= 1_000)):
        assert "limit" not in " ".join(found_in(other).notes)


def test_a_purchase_split_to_stay_under_the_limit(limited):
    found = found_in(limited, lines(7, 400, 5, [700, 650]), lines(8, 400, [5, 6], [700, 650]))
    (split,) = (finding for finding in found if finding["row"] <= 4)
    assert split["rows"] == [1, 2]
    assert split["reasons"][0].endswith(
        "whose amount is 400 to 1,000; they come to 1,350, as if split to stay under that limit"
    )


def test_an_account_that_bunches_under_the_limit(limited):
    habit = lines(7, range(0, 360, 9), range(40), np.linspace(965, 999, 40))
    first = found_in(limited, habit)[0]
    assert set(first["rows"]) >= set(range(1, 41))
    assert "and amount over 960 and at most 1,000, just under" in first["text"]


def test_merchants_are_judged_beside_cards_in_one_run(ledger, scored):
    table = pl.concat([lines(range(15), 200, 42, np.linspace(300, 500, 15)), ledger])
    assert not scored(table, **BY)["flagged"][:15].any()
    found = offbeat.find_outliers(table, **BY, also_by="merchant")
    assert set(found[0]["rows"]) >= set(range(1, 16))
    assert "rows with merchant 'm42'" in found[0]["text"]
    assert "m42" not in found.without_rows().to_json()
    each = (scored(table, by=by, time="date")["score"] for by in ("card", "merchant"))
    both = scored(table, **BY, also_by="merchant")
    assert both["score"].to_list() == np.maximum(*(one.to_numpy() for one in each)).tolist()
    assert found.parameters["flagged"] == both["flagged"].sum()
    with pytest.raises(offbeat.OptionError, match="`also_by` adds to `by`"):
        offbeat.find_outliers(table, also_by="merchant")


@pytest.mark.parametrize("busy", ["failed", None])
def test_the_address_behind_half_of_the_failed_logins(busy):
    rng = np.random.default_rng(0)
    hosts = [f"h{host}" for host in rng.integers(200, size=6_000)] + ["h7"] * 300
    results = rng.choice(["ok", "failed"], len(hosts), p=[0.95, 0.05])
    results[6_000:] = busy or results[6_000:]
    table = pl.DataFrame({"host": hosts, "result": results})
    found = offbeat.find_outliers(table, by="host")
    prominent = [finding for finding in found if "nine in ten" in finding["text"]]
    assert len(prominent) == bool(busy)  # a host that is merely busy is not
    if busy:
        failed = table.filter(result="failed")
        own = failed.filter(host="h7").height
        assert found[0]["stands_for"] == own
        assert f"one of {own} rows with host 'h7' and result 'failed'; " in found[0]["text"]
        assert f"the 200 accounts have {failed.height} such rows between them" in found[0]["text"]


@pytest.mark.parametrize(("ok", "failed", "bad"), [("ok", "no", "locked"), (200, 401, 401)])
def test_one_bad_address_is_the_only_finding_however_outcomes_are_written(ok, failed, bad):
    rng = np.random.default_rng(0)
    hosts = [f"h{host}" for host in rng.integers(100, size=6_000)] + ["new"] * 250
    results = [failed if draw < 0.05 else ok for draw in rng.random(6_000)]
    for own in {failed, bad}:
        table = pl.DataFrame({"host": hosts, "status": results + [own] * 250})
        (finding,) = offbeat.find_outliers(table, by="host")
        assert sorted(finding["rows"]) == list(range(6_001, 6_251))


def test_spending_may_be_written_as_negative_numbers(limited):
    planted = lines(7, 400, range(6), np.linspace(900, 950, 6)), lines(8, 400, 5, [700, 650])
    found = found_in(limited, *planted)
    negated = found_in(*(t.with_columns(-pl.col("amount")) for t in (limited, *planted)))
    assert [one["rows"] for one in list(negated)[:3]] == [one["rows"] for one in list(found)[:3]]
    assert "whose amount comes to -5,550;" in negated[0]["text"]


def test_a_spree_is_found_in_a_single_account(ledger):
    spree = lines(7, np.repeat([400, 401, 402], 4), range(12), np.linspace(1_200, 1_700, 12))
    assert sorted(found_in(ledger.filter(card="c7"), spree)[0]["rows"]) == list(range(1, 13))


def test_dates_with_no_time_are_not_odd_against_a_baseline_with_times(ledger):
    hours = pl.duration(hours=pl.int_range(pl.len()) % 8 + 9)
    old, new = ledger.head(7_000).with_columns(pl.col("date") + hours), ledger.tail(1_000)
    new = pl.concat([lines([7], 400, 5, 90_000), new])
    found = offbeat.find_outliers(new, baseline=old, **BY)
    assert found[0]["rows"] == [1]
    assert found.parameters["flagged"] < 5


def test_corporate_cards(public):
    path = public / "cards/corporate.csv.gz"
    found = offbeat.find_outliers(path, by="CARDNUM", time="DATE")
    assert found[0]["row"] == 52_293
    assert len(found) == 20
    for place in range(20):
        assert found.rows(place)["AMOUNT"].cast(float).median() > 20
    assert "955 rows are over 2,400 and at most 2,500, against 27" in " ".join(found.notes)


def test_the_money_is_known_by_its_cells_or_else_a_note_asks_for_it(ledger):
    table = pl.concat([lines(7, [100, 100, 101, 101, 101, 102, 102, 102], range(8), 900), ledger])
    named = offbeat.find_outliers(table, **BY).sentences()
    assert "whose amount comes to" in named[0]
    table = table.rename({"amount": "kwota"})
    expected = [text.replace("amount", "kwota") for text in named]
    assert offbeat.find_outliers(table, **BY).sentences() == expected
    table = table.with_columns(netto=pl.col("kwota").shuffle(0))
    for search in (offbeat.find_outliers, offbeat.scan):
        assert "limits are not checked" in " ".join(search(table, **BY).notes)
    assert offbeat.find_outliers(table, value="kwota", **BY).sentences()[0] == expected[0]
