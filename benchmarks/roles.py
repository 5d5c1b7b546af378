"""Measure the schema's guesses against labelled roles, and fit the weights of the outcome's signs.

python -m benchmarks.roles DATA_FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import offbeat
from benchmarks.tables import print_table
from offbeat.reading.schema.cells import Evidence
from offbeat.reading.schema.outcomes import MOST_OUTCOMES, Signs, signs_of


def labelled(folder):
    """Give each practice table's schema, its candidates' signs, and its true roles."""
    for name, table in json.loads((folder / "facts.json").read_text()).items():
        data = offbeat.read(folder / f"{name}.csv.gz", layout="table")
        signs = signs_of(Evidence(data.table, data.columns), data.schema)
        yield name, data.schema, signs, table["roles"]


def fitted(tables):
    """Each table counts the same, however many columns it has."""
    x = [one for _, _, signs, _ in tables for one in signs.values()]
    y = [name in roles["outcomes"] for _, _, signs, roles in tables for name in signs]
    weights = [10 / len(signs) for _, _, signs, _ in tables for _ in signs]
    return LogisticRegression(C=15).fit(np.array(x, float), y, weights).coef_[0]


def results(tables):
    """Guess each table's outcomes with weights that were fitted to the others."""
    for i, (name, schema, signs, roles) in enumerate(tables):
        weights = fitted(tables[:i] + tables[i + 1 :])
        best = sorted(signs, key=lambda one: -np.dot(signs[one], weights))[:MOST_OUTCOMES]
        has_time = roles["time"] in schema["time"] if roles["time"] else not schema["time"]
        has_outcome = bool(set(best) & set(roles["outcomes"]))
        yield name, ", ".join(schema["time"]), int(has_time), ", ".join(best), int(has_outcome)


if __name__ == "__main__":
    tables = list(labelled(Path(sys.argv[1]) / "practice"))
    lines = list(results(tables))
    total = ("all", "", sum(one[2] for one in lines), "", sum(one[4] for one in lines))
    print_table("Roles", ["table", "time", "right", "outcomes", "one is right"], [*lines, total])
    print(Signs(*fitted(tables).round(2).tolist()))
