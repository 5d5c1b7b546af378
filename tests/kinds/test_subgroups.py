import json
import random
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offbeat
from benchmarks import subgroups as benchmark
from offbeat import find_subgroups
from offbeat.cli import main
from offbeat.kinds.subgroups.statistics import Spread, deviates, log_p_of
from tests.naive import subgroups as naive
from tests.pipeline.views import is_as_saved
from tests.strategies import SEEDS

REGION, CHANNEL, SIZE = map(pl.col, ("region", "channel", "size"))


def orders(seed=0, n=4000, times=1, late=0.1, **more):
    """Nothing matters, but for what multiplies the amounts and the chance of being late."""
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "region": rng.choice(["north", "south", "east", "west"], n),
            "channel": rng.choice(["web", "phone", "shop"], n),
            "store": [f"S{i:03}" for i in rng.integers(0, 100, n)],
            "size": rng.integers(1, 61, n),
            "late": rng.random(n),
            "amount": rng.lognormal(3, 0.5, n),
        }
    )
    is_late = pl.when(pl.col("late") < late).then(pl.lit("yes")).otherwise(pl.lit("no"))
    return table.with_columns((pl.col("amount") * times).round(2), late=is_late).with_columns(
        **more
    )


def where(condition, value, otherwise=1):
    return pl.when(condition).then(value).otherwise(otherwise)


def told(table, target="amount", **options):
    return [one["items"] for one in find_subgroups(table, target=target, **options)]


def small_table(seed, unknown):
    rng, effects = random.Random(seed), {}

    def record(row):
        cells = {"a": rng.choice("pqr"), "b": rng.choice("st")}
        cells |= {"c": rng.randint(1, 6) / 2, "d": rng.randint(0, 4) * 3}
        y = sum(effects.setdefault(two, rng.gauss(0, 1)) for two in combinations(cells.items(), 2))
        cells["y"] = round(y + rng.gauss(0, 2), 1)
        return {k: None if rng.random() < unknown else v for k, v in cells.items()} | {"row": row}

    return pl.DataFrame(map(record, range(240)), infer_schema_length=None)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([0, 0.1]), st.booleans())
def test_the_best_groups_equal_brute_force(seed, unknown, is_share):
    table = small_table(seed, unknown)
    cells, target = table.to_dict(as_series=False), "y>0" if is_share else "y"
    values = {row: y > 0 if is_share else y for row, y in enumerate(cells["y"]) if y is not None}
    scores, top = (values, 1) if is_share else (naive.ranks(cells["y"]), 2 * len(values))
    found = find_subgroups(table, target=target, all=True, ignore="row", min_count=8)
    conditions = {name: naive.conditions(cells[name], scores, name in "cd") for name in "abcd"}
    groups = {}
    for i, one in enumerate(found):
        if one["form"] in ("blank", "concentration"):
            continue
        rows = frozenset(found.rows(i)["row"])
        assert one["count"] == len(rows) == len(values) - one["rest_count"]
        assert one["mean"] == pytest.approx(np.mean([values[row] for row in rows]))
        assert one["rest_mean"] == pytest.approx(np.mean([values[r] for r in values.keys() - rows]))
        names = "".join(sorted({c for item in one["items"] for c in item if c in "abcd"}))
        groups[names] = one, rows
    for a, b in combinations("abcd", 2):
        every = naive.pairs(conditions[a], conditions[b], scores, top, 8)
        assert every[groups[a + b][1]] == pytest.approx(max(every.values()))
    for name in "cd":
        one, rows = groups[name]
        each = naive.by_value(cells[name], scores)
        sizes = [other["count"] for other in one["others"]]
        if len(sizes) == 1:
            pieces = [rows, set().union(*each) - rows]
        else:
            in_order = [row for same in each for row in same]
            pieces = np.split(np.array(in_order), np.cumsum(sizes)[:-1])
        best = naive.best_pieces(cells[name], scores, len(pieces), 8)
        assert naive.squares(pieces, scores) == pytest.approx(best)
    assert all(groups[name][1] in conditions[name] for name in "ab")


@pytest.mark.parametrize(("n", "rate"), [(10, 0.001), (40, 0.02), (200, 0.02), (30, 0.5)])
def test_a_p_value_is_never_far_below_the_exact_one(n, rate):
    from scipy.stats import hypergeom

    rows = 100_000
    every = Spread(rows, rate, rate * (1 - rate), 0, 1)
    for hits in range(int(n * rate) + 2, n + 1):
        exact = np.log(2) + hypergeom.logsf(hits - 1, rows, round(rows * rate), n)
        own = log_p_of(float(deviates(np.float64(n), hits, every)))
        assert exact - 0.25 < own < exact / 2


