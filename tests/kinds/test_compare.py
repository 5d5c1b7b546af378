"""What differs between two sources, or two groups of one."""

import random
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import compare
from tests.naive import changes as naive
from tests.sequences import synthetic

COUNTS = ("count", "antecedent_count", "baseline_count", "baseline_antecedent_count")
CELL = st.sampled_from(["p", "p", "q", "r", None])
TABLES = st.lists(st.fixed_dictionaries(dict.fromkeys("abc", CELL)), min_size=1, max_size=70)
BASKETS = st.lists(st.lists(st.sampled_from("uvwxy"), max_size=5), min_size=1, max_size=70)


def frame_of(rows):
    return pl.DataFrame(rows, dict.fromkeys("abc", pl.String)).with_columns(d=pl.lit("k"))


def check_counts(found, new, old, *, table):
    for one in found:
        rule = one["antecedent"], one["consequent"]
        expected = (*naive.shift(new, *rule, table=table), *naive.shift(old, *rule, table=table))
        assert tuple(map(one.get, COUNTS)) == expected
        assert sorted(one["items"]) == sorted([*rule[0], rule[1]])
        assert one["support"] == expected[0] / len(new)
        assert one["baseline_support"] == expected[2] / len(old)
    listed = [frozenset(one["items"]) for one in found if not one["consequent"].endswith("=?")]
    occurring = {frozenset(s) for row in new + old for k in (1, 2, 3) for s in combinations(row, k)}
    assert (len(listed), set(listed)) == (len(occurring), occurring)


@given(TABLES, TABLES)
def test_tables_equal_brute_force(new, old):
    sets = [
        [{"d=k", *(f"{name}={value}" for name, value in row.items() if value)} for row in rows]
        for rows in (new, old)
    ]
    options = {"all": True, "min_count": 1, "layout": "table"}
    check_counts(compare(frame_of(new), baseline=frame_of(old), **options), *sets, table=True)
    unplaced = frame_of(old).with_columns(g=pl.lit(None, pl.String))
    groups = [frame_of(rows).with_columns(g=pl.lit(g)) for rows, g in ((new, "y"), (old, "x"))]
    check_counts(compare(pl.concat([unplaced, *groups]), split="g", **options), *sets, table=True)


@given(BASKETS, BASKETS)
def test_baskets_equal_brute_force(new, old):
    found = compare(new, baseline=old, all=True, min_count=1)
    check_counts(found, list(map(set, new)), list(map(set, old)), table=False)


@given(BASKETS, BASKETS)
def test_sequences_equal_brute_force(new, old):
    found = compare(new, baseline=old, all=True, min_count=1, layout="sequences")
    assert {one["items"][0] for one in found} == {event for log in new + old for event in log}
    for one in found:
        runs = one["items"], one["items"][:-1]
        expected = tuple(naive.holding(side, run) for side in (new, old) for run in runs)
        assert tuple(map(one.get, COUNTS)) == expected


def visits(seed, n=6000, urban=0.3, late=lambda row: 0.1, **extra):
    rng, rows = random.Random(seed), []
    for _ in range(n):
        row = {"area": "urban" if rng.random() < urban else "rural"}
        row |= {
            "desk": rng.choice("abcdefgh"),
            "shift": rng.choice(["s1", "s2", "s3", "s4", "s5", "s6", "s7"]),
        }
        row["by_bus"] = "yes" if rng.random() < (0.6 if row["area"] == "urban" else 0.1) else "no"
        row["late"] = "yes" if rng.random() < late(row) else "no"
        rows.append(row | {name: make(rng) for name, make in extra.items()})
    return pl.DataFrame(rows)


