"""Sequences as people write them."""

import gzip
import random

import polars as pl
import pytest

import offbeat
from tests.sequences import synthetic

LOGS = [["a", "b", "a", "c"], ["b", "b"], ["c", "a", "b"]]


def events(data):
    names = [*data.alphabet.names, None]
    return [[names[event] for event in data.sequences[i]] for i in range(len(data))]


@pytest.mark.parametrize(
    "text",
    ["a b a c\nb b\nc a b\n", "a,b,a,c\r\nb,b,,\r\nc,a,b,\r\n", "a;b;a;c\n\nb;b\nc; a; b"],
)
def test_a_line_each(tmp_path, text):
    (tmp_path / "log.txt").write_text(text)
    data = offbeat.read(tmp_path / "log.txt", layout="sequences")
    assert (data.layout, events(data)) == ("sequences", LOGS)


@pytest.mark.parametrize("separator", [" ", ","])
def test_a_line_that_starts_with_a_name(tmp_path, separator):
    lines = [f"blk_{i}{separator}{' '.join(log)}\n" for i, log in enumerate(LOGS * 10)]
    (tmp_path / "old.txt").write_text("".join(lines))
    (tmp_path / "new.txt").write_text(f"blk_99{separator}b b\nblk_100{separator}b z\n")
    data = offbeat.read(tmp_path / "old.txt", layout="sequences")
    assert events(data) == LOGS * 10
    [one] = offbeat.find_outliers(tmp_path / "new.txt", baseline=data)
    assert one["text"].startswith("Sequence 2 (blk_100): it has z")


def test_lists_and_unknowns():
    assert events(offbeat.read(LOGS, layout="sequences")) == LOGS
    assert events(offbeat.read(pl.DataFrame({"x": LOGS, "n": 1}), layout="sequences")) == LOGS
    data = offbeat.read([["a", "", "b", "?", None]], layout="sequences", missing="?")
    assert events(data) == [["a", None, "b", None]]


@pytest.mark.parametrize(
    "time",
    [
        lambda i: i * 5 + 8,  # 8, 13: as text these sort the other way
        lambda i: f"{13 + i * 9 % 15}/0{i + 1}/2025",
        lambda i: f"2025-01-01 10:00:00.00{i}",
        lambda i: 1_700_000_000_000_000_000 + i,
    ],
)
def test_long_data_in_any_order(tmp_path, time):
    lines = [(f"c{n}", event, time(i)) for n, log in enumerate(LOGS) for i, event in enumerate(log)]
    random.Random(0).shuffle(lines)
    pl.DataFrame(lines, ["case", "activity", "at"], orient="row").write_csv(tmp_path / "log.csv")
    data = offbeat.read(tmp_path / "log.csv", basket="case", item="activity", order="at")
    assert (data.layout, sorted(events(data))) == ("sequences", sorted(LOGS))
    found = offbeat.find_motifs(data, length=4, all=True, rank_by="count")
    assert found.rows(0)["activity"].to_list() == LOGS[0]
    assert found.rows(0)["positions"].to_list() == [[1]] * 4