def test_noise_with_repeated_customers_and_heavy_tails_is_seldom_significant():
    tables = [benchmark.orders(seed, list(benchmark.TAILS)[seed % 3], 1500) for seed in range(40)]
    tables = [offbeat.read(one, layout="table") for one in tables]
    assert sum(bool(benchmark.significant(find_subgroups(one))) for one in tables) <= 2
    by_rows = (find_subgroups(one, no_unit=True) for one in tables[:20])
    assert sum(bool(benchmark.significant(one)) for one in by_rows) >= 4


def test_a_number_is_compared_in_its_own_units():
    table = orders(times=where(REGION == "north", 2))
    [one] = found = find_subgroups(table, target="amount")
    north, rest = (table.filter((REGION == "north") == own)["amount"] for own in (True, False))
    assert (one["form"], one["column"], one["evidence"]) == ("mean", "amount", "significant")
    assert (one["mean"], one["rest_mean"]) == pytest.approx((north.mean(), rest.mean()))
    assert one["text"] == (
        f"amount averages {north.mean():.1f} where region is north ({len(north):,} rows), "
        f"against {rest.mean():.1f} elsewhere ({len(rest):,})."
    )
    assert found.rows(0).equals(table.filter(REGION == "north"))


def test_one_finding_names_a_columns_highest_and_lowest_of_many_values():
    store = pl.col("store")
    table = orders(times=where(store == "S017", 4, where(store == "S060", 0.5)))
    [one] = find_subgroups(table, target="amount")
    assert (one["items"], one["groups"]) == (["store=S017"], ["store=S060"])
    assert told(table, exclude="store=S017") == [["store=S060"]]


def test_an_agent_is_found_even_where_agents_are_the_units():
    table = orders(times=where(pl.col("store") == "S017", 4)).rename({"store": "agent"})
    assert told(table, unit="agent") == [["agent=S017"]]
    assert any("S017" in text for text in offbeat.scan(table, unit="agent").sentences())


@pytest.mark.parametrize(
    ("times", "form", "words"),
    [
        (where(SIZE > 47, 2), "mean", "where size is over 47 "),
        (1 + SIZE / 30, "trend", "amount climbs as size rises: it averages "),
        (3 - SIZE / 30, "trend", "falls as size rises"),
        (where(SIZE.is_between(21, 33), 2), "trend", "where size is over 20 and at most 33"),
        (where(SIZE.is_between(21, 33), 0.5), "trend", "is lowest in a middle range of size"),
    ],
)
def test_an_ordered_column_gives_its_step_climb_or_turn(times, form, words):
    [one] = find_subgroups(orders(times=times), target="amount")
    assert one["form"] == form
    assert words in one["text"]


def test_a_second_condition_must_say_more_than_both_parts():
    north, web = REGION == "north", CHANNEL == "web"
    both, apart = ["region=north", "channel=web"], [["channel=web"], ["region=north"]]
    assert told(orders(times=where(north & web, 3))) == [both]
    assert told(orders(times=where(north & web, 3)), max_length=1) in (apart, apart[::-1])
    added = orders(amount=pl.col("amount") + 20 * north + 20 * web)
    assert sorted(told(added)) == apart
    compound = orders(n=8000, late=0.04 * where(north, 4) * where(web, 4))
    assert sorted(told(compound, "late")) == [*apart, both]
    triple = orders(n=8000, times=where(north & web & (SIZE > 30), 4))
    assert told(triple, max_length=3) == [[*both, "size>30"]]


def test_shares_of_a_flag_a_value_or_a_comparison():
    table = orders(late=where(CHANNEL == "web", 0.8, 0.5))
    share = (table.filter(CHANNEL == "web")["late"] == "yes").mean()
    flags = table.with_columns(late=(pl.col("late") == "yes").cast(int))
    for source, target in [
        (table, "late"),
        (table, "late=yes"),
        (flags, "late"),
        (flags, "late>0"),
    ]:
        [one] = find_subgroups(source, target=target)
        assert (one["form"], one["column"], one["mean"]) == ("share", "late", pytest.approx(share))
    assert told(table, "channel") in ([["late=yes"]], [["late=no"]])


