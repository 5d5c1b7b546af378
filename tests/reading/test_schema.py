"""The schema: what is guessed and why, and that a user's word overrides it."""

import json
import pickle
import random
import tomllib
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat import InputError, OptionError
from offbeat.cli import main

N = 600


def column(draw, seed=0):
    rng = random.Random(seed)
    return [draw(rng) for _ in range(N)]


def amounts(seed=0):
    return column(lambda rng: round(rng.lognormvariate(3, 1), 2), seed)


DAYS = column(lambda rng: date(2019, 1, 1) + timedelta(rng.randrange(1500)), 9)


def schema_of(columns, **options):
    return offbeat.read(pl.DataFrame(columns), layout="table", **options).schema


@pytest.fixture
def orders(tmp_path):
    rng, path = random.Random(1), tmp_path / "orders.csv"
    depots = [rng.choice(["north", "south", "east"]) for _ in range(N)]
    waits = [rng.randint(1, 3) + 9 * (depot == "north") for depot in depots]
    table = {
        "ordered": DAYS,
        "shipped": [day + timedelta(wait) for day, wait in zip(DAYS, waits, strict=True)],
        "depot": depots,
        "lane": [rng.randint(1, 40) for _ in range(N)],
        "amount": amounts(),
    }
    pl.DataFrame(table).write_csv(path)
    return path


def stated(folder, text):
    (folder / "columns.toml").write_text(f"version = 1\n{text}\n", "utf-8")
    return folder / "columns.toml"


@pytest.mark.parametrize("names", [("year", "month", "day"), ("a", "b", "c")])
def test_a_year_month_and_day_are_a_time_under_any_heading(names):
    parts = ([getattr(day, part) for day in DAYS] for part in ("year", "month", "day"))
    weekdays = [day.strftime("%a") for day in DAYS]
    schema = schema_of({**dict(zip(names, parts, strict=True)), "w": weekdays, "y": amounts()})
    assert schema["time"] == names
    assert set(schema["date_part"]) == {*names, "w"}
    assert schema["outcome"] == ("y",)


@pytest.mark.parametrize("given", ["Day,Month,Year", "Month,Day,Year"])
def test_the_parts_of_a_stated_time_may_come_in_any_order(given):
    parts = {part: [getattr(day, part.lower()) for day in DAYS] for part in given.split(",")}
    table = {**parts, "card": column(lambda rng: rng.choice("ABC")), "amount": amounts()}
    assert schema_of(table, time=given)["time"] == ("Year", "Month", "Day")
    scores = (
        offbeat.find_outliers(table, by="card", time=time, all=True).to_polars()
        for time in (given, "Year,Month,Day")
    )
    assert pl.DataFrame.equals(*scores)


def test_a_decimal_year_is_a_time_and_a_measure_of_that_size_is_not():
    decimal = [round(day.year + (day.month - 1) / 12, 3) for day in DAYS]
    assert schema_of({"t": decimal, "y": amounts()})["time"] == ("t",)
    assert (
        schema_of({"t": column(lambda rng: rng.uniform(1950, 2020)), "y": amounts()})["time"] == ()
    )


def test_the_time_is_what_happened_and_not_what_was_planned():
    assert schema_of({"due": DAYS, "paid": DAYS[::-1]})["time"] == ("paid",)


def test_the_parts_of_a_date_are_known_by_their_cells():
    quarters = [f"Q{(day.month + 2) // 3}" for day in DAYS]
    schema = schema_of({"on": DAYS, "q": quarters, "other": quarters[::-1]})
    assert schema["date_part"] == ("q",)


@pytest.mark.parametrize("name", ["store", "Reason for absence", "artistid", "RepNumber"])
def test_small_numbers_that_label_things_are_codes(name):
    schema = schema_of({name: column(lambda rng: rng.randint(1, 45)), "y": amounts()})
    assert (schema.types[name], schema["code"]) == ("category", (name,))


def test_codes_are_known_by_their_ragged_counts_and_amounts_by_their_smooth_ones():
    weights = [1, 30, 3, 60, 2, 10] * 4
    ragged = column(lambda rng: rng.choices(range(1, 25), weights)[0])
    smooth = column(lambda rng: round(rng.gauss(20, 6)))
    heaped = column(lambda rng: rng.choices(range(1, 31), [1, 1, 1, 1, 12] * 6)[0])
    assert schema_of({"a": ragged, "b": smooth, "c": heaped})["code"] == ("a",)


def test_a_result_is_the_outcome_wherever_it_stands():
    table = {"a": amounts(1), "churn": column(lambda rng: rng.random() < 0.2), "b": amounts(2)}
    table = {"age": column(lambda rng: rng.randint(18, 80)), **table, "sex": ["f", "m"] * 300}
    assert {"churn"} <= set(schema_of(table)["outcome"]) <= {"churn", "a", "b"}


