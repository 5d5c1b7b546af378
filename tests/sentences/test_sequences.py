"""Every number in a sentence about runs of events can be worked out from the sequences."""

import random

import offbeat
from tests.naive import sequences as naive
from tests.sentences.auditing import Auditor, agree, counts, read, share
from tests.sequences import synthetic

AUDITOR = Auditor()
form = AUDITOR.form
COMPLEMENT = dict(zip("ACGT", "TGCA", strict=True))


def logs(seed, refunds=12, stops=8):
    """Orders, with a few refunds, a few that stop early, and some unknown events."""
    rng, made = random.Random(seed), synthetic.orders(400, refunds, seed)
    for log in rng.sample(made, stops):
        del log[log.index("pay") + 1 :]
    for log in rng.sample(made, stops):
        log[1:1] = ["open", "close"]
    for log in rng.sample(made, 4):
        log += ["login", "address", "login", "address"]
    return [[None if rng.random() < 0.02 else one for one in log[:-1]] + log[-1:] for log in made]


def events(text):
    text = text.strip("“”")
    return list(text) if text.isupper() else text.split(", ")


def holders(sequences, run):
    """Give each sequence's number, once for each time that it has the run."""
    return [i for i, one in enumerate(sequences) for _ in naive.positions(one, run)]


def followers(sequences, run):
    """Give the known event, or the end, after each occurrence."""
    ended = [[*one, naive.END] for one in sequences]
    places = ((one, at) for one in ended for at in naive.positions(one[:-1], run))
    return [event for one, at in places if (event := one[at - 1 + len(run)]) is not None]


@form(
    r"After <x> (?:usually comes <y>|the sequence usually ends) \(#a of #b\)\. When it does not, "
    r"(?:it is <odd>|the sequence ends|<late> comes) \(#c of #d(?:, in #n sequences?)?\)\."
)
def anomaly(sequences, said, x, a, b, c, d, y=naive.END, odd=None, late=None, n=None):
    after, odd = followers(sequences, events(x)), odd or late or naive.END
    counts((a, after.count(y)), (b, after), (c, after.count(odd)), (d, len(after) - after.count(y)))
    counts((n or c, set(holders(sequences, [*events(x), odd]))))


@form(
    r"<run> (?:is (?P<way>avoided|favoured): it )?(?:never occurs|occurs (?P<once>once)|occurs #n "
    r"times)(?P<both> on the two strands)?, where the counts of <first> and <last> predict #e\."
    r"(?P<tight> Those two seldom occur without it\.)?"
)
def motif(sequences, said, run, first, last, e, n=None, once=None, way=None, both=None, tight=None):
    run = events(run)
    assert (events(first), events(last)) == (run[:-1], run[1:])
    strands = {tuple(run), *[tuple(COMPLEMENT[one] for one in run[::-1]) for _ in [0] if both]}
    if len(run) not in said["motifs"]:
        said["motifs"][len(run)] = naive.motifs(sequences, len(run))
    count, chance = map(sum, zip(*(said["motifs"][len(run)][one] for one in strands), strict=True))
    counts((n or ("1" if once else "0"), count))
    agree(e, chance, digits=2 if 0.01 <= chance < 10 else None)
    assert way in (None, "avoided" if count < chance else "favoured")
    if tight:
        assert all(count >= 0.8 * len(holders(sequences, part)) for part in (run[:-1], run[1:]))


@form(
    r"(?:New: |Gone: )?(?:<x> (?:is followed by <y>|comes last) in #p% of the sequences that have "
    r"it|<event> is in #pp% of sequences|(?P<letter>\w) is #ppp% of (?:letters|the letters after "
    r"<stem>)) \(#a of #b\), (?P<way>up|down) from #q% \(#c of #d\)\."
)
def difference(sides, said, way, x=None, y=naive.END, event=None, letter=None, stem=None, **n):
    figures = []
    for sequences in sides:
        if letter:
            after = (
                followers(sequences, events(stem)) if stem else [e for s in sequences for e in s]
            )
            after = [one for one in after if one not in (None, naive.END)]
            figures.append(([one for one in after if one == letter], after))
        elif event:
            figures.append((set(holders(sequences, [event])), sequences))
        else:
            runs = [*events(x), y], events(x)
            figures.append([set(holders(sequences, run)) for run in runs])
    now, then = figures
    counts(*zip((n[name] for name in "abcd"), (*now, *then), strict=True))
    share(next(n[name] for name in ("p", "pp", "ppp") if name in n), *now)
    share(n["q"], *then)
    assert (way == "up") == (read(n["a"]) / read(n["b"]) > read(n["c"]) / read(n["d"]))


def audit(found, sequences):
    motifs = {}
    for text in found.sentences():
        AUDITOR.audit(text, sequences, motifs=motifs)


def audit_logs(seed):
    old, new = logs(seed), logs(seed + 100, refunds=120, stops=60)
    data = offbeat.read(old, layout="sequences")
    audit(offbeat.find_anomalies(data, all=True, max_antecedent=2, min_confidence=0.6), old)
    audit(offbeat.find_motifs(data), old)
    audit(offbeat.find_motifs(data, all=True, max_length=3), old)
    audit(offbeat.compare(new, baseline=old, layout="sequences"), (new, old))


def audit_genomes(seed):
    old = synthetic.with_word(synthetic.chain(4000, 1, seed), "GGATCA", 60) + "NN" + "ACCT" * 9
    new = synthetic.chain(3000, 1, seed + 100)
    before, after = ([[None if one == "N" else one for one in dna]] for dna in (old, new))
    for both in (False, True):
        audit(offbeat.find_motifs([old], both_strands=both), before)
        audit(offbeat.find_motifs([old], both_strands=both, all=True, max_length=4), before)
    audit(offbeat.compare([new], baseline=[old]), (after, before))


def test_every_figure_of_every_form_of_words():
    for seed in range(4):
        audit_logs(seed)
        audit_genomes(seed)
    assert not AUDITOR.unmet(), AUDITOR.unmet()
