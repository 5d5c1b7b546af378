"""Odd sequences, and their reasons."""

import pickle
import random
from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import offbeat
from benchmarks.outliers.synthetic import jobs
from tests.sequences import synthetic

START, REST = (
    ["login", "open", "read", "close"],
    ["address", "confirm", "pay", "confirm", "ship", "logout"],
)
ODD = {
    "event": ([*START, "sudo", *REST], "it has sudo, at position 5, which is in {none} of the {n}"),
    "step": (
        ["login", "read", "open", "close", *REST],
        "after login comes read, at position 2, "
        "which happens in {none} of the {n} with login; most often",
    ),
    "stop": (
        [*START, *REST[:3]],
        "it stops after pay, which happens in {none} of the {n} with pay",
    ),
    "lack": (
        [*START, "address", "confirm", "ship", "logout"],
        "{n} have",
    ),
}


def clean(n=1000, seed=0):
    return synthetic.orders(n, 0, seed)


def scores(logs, **options):
    frame = offbeat.find_outliers(logs, layout="sequences", all=True, **options).to_polars()
    return frame["score"].to_numpy(), frame["flagged"].to_numpy()


@pytest.mark.parametrize(("odd", "reason"), ODD.values(), ids=ODD)
def test_each_sign_with_and_without_a_baseline(odd, reason):
    [own] = offbeat.find_outliers([*clean(), odd], layout="sequences")
    assert own["row"] == 1001
    assert any(reason.format(none="no other", n="1,001 sequences") in one for one in own["reasons"])
    [new] = offbeat.find_outliers([*clean(50, 1), odd], baseline=clean(), layout="sequences")
    assert new["row"] == 51
    assert any(
        reason.format(none="none", n="1,000 baseline sequences") in r for r in new["reasons"]
    )


def test_a_step_that_is_new_only_after_two_events():
    logs = [["card", "check", "charge"], ["cash", "check", "change"]] * 200
    logs += [["card", "change"], ["cash", "charge"], ["check", "change"], ["check", "charge"]] * 200
    [one] = offbeat.find_outliers([["card", "check", "change"]], baseline=logs, layout="sequences")
    assert one["reasons"][0].startswith(
        "after “card, check” comes change, at position 3, which happens in none"
    )


def nested(n, seed):
    """Every step is ordinary, and only the counts keep in step."""
    rng = random.Random(seed)
    return [
        ["start", *["open"] * k, *["close"] * k, "stop"] for k in rng.choices([1, 2, 3, 4], k=n)
    ]


def test_counts_that_are_off():
    odd = ["start", *["open"] * 3, *["close"] * 2, "stop"]
    [one] = offbeat.find_outliers([*nested(2790, 0), odd, odd], layout="sequences")
    assert one["stands_for"] == 2
    assert one["reasons"] == [
        "close occurs twice and open occurs 3 times; 2,790 of the 2,792 sequences with either have "
        "close as often as open"
    ]
    assert scores([odd, *nested(200, 1)], baseline=nested(500, 0))[1].nonzero()[0].tolist() == [0]


def test_a_sum_of_counts():
    rng = random.Random(0)
    pairs = [(rng.randint(1, 4), rng.randint(1, 4)) for _ in range(900)]
    logs = [["ask"] * (a + b) + ["yes"] * a + ["no"] * b for a, b in pairs]
    [one] = offbeat.find_outliers(
        [*logs, ["ask"] * 5 + ["yes", "yes", "no", "no"]], layout="sequences"
    )
    assert (one["row"], "together" in one["text"]) == (901, True)


def test_a_new_step_is_flagged_only_where_new_steps_are_rare():
    rng = random.Random(0)
    pages = [f"p{i}" for i in range(60)]
    browsing = [rng.choices(pages, k=4) for _ in range(600)]
    taken = {step for log in browsing for step in pairwise(log)}
    seen = browsing[0]
    new = [*seen[:3], next(page for page in pages if (seen[2], page) not in taken)]
    score, flagged = scores([seen, new], baseline=browsing)
    assert score[1] > score[0]
    assert not flagged.any()
    assert scores([rng.choices(pages, k=4) for _ in range(1000)], baseline=browsing)[1].sum() <= 8
    assert scores([ODD["step"][0]], baseline=clean(200))[1].all()


@pytest.mark.parametrize("n", [1, 5, 19])
def test_a_small_baseline_ranks_by_new_steps_and_flags_none(n):
    usual = clean(n)
    stopped, with_more = usual[0][:-2], [*usual[0][:2], "sudo", *usual[0][2:-2]]
    score, flagged = scores([usual[0], stopped, with_more], baseline=usual)
    assert score[0] < score[1] < score[2]
    assert not flagged.any()


