"""Fit the weights by which `scan` ranks its findings, and test them on tables left out.

python -m benchmarks.scorer fit DATA_FOLDER
python -m benchmarks.scorer sheet DATA_FOLDER TABLE

`fit` scans the tables of benchmarks/labels/findings.csv, and rewrites pipeline/weights.py. The
labels are model-labelled. The weights also decide which patterns reach the scorer, so after a large
change, run it twice. `sheet` prints a table's candidates as lines for that file, to be labelled.
"""

import csv
import json
import re
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import offbeat
from benchmarks import surprise
from benchmarks.public import ROOT, source_of
from offbeat.pipeline import scan, scoring

# What is fitted is this worth. A `key` finding is among the five that matter most in its table.
WORTH = {"key": 1, "worth": 0.55, "obvious": 0, "artefact": 0, "misleading": 0}
# Real tables have few anomalies, exceptions and reversals that matter, so these get some planted.
HOSTS = (
    *("AER/DoctorVisits", "AER/HMDA", "COUNT/azpro", "Stat2Data/MathPlacement", "lme4/VerbAgg"),
    *("Stat2Data/SuicideChina", "Stat2Data/YouthRisk2007", "mediation/student", "mlmRev/star"),
    *("modeldata/hotel_rates", "openintro/acs12", "sampleSelection/nlswork"),
)
# The labels that one counts as. Most tables are from research, but users mostly bring exports.
PLANTED, EXPORT = 4, 5
# The fields that tell a finding from the others of its table, however it is worded.
IDENTITY = (
    *("kind", "form", "relation", "column", "columns", "outcome", "items", "antecedent"),
    *("consequent", "usual", "anomaly", "unless", "left", "right", "within", "run", "row"),
    *("start", "cycle"),
)
HEADER = '''"""The scorer's weights, as `python -m benchmarks.scorer fit` writes them."""

WEIGHTS = {
'''


def name_of(finding):
    fields = (finding[name] for name in IDENTITY if finding.get(name) not in (None, []))
    return "|".join(",".join(one) if isinstance(one, list) else str(one) for one in fields)


def candidates(source, **options):
    """Give every finding that a scan chooses among, with its terms."""
    terms = []

    def every(offers, top):
        frames = []
        for one in offers:
            first, own = len(terms) + 1, scoring.terms_of(one.features, one.frame)
            terms.extend(pl.DataFrame(own).to_dicts())
            ranks = pl.int_range(first, len(terms) + 1)
            frames.append(one.frame.with_columns(rank=ranks, plain=False))
        return frames

    with mock.patch.object(scan, "chosen", every):
        return [(one, terms[one["rank"] - 1]) for one in offbeat.scan(source, **options)]


def labelled(folder):
    """Yield a line for each label whose finding is still a candidate."""
    labels = pl.read_csv(ROOT / "benchmarks/labels/findings.csv")
    for (table,), own in labels.group_by("table", maintain_order=True):
        worth = {name: WORTH[label] for _, name, label in own.rows()}
        source = source_of(table, folder)
        weight = EXPORT if isinstance(source, Path) else 1
        for finding, terms in candidates(source):
            if (name := name_of(finding)) in worth:
                yield {"table": table, "worth": worth[name], "weight": weight, "real": True} | terms


def planted(folder):
    for table in HOSTS:
        for plant in (surprise.with_anomaly, surprise.with_exception, surprise.with_reversal):
            if made := surprise.planted_in(source_of(table, folder), plant, seed=0):
                frame, schema, is_planted = made
                own = [terms for one, terms in candidates(frame, schema=schema) if is_planted(one)]
                # The others are the same finding, blurred by a needless condition.
                for terms in sorted(own, key=lambda one: (one["conditions"], -one["effect"]))[:1]:
                    yield {"table": table, "worth": 1, "weight": PLANTED, "real": False} | terms


def fitted(lines):
    """Fit a logistic regression. A worth of 0.55 counts as 0.55 of a yes and 0.45 of a no."""
    terms = lines.drop("table", "worth", "weight", "real")
    x, worth, weight = terms.to_numpy(), lines["worth"].to_numpy(), lines["weight"].to_numpy()
    model = LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky")
    model.fit(np.r_[x, x], np.repeat([1, 0], len(x)), np.r_[weight * worth, weight * (1 - worth)])
    return dict(zip(terms.columns, model.coef_[0].round(2).tolist(), strict=True))


def n_told(source, facts, weights):
    """Count the facts whose regular expressions all match one sentence of the default list."""
    with mock.patch.dict(scoring.WEIGHTS, weights):
        sentences = offbeat.scan(source).sentences()
    return sum(
        any(all(re.search(one, text, re.I) for one in fact["match"]) for text in sentences)
        for fact in facts
    )


def fit(folder):
    lines = pl.DataFrame([*labelled(folder), *planted(folder)], infer_schema_length=None)
    weights = "".join(f'    "{name}": {one},\n' for name, one in fitted(lines).items())
    (ROOT / "src/offbeat/pipeline/weights.py").write_text(HEADER + weights + "}\n")
    without = {name: fitted(lines.filter(pl.col("table") != name)) for name in set(lines["table"])}
    real = lines.filter("real")
    scores = [sum(w * one[n] for n, w in without[one["table"]].items()) for one in real.to_dicts()]
    print(f"{real.height:,} labels on {len(without)} tables. With each table left out:")
    print(f"AUC for worth telling: {roc_auc_score(real['worth'] > 0, scores):.3f}")
    told = 0
    for name, one in json.loads((folder / "practice/facts.json").read_text()).items():
        table = f"practice/{name}.csv.gz"
        told += n_told(folder / table, one["facts"], without[table])
    print(f"Practice facts told: {told}")


def sheet(folder, table):
    lines = ((table, name_of(one), one["text"]) for one, _ in candidates(source_of(table, folder)))
    csv.writer(sys.stdout).writerows(lines)


if __name__ == "__main__":
    {"fit": fit, "sheet": sheet}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
