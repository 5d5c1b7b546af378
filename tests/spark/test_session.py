"""Separate executors, failures, Ctrl-C and missing parts."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.cli import main
from offbeat.data.items import Item
from offbeat.engine import goals
from offbeat.engine.running import Run
from offbeat.engine.search import Search, make_plan
from offbeat.spark import Paths
from offbeat.spark.partitions import Partitions
from offbeat.spark.session import session, supervised
from offbeat.text.messages import Interface, Message, worded
from tests.spark import synthetic
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_the_command_on_separate_executor_processes(needs_spark, tmp_path):
    for (ward,), rows in synthetic.table().group_by("ward"):
        rows.write_csv(tmp_path / f"{ward}.csv")
    expected = json.loads(offbeat.find_anomalies(tmp_path).to_json())
    command = [sys.executable, "-m", "offbeat", "anomalies", tmp_path, "--json", "--quiet"]
    engine = ["--engine", "spark", "--master", "local-cluster[2,1,1024]"]
    done = subprocess.run([*command, *engine], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["findings"] == expected["findings"] != []


def test_the_command_reads_as_its_options_imply(spark, tmp_path, capsys):
    new, old = str(tmp_path / "new.csv"), str(tmp_path / "old.csv")
    synthetic.purchases()[:320].write_csv(new)
    synthetic.purchases()[320:].write_csv(old)
    printed = []
    for engine in ("spark", "local"):
        assert main(["outliers", new, "--by", "card", "--baseline", old, "--engine", engine]) == 0
        printed.append(capsys.readouterr().out)
    on_spark_says, local_says = printed  # Spark does not know a row's line
    assert on_spark_says == re.sub(r" *\[line \d+ of new.csv\]\n", "", local_says)
    assert "308" in on_spark_says


def test_a_task_that_fails_once_is_not_counted_twice(spark, monkeypatch, tmp_path):
    frame = synthetic.table()
    data, by_partition = offbeat.read(on_spark(spark, frame)), Partitions.by_partition

    def failing_at_the_end(pieces, work):
        def flaky(each):
            from pyspark import TaskContext

            yield from work(each)
            task = TaskContext.get()
            if task.partitionId() == task.attemptNumber() == 0:
                (tmp_path / str(task.stageId())).touch()
                raise OSError("The disk is gone.")

        return by_partition(pieces, flaky)

    monkeypatch.setattr(Partitions, "by_partition", failing_at_the_end)
    found = offbeat.find_itemsets(data, min_count=20)
    assert list(found) == list(offbeat.find_itemsets(frame, min_count=20)) != []
    assert len(list(tmp_path.iterdir())) == 2  # sending the rows, and searching them


def failing(spark):
    """Give a message, and pieces whose tasks raise it. Its value looks like Spark's own failure."""
    message = Message("Raise {--min-count} for {name}.", name="{x}\nMemoryError: --é")

    def fail(_):
        raise offbeat.LimitError(message)

    return message, Partitions(spark.sparkContext.parallelize([0], 1)).map(fail)


def test_an_executors_error_keeps_its_message(spark):
    message, pieces = failing(spark)
    with pytest.raises(offbeat.LimitError) as failure:
        pieces.shuffled(lambda piece: [(0, piece)], 1).reduce(max, "Failing")
    assert failure.value.message == message


def test_an_error_inside_sparks_own_job_keeps_both_wordings(spark, tmp_path):
    message, pieces = failing(spark)
    frame = spark.createDataFrame(pieces.raising(), "id long")
    with pytest.raises(offbeat.LimitError) as failure, supervised(spark.sparkContext):
        frame.write.parquet(str(tmp_path / "out"))
    for interface in Interface:
        assert worded(failure.value.message, interface) == worded(message, interface)