def test_the_new_steps_of_interleaved_threads_do_not_hide_a_fault():
    logs = jobs(1, 30, containers=16, faulty=0.2) + jobs(2, 30, containers=16)
    score = scores(logs, baseline=jobs(0, 10, containers=16))[0]
    assert roc_auc_score(np.arange(60) < 30, score) > 0.9


def test_a_new_event_is_no_news_where_many_sequences_have_their_own():
    def requests(first):
        return [[*log, f"token{first + i}"] if i % 5 else log for i, log in enumerate(clean(400))]

    assert not scores(requests(0))[1].any()
    assert not scores(requests(1000), baseline=requests(0))[1].any()


def test_an_event_without_the_one_that_always_comes_before_it():
    rng = random.Random(0)

    def visit(buys):
        pages = [rng.choices(["home", "list", "item"], k=rng.randint(2, 4)) for _ in range(3)]
        return [*pages[0], *buys[:-1], *pages[1], *buys[-1:], *pages[2]]

    usual = [visit(rng.choice([["add"], ["add", "checkout"], []])) for _ in range(1500)]
    [one] = offbeat.find_outliers([visit(["checkout"])], baseline=usual, layout="sequences")
    assert "with no add before it, which happens in none of the" in one["text"]


def test_a_sequence_scores_alike_alone_and_in_a_batch():
    logs = [odd for odd, _ in ODD.values()] + clean(5, 3)
    together = scores(logs, baseline=clean())[0]
    assert together.tolist() == [scores([log], baseline=clean())[0][0] for log in logs]
    detector = offbeat.OutlierDetector(layout="sequences").fit(clean())
    assert (-pickle.loads(pickle.dumps(detector)).score_samples(logs)).tolist() == together.tolist()


def test_an_unknown_event_is_no_new_step_and_no_lack():
    log = ["login", "open", "?", "close", *REST]
    assert not scores([log], baseline=clean(), missing="?")[1].any()
    assert scores([log], baseline=clean())[1].all()


def test_a_genome_of_another_composition():
    reads = [synthetic.bases(400, seed) for seed in range(200)]
    odd = "".join(random.Random(0).choices("ACGT", [1, 6, 1, 1], k=400))
    [one] = offbeat.find_outliers([*reads, odd])
    assert one["text"].startswith("Sequence 201: the percentage of C is 6")


def test_own_changes_in_an_alignment(tmp_path):
    related, positions = synthetic.relatives(), list(range(2500, 2900, 20))
    odd = synthetic.changed(synthetic.bases(3000), positions)
    masked = "N" * 1500 + "-" * 500 + synthetic.bases(3000)[2000:]
    (tmp_path / "all.fa").write_text(synthetic.fasta([*related, masked, odd]))
    [one] = offbeat.find_outliers(tmp_path / "all.fa")
    changes = [f"{synthetic.bases(3000)[p - 1]}{p}{odd[p - 1]}" for p in positions]
    assert one["text"].startswith("Sequence 26 (r26): it has 20 changes that no other sequence has")
    assert one["text"].endswith(f"They are {', '.join(changes)}.")
    (tmp_path / "old.fa").write_text(synthetic.fasta(related))
    (tmp_path / "new.fa").write_text(synthetic.fasta([masked, odd]))
    assert [
        one["row"]
        for one in offbeat.find_outliers(tmp_path / "new.fa", baseline=tmp_path / "old.fa")
    ] == [2]
    with pytest.raises(offbeat.InputError, match="3,000 positions"):
        offbeat.find_outliers([odd[5:]], baseline=tmp_path / "old.fa")
    twice = offbeat.find_outliers([*related, odd, odd])
    assert twice[0]["rows"] == [25, 26]
    assert "no other sequence has, but for identical ones" in twice[0]["text"]
    assert "r26" not in offbeat.find_outliers(tmp_path / "all.fa").without_rows().to_json()


def test_zika(public):
    [one] = offbeat.find_outliers(public / "sequences/zika_aligned.fasta.gz")
    assert "(Thailand/1610acTw): it has 26 changes" in one["text"]


def test_hdfs(public):
    normal, abnormal = (
        [line.split() for line in (public / f"sequences/hdfs_{name}.txt").read_text().splitlines()]
        for name in ("normal", "abnormal")
    )
    f1, precision = [], []
    for seed in range(100, 110):
        rng = random.Random(seed)
        rng.shuffle(normal)
        odd, half = rng.sample(abnormal, 1000), len(normal) // 2
        flagged = scores(odd + normal[half:], baseline=normal[:half])[1]
        real = (len(normal) - half) * 0.029 / 0.971
        found = flagged[:1000].mean() * real
        f1.append(2 * found / (found + flagged[1000:].sum() + real))
        ranked = scores(odd[:167] + normal)[0]
        precision.append(average_precision_score(np.arange(len(ranked)) < 167, ranked))
    assert np.mean(f1) >= 0.95
    assert np.mean(precision) >= 0.8