def test_the_gap_between_two_dates():
    rng = np.random.default_rng(0)
    table = orders(sent=pl.Series([date(2024, 1, 1) + timedelta(i // 10) for i in range(4000)]))
    days = rng.integers(1, 6, 4000) + 4 * (table["region"] == "west").to_numpy()
    table = table.with_columns(arrived=pl.col("sent") + pl.duration(days=pl.Series(days)))
    [one] = find_subgroups(table, target="arrived-sent")
    west = days[table["region"] == "west"].mean()
    assert one["text"].startswith(f"The time from sent to arrived averages {west:.2f} days where")
    assert (one["column"], one["mean"]) == ("arrived-sent", pytest.approx(west * 86_400))


def test_no_finding_rests_on_a_giant_row():
    giant = where(pl.int_range(pl.len()) == 7, 1e7)
    assert told(orders(times=giant)) == []
    table = orders(times=giant * where(orders()["channel"][7] != CHANNEL, 2))
    [one] = found = find_subgroups(table, target="amount")
    assert one["text"].startswith("The median of amount is ")
    assert one["figure"] == pytest.approx(found.rows(0)["amount"].median())
    assert one["mean"] == pytest.approx(found.rows(0)["amount"].mean())


def test_four_giants_in_a_small_table_give_medians():
    amounts = [1 + i / 10 for i in range(76)] + [5000] * 4
    kinds = ["a" if i < 24 and i % 2 else "b" for i in range(80)]
    [one] = find_subgroups(pl.DataFrame({"amount": amounts, "kind": kinds}), target="amount")
    assert one["statistic"] == "median"


def test_what_restates_the_outcome_or_is_a_part_of_it_is_no_finding():
    amount = pl.col("amount")
    table = orders(
        tax=(amount * 0.2).round(2),
        band=where(amount > 40, pl.lit("large"), pl.lit("small")),
    )
    assert told(table) == []
    assert "'tax', 'band'" in " ".join(find_subgroups(table, target="amount").notes)
    assert told(orders(total=amount * SIZE), "total") == []
    assert told(orders(total=amount + SIZE), "total") == []
    assert told(orders(large=amount > 70), "large") == []
    # Groups that do not overlap at all are still a finding, if no cut made them.
    assert told(orders(amount=amount.log() + 20 * (REGION == "east"))) == [["region=east"]]


def test_the_note_on_restating_names_the_value_and_passes_over_a_stray_one():
    is_first = pl.int_range(pl.len()) == 0
    others = where(is_first, pl.lit("lost"), CHANNEL)
    table = orders(
        fate=where(REGION == "east", pl.lit("held"), others),
        town=where(is_first, pl.lit("Diss"), where(SIZE > 25, pl.lit("Ely"), pl.lit("Rye"))),
    ).drop("channel")
    notes = " ".join(find_subgroups(table, target="fate").notes)
    assert "restate 'fate=held' or are a part of it: 'region'" in notes
    assert "fate=lost" not in notes


def test_a_third_column_that_accounts_for_a_difference_is_named():
    web = where((REGION == "north") & (SIZE > 25), pl.lit("web"), CHANNEL)
    table = orders(times=where(REGION == "north", 3), channel=web).drop("size")
    cause, effect = find_subgroups(table, target="amount")
    assert (cause["items"], cause["explained_by"]) == (["region=north"], None)
    assert (effect["items"], effect["explained_by"]) == (["channel=web"], "region")
    assert effect["evidence"] == "weak"
    assert "But little of this is left when region is held fixed." in effect["text"]


def test_unknown_cells_are_no_condition():
    table = orders(times=where(SIZE > 30, 3)).with_columns(
        channel=pl.when(SIZE <= 30).then(CHANNEL), size=pl.lit(1)
    )
    assert told(table) == []


def test_blanks_are_told_unless_a_constraint_says_them():
    is_blank = pl.col("late") == "yes"
    table = orders(late=where(SIZE > 50, 0.7, 0.02), note=pl.when(~is_blank).then(pl.lit("a")))
    [one] = found = find_subgroups(table.drop("late"))
    assert (one["form"], one["column"], one["items"]) == ("blank", "note", ["size>50"])
    assert one["mean"] == pytest.approx(found.rows(0)["note"].is_null().mean())
    exact = orders(note=pl.when(REGION != "west").then(pl.lit("a")))
    assert not len(find_subgroups(exact))
    assert len(offbeat.find_constraints(exact))


def test_concentration():
    is_big = pl.int_range(pl.len()) % 5 == 0
    table = orders(store=where(is_big, pl.lit("S999"), "store")).rename({"store": "vendor"})
    [one] = find_subgroups(table)
    assert (one["form"], one["column"], one["items"]) == ("concentration", None, ["vendor=S999"])
    assert (one["count"], one["mean"], one["evidence"]) == (800, 0.2, "significant")

    table = orders(amount=pl.col("amount").pow(4).round(2))
    [one] = found = find_subgroups(table, target="amount")
    assert one["evidence"] is None  # any long tail has one
    assert one["figure"] == pytest.approx(table["amount"].top_k(one["count"]).sum())
    assert one["figure"] == pytest.approx(found.rows(0)["amount"].sum())
    assert not len(find_subgroups(table.rename({"amount": "unit_price"}), target="unit_price"))


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("store", "'store' is text with 100 values, so it has no share to take"),
        ("remark", "'remark' is text with 4,000 values"),
        ("fee", "'fee' has just one value"),
        ("land", "has just one value"),
        ("day", "'day' holds dates"),
        ("amount>1e9", "has just one value"),
    ],
)
def test_a_target_with_nothing_to_compare_is_refused(target, words):
    table = orders(
        remark=pl.format("see note {}", pl.int_range(pl.len())),
        fee=5,
        land=pl.lit("Peru"),
        day=pl.date(2024, 1, SIZE % 28 + 1),
    )
    with pytest.raises(offbeat.OptionError, match=words):
        find_subgroups(table, target=target)


def every_form(seed):
    is_blank = (pl.col("late") == "yes") & (CHANNEL == "shop")
    table = orders(
        seed,
        times=where(REGION == "north", 2) * (1 + SIZE / 20),
        late=where((REGION == "east") & (CHANNEL == "web"), 0.7, 0.2),
        store=where(pl.int_range(pl.len()) % 5 == 0, pl.lit("S999"), "store"),
        note=pl.when(~is_blank).then(pl.lit("a")),
    )
    return table.rename({"store": "vendor"})


def test_findings_are_saved_checked_known_and_drawn(tmp_path):
    found, path = find_subgroups(every_form(0), value="size"), tmp_path / "found.json"
    assert {one["form"] for one in found} == {"mean", "share", "trend", "concentration", "blank"}
    assert [one["value"] for one in found] == [
        found.rows(i)["size"].sum() for i in range(len(found))
    ]
    found.save(path)
    assert list(offbeat.load(path)) == list(found)
    assert is_as_saved(offbeat.check(every_form(0), path))
    assert {one["verdict"] for one in offbeat.check(every_form(1), path)} == {"holds"}
    assert not len(find_subgroups(every_form(1), known=path))
    assert not len(find_subgroups(every_form(0), known=path))
    flat = orders(1, note=pl.when(SIZE % 9 > 0).then(pl.lit("a"))).rename({"store": "vendor"})
    verdicts = {one["form"]: one["verdict"] for one in offbeat.check(flat, path)}
    assert {verdicts[form] for form in ("mean", "share", "trend")} == {"fails"}
    for i, one in enumerate(loaded := offbeat.load(path)):
        labels = " ".join(text["text"] for text in loaded.plot(i).layout.annotations)
        assert ("had as" if one["form"] == "concentration" else "overall") in labels
        assert f"{one['count']:,}" in labels
    saved = json.loads(path.read_text())
    saved["findings"][0]["others"] += saved["findings"][0]["others"] + [{"count": 1}]
    path.write_text(json.dumps(saved))
    with pytest.raises(offbeat.InputError, match="damaged"):
        offbeat.load(path)


def test_a_range_of_months_is_checked():
    months = pl.format(
        "{}-{}", 2020 + (SIZE - 1) // 12, ((SIZE - 1) % 12 + 1).cast(str).str.zfill(2)
    )
    table = orders(times=where(SIZE > 40, 2), month=months).drop("size")
    [one] = offbeat.check(table, find_subgroups(table, target="amount", max_length=1)[:1])
    assert (one["items"], one["verdict"]) == (["month>2023-04"], "holds")


def test_known_hides_no_new_group_of_the_same_column():
    store = pl.col("store")
    before = find_subgroups(orders(times=where(store == "S017", 4)), target="amount")
    assert len(told(orders(1, times=where(store.is_in(["S017", "S040"]), 4)), known=before)) == 1


def test_a_holdout_gives_the_evidence():
    found = find_subgroups(every_form(0), holdout="50%", target="amount")
    assert {one["evidence"] for one in found[:2]} == {"significant"}
    assert found[0]["count"] + found[0]["holdout_count"] == found.rows(0).height


def test_the_order_of_rows_and_the_threads_change_nothing():
    table = every_form(0)
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    assert find_subgroups(table).sentences() == find_subgroups(shuffled, threads=1).sentences()


def test_a_scan_tells_the_outcome_once_and_not_backwards():
    found = offbeat.scan(orders(times=where(REGION == "north", 3)))
    assert [one["kind"] for one in found if "north" in one["text"]][-1:] == ["subgroups"]
    assert "rules" not in {one["kind"] for one in found}


def test_baskets_have_none_and_the_command_says_why(tmp_path, capsys):
    (path := tmp_path / "shop.basket").write_text("bread,jam\ntea\n" * 20)
    assert main(["subgroups", str(path), "--layout", "baskets"]) == 0
    assert "the data was read as baskets" in " ".join(capsys.readouterr().out.split())
