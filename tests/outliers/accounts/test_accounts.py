import pickle
import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import offbeat
from benchmarks.outliers import synthetic
from offbeat.engine.running import Run
from offbeat.outliers.model import Request
from tests.naive.outliers import verify

BY = {"by": "card", "time": "time"}


@pytest.fixture(scope="module")
def cards():
    return synthetic.accounts(seed=0, count=150, frauds=20)


@pytest.fixture(scope="module")
def found(cards, scored):
    return scored(cards[0], **BY)


@pytest.fixture(scope="module")
def honest(cards):
    return cards[0].filter(cards[1] == "")


def like_last(table, card, **changes):
    """Give one more purchase like an account's last, a week later."""
    last = table.filter(card=card).tail(1).with_columns(pl.col("time") + timedelta(7))
    return last.with_columns(pl.lit(value).alias(name) for name, value in changes.items())


@pytest.mark.parametrize(("kind", "column"), synthetic.FRAUDS.items())
def test_each_kind_of_fraud_is_flagged_and_blamed(cards, found, kind, column):
    assert found.filter(cards[1] == kind)["column"].eq_missing(column).mean() >= 0.8


def test_ordinary_rows_are_left_alone_whatever_the_habits(cards, found):
    ordinary = found.hstack(cards[0]).filter(cards[1] == "")
    assert ordinary["flagged"].mean() < 0.005
    number = pl.col("card").str.slice(1).cast(int)
    assert found["flagged"].any()
    for habit, column in [(1, "amount"), (2, "amount"), (3, "shop")]:
        assert ordinary.filter(number % 50 == habit, column=column).is_empty()
    assert not ordinary.filter(number % 50 == 4)["text"].str.contains("is one of").any()


def test_an_account_that_buys_in_clumps_can_still_have_a_burst(honest, flagged):
    trip = like_last(honest, "c4")
    spree = [trip.with_columns(pl.col("time") + timedelta(minutes=n)) for n in range(30)]
    assert not flagged(pl.concat(spree[:4]), baseline=honest, **BY)
    assert len(flagged(pl.concat(spree), baseline=honest, **BY)) == 30


def test_reasons_are_true(cards, found):
    records = cards[0].to_dicts()
    bursts = 0
    for row, reasons in found.filter("flagged").select("row", "reasons").rows():
        record = records[row - 1]
        own = [other for other in records if other["card"] == record["card"]]
        for reason in reasons:
            if burst := re.match(r"it is one of (\d+) .* from (.+?) to (.+?), .* comes to", reason):
                start, end = map(datetime.fromisoformat, burst.groups()[1:])
                assert start <= record["time"] <= end
                assert sum(start <= other["time"] <= end for other in own) == int(burst[1])
                bursts += 1
            elif reason.startswith("it is one of"):  # in a moment, or a repeated payment
                count = int(reason.split()[4])
                week = [o for o in own if abs(o["time"] - record["time"]) <= timedelta(7)]
                same = [o for o in week if o["amount"] == record["amount"]]
                assert len(same if "repeated" in reason else week) >= count
            elif reason.startswith("the time of day"):
                apart = [
                    (record["time"] - o["time"])
                    for o in own
                    if o["time"].date() != record["time"].date()
                ]
                assert all(7_200 <= gap.seconds <= 86_400 - 7_200 for gap in apart)
                assert f"the {len(apart)} " in reason
            else:
                verify(reason, record, own, day=lambda other: other["time"].date())
    assert bursts


def test_an_odd_hour_is_flagged(honest, flagged):
    usual = honest.filter(pl.col("time").dt.hour().is_between(8, 21))
    new = like_last(usual, "c7", time=datetime(2024, 6, 1, 3, 12))
    assert flagged(new, baseline=usual, **BY)[0]["reasons"][0].startswith(
        "the time of day is 03:12"
    )


def test_young_and_steady_accounts_borrow_from_the_population(honest, flagged):
    steady = honest.filter(card="c2")["amount"][0]
    new = pl.concat(
        [
            like_last(honest, "c2", amount=steady * 1.1),
            like_last(honest, "c2", amount=steady * 10),
            like_last(honest, "c7").with_columns(card=pl.lit("new")),
            like_last(honest, "c7", amount=1e6).with_columns(card=pl.lit("newer")),
            like_last(honest, "c7", city="Atlantis").with_columns(card=pl.lit(None, pl.String)),
        ]
    )
    for found in (
        flagged(new, baseline=honest, **BY),
        flagged(pl.concat([new, honest]), **BY),
    ):
        blamed = {row: finding["column"] for row, finding in found.items() if row < len(new)}
        assert blamed == {1: "amount", 3: "amount", 4: "city"}
        assert found[3]["reasons"][0].endswith("(its account has little history)")


