"""Incidents in logs. Each test plants one thing in a day of ordinary lines."""

import io
import json
import random
import zipfile
from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from benchmarks import logs
from offbeat import InputError, OptionError
from offbeat.cli import main
from offbeat.kinds.incidents.windows import FEWEST, densest
from offbeat.kinds.registry import KINDS
from tests.naive import incidents as naive

DAY, NOON = datetime(2025, 3, 4), 43_200
ORDINARY = [
    "INFO shop: saved order {}",
    "INFO cache: read key k{}",
    "WARN mail: queue has {} waiting",
]
FULL = "ERROR disk: no space left on volume {}"


def log(*planted, seed=0, quiet=(0, 0)):
    """Each planted pair is a text and its seconds."""
    rng = random.Random(seed)
    seconds = (one for one in rng.sample(range(86_400), 900) if not quiet[0] < one < quiet[1])
    entries = [(second, rng.choice(ORDINARY)) for second in seconds]
    entries += [(second, text) for text, some in planted for second in some]
    each = enumerate(sorted(entries))
    return [f"{DAY + timedelta(seconds=second)} {text.format(n)}" for n, (second, text) in each]


def burst(start=NOON, n=40, step=2):
    return range(start, start + n * step, step)


def logins(guesses=40):
    users = [
        (f"INFO auth: Accepted key for u{n} from 10.0.0.{n}", range(n, 86_400, 9_000))
        for n in range(8)
    ]
    slips = [
        (f"INFO auth: Failed key for u{n} from 10.0.0.{n}", [999 + 7_000 * n]) for n in range(8)
    ]
    return [
        *users,
        *slips,
        ("INFO auth: Failed key for x{} from 203.0.113.9", burst(500, guesses, 2_000)),
    ]


def told(lines, *fields, **options):
    found = offbeat.find_incidents(lines, **options)
    return [tuple(one[name] for name in fields) for one in found]


@given(st.lists(st.integers(0, 60) | st.integers(0, 999), max_size=30), st.sampled_from([0, 3, 10]))
def test_the_densest_window_is_that_of_brute_force(times, least):
    times, window = sorted(times), densest(np.sort(times).astype(float), 1_000, least)
    highest = naive.highest_ratio(times, 1_000, FEWEST)
    assert (window is not None) == (highest > least)
    if window:
        share = (times[window.stop - 1] - times[window.first] + 1) / 1_000
        own = naive.log_ratio(window.stop - window.first, len(times), share)
        assert own == pytest.approx(highest) == window.log_ratio


@pytest.mark.parametrize("seed", range(6))
def test_every_figure_and_row_is_that_of_a_recount(seed):
    rng = random.Random(seed)
    lines = log(
        (FULL, burst(rng.randrange(9_000, 30_000), rng.randrange(10, 60), rng.randrange(1, 9))),
        (ORDINARY[0], burst(rng.randrange(31_000, 40_000), 50, 1)),
        ("INFO timer: tick", range(0, rng.randrange(70_000, 80_000), 300)),
        ("ERROR disk: bad sector", [rng.randrange(40_000)]),
        *logins(),
        seed=seed,
    )
    data = offbeat.read(lines, layout="log")
    rows, found = data.source.with_row_index("line", 1).to_dicts(), offbeat.find_incidents(data)
    assert {one["form"] for one in found} == {"new", "burst", "silence", "failures", "rare"}
    for i, one in enumerate(found):
        inside, total, usual = naive.figures(one, rows, lambda row: "Failed" in row["text"])
        assert found.rows(i)["line"].to_list() == [row["line"] for row in inside]
        assert (one["count"], one["total"], one["usual_figure"]) == (len(inside), total, usual)
        assert one["example"] == lines[one["line"] - 1]
        assert one["line"] in found.rows(i)["line"]


def test_chance_alone_makes_no_incident():
    assert sum(bool(told(log(seed=seed), "form")) for seed in range(20)) <= 2


def test_a_new_message_is_told_once_with_its_time_and_its_source():
    [text] = offbeat.scan(log((FULL, burst())), layout="log").sentences()
    assert text == (
        'New: 40 lines of "no space left on volume <*>", from 12:00:00 to 12:01:18 on 4 March '
        "2025. There are none at any other time. All have level ERROR and source disk."
    )


def test_a_message_that_starts_and_stays_is_new():
    assert told(log((FULL, range(30_000, 86_400, 200))), "form", "is_lasting") == [("new", True)]


