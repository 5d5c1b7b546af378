"""Every number in a constraint's sentence and reasons can be worked out from the source's rows."""

import random
import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import product

import polars as pl
import pytest

import offbeat
from tests.kinds.constraints.synthetic import sales
from tests.sentences import bad_cells
from tests.sentences.auditing import Auditor, agree, counts, read, share
from tests.sequences.synthetic import sites

AUDITOR = Auditor()
form = AUDITOR.form
CELL = r"'[^']*'|[-\d.,]*\d"
EXCEPT = r", (?:with no exception in|except in #broken of) #tested rows?(?: (?P<which>[a-z ]+))?"
ROWS = r"(?P<some>\d+(?:(?:, | and )\d+)*)(?: and #more more)?"


def ledger(seed, n=900):
    """Invoices and credit notes, with a few mistakes of every form and many blanks."""
    rng = random.Random(seed)

    def invoice(i):
        zone = rng.randrange(40) if i % 3 else 100 + i // 9
        issued, state = date(2024, 1, 1) + timedelta(rng.randrange(200)), rng.choice("ooooc")
        boxes, rate = rng.choice([-2, 1, 2, 3, 5, 8, 13]), round(rng.uniform(20, 90), 2)
        paid = round(rng.uniform(100, 900), 2)
        fee = round(rng.uniform(50, 99), 2)
        return {
            "ref": f"N-{5000 + i}",
            "zone": f"z{zone}",
            "town": f"t{zone % 7}",
            "issued": issued,
            "due": None if state == "c" else issued + timedelta(rng.randrange(9)),
            "state": {"o": "open", "c": "void"}[state],
            "boxes": boxes,
            "rate": rate,
            "total": round(boxes * rate, 2),
            "paid": paid,
            "fee": fee,
            "gross": round(paid + fee, 2),
            "age": min(rng.randint(20, 95), 80),
            "kind": "invoice",
            **dict.fromkeys(["courier", "van", "route"], None),
            **({k: rng.choice("uvw") for k in ("courier", "van", "route")} if i % 4 else {}),
            "n": 1,
        }

    rows = [invoice(i) for i in range(n)]
    slips = ["invoce", "nvoice", "invoise", "invoicee", "imvoice", "invioce"]
    mistakes = [
        lambda row: {"town": "t9"},
        lambda row: {"total": round(row["total"] * 10, 2)},
        lambda row: {"rate": round(row["rate"] * 100, 2)},
        lambda row: {"fee": -999},
        lambda row: {"due": row["issued"] - timedelta(rng.randint(20, 40))},
        lambda row: {"ref": rng.choice(rows)["ref"]},
        lambda row: {"kind": rng.choice(slips)},
        lambda row: {rng.choice(["van", "rate", "paid", "town", "due"]): None},
        lambda row: {"kind": None},
        lambda row: {"route": "u"},
    ]
    for mistake in mistakes:
        for row in rng.sample(rows, rng.choice([0, 4, 9])):
            row.update(mistake(row) if row["rate"] else {})
    for row, town in zip(rng.sample(rows, 2), ("t1", "t2"), strict=True):
        row.update(zone="z999", town=town)
    for row in rng.sample(rows, 8):
        row["n"] = rng.choice([0, 2, 5])
    return rows


def same(text, cell):
    """Assert that a quoted cell is the row's."""
    if isinstance(cell, int | float):
        agree(text, cell)
    else:
        assert text.strip("'") == str(cell), f"{text} should be {cell}"


def names(text):
    return re.split(", | and | or ", text)


def exceptions(rows, said, tests, broken=None, tested=None, which=None):
    """`tests` gives, by row that can test a claim, whether it holds there."""
    said["tests"], said["stated"] = tests, (broken, tested, which)
    said["broken"] = {i for i, holds in tests.items() if not holds}


def settle(rows, said):
    """Compare the counts, now that the end of the sentence has said which rows it leaves out."""
    broken, tested, which = said["stated"]
    aside = said.get("aside", set())
    counts((broken, said["broken"] - aside), (tested, said["tests"].keys() - aside))
    assert which or len(said["tests"]) + said.get("open", 0) == len(rows), "which rows?"


