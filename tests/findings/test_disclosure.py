"""What of the source a saved file may hold. Marked values have a word that nothing else has."""

import io
import json
import pickle
import random
import re
import zipfile
from contextlib import chdir
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import polars as pl
import pytest

import offbeat
from offbeat import calls
from offbeat.cli import main
from offbeat.cli.commands import commands as all_commands
from tests.findings import synthetic

NEVER, PERSON = "zqnever", "zqperson"  # in no saved file; in none that is saved without rows
FORMATS = ("html", "json", "csv", "parquet", "xlsx")


def visits(seed, patients=30, each=20):
    """Synthetic visits, in which every column that must not be told has something to tell."""
    rng, records = random.Random(seed), []
    for n, visit in product(range(patients), range(each)):
        drug, row = rng.choice(["amoxine", "naprofen"]), n * each + visit
        ward = ["east", "west", "north"][n % 3]
        records.append(
            {
                "ticket": f"{NEVER}-{seed}-{row}",
                "email": f"{NEVER}{row}@example.com",
                "remark": f"{NEVER} was said of visit number {row}",
                "name": f"{PERSON} {chr(97 + n % 26)}{chr(97 + n // 26)}",
                "pid": 917_364_000 + n,
                "card": f"{PERSON}-{n // 2}",
                "secret": f"{NEVER}-{drug}",
                "private": f"{NEVER}-{ward}",
                "at": datetime(2024, 1, 1, 9)
                + timedelta(days=visit * 3, minutes=rng.randrange(400)),
                "ward": ward,
                "drug": drug,
                "outcome": "well"
                if drug == "amoxine" and visit % 10
                else rng.choice(["rash", "ill"]),
                "cost": str(round(rng.gauss(100 + 300 * (n == 0), 5), 1)),
            }
        )
    odd = rng.sample(records[each:], 6)
    records[3]["cost"] = "101.5"  # ordinary, but not for this patient
    odd[0]["cost"], odd[1]["cost"] = "9000", f"{NEVER} stray"
    odd[2]["private"], odd[3]["secret"] = f"{NEVER}-unique", f"{NEVER}-unique"
    odd[4]["name"], odd[5]["private"] = odd[4]["name"].upper(), odd[5]["private"].upper()
    records[41]["ticket"], records[82]["card"] = records[40]["ticket"], records[0]["card"]
    rng.shuffle(records)
    return pl.DataFrame(records)


def export(frame, path):
    Path(path).write_text(
        f"Export for {NEVER}@example.com\n\n{frame.write_csv()}\nSource: {NEVER}\n"
    )


def text_of(path):
    """Give a file's bytes as text, unpacked where they are packed."""
    content = Path(path).read_bytes()
    if content.startswith(b"PAR1"):
        content += repr(pl.read_parquet(io.BytesIO(content)).to_dicts()).encode()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(path) as book:
            content = b"".join(map(book.read, book.namelist()))
    return content.decode(errors="replace").lower()