def test_a_kernel_that_declares_no_split_is_refused_before_any_job(spark, monkeypatch):
    # A recoded copy has not counted its rows yet.
    data = offbeat.read(on_spark(spark, synthetic.table())).recode([Item("S", "ward", value="S")])
    monkeypatch.setattr(Partitions, "collect", lambda *_: pytest.fail("A job was started."))
    plan = make_plan(np.arange(1), 1, goals.NEVER, data.items.unknown_item, None)
    search = Search(goals.Kernel("toys:find", ()), plan, None, np.arange(1), "toys", "")
    with pytest.raises(offbeat.OptionError, match="Spark cannot search for toys") as refusal:
        data.search(search, Run(1))
    assert worded(refusal.value.message, Interface.COMMAND).endswith("Drop --engine spark.")


def test_a_listed_value_is_matched_in_the_whole_and_not_in_each_part(spark):
    data = offbeat.read(on_spark(spark, synthetic.table().sort("room")))
    encode = data.encode

    def listing(frame):
        part = encode(frame)
        return replace(part, table=part.table.with_columns(rooms=pl.concat_list("room")))

    items = [Item(name, name, value="a1") for name in ("room", "rooms")]
    recoded = replace(data, encode=listing).recode(items)
    assert recoded.items[1].multivalued
    assert recoded.item_counts[1] == recoded.item_counts[0] > 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_cancels_the_jobs(spark, tmp_path):
    def endless(rows):
        (tmp_path / "started").touch()
        time.sleep(600)
        return rows

    def interrupt():
        wait_until((tmp_path / "started").exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    frame = spark.createDataFrame(spark.range(1, numPartitions=1).rdd.map(endless), "id long")
    # PySpark's own handler would cancel every job, and a notebook replaces it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            offbeat.find_rules(frame)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (tmp_path / "started").exists()

    def is_idle():
        with suppress(Exception):  # Java may still be closing connections
            return not spark.sparkContext.statusTracker().getActiveJobsIds()

    assert wait_until(is_idle)


def test_ctrl_c_is_not_hidden_by_a_failed_cleanup(spark):
    def interrupted():
        try:
            raise KeyboardInterrupt
        finally:
            raise ConnectionError

    with pytest.raises(KeyboardInterrupt), supervised(spark.sparkContext):
        interrupted()
    assert not spark.sparkContext.getJobTags()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell")
def test_workers_without_offbeat(spark, monkeypatch, tmp_path):
    (tmp_path / "offbeat.py").write_text("raise ModuleNotFoundError(\"No module named 'offbeat'\")")
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\nPYTHONPATH="{tmp_path}:$PYTHONPATH" exec "{sys.executable}" "$@"'
    )
    python.chmod(0o755)
    monkeypatch.setattr(spark.sparkContext, "pythonExec", str(python))
    with pytest.raises(offbeat.OptionError, match=r"lack the package offbeat. Install offbeat"):
        offbeat.read(spark.range(3, numPartitions=1))


def test_no_java(needs_spark, monkeypatch, tmp_path):
    monkeypatch.setattr("pyspark.sql.SparkSession._instantiatedSession", None)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(offbeat.OptionError, match="needs Java 17"):
        offbeat.read(Paths("any.csv"))


def test_a_master_of_no_known_form(needs_spark):
    with pytest.raises(
        offbeat.OptionError, match=r"^`Paths\(master=...\)` must be like"
    ) as refusal:
        offbeat.read(Paths("any.csv", "head:7077"))
    assert worded(refusal.value.message, Interface.COMMAND).startswith("--master must be like")


def test_a_second_master(spark):
    with pytest.raises(offbeat.OptionError, match=r"^`Paths\(master='local'\)`: this") as refusal:
        session("local")
    assert worded(refusal.value.message, Interface.COMMAND).startswith("--master local: this")


def test_no_pyspark(monkeypatch, capsys):
    for name in ("pyspark", "pyspark.errors", "pyspark.sql"):
        monkeypatch.setitem(sys.modules, name, None)
    assert main(["rules", "any.csv", "--engine", "spark"]) == 2
    assert "pip install 'pyspark>=4,<5' pandas" in " ".join(capsys.readouterr().err.split())