@form(
    rf"(?P<a>\w+) decides (?P<b>\w+)(?:(?:, | and )(?P<also>\w+(?: and \w+)?))?{EXCEPT}"
    r"(?:; #open more have no usual (?P=b) for their (?P=a))?\."
)
def dependency(rows, said, a, b, also=None, open=None, **stated):
    said["decider"] = a
    if also:
        always(rows, said, also)
    groups, tests, undecided = defaultdict(list), {}, 0
    for i, row in enumerate(rows):
        if row[b] is not None and row[a] is not None:
            groups[row[a]].append(i)
    for group in (one for one in groups.values() if len(one) > 1):
        usual, times = Counter(rows[i][b] for i in group).most_common(1)[0]
        if 3 * times < 2 * len(group):
            undecided += len(group)
        else:
            is_close = (times, len(group)) == (2, 3)
            tests |= {i: rows[i][b] == usual and not is_close for i in group}
    counts((open, undecided))
    exceptions(rows, said, tests, **stated)
    said["open"] = undecided


@form(r"It always decides <also>\.")
def always(rows, said, also):
    for name in names(also):
        pairs = {(row[said["decider"]], row[name]) for row in rows}
        assert len(dict(pairs)) == len(pairs)


@form(
    rf"Row #row has (?P<b>\w+) (?P<own>{CELL}), where #n others"
    rf" with (?P<a>\w+) (?P<key>{CELL}) have (?P<usual>{CELL})\."
)
def outvoted(rows, said, row, b, own, usual, n, a, key):
    cells = rows[int(row) - 1]
    same(own, cells[b])
    same(key, cells[a])
    group = [one[b] for one in rows if one[b] and one[a] == cells[a]]
    others = group.count(usual.strip("'"))
    counts((n, others))
    assert others > max(2, len(group) / 2)


@form(
    rf"Rows <three> with (?P<a>\w+) (?P<key>{CELL}) disagree: two have (?P<b>\w+) "
    rf"(?P<two>{CELL}), and one has (?P<one>{CELL})\."
)
def disputed(rows, said, three, a, key, b, two, one):
    group = [i for i, row in enumerate(rows) if f"'{row[a]}'" == key and row[b] is not None]
    assert [i + 1 for i in group] == list(map(int, names(three)))
    assert Counter(f"'{rows[i][b]}'" for i in group) == {two: 2, one: 1}


@form(rf"(?P<y>\w+) is (?P<a>\w+) (?P<sign>[×+−]) (?P<b>\w+){EXCEPT}\.")
def formula(rows, said, y, a, sign, b, **stated):
    work = {"×": float.__mul__, "+": float.__add__, "−": float.__sub__}[sign]
    known = {i: row for i, row in enumerate(rows) if None not in (row[y], row[a], row[b])}
    said["gives"] = {i: work(float(row[a]), float(row[b])) for i, row in known.items()}
    tests = {i: abs(row[y] - said["gives"][i]) < 0.0051 for i, row in known.items()}
    exceptions(rows, said, tests, **stated)


@form(
    r"Row #row has (?P<y>\w+) #own, where that gives #right"
    r"(?:; the likeliest mistake is (?P<x>\w+) #cell)?\."
)
def miscalculated(rows, said, row, y, own, right, x=None, cell=None):
    place = int(row) - 1
    assert place in said["broken"]
    assert own != right
    same(own, rows[place][y])
    agree(right, said["gives"][place])
    same(cell or "None", x and rows[place][x])


@form(r"This leaves out #n rows? where (?P<x>\w+) is #code, of which (?:none|#m) would break it\.")
def skipped(rows, said, n, x, code, m=None):
    said["aside"] = {i for i in said["tests"] if rows[i][x] == read(code)}
    counts((n, said["aside"]), (m, said["aside"] & said["broken"]))


@form(rf"(?P<b>\w+) is never (?:before|below) (?P<a>\w+){EXCEPT}\.")
def order(rows, said, a, b, **stated):
    known = {i: row for i, row in enumerate(rows) if None not in (row[a], row[b])}
    exceptions(rows, said, {i: row[a] <= row[b] for i, row in known.items()}, **stated)


@form(rf"Row #row has (?P<b>\w+) (?P<high>{CELL}) and (?P<a>\w+) (?P<low>{CELL})\.")
def out_of_order(rows, said, row, b, high, a, low):
    assert int(row) - 1 in said["broken"]
    same(high, rows[int(row) - 1][b])
    same(low, rows[int(row) - 1][a])


@form(
    r"(?P<x>\w+) is #code in #n rows, (?:which stands apart from its other values\. That may be a "
    r"code for unknown|against about #usual for each value just below\. It is never higher, so "
    r"that may be a cap)\."
)
def placeholder(rows, said, x, code, n, usual=None):
    tally = Counter(row[x] for row in rows if row[x] is not None)
    counts((n, tally[read(code)]))
    if usual:
        *below, highest = sorted(tally)[-4:]
        assert highest == read(code)
        agree(usual, sum(tally[one] for one in below) / 3)


