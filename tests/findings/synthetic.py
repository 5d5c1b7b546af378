"""Small synthetic data with something of every kind in it, for the tests of output."""

import numpy as np
import polars as pl

import offbeat

ESCAPE = "\x1b]0;owned\x07\x1b[31mred\x9b2J"
HOSTILE = [
    "</script><script>window.owned=1</script><!--",
    "<img src=x onerror=window.owned=1>",
    "<a href='https://example.invalid/'>link</a> &amp; $x^2$ %{y}",
    "=HYPERLINK(A1)",
    'a, "b" = c',
    "[bold red]markup[/]",
    ESCAPE,
    "'quoted",
    "漢字" * 30,
]


def clinic(rows=2000, seed=0):
    """On drug a patients recover, unless they also take b; the rest of those who fail relapse."""
    rng = np.random.default_rng(seed)
    drug = rng.choice(["a", "c", "d"], rows)
    extra = np.where(rng.random(rows) < 0.08, "b", rng.choice(["none", "iron"], rows))
    others = rng.choice(["well", "pain", "fever", "rash", "relapse"], rows, p=[0.8, *[0.05] * 4])
    outcome = np.where(drug == "a", np.where(extra == "b", "relapse", "well"), others)
    ward = np.where(rng.random(rows) < 0.9, np.where(drug == "c", "east", "west"), "north")
    age = rng.normal(50, 10, rows).round()
    age[6] = 455
    patient = [f"patient-{i:05}" for i in range(rows)]
    columns = {"drug": drug, "extra": extra, "outcome": outcome, "ward": ward, "age": age}
    return pl.DataFrame({"patient": patient, **columns})


def shop():
    """Bread always comes with butter, so that rule's conviction is infinite."""
    return (
        [["bread", "butter"]] * 30
        + [["butter", "jam"]] * 10
        + [["tea", "jam"]] * 24
        + [["tea"]] * 6
        + [["milk"]] * 30
    )


def shop_rules():
    return offbeat.find_rules(shop(), all=True, min_count=10, min_confidence=0.2)


def hostile_table(rows=40):
    """Each hostile text is a value of two columns, whose names are hostile too."""
    return pl.DataFrame({"<b>x</b>": HOSTILE * rows, "=y\x1b[1m": HOSTILE * rows})


def hostile_rules(top=None):
    return offbeat.find_rules(hostile_table(), all=True, min_count=5, min_confidence=0.9, top=top)
