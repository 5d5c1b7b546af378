"""What a history teaches, and the good batches that other tools fail."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat import InputError, gate
from tests.kinds.gate.feeds import ROW, START, day, days, where

C = pl.col


def dated(number):
    return (START + timedelta(number)).date()


def plain(number, n=100, **columns):
    """A narrower feed, which is quicker to learn."""
    amounts = np.random.default_rng(number).lognormal(3, 0.5, n).round(2)
    return pl.DataFrame({"amount": amounts}).with_columns(day=dated(number), **columns)


def test_good_days_pass_with_their_weekends_and_new_ids(saved):
    assert [number for number in range(28, 42) if not gate(day(number), history=saved).passed] == []


def test_files_a_table_and_partitions_are_the_same_history(tmp_path):
    (tmp_path / "files").mkdir()
    for number in range(15):
        plain(number).write_csv(tmp_path / f"files/{'xyz'[number % 3]}{number}.csv")
    table = pl.concat(map(plain, range(15)))
    table.write_parquet(tmp_path / "hive", partition_by="day")
    bad, sources = plain(15, 30), [tmp_path / "files", table, tmp_path / "hive"]
    [files, *others] = (gate(bad, history=one)[0] for one in sources)
    assert files["text"] == "The batch has 30 rows, against a usual 100."
    assert others == [files, files]
    # A batch that lies among the others is not its own history, and its folder has its date.
    assert gate(tmp_path / "files/z14.csv", history=tmp_path / "files").passed
    assert gate(tmp_path / f"hive/day={dated(14)}", history=tmp_path / "hive").passed


def test_files_with_no_time_are_dated_by_their_names(tmp_path):
    def written(number, n):
        path = tmp_path / f"orders_{dated(number):%Y%m%d}.csv"
        plain(number, n).drop("day").write_csv(path)
        return path

    past = [written(number, 30 if number % 7 > 4 else 100) for number in range(21)]
    assert gate(written(26, 30), history=past).passed
    assert gate(written(28, 30), history=past)[0]["text"].endswith("a usual 100 for a Monday.")
    assert gate(written(-7 + 14, 100), history=past[8:])[0]["form"] == "freshness"


def test_a_months_end_is_expected_to_be_large():
    def size(number):
        return 400 if dated(number + 1).day == 1 else 100

    past = [plain(number, size(number)) for number in range(89)]
    assert dated(89).day == 31
    assert gate(plain(89, 400), history=past).passed
    past += [plain(89, 400), *map(plain, range(90, 99))]
    assert not gate(plain(99, 400), history=past).passed


def test_a_weekend_that_was_never_seen_is_not_judged_and_that_is_said():
    found = gate(plain(5, 10), history=[plain(number) for number in range(5)])
    assert found.passed
    assert (
        "Not checked: the number of rows, since no earlier batch is of this weekday." in found.notes
    )
    assert not gate(plain(4, 10), history=[plain(number) for number in range(4)]).passed


def test_a_day_that_seldom_has_rows_is_compared_with_its_few_like_days():
    past = [plain(n, 100 if n % 7 < 5 else 4) for n in range(47) if n % 7 < 5 or n == 12]
    assert gate(plain(47, 5), history=past).passed
    assert not gate(plain(49, 5), history=past).passed


def test_one_earlier_batch_shows_only_gross_faults_and_none_shows_nothing():
    found = gate(plain(1).with_columns(C("amount") * 2), history=[plain(0)])
    assert found.passed
    assert any("ranges are not checked" in note for note in found.notes)
    assert gate(plain(1).with_columns(C("amount") * 100), history=[plain(0)])[0]["form"] == "level"
    with pytest.raises(InputError, match="no earlier rows"):
        gate(plain(1), history=plain(0).clear())


def test_an_export_that_stops_within_a_day_teaches_no_small_day():
    past = pl.concat([*days(14), day(14).head(10)])
    found = gate(day(15)[::4], history=past)
    assert found[0]["times"][-2:] == [str(dated(13)), str(dated(15))]
    assert gate(day(15), history=past).passed


def test_an_old_outage_is_not_usual():
    def blanked(number):
        return where(plain(number), "amount", ROW < 60, None)

    past = [blanked(number) if number in (9, 10) else plain(number) for number in range(30)]
    assert gate(blanked(30), history=past)[0]["form"] == "blanks"
    assert gate(plain(30), history=past).passed


def test_a_file_that_lost_its_times_does_not_undate_the_others():
    past = [plain(number, 30 if number % 7 > 4 else 100) for number in range(21)]
    past[9] = past[9].with_columns(day=pl.lit(None, pl.Date))
    [one] = gate(plain(21, 30), history=past)
    assert one["text"].endswith("a usual 100 for a Monday.")
    assert one["times"] == [str(dated(number)) for number in range(22)]


def test_a_lasting_shift_becomes_usual_and_blinds_nothing():
    past = [plain(number, 100 if number < 20 else 300) for number in range(30)]
    assert gate(plain(30, 300), history=past).passed
    assert gate(plain(30, 100), history=past)[0]["usual"] == 300
    assert gate(plain(22, 300), history=past[:22]).passed


def test_among_many_rows_a_slight_change_is_no_fault():
    past = [plain(number, 5_000) for number in range(10)]
    assert gate(plain(10, 5_200).with_columns(C("amount") * 1.1), history=past).passed
    assert not gate(plain(10, 5_200).with_columns(C("amount") * 1.4), history=past).passed


def test_a_change_of_unit_is_told_as_that_though_one_value_is_commonest():
    def batch(number):
        return where(plain(number), "amount", ROW < 30, 20.0 + number)

    past = list(map(batch, range(12)))
    [one] = gate(
        where(batch(12), "amount", ROW < 80, 20.0).with_columns(C("amount") * 100), history=past
    )
    assert one["form"] == "level"


def test_new_values_may_come_at_the_rate_that_they_used_to():
    def batch(number, n_new):
        names = pl.when(n_new > ROW).then(pl.format("n{}-{}", number + 100, ROW + 10))
        return plain(number, code=names.otherwise(pl.format("n100-{}", ROW % 20 + 10)))

    past = [batch(number, 8 + number % 5) for number in range(20)]
    assert gate(batch(20, 12), history=past).passed
    assert gate(batch(20, 70), history=past)[0]["form"] == "new"


def test_labels_of_the_load_and_counters_move_on_but_may_not_repeat():
    def batch(number, load):
        serial = pl.format("S{}", 9_000 + 100 * number + ROW)  # it gains a digit on day 10
        return plain(
            number,
            load=pl.lit(f"run-{load}"),
            serial=serial,
            t=100 * number + ROW,
            week=number // 7,
        )

    past = [batch(number, number + 10) for number in range(10)]
    assert gate(batch(10, 20), history=past).passed
    assert gate(batch(10, 19), history=past)[0]["columns"] == ["load"]
    [one] = gate(where(batch(10, 20), "t", ROW == 1, 1_000), history=past)
    assert (one["form"], one["columns"]) == ("repeats", ["t"])


def test_a_batch_is_read_with_the_historys_types(tmp_path):
    """By itself, its date could have the month first, and its codes be numbers."""

    def written(number, codes):
        batch = plain(number, code=pl.Series(codes * (100 // len(codes))))
        batch.with_columns(C("day").dt.strftime("%d/%m/%Y")).write_csv(tmp_path / f"{number}.csv")
        return tmp_path / f"{number}.csv"

    past = [written(number, ["007"] * 99 + ["x"]) for number in range(18, 30)]
    assert gate(written(30, ["007"]), history=past).passed


def test_lists_empty_columns_and_other_programs_spellings_pass(tmp_path):
    def batch(number):
        tags = pl.concat_list(pl.format("t{}", ROW % 3), pl.lit("all"))
        return plain(number, tags=tags, nothing=pl.lit(None, float), flag=ROW % 3 == 0, zip=ROW % 4)

    past = [batch(number) for number in range(8)]
    other = batch(8).with_columns(C("flag").cast(str).str.to_uppercase(), C("zip").cast(float))
    assert gate(other, history=past).passed


def test_cases_that_are_closed_later_are_set_aside():
    def tickets(number, today):
        waits = pl.Series(np.random.default_rng(number).integers(1, 12, 60))
        closed = pl.select(pl.lit(dated(number)) + pl.duration(days=waits)).to_series()
        frame = plain(number, 60, closed=closed).rename({"day": "opened"})
        return where(frame, "closed", C("closed") > dated(today), None)

    found = gate(tickets(40, 40), history=pl.concat(tickets(n, 44) for n in range(40)))
    assert found.passed
    assert any("Not checked: the values of 'closed'" in note for note in found.notes)


def test_a_week_is_compared_with_weeks_but_wrong_dates_choose_no_period():
    past = pl.concat(map(plain, range(70)))
    found = gate(pl.concat(map(plain, range(70, 77))), history=past)
    assert (found.passed, found.parameters["period"]) == (True, "week")
    found = gate(plain(70).with_columns(C("day") + pl.duration(days=3 * ROW)), history=past)
    assert (found[0]["form"], found.parameters["period"]) == ("freshness", "day")


def test_rows_that_are_dated_ahead_do_not_make_the_next_batch_stale():
    ahead = where(plain(9), "day", ROW < 3, dated(11))
    assert gate(plain(10), history=[*map(plain, range(9)), ahead]).passed


def test_a_snapshot_is_dated_by_its_own_date_and_has_a_key():
    def snapshot(number):
        made = pl.lit(START.date()) - pl.duration(days=3 * ROW)
        frame = plain(number, customer_id=ROW + 5_000, created=made)
        return frame.select("created", "customer_id", "amount", taken="day")

    past = pl.concat(map(snapshot, range(10)))
    assert gate(snapshot(10), history=past).passed
    found = gate(where(snapshot(10), "customer_id", ROW == 1, 5_000), history=past)
    assert [(one["form"], one["count"]) for one in found] == [("repeats", 1)]


def test_a_dataset_can_be_the_batch_but_baskets_cannot(saved):
    assert gate(offbeat.read(day(28)), history=saved).passed
    with pytest.raises(InputError, match="is for tables"):
        gate(offbeat.read([["a", "b"], ["c"]]), history=saved)