@form(r"<columns> are unknown together, in (?:all|#n of the) #m rows with no (?P<first>\w+)\.")
def unknown_together(rows, said, columns, m, first, n=None):
    lacking = [row for row in rows if row[first] is None]
    together = sum(all(row[name] is None for name in names(columns)) for row in lacking)
    counts((m, lacking), (n or m, together))


@form(
    r"<columns> (?:is|are) unknown in (?:exactly the )?#n rows with (?P<x>\w+) '(?P<given>\w+)'"
    r"(?:; #m more have only one of the two)?\."
)
def unknown_where(rows, said, columns, n, x, given, m=None):
    marks = [[row[x] == given, *(row[name] is None for name in names(columns))] for row in rows]
    counts((n, sum(map(all, marks))), (m, sum(map(any, marks)) - sum(map(all, marks))))


@form(
    r"(?:(?P<key>\w+) is unique, except in )?#n of #whole rows \(#percent%\)"
    r"(?: are the same as another row(?:, apart from identifiers)?, "
    r"which makes #extra extra cop(?:y|ies) \(#part%\))?\."
)
def duplicates(rows, said, n, whole, percent, key=None, extra=None, part=None):
    said["keys"] = [tuple(row[name] for name in said["columns"]) for row in rows]
    tally = Counter(said["keys"])
    sizes = [times for one, times in tally.items() if times > 1 and one != (None,)]
    counts((n, sum(sizes)), (whole, rows))
    share(percent, range(sum(sizes)), rows)
    if not key:
        counts((extra, sum(sizes) - len(sizes)))
        share(part, range(sum(sizes) - len(sizes)), rows)


@form(rf"Rows {ROWS} (?:are the same|have (?P<key>\w+) (?P<cell>{CELL}))\.")
def copies(rows, said, some, more=None, key=None, cell=None):
    places = [int(one) - 1 for one in names(some)]
    alike = [i for i, one in enumerate(said["keys"]) if one == said["keys"][places[0]]]
    assert alike[: len(places)] == places
    counts((more, alike[len(places) :]))
    same(cell or "None", key and rows[places[0]][key])


@form(rf"Where site is (?P<site>\w+), dna has (?P<word>\w+) at positions #start and #end{EXCEPT}\.")
def consensus(rows, said, site, word, start, end, **stated):
    own = {i: row["dna"] for i, row in enumerate(rows) if row["site"] == site}
    said["letters"] = {i: dna[int(start) - 1 : int(end)] for i, dna in own.items()}
    tests = {i: there == word for i, there in said["letters"].items() if "N" not in there}
    exceptions(rows, said, tests, **stated)


@form(r"(?:Rows <some> lack it|Row #row has (?P<letters>\w+) there)\.")
def dissent(rows, said, some=None, row=None, letters=None):
    if some:
        assert {int(one) - 1 for one in names(some)} == said["broken"]
    else:
        assert said["letters"][int(row) - 1] == letters


def audit(found, rows, value=None):
    for i, one in enumerate(found):
        if one["form"] in bad_cells.FORMS:
            bad_cells.audit(found, i, rows)
            continue
        text = " ".join([one["text"], *(f"{reason}." for reason in one["reasons"][1:])])
        said = AUDITOR.audit(text, rows, columns=one["columns"])
        if "tests" not in said:
            continue
        settle(rows, said)
        broken = said["broken"] - said.get("aside", set())
        assert found.rows(i).height == len(broken)
        if value and broken:
            assert one["value"] == pytest.approx(sum(rows[i][value] or 0 for i in broken))


def audit_ledgers(seed, weighted):
    rows = ledger(seed)
    whole = [row for row in rows for _ in range(row["n"] if weighted else 1)]
    audit(offbeat.find_constraints(pl.DataFrame(whole), value="total", ignore="n"), whole, "total")
    if weighted:
        found = offbeat.find_constraints(pl.DataFrame(rows), value="total", weight="n")
        audit(found, whole, "total")


def audit_dna():
    audit(offbeat.find_constraints(sites()), sites())


def audit_sales():
    rows = sales()
    audit(offbeat.find_constraints(rows), rows)
    for row in rows[:5]:
        row["town"] = "t9"
    audit(offbeat.find_constraints(rows), rows)


def test_every_figure_of_every_form_of_words():
    for seed, weighted in product(range(12), [False, True]):
        audit_ledgers(seed, weighted)
    audit_dna()
    audit_sales()
    assert not AUDITOR.unmet(), AUDITOR.unmet()
