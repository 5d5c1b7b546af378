"""Every number in a subgroup's sentence can be worked out from the source's rows."""

import random
import re
from collections import Counter
from statistics import fmean, median

import offbeat
from tests.sentences.auditing import NUMBER, Auditor, about, agree, counts, read, share
from tests.sentences.worlds import Table, claims

AUDITOR = Auditor()
form = AUDITOR.form
LEVEL = re.compile(rf"({NUMBER})(%?) (.*?) ?\((?:({NUMBER}) of )?({NUMBER})(?: rows?)?\)")
LEVELS = r"(?P<levels>[-\d].*?\))\."


def outcome(world, said, mean=None, middle=None, clause=None):
    """Note the rows in which the outcome is known, and how a figure of it is worked out."""
    if clause is None:
        cells = world.cells(mean or middle)
        known = {i for i in world.all if cells[i] is not None}
        said.update(cells=cells, known=known, statistic=fmean if mean else median)
    elif clause.endswith(" is unknown"):
        said.update(hits=world.where(clause), known=world.all)
    else:
        said.update(hits=world.where(clause), known=world.known(clause))


def recount(world, said, levels, rows_of):
    """Hold each figure and count to the rows that its own words pick."""
    assert not re.sub(r"against|or|and|[, ]", "", LEVEL.sub("", levels))
    figures = []
    for figure, is_share, words, hits, size in LEVEL.findall(levels):
        rows = rows_of(words) & said["known"]
        counts((size, rows))
        if is_share:
            counts((hits, rows & said["hits"]))
            share(figure, rows & said["hits"], rows)
        else:
            about(figure, said["statistic"]([said["cells"][i] for i in rows]))
        figures.append(read(figure))
    return figures


def named(world, said, words):
    """Read `where age is over 60`, and after that `where it is 3`, `for 3` or `elsewhere`."""
    if words == "elsewhere":
        return world.all - world.where(" and ".join(said["clauses"]))
    if state := re.fullmatch("(?:where it is|for) (.+)", words):
        return world.where(f"{world.subject(said['clauses'][0])} is {state[1]}")
    text = words.removeprefix("of the rows ").removeprefix("where ")
    said.setdefault("clauses", world.clauses(text))
    return world.where(text)


@form(rf"(?:The median of <middle> is|(?P<mean>\w+) averages|(?P<clause>\w+ is \S+) in) {LEVELS}")
def group(world, said, levels, **subject):
    outcome(world, said, **subject)
    recount(world, said, levels, lambda words: named(world, said, words))


@form(rf"It is {LEVELS}")
def others(world, said, levels):
    recount(world, said, levels, lambda words: named(world, said, words))


@form(rf"With just one of the two, it is {LEVELS}")
def either(world, said, levels):
    pairs = said["clauses"], said["clauses"][::-1]
    rows = [
        (world.where(held) & world.known(lacked)) - world.where(lacked) for held, lacked in pairs
    ]
    recount(world, said, levels, lambda _: rows.pop(0))
    assert not rows


SUBJECT = r"(?P<name>\w+|\w+ is \S+)"
MEASURE = r"(?:(?P<mean>it averages )|(?P<middle>its median is ))?"


def measured(world, said, name, way, mean=None, middle=None):
    assert way.endswith("often") == (not mean and not middle)
    outcome(world, said, mean and name, middle and name, None if mean or middle else name)


@form(rf"{SUBJECT} (?P<way>climbs|falls|(?:more|less) often) as <by> rises: {MEASURE}{LEVELS}")
def climb(world, said, by, levels, **subject):
    measured(world, said, **subject)
    first, _, last = (words for _, _, words, _, _ in LEVEL.findall(levels))
    rows = {one: named(world, said, one) for one in (first, last)}
    rows["in between"] = world.known(said["clauses"][0]) - rows[first] - rows[last]
    figures = recount(world, said, levels, rows.get)
    assert figures == sorted(figures, reverse=subject["way"] in ("falls", "less often"))
    assert world.subject(said["clauses"][0]) == by


