"""Counts in sequences equal brute force, on any division into parts."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.data.arrays import Ragged
from offbeat.engine import runs
from offbeat.engine.kernels import runs as kernel
from offbeat.engine.running import Run
from offbeat.kinds.motifs import search
from tests.naive import sequences as naive
from tests.sequences import synthetic

EVENTS = st.sampled_from(["a", "a", "a", "b", "b", "c", "dd", None])
LOGS = st.lists(st.lists(EVENTS, max_size=14), min_size=1, max_size=25)
DNA = st.lists(st.text("AACGTN-", min_size=1, max_size=60), min_size=1, max_size=2)


def read(logs):
    lines = [[event or "?" for event in log] for log in logs]
    return offbeat.read(lines, layout="sequences", missing="?")


def counts_of(found):
    return {tuple(one["run"]): (one["count"], pytest.approx(one["expected"])) for one in found}


@given(LOGS, st.integers(2, 5), st.sampled_from([1, 40, 1 << 21]), st.sampled_from([0, 1 << 22]))
def test_motifs_equal_brute_force(logs, longest, at_once, dense):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_AT_ONCE", at_once)
        patch.setattr(kernel, "_SPARE", 2)
        patch.setattr(kernel, "_PER_THREAD", 20)
        patch.setattr(kernel, "_DENSE", dense)
        found = offbeat.find_motifs(read(logs), max_length=longest, all=True, threads=3)
    expected = {run: n for k in range(2, longest + 1) for run, n in naive.motifs(logs, k).items()}
    assert len(found) == len(expected)
    assert counts_of(found) == expected


@given(DNA, st.integers(2, 4))
def test_both_strands_equal_brute_force(tmp_path_factory, strings, length):
    path = tmp_path_factory.mktemp("dna") / "x.fa"
    path.write_text(synthetic.fasta(strings, 7))
    single = naive.motifs([[b if b in "ACGT" else None for b in one] for one in strings], length)
    expected = {}
    for run, counts in single.items():
        other = tuple("".join(run)[::-1].translate(str.maketrans("ACGT", "TGCA")))
        expected[min(run, other)] = tuple(np.add(expected.get(min(run, other), 0), counts))
    assert counts_of(offbeat.find_motifs(path, length=length, all=True)) == single
    assert (
        counts_of(offbeat.find_motifs(path, length=length, all=True, both_strands=True)) == expected
    )


@given(
    LOGS,
    st.integers(1, 4),
    st.sampled_from(["30%", "50%", "75%"]),
    st.integers(1, 2),
    st.sampled_from([1, 2, None]),
)
def test_anomalies_equal_brute_force(logs, min_count, confidence, least, longest):
    data = read(logs)
    found = offbeat.find_anomalies(
        data, min_count=min_count, min_confidence=confidence, min_anomaly_count=least,
        max_antecedent=longest, all=True,
    )  # fmt: skip
    share = Fraction(int(confidence[:-1]), 100)
    expected = naive.anomalies(logs, min_count, share, least, longest or 99)
    fields = ("usual_count", "other_count", "anomaly_count", "sequence_count")
    for listed in (found, offbeat.check(data, found)):
        rules = {
            (tuple(one["antecedent"]), one["usual"], one["anomaly"]): tuple(map(one.get, fields))
            for one in listed
        }
        assert (len(listed), rules) == (len(expected), expected)
    for i in range(min(len(found), 3)):
        run = [*found[i]["antecedent"], found[i]["anomaly"]]
        positions = [some for log in logs if (some := naive.positions(log, run))]
        assert found.rows(i)["positions"].to_list() == positions


@given(LOGS, st.integers(1, 3))
def test_followers_add_up_over_parts(logs, depth):
    data, run, root = read(logs), Run(1), Ragged.from_lists([[]])
    parts = [runs.followers(part, root, depth, run) for part in data.split(0.4, 0)]
    whole = runs.followers(data, root, depth, run)
    assert [np.array(one).tolist() for one in runs._joined(*parts)] == [
        np.array(one).tolist() for one in whole
    ]


def test_a_walk_goes_on_where_it_stopped():
    genome = synthetic.bases(1000) * 2200  # more than one call of the kernel takes
    found = offbeat.find_motifs([genome], length=3, all=True)
    assert sum(one["count"] for one in found) == len(genome) - 2


@pytest.mark.parametrize(
    ("name", "word", "count", "expected", "is_listed"),
    [
        ("ecoli_536.fna.gz", "CTAG", 1048, 3625.8, True),
        ("ecoli_536.fna.gz", "GGCC", 13223, 23381.7, False),
        ("ecoli_536.fna.gz", "GGCGCC", 211, 2208.5, True),
        ("ecoli_536.fna.gz", "GCCGGC", 361, 1880.6, True),
        ("lambda.fa.gz", "GATC", 116, 212.2, True),
        ("lambda.fa.gz", "GCCGGC", 1, 26.8, True),
    ],
)
def test_genomes(public, name, word, count, expected, is_listed):
    data = offbeat.read(public / "sequences" / name)
    [one] = offbeat.find_motifs(data, length=len(word), target=word, all=True)
    assert (one["run"], one["count"], round(one["expected"], 1)) == (list(word), count, expected)
    if is_listed:
        words = {"".join(one["run"]) for one in offbeat.find_motifs(data)}
        assert word in words
        assert not words & {"GGCGCT", "TCCGGC"}