def test_messages_that_come_together_are_one_incident():
    lines = log((FULL, burst()), ("INFO shop: will try again in {} s", burst(NOON + 1)))
    assert told(lines, "count", "messages") == [(80, 2)]


def test_many_rare_messages_at_once_are_one_incident():
    words = ["alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega", "theta"]
    each = (
        (f"INFO shop: {a} {b}ed", [NOON + n])
        for n, (a, b) in enumerate(zip(words, words, strict=True))
    )
    assert told(log(*each), "form", "count", "messages") == [("new", 8, 8)]


def test_a_burst_that_comes_every_few_hours_is_a_habit():
    each = ((FULL, burst(start)) for start in range(5_000, 86_000, 14_000))
    assert not told(log(*each), "form")


def test_a_failure_ranks_above_a_plain_message_and_a_start_up_comes_last():
    lines = log(
        ("INFO boot: loading {}", burst(0)), ("INFO a: sent {}", burst(20_000)), (FULL, burst())
    )
    assert told(lines, "start") == [
        (f"2025-03-04T{at}",) for at in ("12:00:00", "05:33:20", "00:00:00")
    ]


def test_a_few_errors_are_not_lost_in_a_flood_of_plain_lines():
    flood = ("INFO a: sent {}", [NOON + n // 10 for n in range(800)])
    lines = log(flood, (FULL, burst()), ("FATAL db: gone", [NOON + 9]))
    assert sorted(told(lines, "count")) == [(1,), (40,), (800,)]


def test_a_brief_flood_is_not_lost_in_a_long_incident():
    lines = log((FULL, range(30_000, 86_400, 100)), (FULL, burst(70_001, step=1)))
    assert sorted(told(lines, "form", "count")) == [("burst", 41), ("new", 604)]


def test_a_working_day_is_no_burst():
    assert not told(log((ORDINARY[0], range(28_800, 64_800, 12))), "form")


def test_a_burst_of_failures_from_one_address_is_told_once():
    guess = ("INFO auth: Failed key for x{} from 203.0.113.9", burst(n=60, step=90))
    [text] = offbeat.find_incidents(log(*logins(0), guess)).sentences()
    assert "address 203.0.113.9" in text


def test_one_wrong_date_changes_nothing():
    lines = log((FULL, burst()))
    assert told(["1971-01-01 00:00:00 " + ORDINARY[0].format(1), *lines], "start") == told(
        lines, "start"
    )


def test_a_silence_of_the_whole_log_is_told_once():
    [(form, column, start, end)] = told(log(quiet=(NOON, 54_000)), "form", "column", "start", "end")
    assert (form, column, start[:13], end[:13]) == (
        "silence",
        None,
        "2025-03-04T11",
        "2025-03-04T15",
    )


def test_a_timer_is_missed_after_a_few_beats():
    beats = [second for second in range(0, 86_400, 600) if not NOON < second < NOON + 3_600]
    [text] = offbeat.find_incidents(log(("INFO timer: tick", beats))).sentences()
    assert text.startswith('A silence: no line of "tick" for 60 minutes, from 12:00:00 to 13:00:00')


def test_the_address_with_most_failures_is_told_unless_it_has_most_lines_too():
    [text] = offbeat.find_incidents(log(*logins())).sentences()
    assert text.startswith(
        "Address 203.0.113.9 has 40 of the 48 failures that name an address (83%)"
    )
    busy = ("INFO auth: Accepted key for x{} from 203.0.113.9", range(0, 86_400, 200))
    assert not told(log(*logins(), busy), "form")


def test_lines_with_no_time_still_have_rare_messages():
    found = offbeat.find_incidents([line[20:] for line in log((FULL, [NOON]))])
    assert [(one["form"], one["start"]) for one in found] == [("rare", None)]
    assert "no time" in found.notes[0]


def test_the_list_can_be_aimed_muted_and_told_what_is_known():
    lines, both = log((FULL, burst()), *logins()), [("new",), ("failures",)]
    assert told(lines, "form") == both
    assert (
        told(lines, "form", exclude="source=disk")
        == both[1:]
        == told(lines, "form", form="failures")
    )
    assert (
        told(lines, "form", target="level=ERROR")
        == both[:1]
        == told(lines, "form", exclude="address")
    )
    assert told(lines, "form", known=offbeat.find_incidents(log(*logins(30)))) == both[:1]


def test_a_scan_looks_for_patterns_in_further_fields_and_in_sessions():
    rng, records = random.Random(0), []
    for n in range(1_200):
        message = ["opened", "checked", "paid", "closed"][n % 4] if n != 402 else "closed"
        fields = {"job": f"j{n // 4}", "ms": 90_000 if n == 77 else rng.randrange(50, 90)}
        records.append(
            {"time": str(DAY + timedelta(minutes=n)), "level": "info", "msg": message, **fields}
        )
    found = offbeat.scan(list(map(json.dumps, records)), layout="log", session=r'"job": "(\w+)"')
    assert {one["line"] for one in found} == {
        78,
        402,
    }  # the slow call, and the step before the lost one
    assert not any("template is" in text for text in found.sentences())


def test_saved_incidents_open_whole_and_are_not_recounted(tmp_path):
    lines = log((FULL, burst()), *logins())
    (found := offbeat.scan(lines, layout="log")).save(path := tmp_path / "a.json")
    assert list(offbeat.load(path)) == list(found)
    assert all(found.plot(i).data for i in range(2))
    with pytest.raises(OptionError, match="belong to their own dates"):
        offbeat.check(lines, path)
    path.write_text(path.read_text().replace('"2025-03-04T12:00:00"', '"noon"'))
    with pytest.raises(InputError, match="lacks its times"):
        offbeat.load(path)


def contents(path):
    if path.suffix == ".parquet":
        return str(pl.read_parquet(path).rows())
    if path.suffix != ".xlsx":
        return path.read_text("utf-8")
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as book:
        return "".join(book.read(name).decode() for name in book.namelist())


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "hiding", ["--no-rows", "--ignore address,user", "--exclude address --exclude user"]
)
def test_no_address_or_user_is_saved_where_it_is_forbidden(tmp_path, suffix, hiding):
    guess = ("WARN auth: Failed password for zqperson from 203.0.113.9", burst())
    (source := tmp_path / "a.log").write_text("\n".join(log(guess, *logins(0))))
    open_, hidden = (tmp_path / f"{name}.{suffix}" for name in "ab")
    assert main(["scan", str(source), "-o", str(open_)]) == 0
    assert main(["scan", str(source), "-o", str(hidden), *hiding.split()]) == 0
    for word in ("zqperson", "203.0.113.9"):
        assert word in contents(open_)
        assert word not in contents(hidden)
    assert ("Failed password" in contents(hidden)) == (hiding != "--no-rows")


def test_without_rows_a_template_has_an_alias_and_so_has_a_session():
    rare = ("ERROR shop: job=zqperson1 could not bill zqperson", [NOON])
    steps = [(f"INFO shop: job=zqperson{n} went well", [400 * n]) for n in range(200)]
    found = offbeat.scan(log(rare, *steps), layout="log", session=r"job=(\w+)")
    assert {one["kind"] for one in found} == {"incidents", "outliers"}
    assert "zqperson" in found.to_json()
    assert "zqperson" not in found.without_rows().to_json()


@pytest.mark.parametrize("options", [{"exclude": "user"}, {"ignore": "user"}])
def test_a_session_does_not_bring_back_a_column_that_is_left_out(options, tmp_path):
    steps = [(f"INFO shop: user=zqperson{n} went well", [400 * n]) for n in range(200)]
    lines = log(("ERROR shop: user=zqperson1 could not be billed", [NOON]), *steps)
    found = offbeat.scan(lines, layout="log", session=r"user=(\w+)", **options)
    assert {one["kind"] for one in found} == {"incidents", "outliers"}
    for suffix in ("json", "xlsx"):
        found.save(path := tmp_path / f"a.{suffix}")
        assert "zqperson" not in contents(path)


def test_no_two_kinds_give_a_field_types_that_one_table_cannot_hold():
    forms = defaultdict(set)
    for kind in KINDS.values():
        for name, field in kind.description().fields.items():
            inner = field.type[0] if isinstance(field.type, list) else field.type
            is_number = inner in ("number", "integer")
            forms[name].add((is_number, is_number and isinstance(field.type, list)))
    assert [name for name, own in forms.items() if len(own) > 1] == []


@pytest.mark.parametrize("system", logs.SYSTEMS)
def test_an_incident_that_is_planted_in_a_public_log_is_among_the_first_three(public, system):
    lines = logs.lines_of(public, system)
    start = offbeat.read(lines, layout="log").source["time"].dt.truncate("1s")[1_200]
    planted = logs.plant(lines, system, "a new error", start, 40)
    assert logs.rank_of(planted, lines, start) in (1, 2, 3)