@form(
    rf"{SUBJECT} (?P<way>is highest|is lowest|(?:most|least) often) "
    rf"in a middle range of <by>: {MEASURE}{LEVELS}"
)
def turn(world, said, by, levels, **subject):
    measured(world, said, **subject)
    words = LEVEL.search(levels)[3]
    rows = {words: named(world, said, words)}
    cells = world.cells(by)
    outside, edge = world.known(said["clauses"][0]) - rows[words], cells[min(rows[words])]
    rows[f"where {by} is lower"] = lower = {i for i in outside if cells[i] < edge}
    rows["where it is higher"] = outside - lower
    figures = recount(world, said, levels, rows.get)
    assert figures[0] == (max if subject["way"] in ("is highest", "most often") else min)(figures)
    assert world.subject(said["clauses"][0]) == by


@form(r"But little of this is left when [\w ]+ is held fixed\.")
def third(world, said):
    assert said["clauses"]


IN_ROWS = r"#n of #every rows \(#p%\)"


@form(
    rf"The largest {IN_ROWS} hold #q% of all (?P<name>\w+) \(#total in total\)\. "
    r"They are those where (?P<clause>.+?\d)\."
)
def largest(world, said, name, n, every, p, clause, q, total):
    rows, known = world.where(clause), world.known(clause)
    counts((n, rows), (every, known))
    share(p, rows, known)
    about(total, world.total(known, name))
    agree(q, 100 * world.total(rows, name) / world.total(known, name))


@form(
    r"(?:The top #k of|One of) #values values of (?P<by>\w+)"
    r"(?: hold #held% of all (?:rows|(?P<name>\w+) \(#total in total\)); <first> alone|, <only>,) "
    rf"(?:has|holds #q%(?: of all (?P<its>\w+) \(#sum in total\))?, in) {IN_ROWS}\."
)
def keys(world, said, by, n, every, p, **words):
    name = words.get("name") or words.get("its")
    amounts = world.cells(name) if name else [1] * len(world.all)
    known, totals = {i for i in world.all if amounts[i] is not None}, Counter()
    for i in known:
        totals[world.rows[i][by]] += amounts[i]
    total, key = totals.total(), words.get("first") or words["only"]
    totals.pop(None, None)
    rows = world.where(f"{by} is {key}") & known
    assert totals[key] == max(totals.values())
    counts((n, rows), (every, known), (words["values"], len(totals)))
    share(p, rows, known)
    if name:
        about(words.get("total") or words["sum"], total)
        agree(words["q"], 100 * totals[key] / total)
    if "k" in words:
        top = totals.most_common(int(words["k"]))
        agree(words["held"], 100 * sum(own for _, own in top) / total)


def with_amounts(seed):
    """Claims with a fee that peaks in middle age, from vendors and clerks of unequal size."""
    rng, rows = random.Random(seed), claims(seed)
    for row in rows:
        row["vendor"] = f"V{int(rng.paretovariate(0.6)) % 60}"
        row["clerk"] = f"K{rng.randrange(14)}"
        is_prime = 35 < (row["age"] or 0) < 60
        fee = rng.lognormvariate(2, 1.6 if seed % 2 else 0.5) * (1 + 2 * is_prime)
        row["fee"] = round(fee * (25 if row["clerk"] == "K3" and seed == 2 else 1), 2)
        row["fee"] *= 30 if row["vendor"] in ("V7", "V8") and seed == 0 else 1
        row["appeal"] = "yes" if rng.random() < 0.1 + 0.4 * is_prime else "no"
        row["cost"] = row["cost"] and row["cost"] + 300 * is_prime * (seed == 3)
        del row["day"]
    return rows


def test_every_figure_of_every_form_of_words():
    for seed in range(4):
        world = Table(with_amounts(seed))
        data = offbeat.read(world.frame, **world.options)
        for target in (None, ["cost", "days"], "fee", ["retired", "appeal", "outcome=paid"]):
            for text in offbeat.find_subgroups(data, target=target, top=30).sentences():
                AUDITOR.audit(text, world)
    assert not AUDITOR.unmet(), AUDITOR.unmet()