def test_columns_that_say_one_thing_are_grouped():
    shops, metres = column(lambda rng: rng.randrange(8)), amounts()
    table = {
        "m": metres,
        "shop": [f"s{one}" for one in shops],
        "ft": [round(one * 3.28, 1) for one in metres],
        "town": [f"t{7 - one}" for one in shops],
        "other": amounts(4),
    }
    assert set(schema_of(table).groups["restates"]) == {("shop", "town"), ("m", "ft")}


def test_money_is_known_by_its_cells_unless_several_columns_could_be():
    counts = column(lambda rng: rng.randint(1, 500))
    assert schema_of({"on": DAYS, "kwota": amounts(), "x": counts})["money"] == ("kwota",)
    assert schema_of({"ph": amounts(), "x": counts})["money"] == ()
    assert schema_of({"on": DAYS, "netto": amounts(), "brutto": amounts(1)})["money"] == ()
    assert schema_of({"x": [f"${one}" for one in amounts()], "z": amounts(1)})["money"] == ("x",)


def test_the_order_of_rows_does_not_matter(monkeypatch, orders):
    monkeypatch.setattr("offbeat.reading.schema.cells._SAMPLE_ROWS", 100)
    table = pl.read_csv(orders)
    first, second = (offbeat.read(one).schema for one in (table, table.reverse()))
    assert (first, first.reasons) == (second, second.reasons)


def test_a_plain_search_never_asks_for_it_and_any_other_asks_once(monkeypatch, orders):
    asked, recognise = [], offbeat.reading.reader.recognise
    monkeypatch.setattr(
        "offbeat.reading.reader.recognise", lambda *a: asked.append(1) or recognise(*a)
    )
    data = offbeat.read(orders)
    offbeat.find_itemsets(data, all=True).sentences()
    assert not asked
    offbeat.scan(data)
    offbeat.find_rules(data, holdout=0.5).to_json()
    assert len(asked) == 1


def test_a_dataset_keeps_it_through_a_pickle(orders):
    assert pickle.loads(pickle.dumps(offbeat.read(orders))).schema == offbeat.read(orders).schema


def test_a_unit_at_the_threshold_does_not_turn_on_the_order_of_rows():
    rng = np.random.default_rng(0)
    who = rng.integers(0, 500, 50_000)
    for slips in np.arange(0.07, 0.09, 0.002):
        town = np.where(rng.random(50_000) < slips, rng.integers(0, 8, 50_000), who % 8)
        table = pl.DataFrame({"customer": who, "town": town, "cost": rng.random(50_000)})
        table = table.with_columns(pl.format("C{}", "customer").alias("customer"))
        orders = (table.sample(fraction=1, shuffle=True, seed=seed) for seed in range(4))
        assert len({offbeat.read(one, layout="table").schema["unit"] for one in orders}) == 1


def outcomes(**columns):
    return offbeat.read(pl.DataFrame(columns), layout="table").schema["outcome"]


def test_what_other_columns_go_with_is_the_likeliest_outcome():
    a, b, c, d, noise = np.random.default_rng(0).normal(size=(5, 500)).round(2)
    assert outcomes(k=["x"] * 500, a=a, b=b, m=a + b + c + d + noise, c=c, d=d)[0] == "m"


def test_a_trait_of_the_unit_or_a_running_label_is_no_likely_outcome():
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(100), 8))
    traits = {name: rng.normal(size=100).round(2)[who] for name in "ab"}
    names, varying = [f"K{one:03}" for one in who], rng.normal(size=800).round(1)
    assert outcomes(customer_id=names, a=traits["a"], m=varying, b=traits["b"])[0] == "m"
    labels, other = rng.integers(1, 41, (2, 800))
    assert outcomes(a=labels, m=other * 1.5)[0] == "m"
    assert outcomes(a=labels * 1.5, m=other * 1.5)[0] == "a"


def test_the_guesses_agree_with_the_practice_roles(public):
    n_times = n_outcomes = 0
    for name, one in json.loads((public / "practice/facts.json").read_text()).items():
        schema = offbeat.read(public / f"practice/{name}.csv.gz", layout="table").schema
        time = one["roles"]["time"]
        n_times += time in schema["time"] if time else not schema["time"]
        n_outcomes += bool(set(schema["outcome"]) & set(one["roles"]["outcomes"]))
    assert n_times >= 18
    assert n_outcomes >= 17


