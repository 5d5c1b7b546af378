"""The figures that verdicts rest on, against a count row by row."""

import math
import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import offbeat
from offbeat.kinds.gate import departures, fingerprints, history_format
from tests.naive import gate as naive


def random_batches(seed):
    rng = random.Random(seed)

    def maybe(value):
        return None if rng.random() < 0.1 else value

    def row(batch, place):
        zone = rng.randrange(10 + 3 * batch)
        return {
            "ticket_id": f"T{batch}-{place}" if rng.random() > 0.004 else "T0-0",
            "colour": maybe(rng.choice(["red", "green", "blue", f"tint{batch}"])),
            "zone": f"z{zone}",
            "region": "nesw"[zone % 4] if rng.random() > 0.01 else "x",
            "stars": maybe(rng.randrange(5)),
            "amount": maybe(rng.choice([0.0, 7.0, round(rng.gauss(3, 9), 1)])),
        }

    batches = [[row(n, i) for i in range(rng.randrange(30, 70))] for n in range(8)]
    batches[-1].append(batches[-1][0])
    return batches


@pytest.mark.parametrize("seed", range(4))
def test_every_figure_is_that_of_brute_force(seed, tmp_path):
    """The first six batches are tallied together, and the last two one by one."""
    batches, path = random_batches(seed), tmp_path / "history.json"
    frames = [pl.DataFrame(one, infer_schema_length=None) for one in batches]
    offbeat.gate(frames[6], history=frames[:6], save_history=path, accept=True)
    offbeat.gate(frames[7], history=path, save_history=path, accept=True)
    history, compared = history_format.load(path), set()
    for key, sums in zip(history.keys, history.sums, strict=True):
        common = history.feed.columns["amount"].values
        for n in range(1, 9):
            if key.value == "dependency":
                expected = naive.unlike(batches[:n], *key.columns)
            else:
                expected = naive.figure(batches[:n], *key, common if n == 8 else ())
            is_later = key.check == "heap" and n < 8  # its common values have since been added to
            if expected and not is_later and (sums[0, n - 1] or key.check != "value"):
                assert tuple(sums[:2, n - 1]) == pytest.approx(expected), (key, n)
                compared.add(key.check)
    assert compared >= {"rows", "blank", "value", "new", "seen key", "key copies", "copies"}
    assert compared >= {"commonest", "heap", "zero", "whole", "level", "size", "lowest", "breach"}


def test_a_text_has_one_hash_whatever_is_beside_it_and_in_every_release():
    texts = ["a", "a\0", "ab", "", "é", "x" * 200, "x" * 201]
    together = fingerprints.hash_cells(pl.Series(texts)).tolist()
    assert together == [fingerprints.hash_cells(pl.Series([one]))[0] for one in texts]
    assert len(set(together)) == len(texts)
    assert together[0] == 0xAB1CC3D5ACC0DF0B


def test_a_sample_of_hashes_speaks_only_for_those_that_it_could_hold():
    hashes = fingerprints.hash_cells(pl.Series(np.arange(20_000.0)))
    sketch = fingerprints.lowest(hashes[:10_000], fingerprints.SKETCHED)
    is_tested, is_seen = fingerprints.recalled(hashes, [sketch])
    assert is_seen[:10_000].sum() == is_tested[:10_000].sum() == fingerprints.SKETCHED
    assert is_tested[10_000:].any()
    assert not is_seen[10_000:].any()


def test_a_value_that_was_too_many_to_keep_is_not_called_new(monkeypatch):
    monkeypatch.setattr(fingerprints, "MOST_KNOWN", 50)
    hashes = fingerprints.hash_cells(pl.Series(np.arange(400.0)))
    known = fingerprints.lowest(hashes[:200], 50)
    is_new, is_old = fingerprints.new_and_old(hashes, np.zeros(400, int), known)
    assert (is_new[:200].sum(), is_old[:200].sum(), is_old[200:].sum()) == (0, 50, 0)
    assert is_new[200:].any()


@pytest.mark.parametrize("freedom", [4, 7, 12])
@pytest.mark.parametrize("alpha", [0.015, 1e-4])
def test_the_threshold_is_near_students(alpha, freedom):
    exact = stats.t.isf(alpha / 2, freedom)
    assert abs(math.log(departures._student(alpha, freedom) / exact)) < 0.1
