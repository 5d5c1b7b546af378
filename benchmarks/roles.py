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

# The practice tables mostly have a number as their outcome, so these classes are learnt from too.
CLASSES = {
    "berkeley.csv": "Admit",
    "census.csv": "income",
    "hypothyroid.csv": "diagnosis",
    "mushrooms.csv": "type",
    "nursery.csv": "classification",
    "telco.csv": "churn",
    "titanic.csv": "Survived",
}


def described(path, roles):
    """Give a table's name, its schema, its candidates' signs, and its true roles."""
    data = offbeat.read(path, layout="table")
    signs = signs_of(Evidence(data.table, data.columns), data.schema)
    return path.name.split(".")[0], data.schema, signs, roles


def labelled(folder):
    facts = json.loads((folder / "practice/facts.json").read_text())
    practice = [
        described(folder / f"practice/{n}.csv.gz", one["roles"]) for n, one in facts.items()
    ]
    classes = [described(folder / "tables" / n, {"outcomes": [y]}) for n, y in CLASSES.items()]
    return practice, classes


def fitted(tables):
    """Each table counts the same, however many columns it has."""
    x = [one for _, _, signs, _ in tables for one in signs.values()]
    y = [name in roles["outcomes"] for _, _, signs, roles in tables for name in signs]
    weights = [10 / len(signs) for _, _, signs, _ in tables for _ in signs]
    return LogisticRegression(C=15).fit(np.array(x, float), y, weights).coef_[0]


def results(tables, classes):
    """Guess each table's outcomes with weights that were fitted to the others."""
    for i, (name, schema, signs, roles) in enumerate(tables):
        weights = fitted(tables[:i] + tables[i + 1 :] + classes)
        best = sorted(signs, key=lambda one: -np.dot(signs[one], weights))[:MOST_OUTCOMES]
        has_time = roles["time"] in schema["time"] if roles["time"] else not schema["time"]
        has_outcome = bool(set(best) & set(roles["outcomes"]))
        yield name, ", ".join(schema["time"]), int(has_time), ", ".join(best), int(has_outcome)


if __name__ == "__main__":
    tables, classes = labelled(Path(sys.argv[1]))
    lines = list(results(tables, classes))
    total = ("all", "", sum(one[2] for one in lines), "", sum(one[4] for one in lines))
    print_table("Roles", ["table", "time", "right", "outcomes", "one is right"], [*lines, total])
    print(Signs(*fitted(tables + classes).round(2).tolist()))
