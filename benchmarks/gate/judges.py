"""offbeat and its peers. Each is given a batch as a CSV file, and says whether to stop it."""

import os
import warnings
from dataclasses import dataclass, field
from functools import partial


@dataclass
class Stop:
    """The first reason given for stopping a batch."""

    text: str
    columns: list[str] = field(default_factory=list)
    form: str | None = None


class Offbeat:
    def __init__(self, feed, folder):
        self.time, self.first, self.saved = feed.time, folder / "first.csv", folder / "saved.json"
        feed.history(feed.days[0]).write_csv(self.first)

    def judge(self, path, day, is_good):
        import offbeat

        history = self.saved if self.saved.exists() else self.first
        # A good day joins the history whatever the verdict, as it would once someone had looked.
        keep = {"save_history": self.saved, "accept": True} if is_good else {}
        try:
            found = offbeat.gate(path, history=history, time=self.time, **keep)
        except offbeat.OffbeatError as error:
            return Stop(f"Not judged: {error}")
        if found.passed:
            return None
        return Stop(found[0]["text"], list(found[0]["columns"]), found[0]["form"])

    @staticmethod
    def names(stop, spoiled):
        is_placed = not spoiled.columns or bool({*stop.columns} & {*spoiled.columns})
        return is_placed and stop.form in spoiled.forms


class Peer:
    """Learns afresh each day from the eight weeks before, as pandas reads them."""

    def __init__(self, feed, folder, timeless=False):
        self.feed, self.path, self.day = feed, folder / "history.csv", None
        # Row numbers go out with the times, since they too are new every day.
        self.left_out = [*feed.clocks, *feed.counters] if timeless else []

    def read(self, path):
        import pandas as pd

        table = pd.read_csv(path, low_memory=False).drop(columns=self.left_out, errors="ignore")
        for column in self.feed.stamps.keys() & set(table):
            form = self.feed.stamps[column].replace("%-", "%")
            table[column] = pd.to_datetime(table[column], format=form, errors="coerce")
        return table

    def judge(self, path, day, is_good):
        with warnings.catch_warnings(action="ignore"):
            if day != self.day:
                self.feed.history(day).write_csv(self.path)
                self.day, self.learned = day, self.learn(self.read(self.path))
            return self.check(self.read(path))

    @staticmethod
    def names(stop, spoiled):
        """The peers have other forms than offbeat's, so the right column is enough."""
        if spoiled.columns:
            return bool({*stop.columns} & {*spoiled.columns})
        return stop.form in spoiled.forms


class Pandera(Peer):
    def learn(self, history):
        import pandera.pandas as pa

        return pa.infer_schema(history)

    def check(self, batch):
        from pandera.errors import SchemaErrors

        try:
            self.learned.validate(batch, lazy=True)
        except SchemaErrors as errors:
            first = errors.failure_cases.iloc[0]
            is_missing = first["check"] == "column_in_dataframe"
            column = first["failure_case" if is_missing else "column"]
            return Stop(f"{column}: {first['check']}", [column])
        return None


class Evidently(Peer):
    """Stops a batch if any test of the presets fails. Their conditions come from the history."""

    def __init__(self, feed, folder, timeless=False, summary=True):
        super().__init__(feed, folder, timeless)
        self.summary = summary
        os.environ["DO_NOT_TRACK"] = "1"  # or it reports its use to its makers

    def learn(self, history):
        return history

    def check(self, batch):
        from evidently import Report
        from evidently.presets import DataDriftPreset, DataSummaryPreset

        forms = {"RowCount": "volume", "DuplicatedRowCount": "repeats"}
        # One preset at a time, since drift is slow and is not needed once a batch has failed.
        for preset in [DataSummaryPreset, DataDriftPreset] if self.summary else [DataDriftPreset]:
            try:
                run = Report([preset()], include_tests=True).run(batch, self.learned)
            except Exception as error:  # it has no one class for a batch that it cannot judge
                return Stop(f"Not judged: {error!r}")
            for test in run.dict()["tests"]:
                about = test["metric_config"]["params"]
                metric = about["type"].rpartition(":")[2]
                # The count of drifted columns is passed over, for the test that names one.
                if test["status"] in ("FAIL", "ERROR") and metric != "DriftedColumnsCount":
                    columns = [about["column"]] if "column" in about else []
                    return Stop(test["description"], columns, forms.get(metric))
        return None


JUDGES = {
    "offbeat": {"offbeat": Offbeat},
    "pandera": {"pandera": Pandera, "pandera, no times": partial(Pandera, timeless=True)},
    "evidently": {
        "Evidently": Evidently,
        "Evidently, no times": partial(Evidently, timeless=True),
    },
    # The summary expects as many rows in a day as in the whole history, so a user would drop it.
    "evidently-drift": {
        "Evidently, no times, drift only": partial(Evidently, timeless=True, summary=False),
    },
}