def test_a_shift_in_a_subgroup_is_told_once():
    new = visits(1, late=lambda row: 0.6 if (row["desk"], row["shift"]) == ("c", "s2") else 0.1)
    [one] = found = compare(new, baseline=visits(2))
    assert (one["antecedent"], one["consequent"], one["form"]) == (
        ["desk=c", "shift=s2"],
        "late=yes",
        "rule",
    )
    assert one["text"] == (
        "late is yes in 56% of the rows where desk is c and shift is s2 (54 of 97), "
        "up from 9.4% (10 of 106)."
    )
    assert len(found.match(new.drop("late"))) == one["antecedent_count"]
    sides = dict(found.rows(0)["side"].value_counts().rows())
    assert sides == {"new": one["count"], "baseline": one["baseline_count"]}


@pytest.mark.parametrize("before", [lambda r: 0.1, lambda r: 0.02 if r["area"] == "urban" else 0.4])
@pytest.mark.parametrize("change", [lambda p: p + 0.3 * (1 - p), lambda p: p / 3])
def test_a_combination_that_its_parts_account_for_is_not_listed(before, change):
    new, old = visits(3, 20_000, late=lambda r: change(before(r))), visits(4, 20_000, late=before)
    assert [one["items"] for one in compare(new, baseline=old)] == [["late=yes"]]


def test_a_change_in_the_mix_says_so():
    first, second = found = compare(visits(5, urban=0.6), baseline=visits(6))
    assert (first["items"], first["explained_by"]) == (["area=urban"], None)
    assert (second["items"], second["explained_by"]) == (["by_bus=yes"], "area")
    assert "The mix of area largely accounts for this" in second["text"]
    back = compare(visits(6), baseline=visits(5, urban=0.6))[1]
    for one in (second, back):
        assert one["expected_within"] == pytest.approx(one["count"], rel=0.05)
    assert len(found.plot(1).data) > len(found.plot(0).data)


def test_values_that_are_new_gone_or_unknown():
    old = visits(7, 900, status=lambda rng: rng.choice(["open", "shut", "held"]))
    new = visits(8, 900, status=lambda rng: rng.choice(["open", "shut"]))
    row = pl.int_range(pl.len())
    new = new.with_columns(
        desk=pl.when(row < 3).then(pl.lit("z")).otherwise("desk"),
        shift=pl.when(row > 200).then("shift"),
    )
    found = {one["consequent"]: one for one in compare(new, baseline=old)}
    assert {name: (one["form"], one["evidence"]) for name, one in found.items()} == {
        "status=held": ("gone", "significant"),
        "shift=?": ("new", "significant"),
        "desk=z": ("new", "weak"),
    }
    assert (
        found["shift=?"]["text"]
        == "New: shift is unknown in 22% of rows (201 of 900), up from 0% (0 of 900)."
    )
    assert (found["status=held"]["ratio"], found["desk=z"]["ratio"]) == (0, float("inf"))


def test_both_sides_share_their_bins_and_dates_are_no_news():
    def period(seed, month, mean):
        day, wait = (
            lambda rng: f"2025-{month:02}-{rng.randint(1, 30):02}",
            lambda rng: rng.gauss(mean, 10),
        )
        return visits(seed, day=day, wait=wait)

    new, old = period(1, 4, 60), period(2, 3, 50).with_columns(extra=1)
    found = compare(new, baseline=old)
    assert {found.items[found.items.names.index_of(one["consequent"])].column for one in found} == {
        "wait"
    }
    for i, one in enumerate(found):
        waits = found.rows(i)["wait"].cast(float)
        inside = pl.col("wait").is_between(waits.min(), waits.max())
        assert (one["count"], one["baseline_count"]) == (
            len(new.filter(inside)),
            len(old.filter(inside)),
        )
    assert "the month of day" in " ".join(found.notes)
    assert "only the baseline has them: 'extra'" in " ".join(found.data["notes"])