def runs(rng):
    """Give each command's arguments, with and without the options that it can take."""
    leaving = rng.choice(
        [["--ignore", "secret,private"], ["--columns", "name,pid,card,at,ward,drug,outcome,cost"]]
    )
    excluding = [
        "--ignore",
        "secret",
        "--exclude",
        rng.choice(["private", "private=*"]),
        "--exclude",
        "email",
    ]
    accounts = [[], ["--by", rng.choice(["card", "name", "pid"]), "--time", "at"]]
    for by in accounts:
        yield "scan", *excluding, *by
        yield "outliers", *leaving, *by
        yield "outliers", "--baseline", "old.csv", *leaving, *by
        yield "outliers", "--all", "--top", "50", *leaving, *by
    for name in ("itemsets", "rules", "anomalies", "exceptions", "reversals", "rare", "negative"):
        yield name, "--top", "40", *rng.choice([leaving, excluding])
    yield (
        "compare",
        *rng.choice([["--baseline", "old.csv"], ["--split", f"name={PERSON} aa"]]),
        *leaving,
    )
    yield "subgroups", "--all", *rng.choice([leaving, excluding])
    yield "compare", "--split", "drug", "--value", "cost", *leaving
    yield "trends", "--all", "--time", "at", *rng.choice([leaving, excluding])
    yield "motifs", "--basket", "pid", "--item", "card", "--order", "at"
    yield "constraints", "--all", *rng.choice([leaving, excluding])
    yield "check", "drug=amoxine -> outcome=well", *leaving
    yield "check", rng.choice(["ticket=email", "name=remark"]), *leaving
    yield "check", "--findings", "saved.json"
    yield "gate", "--history", "past.csv", "--require", f"name!={PERSON} aa", *leaving
    # What the user types about a column that is left out, or that names people, is a value too.
    secret, name = f"secret={NEVER}-amoxine", f"name={PERSON} aa"
    yield "compare", "--split", secret, *leaving
    yield "compare", "--split", name, "--ignore", "name,secret,private"
    yield "check", f"{secret}, {name} -> outcome=well", *leaving
    yield "rules", "--target", secret, *leaving
    yield "itemsets", "--ignore", "private", "--exclude", f"*{NEVER}-*", "--item-count", f"{name}=3"
    for placeholder in (secret, name, f"{NEVER}-east", f"{PERSON} ab", f"{NEVER}7@example.com"):
        yield "compare", "--split", "drug", "--missing", placeholder, *leaving
    yield "itemsets", "--cuts", "pid=917364003", *leaving


def once(search):
    """Give a search that runs again only for other arguments."""
    results = {}

    def remembering(*args, on_read, **keywords):  # `on_read` is a new function each time
        key = repr((args, keywords))
        if key not in results:
            results[key] = search(*args, on_read=on_read, **keywords)
        return results[key]

    return remembering


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=pytest.mark.xdist_group(f"marked-{n}")) for n in range(2)],
)
def marked(request, tmp_path_factory):
    """A folder of inputs, the runs, and a search, which is never told the format or --no-rows."""
    seed, folder = request.param, tmp_path_factory.mktemp("marked")
    rng, new = random.Random(seed), visits(seed)
    export(new, folder / "new.csv")
    export(visits(seed + 100).rename(rng.choice([str.upper, str.title])), folder / "old.csv")
    new.with_columns(
        pl.col("ticket", "email", "remark", "name", "card", "secret").str.to_uppercase() + "-",
        pl.col("cost").cast(float, strict=False),
        pl.col("pid") // 1000,
    ).write_csv(folder / "past.csv")
    with chdir(folder):
        offbeat.scan("new.csv", ignore="secret", exclude="private").save("saved.json")
    return folder, list(runs(rng)), once(calls.call)


@pytest.mark.parametrize("no_rows", [False, True])
def test_no_command_saves_a_mark_where_it_is_forbidden(marked, no_rows, monkeypatch, capsys):
    folder, every_run, search = marked
    monkeypatch.chdir(folder)
    monkeypatch.setattr(calls, "call", search)
    monkeypatch.setattr("gzip.compress", lambda *_, **__: b"")  # plotly.js, which takes a while
    told, commands = "", set()
    for command, *options in every_run:
        commands.add(command)
        for form in (*FORMATS, "stdout"):
            output = ["--json"] if form == "stdout" else ["-o", f"found.{form}"]
            status = main([command, "new.csv", *options, *output, *["--no-rows"] * no_rows])
            assert status == (command == "gate")  # the batch fails, so that there is much to quote
            printed = capsys.readouterr().out.lower()
            text = printed if form == "stdout" else text_of(f"found.{form}")
            forbidden = f"{NEVER}|{PERSON}|917,?364" if no_rows else NEVER
            leak = re.search(forbidden, text)
            assert not leak, (command, options, form, text[max(leak.start() - 80, 0) : leak.end()])
            told += text
    assert commands == set(all_commands()) - {
        "schema",
        "incidents",
    }  # no values; and tests of its own
    assert "drug=amoxine" in told
    assert (PERSON in told) != no_rows
    assert bool(re.search(r"rows with \[account \d+\]", told)) == no_rows