def test_a_handful_of_rows_is_too_little_to_condemn_new_ones(flagged):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"card": rng.choice(list("pqrst"), 3_000), "sum": rng.lognormal(size=3_000)}
    )
    counts = [
        len(flagged(table[:300], baseline=table[-n:][:9], by="card")) for n in range(9, 99, 9)
    ]
    assert np.mean(counts) < 0.02 * 300
    wild = table[:1].with_columns(sum=1e9)
    assert list(flagged(wild, baseline=table[-9:], by="card")) == [0]


def test_a_regular_payment_is_not_news(honest, flagged):
    rent = like_last(honest, "c7", amount=9_000.0)
    months = [rent.with_columns(pl.col("time") - timedelta(30 * n)) for n in range(6)]
    assert 0 in flagged(pl.concat([rent, honest]), **BY)
    assert min(flagged(pl.concat([*months, honest]), **BY)) >= 6


def test_only_frequency_depends_on_the_batch(cards):
    old, new = cards[0].head(-1_500), cards[0].tail(1_500)
    detector = pickle.loads(pickle.dumps(offbeat.OutlierDetector(**BY).fit(old)))
    batch = detector.score_samples(new)
    for card in ("c4", "c9"):
        own = (new["card"] == card).to_numpy()
        np.testing.assert_array_equal(detector.score_samples(new.filter(own)), batch[own])
    burst = pl.concat([like_last(old, "c9")] * 6)
    assert (detector.predict(burst[0]).tolist(), set(detector.predict(burst))) == ([1], {-1})


def test_accounts_can_be_scored_a_partition_at_a_time(cards, found):
    data = offbeat.read(cards[0], layout="table")
    some = data.table["card"].str.ends_with("4")
    part = data.table.filter(some)
    scores = (
        Request(**BY)
        .fit(data, Run(1))
        .with_history(part)
        .score_table(part, Run(1), own=True)
        .scores
    )
    np.testing.assert_array_equal(scores, found["score"].filter(some))


def test_a_lone_date_is_the_time_and_an_account_may_have_several_columns(cards, found, scored):
    table = cards[0].with_columns(bank=pl.col("card").str.tail(1), card=pl.col("card").str.head(-1))
    assert scored(table, by="bank,card")["score"].equals(found["score"])


def test_the_picture_is_the_accounts_timeline(cards):
    finding = (
        offbeat.find_outliers(cards[0], **BY)
        .sections[0]
        .frame.filter(column="amount")
        .row(0, named=True)
    )
    picture = finding["peers"]
    assert picture["form"] == "timeline"
    assert (picture["at"], picture["value"]) in zip(picture["x"], picture["y"], strict=True)
    assert picture["value"] == cards[0]["amount"][finding["row"] - 1]
    assert len(picture["x"]) <= 60


def test_handbook(public, scored):
    path = public / "cards/handbook.csv.gz"
    scenario = pl.read_csv(path)["TX_FRAUD_SCENARIO"].to_numpy()
    options = {"by": "CUSTOMER_ID", "time": "TX_DATETIME", "ignore": "TX_FRAUD,TX_FRAUD_SCENARIO"}
    scores = scored(path, **options)["score"].to_numpy()
    third = np.isin(scenario, [0, 3])
    assert average_precision_score(scenario > 0, scores) >= 0.349
    assert average_precision_score(scenario[third] > 0, scores[third]) >= 0.82


def test_new_rows_must_name_their_account(honest):
    with pytest.raises(offbeat.InputError, match="lack the baseline's column 'card'"):
        offbeat.find_outliers(honest.head(5).drop("card"), baseline=honest, ignore="card", **BY)


def test_an_account_may_have_a_usual_value_that_the_sample_lacks():
    """On Spark, the categories come from a sample of accounts, and the histories from all."""
    rows = [(f"c{i % 20}", f"town{i % 20}") for i in range(2_000)]
    sample = offbeat.read(pl.DataFrame(rows, ["card", "town"], orient="row"), layout="table")
    other = pl.DataFrame({"card": "new", "town": ["town1"] + ["Ely"] * 99})
    model = Request(by="card").fit(sample, run := Run.of(1, 0)).with_history(other)
    reason = model.score_table(other, run, own=True).frame()["reasons"][0][0]
    assert reason.endswith("usually a value that the sample lacks (99), and never town1")
