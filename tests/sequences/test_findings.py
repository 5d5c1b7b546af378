"""What the default lists say of sequences."""

import random

import polars as pl
import pytest

import offbeat
from tests.sequences import synthetic

REFUNDS = (
    "After pay, confirm usually comes ship (2,350 of 2,400). "
    "When it does not, it is refund (50 of 50)."
)


def words(found):
    return ["".join(one["run"]) for one in found]


@pytest.fixture(scope="module")
def orders():
    return offbeat.read(synthetic.orders(), layout="sequences")


def test_the_shortest_run_that_says_it(orders):
    found = offbeat.find_anomalies(orders)
    assert found.sentences() == [REFUNDS]
    assert (found[0]["antecedent"], found[0]["evidence"]) == (["pay", "confirm"], "significant")
    assert len(offbeat.find_anomalies(orders, all=True, max_antecedent=3)) == 2
    assert min(offbeat.scan(orders), key=lambda one: one["rank"])["text"] == REFUNDS


def test_the_end_is_an_outcome():
    logs = [["a", "b", "c"]] * 200 + [["a", "b"]] * 9 + [["x", "y"]] * 200 + [["x", "y", "z"]] * 8
    assert sorted(offbeat.find_anomalies(logs, layout="sequences").sentences()) == [
        "After b usually comes c (200 of 209). When it does not, the sequence ends (9 of 9).",
        "After y the sequence usually ends (200 of 208). When it does not, z comes (8 of 8).",
    ]


@pytest.mark.parametrize("is_long", [False, True])
def test_a_numbered_event_does_not_read_as_a_count(is_long):
    logs, how = [[1, 2, 3]] * 200 + [[1, 2, 4]] * 10 + [[5, 6, 7, 8]] * 300, {}
    if is_long:
        logs = pl.DataFrame({"event": logs}).with_row_index("case").explode("event")
        how = {"basket": "case", "item": "event"}
    [one] = offbeat.find_anomalies(logs, layout="sequences", **how)
    assert (one["antecedent"], one["anomaly"]) == (["2"], "4")
    assert one["text"].startswith("After event 2 usually comes event 3 (200 of 210).")
    motifs = offbeat.find_motifs(logs, layout="sequences", all=True, length=3, **how).sentences()
    assert any(text.startswith("“events 1, 2, 4” occurs 10 times") for text in motifs)
    [odd] = offbeat.find_outliers([[1, 2, 9]], baseline=[[1, 2, 3]] * 500, layout="sequences")
    assert "it has event 9, at position 3" in odd["text"]


def test_an_event_called_end_is_not_the_end():
    logs = [["a", "(end)"]] * 50 + [["a"]] * 5
    [one] = offbeat.find_anomalies(logs, layout="sequences")
    assert one["text"].startswith(
        "After a usually comes (end) (50 of 55). When it does not, the seq"
    )


def test_evidence_counts_sequences_and_units():
    usual = [["a", "b", "c", "d", "e", "f"]] * 2000

    def first(odd, **options):
        return offbeat.find_anomalies(usual + odd, layout="sequences", **options)

    assert first([["a", "z"]] * 40)[0]["evidence"] == "significant"
    assert first([["a", "z"] * 20] * 2)[0]["evidence"] == "weak"
    assert not len(first([["a", "z"] * 40]))
    events = [
        {"visit": i, "user": "bot" if i >= 2000 else f"u{i % 90}", "step": n, "page": event}
        for i, log in enumerate(usual + [["a", "z"]] * 40)
        for n, event in enumerate(log)
    ]
    long = offbeat.read(events, basket="visit", item="page", order="step")
    assert offbeat.find_anomalies(long)[0]["evidence"] == "weak"
    assert offbeat.find_anomalies(long, no_unit=True)[0]["evidence"] == "significant"


def test_focus(orders, tmp_path):
    found = offbeat.find_anomalies(orders)
    found.save(tmp_path / "found.json")
    assert not len(offbeat.find_anomalies(orders, known=tmp_path / "found.json"))
    assert not len(offbeat.find_anomalies(orders, exclude="refund"))
    assert not len(offbeat.find_anomalies(orders, target="logout"))
    assert offbeat.find_anomalies(orders, target="ship").sentences() == [REFUNDS]
    [held] = offbeat.find_anomalies(orders, holdout=0.5)
    assert held["anomaly_count"] + held["holdout_anomaly_count"] == 50
    frame = pl.DataFrame({"events": synthetic.orders(), "cost": 2})
    assert offbeat.find_anomalies(frame, layout="sequences", value="cost")[0]["value"] == 100
    for find in (offbeat.find_anomalies, offbeat.find_motifs):
        ranked = find(frame, layout="sequences", value="cost", rank_by="value")
        assert ranked[0]["value"] == 2 * len(ranked.rows(0))


@pytest.mark.parametrize("times", [40, 150, 900])
@pytest.mark.parametrize("both_strands", [False, True])
def test_a_planted_word_stands_for_its_pieces_and_neighbours(times, both_strands):
    genome = synthetic.with_word(synthetic.bases(60_000, times), "ACGGTCA", times)
    assert words(offbeat.find_motifs([genome], both_strands=both_strands))[0] == "ACGGTCA"
    assert len(offbeat.find_motifs([genome], both_strands=both_strands)) <= 2


def test_an_extension_with_an_effect_of_its_own_stays():
    rng, letters = random.Random(1), list("AAA")
    while len(letters) < 200_000:
        letters.append(rng.choice("ACGT"))
        end = "".join(letters[-4:])
        if end.endswith("TAG") and rng.random() < (0.93 if end == "CTAG" else 0.6):
            letters.pop()
    assert sorted(words(offbeat.find_motifs(["".join(letters)]))) == ["CTAG", "TAG"]
    assert words(offbeat.find_motifs("".join(letters), exclude="ctag"))[0] == "TAG"