def test_a_change_inside_a_bin():
    old, new = (
        visits(seed, 3000, price=lambda rng: round(rng.gauss(100, 10), 1)) for seed in (1, 2)
    )
    new = new.with_columns(price=pl.col("price") * (1 + 99 * (pl.col("price") > 113)))
    found = compare(new, baseline=old)
    assert any(one["consequent"].startswith("price>") and one["ratio"] > 10 for one in found)
    assert not len(compare(new, baseline=old, cuts={"price": [100]}))


def test_a_column_that_parts_the_groups_or_was_recoded():
    rows = visits(1, 900).with_columns(zone=pl.col("area").replace({"urban": "A", "rural": "B"}))
    assert compare(rows, split="area")[0]["consequent"] == "zone=A"
    found = compare(rows.with_columns(pl.col("desk") + "x"), baseline=rows)
    assert sorted(one["form"] for one in found) == ["gone", "new"]
    assert "as after a recoding: 'desk'" in " ".join(found.notes)
    assert not len(compare(rows.head(3), baseline=rows))


def test_a_matrix_with_other_columns():
    old = pl.DataFrame(
        {"milk": [1, 0] * 100, "tea": [0, 0, 1, 1] * 50, "melon": [1, 0, 0, 0, 0] * 40}
    )
    found = compare(old.rename({"melon": "nog"}), baseline=old)
    assert {(one["form"], one["consequent"]) for one in found} == {
        ("gone", "melon"),
        ("new", "nog"),
    }


def test_a_table_against_baskets_is_refused(tmp_path):
    visits(1, 500).write_csv(tmp_path / "table.csv")
    with pytest.raises(offbeat.InputError, match="only one holds columns"):
        compare(tmp_path / "table.csv", baseline=[["a", "b"]] * 50)


def till(seed, melon):
    rng, lines = random.Random(seed), []
    for invoice in range(600):  # the numbers start again in each period
        products = ["milk", rng.choice(["tea", "jam"]), *["melon"] * (rng.random() < melon)]
        lines += [(invoice, product, {"melon": 5.0}.get(product, 1.0)) for product in products]
    return pl.DataFrame(lines, ["invoice", "product", "amount"], orient="row")


def test_long_data_with_a_value():
    new, old = till(1, 0.05), till(2, 0.5)
    [one] = compare(new, baseline=old, value="amount")
    now, then = (side.filter(product="melon")["amount"].sum() for side in (new, old))
    assert (one["antecedent_count"], one["baseline_antecedent_count"]) == (600, 600)
    assert (one["value"], one["baseline_value"], one["value_change"]) == (now, then, now - then)
    assert one["share_of_change"] == pytest.approx(1)
    both = pl.concat(
        [old.with_columns(year=2024), new.with_columns(pl.col("invoice") + 600, year=2025)]
    )
    for split in ("year", "year=2025", "year>2024"):
        [same] = compare(both, split=split, value="amount")
        assert [same[name] for name in (*COUNTS, "value_change")] == [
            one[n] for n in (*COUNTS, "value_change")
        ]
    assert same["text"].startswith("Where year is over 2024, melon is in")
    assert same["text"].endswith("where year is at most 2024.")
    assert compare(offbeat.read(new), baseline=offbeat.read(old), value="amount")[0] == one


def takings(seed, north=1.0):
    rng = random.Random(seed)
    regions = rng.choices(["north", "south", "east", "west", "centre", "isles"], k=3000)
    return pl.DataFrame(
        {
            "desk": rng.choices("abc", k=3000),
            "region": regions,
            "amount": [rng.randint(20, 80) * (north if one == "north" else 1) for one in regions],
        },
        strict=False,
    )