def test_the_command_gives_a_reason_for_every_guess_and_saves_them(orders, tmp_path, capsys):
    assert main(["schema", str(orders), "-o", str(tmp_path / "s.toml")]) == 0
    said, schema = capsys.readouterr().out, offbeat.read(orders).schema
    for name in schema.types:
        for role in ("type", *schema.roles_of(name)):
            assert schema.reasons[name][role] in " ".join(said.split())
    assert tomllib.loads((tmp_path / "s.toml").read_text("utf-8")) == schema.as_json()
    assert offbeat.read(orders, schema=tmp_path / "s.toml").schema == schema


def test_the_command_never_replaces_its_inputs(orders, tmp_path):
    path = stated(tmp_path, "")
    assert main(["schema", str(orders), "--schema", str(path), "-o", str(path)]) == 2
    assert main(["schema", str(orders), "-o", str(tmp_path / "out.csv")]) == 2
    assert path.read_text() == "version = 1\n\n"


def test_any_heading_survives_the_file(tmp_path):
    names = ['say "hi" # no', "a.b = c", "back\\slash", "[types]", "日付 😀", "\x1b[31m"]
    table = pl.DataFrame({name: amounts(i) for i, name in enumerate(names)})
    schema = offbeat.read(table).schema
    schema.save(tmp_path / "s.toml")
    assert offbeat.read(table, schema=tmp_path / "s.toml").schema == schema
    assert "\x1b" not in (tmp_path / "s.toml").read_text("utf-8") + repr(schema)