def page(found, tmp_path, **options):
    found.save(tmp_path / "report.html", **options)
    return text_of(tmp_path / "report.html")


def header(html):
    contents = json.loads(re.search(r'<script id="contents"[^>]*>(.*?)</script>', html)[1])
    return set(contents["sections"][0]["findings"][0]["sample"]["header"][1:])


def test_show_adds_columns_to_source_rows(tmp_path):
    table = synthetic.clinic()
    found, mined = offbeat.find_rules(table, ignore="ward"), {"drug", "extra", "outcome", "age"}
    assert header(page(found, tmp_path)) == mined
    assert header(page(found, tmp_path, show="Patient,ward")) == mined | {"patient", "ward"}
    assert header(page(offbeat.find_rules(table, show="patient"), tmp_path)) == set(table.columns)
    assert "patient-0" not in page(found, tmp_path, show="patient", rows=False)
    assert found.rows(0).columns == table.columns
    with pytest.raises(offbeat.OptionError, match=r"`show`: .* Did you mean 'patient'"):
        offbeat.read(table, show="patent")


def test_columns_that_only_the_new_rows_have_stay_out(tmp_path):
    new = synthetic.clinic().with_columns(doctor=pl.lit(NEVER))
    options = {"baseline": synthetic.clinic(seed=1).select("drug", "age")}
    assert header(page(offbeat.find_outliers(new, **options), tmp_path)) == {"drug", "age"}
    assert NEVER in page(offbeat.find_outliers(new, show="doctor", **options), tmp_path)
    saved = offbeat.find_rules(synthetic.clinic(), columns="drug,outcome")
    assert header(page(offbeat.check(new, saved), tmp_path)) == {"drug", "outcome"}


@pytest.mark.parametrize("layout", ["long", "lists", "onehot"])
def test_the_other_columns_of_baskets_stay_out(layout, tmp_path):
    baskets = pl.DataFrame({"items": synthetic.shop()}).with_row_index("invoice")
    baskets = baskets.with_columns(email=pl.format(f"{NEVER}{{}}@example.com", "invoice"))
    source = {
        "long": baskets.explode("items"),
        "lists": baskets,
        "onehot": baskets.select(
            "email", **{n: pl.col("items").list.contains(n) for n in ("bread", "butter")}
        ),
    }[layout]
    html = page(offbeat.find_rules(source), tmp_path)
    assert NEVER not in html
    assert header(html) == {"long": {"invoice", "items"}, "lists": {"items"}}.get(
        layout, {"bread", "butter"}
    )


def test_an_ignored_account_is_not_named(tmp_path):
    found = offbeat.find_outliers(
        visits(0), by="card", time="at", columns="cost,card,at", ignore="card"
    )
    assert PERSON in found[0]["text"]
    assert PERSON not in page(found, tmp_path) + found.to_json()
    assert "rows with [account 1]" in found.to_json()
    assert f"card '{PERSON}" in page(found, tmp_path, show="card")


def test_an_account_keeps_its_alias_and_the_counts_stay():
    found = offbeat.find_outliers(
        visits(0), by="card", time="at", columns="cost,ward", all=True, top=9
    )
    pairs = set()
    for named, bare in zip(found.sentences(), found.without_rows().sentences(), strict=True):
        assert re.sub(r"card '[^']+'", "", named) == re.sub(r"\[account \d+\]", "", bare)
        pairs |= set(
            zip(
                re.findall(r"card '[^']+'", named),
                re.findall(r"\[account \d+\]", bare),
                strict=True,
            )
        )
    assert len(pairs) == len(dict(pairs)) == len({alias for _, alias in pairs}) > 1