def test_long_data_with_ties_gaps_and_no_order():
    frame = pl.DataFrame({"id": 1, "event": ["b", None, "a", "c"], "t": [2, 3, 2, 1], "qty": 0})
    roles = {"basket": "id", "item": "event"}
    assert events(offbeat.read(frame, order="t", **roles)) == [["c", "b", "a", None]]
    assert "'t' is tied (1 line)" in offbeat.read(frame, order="t", **roles).notes[-1]
    assert events(offbeat.read(frame, layout="sequences", **roles)) == [["b", None, "a", "c"]]
    with pytest.raises(offbeat.InputError, match="record 2 has no number or date in 't'"):
        offbeat.read(frame.with_columns(t=pl.Series([1, None, 2, 3])), order="t", **roles)
    with pytest.raises(offbeat.OptionError, match="order"):
        offbeat.read(LOGS, order="t")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.fa", b">r1 one\nACGTNAC\n-GT\n>r2\nTTRA\n"),
        ("x.txt", b"\xef\xbb\xbf>r1 caf\xc3\xa9 & co\r\nacgtnac-gt\r\n\r\n>r2\r\nTT RA"),
        ("x.fasta.gz", gzip.compress(b";old comment\n>r1\nACGTNAC.GT\n>r2\nTTYA\n", mtime=0)),
        ("x.fastq", b"@r1\nACGTNACNGT\n+\nIIIIIIIIII\n@r2\nTTNA\n+\n>III\n"),
    ],
)
def test_fasta(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    data = offbeat.read(tmp_path / name)
    assert events(data) == [[*"ACGT", None, *"AC", None, *"GT"], ["T", "T", None, "A"]]
    rows = offbeat.find_motifs(data, length=2, target="GT", all=True).rows(0)
    assert rows.select("name", "positions").rows() == [("r1", [3, 9])]


def test_other_alphabets_and_several_files(tmp_path):
    (tmp_path / "a.fa").write_text(">p\nMKNLVXEFW*\n")
    assert events(offbeat.read(tmp_path / "a.fa")) == [[*"MKNLV", None, *"EFW", None]]
    (tmp_path / "a.fa").write_text(">p\nACGUUA\n")
    (tmp_path / "b.fa").write_text(">q\nUUG\n")
    assert events(offbeat.read(tmp_path)) == [list("ACGUUA"), list("UUG")]
    (tmp_path / "c.fa").write_text(synthetic.fasta([synthetic.bases(60), "MKLVEFW" * 30]))
    with pytest.raises(offbeat.InputError, match="proteins, and others DNA"):
        offbeat.read(tmp_path / "c.fa")


@pytest.mark.parametrize(
    ("text", "message"),
    [("ACGT\n>a\nAC\n", "not sound FASTA"), ("", "no data"), ("@a\nAC\n+\nI\n", "FASTQ")],
)
def test_damaged_fasta(tmp_path, text, message):
    (tmp_path / "x.fa").write_text(text)
    with pytest.raises(offbeat.InputError, match=message):
        offbeat.read(tmp_path / "x.fa")


def test_a_table_that_starts_like_fasta(tmp_path):
    (tmp_path / "x.data").write_text(">50K,old\n<=50K,young\n" * 20)
    assert offbeat.read(tmp_path / "x.data").layout == "table"


def test_strings_of_dna_without_names(tmp_path):
    strings = [synthetic.bases(12 + i, i) for i in range(3)]
    (tmp_path / "x.txt").write_text("\n".join(strings))
    for data in (offbeat.read(strings), offbeat.read(tmp_path / "x.txt", layout="sequences")):
        assert events(data) == list(map(list, strings))
    assert events(offbeat.read(tmp_path / "x.txt")) == list(map(list, strings))
    assert events(offbeat.read(strings[0])) == [list(strings[0])]


def test_an_alignment_is_recognised_and_can_be_overridden():
    related, unrelated = synthetic.relatives(), [synthetic.bases(50, i) for i in range(30)]
    data = offbeat.read(related)
    assert data.layout == "alignment"
    assert set(data.items.frame["part"]) == {"position 2950", "position 2960"}
    assert offbeat.find_rules(data)[0]["text"].startswith("If position 29")
    assert offbeat.read(related, layout="sequences").layout == "sequences"
    assert offbeat.read(unrelated).layout == "sequences"
    assert offbeat.read(unrelated, layout="alignment").layout == "alignment"
    with pytest.raises(offbeat.InputError, match="differ in length"):
        offbeat.read([related[0], related[1][5:]], layout="alignment")


def test_barcodes_and_words_stay_categories():
    tags = [synthetic.bases(12, i) for i in range(4)]
    rows = [{"tag": tags[i % 4], "word": ["ABRACADABRA", "HAMBURGS"][i % 2]} for i in range(40)]
    assert [column.kind for column in offbeat.read(rows).columns] == ["category"] * 2


def test_baskets_that_repeat_items_get_an_offer():
    assert 'layout="sequences"' in offbeat.read(LOGS).notes[-1].replace("'", '"')
    assert "sequences" not in " ".join(offbeat.read([["a", "b"]] * 50 + [["a", "a"]]).notes)