def test_what_a_schema_leaves_out_is_recognised_and_an_option_overrides_it(orders, tmp_path):
    path = stated(tmp_path, '[roles]\ncode = ["lane"]\ntime = ["shipped"]\noutcome = ["depot"]')
    schema = offbeat.read(orders, schema=path).schema
    assert (schema.types["lane"], schema.types["amount"]) == ("category", "number")
    assert (schema["time"], schema["outcome"], schema["money"]) == (
        ("shipped",),
        ("depot",),
        ("amount",),
    )
    own = {"time": "ordered", "target": "amount", "unit": "lane", "personal": "depot"}
    schema = offbeat.read(orders, schema=path, cuts={"lane": [20]}, **own).schema
    assert [schema[role] for role in ("time", "outcome", "unit", "personal")] == [
        (one,) for one in own.values()
    ]
    assert schema.types["lane"] == "number"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[types]\namount = "number"\ndepo = "category"', "line 4: .*no column 'depo'.*'depot'"),
        ('[roles]\n\nunit = ["till"]', "line 4: .*no column 'till'"),
        (
            '[types]\n"depot" = "number"',
            "line 3: 'depot' cannot be a number, since line 2 of orders.csv has",
        ),
        ('[types]\namount = "date"', "line 3: 'amount' cannot be a date"),
        ('[types]\namount = "float"', "line 3: 'float' is not a type for 'amount'"),
        ('[roles]\nmoney = ["depot"]', "line 3: 'depot' is a category"),
        (
            '[roles]\ncode = ["lane"]\n[types]\nlane = "number"',
            "line 5: 'lane' is listed as a code",
        ),
        ('[roles]\ntarget = ["amount"]', "line 3: 'target' is not a role"),
        ('[roles]\ntime = ["depot"]', "line 3: 'depot' holds no dates"),
        ("[roles]\ntime = 3", "line 3: time takes names of columns"),
        ('[groups]\ngaps = [["ordered", "lane"]]', "line 3: 'lane' is a number"),
        ('[groups]\ngaps = ["ordered"]', "line 3: write it as"),
        ("[types\n", "not TOML.*line 2"),
    ],
)
def test_a_schema_that_does_not_fit_names_the_column_and_the_line(orders, tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        offbeat.scan(orders, schema=stated(tmp_path, text))


@pytest.mark.parametrize(("text", "said"), [("", "must start"), ("version = 2", "newer offbeat")])
def test_a_schema_has_a_version(orders, tmp_path, text, said):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        offbeat.read(orders, schema=tmp_path / "s.toml")


@pytest.mark.parametrize("keyword", ["time", "value", "unit", "personal", "target"])
@pytest.mark.parametrize(
    "function", ["read", "scan", "find_itemsets", "find_outliers", "find_constraints"]
)
def test_every_command_takes_a_role_and_refuses_a_wrong_column(orders, function, keyword):
    getattr(offbeat, function)(orders, **{keyword: "lane"})
    with pytest.raises(OptionError, match="lame"):
        getattr(offbeat, function)(orders, **{keyword: "lame"})


def test_the_gap_between_two_dates_can_be_the_outcome(orders):
    assert offbeat.read(orders).schema.gaps == {"shipped-ordered": ("ordered", "shipped")}
    found = offbeat.find_rules(orders, target="shipped-ordered")
    assert all("shipped-ordered" in one["consequent"][0] for one in found)
    assert ["depot=north"] in [one["antecedent"] for one in found]


def test_saved_findings_keep_the_schema_for_new_rows_that_lack_a_column(orders, tmp_path):
    path = stated(tmp_path, '[types]\nlane = "category"\namount = "number"')
    offbeat.find_rules(orders, schema=path, exclude="amount").save(tmp_path / "found.json")
    assert (
        json.loads((tmp_path / "found.json").read_text())["data"]["options"]["schema"]["version"]
        == 1
    )
    checked = offbeat.check(pl.read_csv(orders).drop("amount"), tmp_path / "found.json")
    assert checked.dataset.schema.types["lane"] == "category"
    assert {one["verdict"] for one in checked} == {"holds"}


def test_no_default_list_links_two_parts_of_one_date():
    batches = column(lambda rng: datetime(2024, 1, 1) + timedelta(hours=rng.randrange(8000)))[:30]
    paid = batches * 20
    parts = {part: [getattr(one, part) for one in paid] for part in ("month", "day", "hour")}
    for table in ({"paid": paid}, {"year": [2024] * N, **parts}):
        table = pl.DataFrame({**table, "team": column(lambda rng: rng.choice("ABC"))})
        assert offbeat.find_rules(table, all=True, min_count=20, min_confidence=1)
        assert not [one["text"] for one in offbeat.scan(table) if one["kind"] != "outliers"]
        assert not offbeat.find_rules(table)


def test_two_parts_of_a_date_may_still_be_conditions_together():
    times = [datetime(2024, 1, 1) + timedelta(hours=6 * i) for i in range(2800)]
    fails = ["yes" if (one.weekday(), one.hour) == (6, 0) else "no" for one in times]
    found = offbeat.find_rules(pl.DataFrame({"at": times, "failed": fails}), target="failed")
    assert ["at.weekday=Sunday", "at.hour=00"] in [one["antecedent"] for one in found]


def test_an_unedited_schema_reads_every_cell_as_before():
    table = pl.DataFrame(
        {
            "remark": column(
                lambda rng: f"{rng.choice(['A', 'a'])} long remark number {rng.randrange(400)}"
            ),
            "colour": column(lambda rng: rng.choice(["Red", "red", "blue"])),
            "zip": column(lambda rng: f"0{rng.randrange(20)}"),
            "sum": [f"{one:.2f} €".replace(".", ",") for one in amounts()],
            "date": [int(day.strftime("%Y%m%d")) for day in DAYS],
            "month": [day.strftime("%Y-%m") for day in DAYS],
            "dep_time": column(lambda rng: rng.randrange(24) * 100 + rng.randrange(60)),
            "wait": column(lambda rng: f"{rng.randrange(60)}:{rng.randrange(60):02}:00"),
            "tags": column(
                lambda rng: ";".join(
                    rng.sample(["tea", "jam", "egg", "ham", "oil", "rye"], rng.randint(1, 3))
                )
            ),
            "weight": ["lost", *map(str, amounts()[1:])],
            "empty": [None] * N,
        }
    )
    data = offbeat.read(table)
    assert len(set(data.schema.types.values())) == 6
    names = {name: f"c{i}" for i, name in enumerate(table.columns)}
    again = offbeat.read(table.rename(names), schema=data.schema.renamed(names))
    assert again.table.equals(data.table.rename(names))


def test_leap_years_break_no_listed_rule_but_a_wrong_year_does():
    days = [date(2001, 1, 1) + timedelta(i) for i in range(3000)]
    table = pl.DataFrame({"on": days * 2}).with_columns(
        year=pl.col("on").dt.year(),
        month=pl.col("on").dt.month(),
        nth=pl.col("on").dt.ordinal_day(),
    )
    assert offbeat.find_constraints(table, all=True, form="dependency")
    assert not offbeat.find_constraints(table, form="dependency")
    table = pl.concat([table] * 3).with_columns(x=pl.int_range(pl.len()) % 977 * 1.5)
    table[5, "year"] = 2004
    assert "on decides year, except in 1" in " ".join(offbeat.find_constraints(table).sentences())


def test_a_schema_can_name_any_gap_as_the_outcome(orders, tmp_path):
    schema = offbeat.read(
        orders, schema=stated(tmp_path, '[roles]\noutcome = ["ordered-shipped"]')
    ).schema
    assert schema.gaps[schema["outcome"][0]] == ("shipped", "ordered")


def test_outliers_are_dated_by_the_time(orders):
    table = pl.read_csv(orders)
    table[[3, 4], "amount"] = 90_000.0
    for time in ("ordered", "shipped"):
        found = offbeat.find_outliers(table, time=time)[0]
        assert found["first_date"] == table[time][3:5].min()
    with pytest.raises(OptionError, match="'depot' holds no dates"):
        offbeat.find_outliers(table, time="depot")
