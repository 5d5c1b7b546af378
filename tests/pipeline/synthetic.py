"""Synthetic data with one plain structure each, and nothing beyond it."""

import random

import polars as pl


def heights(seed, n=3000):
    """Four measures of a body, each its size and some noise."""
    rng = random.Random(seed)
    sizes = [rng.gauss(0, 1) for _ in range(n)]
    noise = {"arm": 0.4, "leg": 0.6, "foot": 0.8, "hand": 0.5}
    return pl.DataFrame(
        {name: [round(50 + 5 * rng.gauss(s, sd), 1) for s in sizes] for name, sd in noise.items()}
    )


def relay(seed, n=3000):
    """A word that is passed on three times, and sometimes misheard."""
    rng, words = random.Random(seed), ["ant", "bee", "cat"]
    heard = [rng.choices(words, k=n)]
    for _ in range(3):
        heard.append([word if rng.random() < 0.7 else rng.choice(words) for word in heard[-1]])
    return pl.DataFrame(dict(zip("abcd", heard, strict=True)))


def visits(seed, n=300, key="patient_no"):
    """Patients with unrelated traits, and up to 20 visits each."""
    rng, records = random.Random(seed), []
    for patient in range(n):
        traits = {
            name: rng.choice(["x", "x", "y", "z"]) for name in ("blood", "eyes", "diet", "job")
        }
        for _ in range(rng.randint(1, 20)):
            records.append({key: f"P{patient}", **traits, "room": rng.choice("uv")})
    return pl.DataFrame(records)


def trips(seed, n=4000):
    """Quick trips and weekly shops, with no item bound to another."""
    rng, goods = random.Random(seed), [f"good {i}" for i in range(40)]
    sizes = rng.choices([1, 2, 4, 10, 20], [8, 6, 4, 2, 1], k=n)
    return [set(rng.choices(goods, [1 / (i + 3) for i in range(40)], k=size)) for size in sizes]


def survey(seed, n=4000):
    """Only drivers are asked about their cars."""
    rng, records = random.Random(seed), []
    for _ in range(n):
        drives = rng.random() < 0.1
        record = {"drives": "yes" if drives else "no", "town": rng.choice("pqr")}
        for name in ("fuel", "colour", "make"):
            record[name] = rng.choice(["s", "t", "u"]) if drives else None
        records.append(record)
    return pl.DataFrame(records, infer_schema_length=None)


def admissions(seed, n=4000, effect=0.0):
    """Women apply more often to the harder faculties. `effect` is their own advantage."""
    rng, records = random.Random(seed), []
    for _ in range(n):
        faculty = rng.randrange(4)
        is_woman = rng.random() < 0.2 + 0.2 * faculty
        is_taken = rng.random() < 0.7 - 0.18 * faculty + effect * is_woman
        records.append(
            ("fghi"[faculty], "woman" if is_woman else "man", "yes" if is_taken else "no")
        )
    return pl.DataFrame(records, ["faculty", "sex", "taken"], orient="row")