def test_a_change_in_a_total_is_broken_down_and_the_parts_add_up(tmp_path):
    new, old = takings(1, north=0.5), takings(2)
    found = compare(new, baseline=old, value="amount")
    last, change = found[-1], new["amount"].sum() - old["amount"].sum()
    assert (last["form"], last["parts"][0], len(last["parts"])) == ("total", "region=north", 3)
    for part, own in zip(last["parts"], last["part_changes"], strict=True):
        now, then = (one.filter(region=part[7:])["amount"].sum() for one in (new, old))
        assert own == pytest.approx(now - then)
    assert sum(last["part_changes"]) + last["rest_change"] == pytest.approx(change)
    found.save(tmp_path / "found.json")
    loaded = offbeat.load(tmp_path / "found.json")
    assert list(loaded) == list(found)
    assert "region is north" in str(loaded.plot(len(found) - 1).layout.annotations)
    assert len(compare(new, baseline=old, value="amount", top=1)) == 1
    assert not len(compare(takings(1), baseline=old, value="amount"))


def test_larger_baskets_are_named_as_the_cause():
    def shop(seed, share):
        rng = random.Random(seed)
        return [
            rng.sample(range(30), rng.randint(8, 14) if rng.random() < share else 2)
            for _ in range(4000)
        ]

    for new, old in ((shop(1, 0.6), shop(2, 0.2)), (shop(2, 0.2), shop(1, 0.6))):
        assert {one["explained_by"] for one in compare(new, baseline=old)} == {"basket size"}


def test_households_on_one_side_are_one_case_each():
    def shop(seed):
        rng = random.Random(seed)
        tastes = [rng.sample(range(12), 3) for _ in range(40)]
        lines = [
            (f"h{seed}-{home}", f"{home}-{trip}", f"p{product}")
            for home, own in enumerate(tastes)
            for trip in range(30)
            for product in rng.sample(own, 2)
        ]
        return pl.DataFrame(lines, ["household", "invoice", "product"], orient="row")

    pairs = [(shop(seed), shop(100 + seed)) for seed in range(10)]
    assert sum(bool(len(compare(a, baseline=b))) for a, b in pairs) <= 1
    assert all(len(compare(a, baseline=b, no_unit=True)) for a, b in pairs)


def test_a_change_of_order_alone():
    old = synthetic.orders(800, 0)
    new = [
        [*log[:-2], "logout", "ship"] if i < 200 else log
        for i, log in enumerate(synthetic.orders(800, 0, 1))
    ]
    assert not len(compare(new, baseline=old))
    found = compare(new, baseline=old, layout="sequences")
    assert (
        "confirm is followed by logout in 25% of the sequences that have it (200 of 800), "
        "up from 0% (0 of 800)." in found.sentences()
    )
    assert len(found) <= 4


def test_genomes():
    old = synthetic.bases(50_000, 1)
    [one, *_] = compare([synthetic.bases(50_000, 2).replace("CG", "CA", 2000)], baseline=[old])
    assert (one["items"], one["baseline_count"]) == (["C", "G"], old.count("CG"))
    assert not len(compare([synthetic.bases(50_000, 2)], baseline=[old]))


@pytest.mark.parametrize("layout", [None, "sequences"])
def test_saving_and_focus(tmp_path, layout):
    new, old = [["a", "b"]] * 50 + [["a", "c", "d"]] * 150, [["a", "b"]] * 150 + [["a", "c"]] * 50
    found = compare(new, baseline=old, layout=layout)
    found.save(tmp_path / "found.json")
    found.save(tmp_path / "found.html")
    assert list(offbeat.load(tmp_path / "found.json")) == list(found) != []
    assert not len(compare(new, baseline=old, layout=layout, known=tmp_path / "found.json"))
    assert all(
        "d" not in one["items"] for one in compare(new, baseline=old, layout=layout, exclude="d")
    )
    assert all("b" in one["items"] for one in compare(new, baseline=old, layout=layout, target="b"))
    assert compare(new, baseline=old, layout=layout, holdout=0.5)[0]["evidence"] == "significant"
    with pytest.raises(offbeat.OptionError, match="two sides"):
        offbeat.check(new, found)