@pytest.mark.parametrize(
    ("name", "value", "size", "hidden"),
    [
        ("Doctor", "Dr {}", 4, True),
        ("CARDNUM", "514200{}", 4, True),
        ("patient", "{}", 6, True),
        ("contact", "p{}@example.com", 3, True),
        ("wer", "+49 30 5550 10{}", 3, True),
        ("wer", "w{}", 30, True),
        ("created_by", "w{}", 12, True),
        ("patient_nbr", "77100{}0", 6, True),
        ("Employee Name (Dept)", "w{}", 6, True),
        ("ring_number", "{}", 3, False),
        ("plan_name", "p{}", 3, False),
        ("has_email", "a{}", 3, False),
        ("visits_per_patient", "{}", 6, False),
        ("SHIPSTATE", "s{}", 30, False),
        ("city", "c{}", 30, False),
        ("product_name", "p{}", 30, False),
        ("card_type", "t{}", 4, False),
        ("shift", "s{}", 4, False),
        ("visits", "{}", 6, False),
    ],
)
def test_which_columns_name_people(name, value, size, hidden):
    table = {name: [value.format(n % size + 2) for n in range(600)], "x": ["a", "b"] * 300}
    found = offbeat.find_itemsets(table, layout="table", target=name, max_length=1)
    assert (found.without_rows().sentences() != found.sentences()) == hidden


def test_show_restores_a_column_that_was_only_suspected(tmp_path):
    table = {"kind_of_fish": [f"f{n % 30}x" for n in range(600)], "name": ["Ann", "Bo"] * 300}
    html = page(offbeat.find_itemsets(table, top=99), tmp_path, rows=False, show=list(table))
    assert "kind_of_fish is f7x" in html
    assert "name=ann" not in html
    assert "name is ann" not in html


def test_the_users_own_words_are_withheld_too(tmp_path):
    table, name = visits(0), f"name={PERSON} aa"
    for found in (
        offbeat.check(table, f"{name} -> ward=east"),
        offbeat.find_rules(table, target=[name, "ward"], exclude=f"*{PERSON} b*"),
        offbeat.find_itemsets(table, min_count=200, item_count={name: 5}, max_length=1),
    ):
        assert PERSON in page(found, tmp_path)
        assert PERSON not in page(found, tmp_path, rows=False) + found.without_rows().to_json()


def test_people_as_the_items_of_baskets():
    lines = [
        (n, f"{PERSON} {name}") for n in range(400) for name in ("aa bb", "cc dd")[n % 2].split()
    ]
    table = pl.DataFrame([*lines, (0, f"{PERSON} cc")], ["meeting", "employee"], orient="row")
    found = offbeat.scan(table, basket="meeting", item="employee", top=3)
    assert PERSON in found.sections[-1].frame["reasons"][0][0]
    assert PERSON not in found.without_rows().to_json()
    mails = offbeat.find_rules([[f"{PERSON}@example.com", "tea"]] * 30 + [["jam"]] * 30)
    assert mails.without_rows().sentences()[0].startswith("If tea, then [account 1]")


@pytest.mark.parametrize("first_release", [False, True])
@pytest.mark.parametrize("by", [None, "card"])
def test_loaded_findings_are_saved_without_names_too(first_release, by, tmp_path):
    table = visits(0).drop("secret", "private", "pid")
    saved = json.loads(offbeat.scan(table, by=by, top=20).to_json())
    if first_release:
        del saved["data"]["columns"], saved["data"]["identifying"]
        saved["data"]["notes"].append(f"Skipped 1 line above the data: '{NEVER}'.")
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    loaded = offbeat.load(tmp_path / "saved.json")
    assert PERSON in loaded.to_json()
    assert not re.search(
        f"{PERSON}|{NEVER}", page(loaded, tmp_path, rows=False) + loaded.without_rows().to_json()
    )
    assert NEVER not in page(loaded, tmp_path)
    assert len(loaded.without_rows()) == len(loaded)


def test_findings_with_an_alias_are_not_recounted(tmp_path):
    table = visits(0).select("name", "ward", "drug", "outcome")
    offbeat.find_rules(table, all=True, min_count=15, max_antecedent=1).save(
        tmp_path / "saved.json", rows=False
    )
    saved = offbeat.load(tmp_path / "saved.json")
    plain = [one["antecedent"] for one in saved if "account" not in one["text"]]
    again = offbeat.check(table, saved)
    assert [one["antecedent"] for one in again] == plain != []
    assert f"Not checked: {len(saved) - len(plain)} " in again.notes[-1]


