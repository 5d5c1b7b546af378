"""How well outliers are found, beside scikit-learn and PyOD. It takes no timings.

    python -m benchmarks.outliers.quality numeric|categorical|cards DATA_FOLDER
    python -m benchmarks.outliers.quality stress|accounts|clean

`numeric` and `stress` need PyOD. Every row is scored, no label is used, and duplicates are kept.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, roc_auc_score

import offbeat
from benchmarks.outliers import synthetic

METHODS = ["auto", "statistical", "distance", "density", "categorical", "contextual"]


def scored(source, **options):
    return offbeat.find_outliers(source, all=True, **options).to_polars()


def aucs(points, labels):
    from pyod.models.ecod import ECOD
    from pyod.models.knn import KNN
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import LocalOutlierFactor
    from sklearn.preprocessing import StandardScaler

    standard = StandardScaler().fit_transform(points)
    scores = {
        "auto": scored(points, layout="table")["score"],
        "Isolation Forest": -IsolationForest(random_state=0).fit(points).score_samples(points),
        "ECOD": ECOD().fit(points).decision_scores_,
        "5th neighbour": KNN().fit(standard).decision_scores_,
        "20th neighbour": KNN(n_neighbors=20).fit(standard).decision_scores_,
        "LOF": -LocalOutlierFactor().fit(standard).negative_outlier_factor_,
    }
    return {name: roc_auc_score(labels, score) for name, score in scores.items()}


def with_mean(rows):
    table = pl.DataFrame(rows)
    return pl.concat([table, table.mean().with_columns(data=pl.lit("mean"))])


def numeric(folder):
    sets = {
        path.stem: np.load(path) for path in sorted(Path(folder, "outliers_numeric").glob("*.npz"))
    }
    return with_mean([{"data": name} | aucs(one["X"], one["y"]) for name, one in sets.items()])


def stress():
    rows = []
    for case in synthetic.STRESS:
        runs = pl.DataFrame([aucs(*synthetic.labelled(case, seed)) for seed in range(10, 15)])
        rows.append({"data": case.__name__} | runs.mean().row(0, named=True))
    return with_mean(rows)


def categorical(folder):
    rows = []
    for path in sorted(Path(folder, "outliers_categorical").glob("*.arff")):
        label = offbeat.read(path, layout="table").table[:, -1]
        scores = scored(path, layout="table", ignore=[label.name])["score"]
        rows.append({"data": path.stem, "auto": roc_auc_score(label != label.mode()[0], scores)})
    return with_mean(rows)


def cards(folder):
    def row(name, fraud, found):
        return {
            "data": name,
            "average precision": average_precision_score(fraud, found["score"]),
            "AUC": roc_auc_score(fraud, found["score"]),
            "frauds": fraud.sum(),
            "of them flagged": found["flagged"].filter(fraud).sum(),
            "others flagged, %": 100 * found["flagged"].filter(~fraud).mean(),
        }

    path = Path(folder, "cards/handbook.csv.gz")
    scenario = pl.read_csv(path)["TX_FRAUD_SCENARIO"]
    found = scored(path, by="CUSTOMER_ID", time="TX_DATETIME", ignore="TX_FRAUD,TX_FRAUD_SCENARIO")
    third = scenario.is_in([0, 3])
    rows = [
        row("handbook", scenario > 0, found),
        row("handbook, scenario 3", scenario.filter(third) > 0, found.filter(third)),
    ]
    path = Path(folder, "cards/one_user.csv")
    found = scored(path, by="User", time="Year,Month,Day,Time", ignore="Is Fraud?")
    fraud = pl.read_csv(path, infer_schema=False)["Is Fraud?"] == "Yes"
    return pl.DataFrame([*rows, row("one_user", fraud, found)])


def accounts():
    rows = []
    for seed in range(10, 15):
        table, frauds = synthetic.accounts(seed)
        found = scored(table, by="card", time="time")
        blamed = found["column"].fill_null("").to_numpy()
        caught = {k: 100 * np.mean(blamed[frauds == k] == c) for k, c in synthetic.FRAUDS.items()}
        ordinary = 100 * found["flagged"].filter(frauds == "").mean()
        rows.append({"data": f"seed {seed}, %"} | caught | {"ordinary flagged": ordinary})
    return with_mean(rows)


def clean():
    rows = []
    for kind in ("normal", "log-normal", "categorical"):
        for size, runs in ((100, 50), (1_000, 10), (10_000, 1)):
            tables = [synthetic.clean(kind, size, 5, seed) for seed in range(runs)]
            shares = {
                method: 100 * np.mean([scored(t, method=method)["flagged"].mean() for t in tables])
                for method in METHODS
            }
            rows.append({"data": f"{kind}, % of {size:,}"} | shares)
    return pl.DataFrame(rows)


if __name__ == "__main__":
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3)
    pl.Config(tbl_formatting="ASCII_MARKDOWN", tbl_hide_column_data_types=True)
    parts = {part.__name__: part for part in (numeric, stress, categorical, cards, accounts, clean)}
    print(parts[sys.argv[1]](*sys.argv[2:]))