def test_a_person_who_is_a_side_gets_an_alias():
    rows = visits(1, 2000, doctor=lambda rng: f"Dr {rng.choice('ABCDEF')}x")
    rows = rows.with_columns(late=pl.when(doctor="Dr Ax").then(pl.lit("yes")).otherwise("late"))
    found = compare(rows, split="doctor=Dr Ax")
    assert "Dr Ax" in found.to_json()
    assert "Dr Ax" not in found.without_rows().to_json()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "what to compare with"),
        ({"split": "area", "baseline": [["a"]]}, "what to compare with"),
        ({"split": "desk"}, "does not have two values"),
        ({"split": "aera=urban"}, "Did you mean 'area'"),
        ({"split": "area=moon"}, "No row has"),
        ({"baseline": [["a"]]}, "only one holds columns"),
        ({"baseline": pl.DataFrame({"z": ["a"]})}, "none of these"),
        ({"baseline": visits(1, 9).clear()}, "no rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(offbeat.OffbeatError, match=message):
        compare(visits(1, 99), **options)


def test_summer_to_winter(public):
    winter, summer = (public / f"baskets/journey_{name}.csv.gz" for name in ("winter", "summer"))
    found = compare(winter, baseline=summer, item="product_type")
    changes = {(one["baseline_count"], one["count"]) for one in found}
    assert changes >= {(595, 2), (464, 1), (0, 316), (116, 541), (29, 296)}
    assert (found[0]["baseline_antecedent_count"], found[0]["antecedent_count"]) == (26_728, 25_736)


@pytest.mark.parametrize("form", ["T{}", "please ring back about order number {}"])
def test_a_key_that_has_gone_blank_is_a_difference(form, tmp_path):
    old = visits(1, 400).with_columns(key=pl.Series(map(form.format, range(1000, 1400))))
    new = visits(1, 400).with_columns(key=pl.lit(None, pl.String))
    found = compare(new, baseline=old)
    assert found.sentences() == [
        "New: key is unknown in 100% of rows (400 of 400), up from 0% (0 of 400)."
    ]
    found.save(tmp_path / "report.html")
    assert form.format(1000) not in (tmp_path / "report.html").read_text()
    for left_out in ("ignore", "exclude"):
        assert not len(compare(new, baseline=old, **{left_out: "key"}))


def test_a_date_that_has_gone_blank_is_told_once():
    days = [f"2024-0{1 + n % 6}-{10 + n % 19} {10 + n % 7}:30" for n in range(400)]
    old, new = (visits(1, 400).with_columns(seen=pl.Series(d)) for d in (days, [""] * 400))
    [text] = compare(new, baseline=old).sentences()
    assert "seen is unknown in 100% of rows (400 of 400)" in text


@pytest.mark.parametrize("label", ["run{}", "2025-W0{}", "load {} of the day", "9f{}e-c0a"])
@pytest.mark.parametrize("each", [1, 4])
def test_the_labels_of_loads_are_a_note(label, each):
    old, new = (
        visits(1, 400).with_columns(
            load=pl.Series(label.format(first + i % each) for i in range(400))
        )
        for first in (1, 5)
    )
    found = compare(new, baseline=old)
    assert not len(found)
    assert "only tell the periods apart: 'load'" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("name", "values", "is_label"),
    [
        ("Lieferung", ("Nr 9", "Nr 10"), True),
        ("batch", (17, 18), True),
        ("load", ("May load", "June load"), True),
        ("currency", ("EUR", "USD"), False),
        ("status", ("HTTP 200", "HTTP 500"), False),
        ("dose", ("5mg", "6mg"), False),
        ("diagnosis", ("E11", "J12"), False),
        ("rate", (7, 8), False),
    ],
)
def test_a_constant_that_has_changed_is_told_unless_it_is_a_label(name, values, is_label):
    old, new = (visits(1, 400).with_columns(pl.lit(one).alias(name)) for one in values)
    assert len(compare(new, baseline=old)) == (not is_label)
