"""Qualities and masks, as sequencers and other tools write them."""

import polars as pl
import pytest

import offbeat
from tests.sequences import synthetic


def test_any_quality_character_anywhere(tmp_path):
    marks = [chr(code) for code in range(33, 127)]
    reads = [f"@r&lt;é{i}\nACGT\n+r&lt;é{i} \n{mark * 4} \n" for i, mark in enumerate(marks)]
    (tmp_path / "a.fastq").write_text("".join(reads) + "@trimmed\n\n+\n\n", "utf-8")
    data = offbeat.read(tmp_path / "a.fastq")
    assert data.source["sequence"].to_list() == ["ACGT"] * len(marks) + [""]
    assert data.source["name"][0] == "r&lt;é0"


@pytest.mark.parametrize("mask", ["X", "x", "N"])
@pytest.mark.parametrize("form", ["file", "strings", "frame"])
def test_masked_dna_is_dna(tmp_path, mask, form):
    strings = [mask * 300 + synthetic.bases(50 + i, i) for i in range(4)]
    (tmp_path / "a.fa").write_text(synthetic.fasta(strings))
    source = {"file": tmp_path / "a.fa", "strings": strings, "frame": pl.DataFrame({"s": strings})}
    data = offbeat.read(source[form], layout="sequences")
    assert data.alphabet.letters == "ACGT"
    assert (data.sequences.values < 0).sum() == 4 * 300


def test_masked_protein_is_protein(tmp_path):
    (tmp_path / "a.fa").write_text(synthetic.fasta(["X" * 500 + "MKTAYIAKQRQISFVKSHFSRQ"]))
    assert len(offbeat.read(tmp_path / "a.fa").alphabet.letters) == 20


def test_blanked_out_numbers_are_no_dna():
    cards = pl.DataFrame({"card": ["XXXX-XXXX-XXXX", "XXXX-XXXXXX-X"], "n": [1, 2]})
    assert not offbeat.read(cards).columns[0].letters
