"""Long sequences stay on the executors."""

import pickle

import polars as pl
import pytest

import offbeat
from offbeat.spark import Paths
from offbeat.spark.partitions import Partitions
from tests.sequences import synthetic

pytestmark = pytest.mark.xdist_group("spark")

LENGTH, N = 90_000, 12


@pytest.fixture
def received(spark, configured, monkeypatch):
    """The bytes that each job brings to the driver."""
    configured(taskSize=100_000)
    sizes = []

    def measure(owner, name):
        fetch = getattr(owner, name)

        def measured(*arguments):
            found = fetch(*arguments)
            sizes.append(len(pickle.dumps(found)))
            return found

        monkeypatch.setattr(owner, name, measured)

    measure(Partitions, "collect")
    measure(type(spark.range(0)), "collect")
    return sizes


def aligned():
    """Two families, which differ far from the start. All begin with a long gap."""
    first = "-" * 3_000 + synthetic.bases(LENGTH - 3_000, 0)
    for i in range(N):
        letters = list(first)
        letters[50_000] = letters[80_000] = "AC"[i % 2]
        letters[70_000] = "GGTN"[i % 4]
        yield "".join(letters)


def test_genomes_of_different_lengths(received, tmp_path):
    genome = synthetic.bases(LENGTH + N, 0)
    (tmp_path / "a.fa").write_text(synthetic.fasta([genome[: LENGTH + i] for i in range(N)]))
    there, here = offbeat.read(Paths(tmp_path)), offbeat.read(tmp_path)
    assert there.layout == here.layout == "sequences"
    assert there.overview().equals(here.overview())
    assert max(received) < LENGTH


def test_an_alignment(received, tmp_path):
    (tmp_path / "a.fa").write_text(synthetic.fasta(list(aligned())))
    there, here = offbeat.read(Paths(tmp_path / "a.fa")), offbeat.read(tmp_path / "a.fa")
    assert there.notes == here.notes
    assert there.items.frame.equals(here.items.frame)
    found = [list(offbeat.find_itemsets(one, min_count=3, all=True)) for one in (there, here)]
    assert found[0] == found[1] != []
    assert there.overview().height == N
    assert max(received) < LENGTH


@pytest.mark.parametrize("name", ["a.csv", "titled.parquet"])
def test_genomes_in_a_table(received, tmp_path, name):
    frame = pl.DataFrame({"host": ["bat", "cat"] * (N // 2), "genome": aligned(), "n": range(N)})
    if name == "a.csv":
        frame.write_csv(tmp_path / name)
    else:
        names = pl.DataFrame({one: [one] for one in frame.columns})
        below = pl.concat([names, frame.cast(pl.String)])
        below.columns = ["Samples of March", "Unnamed: 1", "Unnamed: 2"]
        below.write_parquet(tmp_path / name)
    there, here = offbeat.read(Paths(tmp_path / name)), offbeat.read(tmp_path / name)
    assert "genome[50001]=A" in there.items.names
    assert there.items.frame.equals(here.items.frame)
    assert there.item_counts.tolist() == here.item_counts.tolist()
    assert there.overview()["host"].equals(frame["host"])
    assert max(received) < LENGTH


def test_outliers_are_fitted_away_from_the_driver(received, tmp_path):
    genomes = [synthetic.bases(LENGTH + i, i) for i in range(23)] + ["AT" * (LENGTH // 2)]
    (tmp_path / "a.fa").write_text(synthetic.fasta(genomes))
    for baseline in (False, True):
        there, here = (
            offbeat.find_outliers(one, baseline=one if baseline else None).sentences()
            for one in (Paths(tmp_path), tmp_path)
        )
        assert there == here != []
    assert max(received) < LENGTH


def test_a_sample_of_genomes_is_bounded_by_its_letters(received, tmp_path):
    (tmp_path / "a.fa").write_text(
        synthetic.fasta([synthetic.bases(9_000 + i, i) for i in range(60)])
    )
    assert "a sample of 50 rows" in " ".join(offbeat.find_outliers(Paths(tmp_path)).notes)