def test_saving_says_what_of_the_source_the_file_holds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    export(visits(0).select("email", "name", "drug"), "visits.csv")

    def said(*options):
        assert main(["itemsets", "visits.csv", *options]) == 0
        return " ".join(capsys.readouterr().err.split())

    notes = said("-o", "r.html")
    assert f"Export for {NEVER}@example.com" in notes
    assert "holds sample rows and the values that findings quote, from 'name', 'drug'." in notes
    assert "skipped 1 line above the data, which starts on line 3." in text_of("r.html")
    assert "skipped a remark below the data, on line 605." in text_of("r.html")
    assert "from 'drug'. Aliases stand for the values of 'name'." in said(
        "-o", "r.csv", "--no-rows"
    )


@pytest.mark.parametrize("by", [None, "card"])
@pytest.mark.parametrize("form", ["csv", "xlsx", "pandas"])
def test_a_pickled_detector_holds_no_record(by, form, tmp_path):
    table = (
        visits(0)
        .drop("private", "secret")
        .with_columns(pl.col("cost").replace(f"{NEVER} stray", "1"))
    )
    table = table.with_columns(pl.col("name").str.replace(f"(?i){PERSON}", NEVER))
    export(table, tmp_path / "old.csv")
    table.write_excel(tmp_path / "old.xlsx")
    source = table.to_pandas() if form == "pandas" else tmp_path / f"old.{form}"
    detector = offbeat.OutlierDetector(ignore=["name"], by=by).fit(source)
    content = pickle.dumps(detector)
    assert NEVER.encode() not in content.lower()
    expected = offbeat.find_outliers(table, baseline=source, ignore="name", by=by, all=True)
    assert (-pickle.loads(content).score_samples(table)).tolist() == [f["score"] for f in expected]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n" + "x,p,1\ny,q,2\n" * 30 + f"Export for {NEVER}@example.com,,\n",
        "a,b,c\n" + "x,p,1\ny,q,2\n" * 30 + f"Printed by {NEVER}\n",
        f"Export for {NEVER}@example.com\n" + "tea,jam\njam,milk,tea\nmilk\n" * 20,
        "tea,jam\njam,milk,tea\nmilk\n" * 20 + f"Contact {NEVER}@example.com\n",
    ],
    ids=["padded footer", "footer", "above baskets", "below baskets"],
)
def test_a_byline_with_no_empty_line_beside_it(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    found = offbeat.find_itemsets(tmp_path / "a.csv", min_count=1)
    assert found.data["rows"] == 60
    assert NEVER not in page(found, tmp_path)


def test_a_recheck_on_few_rows_still_knows_who_is_named(tmp_path):
    table = visits(0).select(who="name", ward="ward")
    offbeat.find_rules(table, all=True, min_count=15).save(tmp_path / "saved.json")
    again = offbeat.check(table[:5], tmp_path / "saved.json")
    assert PERSON in again.to_json()
    assert PERSON not in again.without_rows().to_json()


def test_people_in_lists_and_labels(tmp_path):
    lists = pl.DataFrame(
        {"order": range(100), "customers": [[f"{PERSON}1", f"{PERSON}2"], ["x"]] * 50}
    )
    lines = lists.explode("customers").select(
        "order", sku=pl.col("customers").str.tail(1), owner="customers"
    )
    for found in (
        offbeat.find_rules(lists),
        offbeat.find_rules(lines, basket="order", label="owner"),
    ):
        found.save(tmp_path / "saved.json")
        assert PERSON in text_of(tmp_path / "saved.json")
        for one in (found, offbeat.load(tmp_path / "saved.json")):
            assert PERSON not in one.without_rows().to_json()
    assert (
        PERSON
        not in offbeat.find_rules(lines, basket="order", label="owner", ignore="owner").to_json()
    )


def test_one_address_among_ordinary_values():
    table = {"source": ["web", "shop"] * 300 + [f"{PERSON}@example.com"], "x": ["a"] * 601}
    for found in (offbeat.find_itemsets(table, min_count=1), offbeat.find_outliers(table)):
        assert PERSON in found.to_json()
        assert PERSON not in found.without_rows().to_json()
        assert "shop" in found.without_rows().to_json()


def test_an_excluded_column_of_marks_is_not_charted(tmp_path):
    marks = pl.DataFrame({"tea": [1, 0] * 50, "jam": [1, 0] * 50, "hiv": [1, 1, 0, 1] * 25})
    html = page(offbeat.find_rules(marks, exclude="hiv"), tmp_path)
    assert "hiv" not in re.search(r'<script id="contents".*?</script>', html)[0]


def test_weights_make_no_category_of_an_identifier(tmp_path):
    mail = [f"zelda{i}@example.org" for i in range(300)]
    table = pl.DataFrame({"id": mail, "size": [9000, *[40, 41, 42] * 99, 40, 41], "n": [3] * 300})
    assert "zelda" not in page(offbeat.find_outliers(table, weight="n"), tmp_path)
    assert "zelda" in page(offbeat.find_itemsets(table, weight="n", categorical="id"), tmp_path)


def test_the_notice_names_a_time_that_was_judged_though_ignored(tmp_path):
    cards = Path(__file__).parents[2] / "examples/cards.csv"
    found = offbeat.find_outliers(cards, by="card", time="time", ignore="time")
    assert "category&#39;, &#39;time&#39;" in page(found, tmp_path)
    assert "time" not in header(page(found, tmp_path))


def test_an_alias_is_no_value_of_the_data():
    names = ["[value 1]", "value 2", f"{PERSON}@example.com"]
    bare = offbeat.find_itemsets({"channel": names * 20, "x": ["a"] * 60}, max_length=1)
    shown = {one["items"][0] for one in bare.without_rows()} - {"x=a"}
    assert shown == {"channel=[value 1]", "channel=value 2", "channel=[value 2]"}


def test_placeholders_that_name_nobody_are_saved_for_a_recheck(tmp_path):
    table = visits(0).select("ticket", "name", "ward", "drug")
    found = offbeat.find_rules(table, missing=["north", "-999", "drug=none", f"{PERSON} aa"])
    found.save(tmp_path / "saved.json")
    for one in (found, offbeat.load(tmp_path / "saved.json")):
        saved = json.loads(one.without_rows().to_json())["data"]["options"]["missing"]
        assert saved == ["north", "-999", "drug=none", "name=..."]


def test_a_recheck_leaves_out_what_the_first_run_left_out(tmp_path):
    table = visits(0).select("private", "ward", "drug")
    found = offbeat.check(table, f"private={NEVER}-east -> ward=east", ignore="private")
    again = offbeat.check(table, found)
    assert again[0]["count"] == 200
    assert NEVER not in again.to_json() + page(again, tmp_path)


def test_naming_one_identifier_shows_no_other(tmp_path):
    table = visits(0).select("email", "ward", "drug")
    found = offbeat.check(table, f"not email={NEVER}7@example.com -> ward=east")
    assert set(re.findall(rf"{NEVER}\d+", page(found, tmp_path))) == {f"{NEVER}7"}


def test_an_ignored_label_is_not_charted(tmp_path):
    lines = [(n, sku, f"{NEVER} {sku}") for n in range(90) for sku in ("ab", "cd")[n % 2]]
    table = pl.DataFrame(lines, ["order", "sku", "owner"], orient="row")
    found = offbeat.find_rules(table, basket="order", item="sku", label="owner", ignore="owner")
    assert NEVER not in page(found, tmp_path)


def test_a_name_in_quotes_is_withheld_from_a_claim():
    lines = [(n, name) for n in range(40) for name in (f"O'{PERSON}", "Ann", f"guest {n % 4}")]
    table = pl.DataFrame(lines, ["meeting", "employee"], orient="row")
    found = offbeat.check(table, f"'O''{PERSON}' -> Ann", basket="meeting", item="employee")
    assert PERSON not in found.without_rows().to_json() + found[:0].without_rows().to_json()