def test_a_chain_accounts_for_all_longer_runs():
    lengths = [
        max(map(len, words(offbeat.find_motifs([synthetic.chain(20_000, 2, seed)]))))
        for seed in range(20)
    ]
    assert lengths.count(3) >= 18


def test_a_run_is_not_avoided_for_being_cut_off_by_the_end():
    rng, logs = random.Random(0), []
    for _ in range(6000):
        log = [rng.randrange(4)]
        while len(log) < 5:
            log.append((log[-1] + (1 if rng.random() < 0.9 else rng.randrange(4))) % 4)
        logs.append([f"e{event}" for event in log])
    assert {len(one["run"]) for one in offbeat.find_motifs(logs)} == {2}


def test_copies_of_one_genome_are_no_evidence():
    related = [one[i:] for i, one in enumerate(synthetic.relatives())]
    found = offbeat.find_motifs(related)
    assert not len(found)
    assert "related" in found.notes[0]


def test_saved_findings_keep_their_order_and_are_checked(orders, tmp_path):
    genome = synthetic.with_word(synthetic.bases(40_000), "TTGCAGA", 90)
    for found, data in ((offbeat.find_motifs([genome]), [genome]), (offbeat.scan(orders), orders)):
        found.save(tmp_path / "found.json")
        loaded = offbeat.load(tmp_path / "found.json")
        assert list(loaded) == list(found)
        checked = offbeat.check(data, loaded)
        assert {one["verdict"] for one in checked} == {"holds"}
        checked.save(tmp_path / "checked.json")
        assert offbeat.load(tmp_path / "checked.json").sentences() == checked.sentences()
        found.save(tmp_path / "found.html")
        assert found.plot(0).data
    with pytest.raises(offbeat.InputError, match="needs sequences"):
        offbeat.check(offbeat.read(synthetic.orders()), offbeat.find_anomalies(orders))


def test_findings_of_baskets_are_checked_on_sequences_as_baskets(orders, tmp_path):
    found = offbeat.find_anomalies(synthetic.orders())
    offbeat.check(orders, found).save(tmp_path / "checked.json")
    assert [one["anomaly_count"] for one in offbeat.load(tmp_path / "checked.json")] == [50]


def test_other_kinds_take_a_sequence_as_its_basket(orders):
    as_sequences, as_baskets = (
        offbeat.find_itemsets(data, min_count=50).to_polars().select("items", "count")
        for data in (orders, synthetic.orders())
    )
    assert as_sequences.equals(as_baskets)


def test_a_consensus_names_the_rows_that_lack_it(tmp_path):
    found = offbeat.find_constraints(synthetic.sites())
    assert found.sentences() == [
        "Where site is donor, dna has GT at positions 11 and 12, except in 2 of 199 rows "
        "with known letters there. Rows 1 and 4 lack it."
    ]
    assert [dna[10:12] for dna in found.rows(0)["dna"]] == ["GC", "AT"]
    found.save(tmp_path / "found.json")
    [checked] = offbeat.check(synthetic.sites(seed=1), tmp_path / "found.json")
    assert (checked["count"], checked["broken_count"], checked["verdict"]) == (197, 2, "holds")


def test_a_column_of_dna_is_mined_by_position():
    rows = synthetic.sites()
    [rule] = offbeat.check(rows, "site=donor -> dna[12]=T")
    assert (rule["count"], rule["antecedent_count"]) == (198, 199)  # an N is unknown
    assert rule["text"].startswith("If site is donor, then position 12 of dna is T")
    assert offbeat.find_rules(rows, target="dna[11]")[0]["consequent"] == ["dna[11]=G"]
    assert offbeat.find_rules(rows, target="site")[0]["antecedent"] == ["dna[11]=G", "dna[12]=T"]
    pairs = offbeat.find_motifs(rows, length=2, all=True, target="GT")
    assert pairs[0]["count"] == sum(row["dna"].count("GT") for row in rows)
    assert not len(offbeat.scan(rows, exclude="dna"))


def test_splice_sites(public):
    found = offbeat.scan(public / "sequences/splice.data")
    said = {one["given"]: one for one in found if one.get("form") == "consensus"}
    assert "has GT at positions 31 and 32" in said["EI"]["text"]
    assert "has AG at positions 29 and 30" in said["IE"]["text"]
    assert (said["EI"]["count"], said["IE"]["count"]) == (759, 764)
    assert said["IE"]["text"].endswith("Rows 834, 839, 875 and 1203 lack it.")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([{"a": "x", "b": "y"}] * 9, {}, "needs sequences"),
        ([["pay", "ship"]], {"both_strands": True}, "needs DNA"),
        ([["a"]], {"length": 1}, "from 2 to 64"),
        ([["a"]], {"length": 3, "max_length": 4}, "not both"),
        ([synthetic.bases(999)], {"all": True, "max_results": 50}, "would pass the limit"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(offbeat.OffbeatError, match=message):
        offbeat.find_motifs(source, **options)


@pytest.mark.parametrize("logs", [[], [[]], [["a"]], [["a", "a"]] * 30])
def test_next_to_no_data(logs):
    for find in (offbeat.find_motifs, offbeat.find_anomalies, offbeat.find_outliers, offbeat.scan):
        assert not len(find(logs, layout="sequences"))


def test_a_scan_of_an_alignment_is_checked_on_its_own_data(public):
    found = offbeat.scan(public / "sequences/zika_aligned.fasta.gz")
    verdicts = {one["verdict"] for one in offbeat.check(found.dataset, found)}
    assert "holds" in verdicts
    assert "fails" not in verdicts
