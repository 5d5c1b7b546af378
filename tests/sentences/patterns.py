"""What each sentence about items states, recounted from the rows by its words alone."""

import math
import re
from bisect import bisect_left
from collections import Counter
from datetime import date
from itertools import permutations

import pytest

from tests.naive import surprise
from tests.sentences.auditing import Auditor, agree, counts, read, share

AUDITOR = Auditor()
form = AUDITOR.form
ROWS = "(?:rows?|baskets?)"
KNOWN = "(?: with a known <named>)?"
MORE = "(?:; #more more ha(?:s|ve) none)?"


def counted_rows(world, x, y, named, more):
    """Give the rows with X that a share of Y is of. Any others must be owned up to."""
    known = world.known(y)
    if known != world.all:
        subjects = {
            world.subject(one).removeprefix("the ")
            for one in world.clauses(y)
            if world.known(one) != world.all
        }
        assert set((named or "").split(" and ")) == subjects, "the denominator is hidden"
    counts((more, world.where(x) - known))
    return world.where(x) & known


def expected(world, link, third=None, edges=None):
    """Give the rows with both sides of a link that chance gives, within a third column."""
    among, given, outcome = link
    groups = groups_of(world, third, edges)
    sides = given.__contains__, outcome.__contains__
    return surprise.expected_within(sorted(among), *sides, groups.__getitem__)


def groups_of(world, third, edges):
    """Give each row's value of a third column or, with edges, the number of its range."""
    cells = world.cells(third) if third else [0] * len(world.rows)
    if not edges:
        return cells
    seconds = [(c - date(1970, 1, 1)).total_seconds() if isinstance(c, date) else c for c in cells]
    return [None if cell is None else bisect_left(edges, cell) for cell in seconds]


def fairer(world, link):
    return expected(world, link, None if hasattr(world, "subject") else "basket size")


def link_of(world, given, outcome, among=""):
    known = world.known(given) & world.known(outcome) & world.where(among)
    return known, world.where(given), world.where(outcome)


@form(
    rf"If <x>, then <y>: #p% of the time \(#a of #b {ROWS}{KNOWN}{MORE}\), against #q% overall"
    r"(?: and #fair% (?:where these columns apply|in baskets of the same sizes))?\."
)
def rule(world, said, x, y, p, a, b, q, named=None, more=None, fair=None):
    covered, outcome = counted_rows(world, x, y, named, more), world.where(y)
    counts((a, covered & outcome), (b, covered))
    share(p, covered & outcome, covered)
    share(q, outcome, world.known(y))
    said.update(link=link_of(world, x, y), rows=covered & outcome, items=f"{x}, {y}")
    if fair:
        agree(fair, 100 * fairer(world, said["link"]) / len(covered))


def dominant(world, said, y, a, b, x="", named=None, more=None):
    y = y.replace("usually ", "")
    covered, usual = counted_rows(world, x, y, named, more), world.where(y)
    counts((a, covered & usual), (b, covered))
    assert 2 * read(a) > read(b)
    said.update(x=x, y=y, others=covered - usual, lacking=world.known(y) - usual)


USUALLY = (
    r"(?:If (?=.+?, (?:[\w ]+ is )?usually )<x>, (?=(?:[\w ]+ is )?usually )|Usually )<y> "
    rf"\(#a of #b {ROWS}{KNOWN}{MORE}\)"
)


@form(USUALLY + r"(?:\.|,(?= unless))")
def usual(world, said, **parts):
    dominant(world, said, **parts)


@form(r"When (?:it is )?not, <odd> \(#a of #b\)\.")
def anomaly(world, said, odd, a, b):
    odd = about_usual(world, said, odd)
    rows = said["others"] & world.where(odd)
    counts((a, rows), (b, said["others"]))
    among, given, outcome = link_of(world, said["x"], odd)
    link = among & said["lacking"], given, outcome
    if not said["x"]:
        link = among & world.known(said["y"]), said["lacking"], outcome
    said.update(link=link, rows=rows, items=", ".join(filter(None, [said["x"], odd])))


def about_usual(world, said, words):
    return world.subject(said["y"]) + words[2:] if words.startswith("it is ") else words


@form(
    r"unless <i>: then (?:it is something else \(#a of #b\)(?:, <adverb> <mostly>)?|<instead> "
    r"\(#c of #d\)|#e of #f lack it(?:, and #g of those have <other> instead)?)\."
)
def exception(world, said, i, adverb=None, mostly=None, instead=None, other=None, **n):
    covered = world.where(said["x"]) & world.where(i) & world.known(said["y"])
    rows = covered & said["lacking"]
    a, b = (next(n[key] for key in keys if key in n) for keys in ("ace", "bdf"))
    counts((a, rows), (b, covered))
    if instead:
        assert rows <= world.where(about_usual(world, said, instead))
    if mostly:
        most = rows & world.where(about_usual(world, said, f"it is {mostly}"))
        assert adverb == ("mostly" if 2 * len(most) > len(rows) else "often")
    if other:
        counts((n["g"], rows & world.where(other)))
    among, given, _ = link_of(world, i, said["y"], said["x"])
    items = ", ".join(filter(None, [said["x"], i]))
    said.update(link=(among, given, said["lacking"]), rows=rows, items=items)


@form(rf"Of all {ROWS}{KNOWN} (?:where|with) <i>, #p% have <what>\.")
def reference(world, said, i, p, what, named=None):
    covered = world.where(i) & counted_rows(world, said["y"], said["y"], named, None).union(
        said["lacking"]
    )
    assert what in (said["y"], f"the usual {said['y'].partition(' is ')[0]}")
    share(p, covered - said["lacking"], covered)


@form(
    r"But <third> largely accounts for this: at (?P<rough>about )?equal (?P=third), #e such "
    rf"{ROWS} are expected, against the #n found\."
)
def explained(world, said, third, e, n, rough=None):
    counts((n, said["rows"]))
    agree_within(world, said, e, third, rough)


def agree_within(world, said, text, third, rough):
    assert bool(rough) == bool(said["edges"])
    expectation(text, expected(world, said["link"], third, said["edges"]))


def expectation(text, value):
    agree(text, value, digits=2 if 0 < value < 10 and "under" not in text else None)


@form(
    r"If <x>, <subject> is (?P<adverb>never|seldom|less often|sometimes) <state>: #a of #b rows"
    r"(?:, #blank of them with no known <named>)?"
    r"(?: \(lift #lift\))?, against #e expected(?:, or #fair where these columns apply)?\."
)
def negative_in_table(
    world, said, x, subject, adverb, state, a, b, e, lift=None, fair=None, blank=None, named=None
):
    avoidance(world, said, x, f"{subject} is {state}", a, b, e, lift)
    known = world.where(x) & world.known(f"{subject} is {state}")
    counts((blank, world.where(x) - known))
    assert named == (blank and subject.removeprefix("the "))
    assert adverb != "seldom" or 10 * len(said["rows"]) <= len(known)
    assert (adverb == "never") == (a == "0")
    assert (adverb == "sometimes") == (len(said["rows"]) >= said["chance"])
    if fair:
        expectation(fair, expected(world, said["link"]))


def avoidance(world, said, x, y, a, b, e, lift):
    left, right = world.where(x), world.where(y)
    counts((a, left & right), (b, left))
    chance = len(left) * len(right) / len(world.rows)
    expectation(e, chance)
    if lift:
        expectation(lift, len(left & right) / chance)
    said.update(link=link_of(world, x, y), rows=left & right, items=f"{x}, {y}", chance=chance)


@form(
    r"(?:<pair> avoid each other: of|Of) the #b baskets with <x>, (?:none|#a) ha(?:s|ve) <y>"
    r"(?: \(lift #lift\))?, against #e expected, or #fair given basket sizes\."
)
def negative_in_baskets(world, said, x, y, b, e, fair, a="0", lift=None, pair=None):
    avoidance(world, said, x, y, a, b, e, lift)
    assert pair in (None, f"{x} and {y}")
    # Quasi-independence: weights whose products give each item its true number of companions.
    companions = Counter(one for row in world.rows for one, _ in permutations(row, 2))
    weights = dict.fromkeys(companions, 1.0)
    for _ in range(300):
        total = sum(weights.values())
        weights = {k: math.sqrt(w * companions[k] / (total - w)) for k, w in weights.items()}
    expectation(fair, weights[x] * weights[y])


OCCURS = rf"(?P<x>[^.]+?(?:\.\d[^.]*?)*?)(?: occurs?(?: together)?)? in (?P<only>only )?#n {ROWS}"


@form(OCCURS.replace("(?P<only>only )?", "") + r" \(#p%\)\.")
def itemset(world, said, x, n, p):
    counts((n, world.where(x)))
    share(p, world.where(x), world.all)
    said.update(rows=world.where(x), items=x)


@form(
    OCCURS + r", against #e expected(?:, or #fair (?:where these columns apply|given basket "
    r"sizes))?\."
)
def rare(world, said, x, n, e, only=None, fair=None):
    parts, rows, size = world.clauses(x), world.where(x), len(world.rows)
    counts((n, rows))
    if said["is_minimal"]:  # each item in turn is independent of the rest, and the least counts
        rests = (", ".join(other for other in parts if other != one) for one in parts)
        pairs = zip(map(world.where, parts), map(world.where, rests), strict=True)
        chance = min(len(one) * len(rest) for one, rest in pairs) / size
    else:
        chance = size * math.prod(len(world.where(one)) / size for one in parts)
    expectation(e, chance)
    assert not only or len(rows) < chance
    said.update(link=link_of(world, ", ".join(parts[1:]), parts[0]), rows=rows, items=x)
    if fair:
        expectation(fair, fairer(world, said["link"]))


@form(rf"Each is in #n {ROWS}\.")
def each_alone(world, said, n):
    counts(*((n, world.where(one)) for one in world.clauses(said["items"])))


@form(rf"Overall, (?![^.]* by | as )<a> (?:is )?in #m {ROWS}(?:, and <b> in #n)?\.")
def alone(world, said, a, m, b=None, n=None):
    counts((m, world.where(a)), (n, world.where(b) if b else 0))
    assert read(m) == min(len(world.where(one)) for one in world.clauses(said["items"]))


@form(
    r"(?:Where <side>, |(?P<news>New|Gone): )?<y> (?:is )?in #p% of (?:the )?"
    rf"{ROWS}{KNOWN}(?: (?:where|with) <x>)? \(#a of #b{MORE}\), "
    r"(?P<way>against|up from|down from|as before at) #q% \(#c of #d"
    r"(?:; #others more ha(?:s|ve) none)?\)(?: where <rest>)?\."
)
def difference(world, said, y, way, x="", side=None, rest=None, news=None, named=None, **n):
    new, old = (world.where(side), world.where(rest)) if side else world.sides
    with_x, outcome, known = world.where(x), world.where(y), world.known(y)
    counted_rows(world, y, y, named, None)
    counts((n.get("more"), (new & with_x) - known), (n.get("others"), (old & with_x) - known))
    now, then = new & with_x & known, old & with_x & known
    counts((n["a"], now & outcome), (n["b"], now), (n["c"], then & outcome), (n["d"], then))
    share(n["p"], now & outcome, now)
    share(n["q"], then & outcome, then)
    rise = len(now & outcome) * len(then) - len(then & outcome) * len(now)
    assert side or way == ("up from" if rise > 0 else "down from" if rise else "as before at")
    assert not news or not (then if news == "New" else now) & outcome
    said.update(link=(now | then, new, outcome), now=now, sides=(now & outcome, then & outcome))
    said.update(items=", ".join(filter(None, [x, y])))


@form(
    r"The total of <name> is #now against #then\. The difference of #change is made up of "
    r"<parts>(?: and #rest from all the rest)?\.$"
)
def breakdown(world, said, name, now, then, change, parts, rest="0"):
    def difference(rows, **own):
        new, old = (world.total(rows & side, name, **own) for side in world.sides)
        return new - old

    for text, side in zip((now, then), world.sides, strict=True):
        agree(text, world.total(side, name))
    agree(change, left := difference(world.all))
    for part in re.split(", | and ", parts):
        figure, word, clause = part.split(" ", 2)
        own = difference(world.where(clause), **({"items": [clause]} if word == "from" else {}))
        agree(figure, own)
        left -= own
    agree(rest, left)


@form(
    r"The mix of <third> largely accounts for this: at (?P<rough>about )?equal (?P=third), "
    r"#e of #n are expected\."
)
def mix(world, said, third, e, n, rough=None):
    counts((n, said["now"]))
    agree_within(world, said, e, third, rough)


WITHIN = r"But among rows with (?P<rough>about )?the same <third>, it"
FAR = r"(?: This leaves out the #n rows? where <far>\.)?"


def links(world, said, x, y, third, rough, n, far):
    """Give the correlation and the slope overall, and within the third column."""
    rows, left_out = [i for i in sorted(world.all) if None not in (x[i], y[i])], set()
    for clause in far.split(", or ") if far else ():
        subject, ends = clause.split(" is ")
        for end in ends.replace(",", "").split(" or "):
            left_out |= world.where(f"{subject} is {end}").intersection(rows)
    counts((n, left_out))
    assert bool(rough) == bool(said["edges"])
    groups = groups_of(world, third, said["edges"])
    rows = [i for i in rows if i not in left_out]
    keys = (lambda _: 0), groups.__getitem__
    return [surprise.link(rows, x.__getitem__, y.__getitem__, key) for key in keys]


def marks(world, clause):
    rows, known = world.where(clause), world.known(clause)
    return [int(i in rows) if i in known else None for i in range(len(world.rows))]


def turn(texts, values, words, up, **rounding):
    assert [word == up for word in words] == [value > 0 for value in values]
    assert values[0] * values[1] < 0
    for text, value in zip(texts, values, strict=True):
        agree(text, value if text[0] in "+-" else abs(value), **rounding)


@form(
    rf"Overall, <y> (?P<u>rises|falls) as <x> rises \(correlation #r\)\. {WITHIN} <v> \(#s\)\.{FAR}"
)
def reversal_of_numbers(world, said, x, y, third, u, v, r, s, rough=None, n=None, far=None):
    both = links(world, said, world.cells(x), world.cells(y), third, rough, n, far)
    turn((r, s), [one[0] for one in both], (u, v), "rises")


@form(
    rf"Overall, <y> is (?P<u>higher|lower) where <x>, by #r on average\. {WITHIN} is <v>, "
    rf"by #s\.{FAR}"
)
def reversal_of_means(world, said, x, y, third, u, v, r, s, rough=None, n=None, far=None):
    both = links(world, said, marks(world, x), world.cells(y), third, rough, n, far)
    turn((r, s), [one[1] for one in both], (u, v), "higher", digits=3)


@form(
    r"Overall, <name> is (?P<u>more|less) often <state> where <x>, by #r percentage points\. "
    rf"{WITHIN} is so <v> often, by #s points\."
)
def reversal_of_shares(world, said, x, name, state, third, u, v, r, s, rough=None):
    both = links(
        world, said, marks(world, x), marks(world, f"{name} is {state}"), third, rough, None, ""
    )
    turn((r, s), [100 * one[1] for one in both], (u, v), "more")


def shares_claimed(world, claim):
    """Give, by the words that name it, the part and the whole of each share that a claim has."""
    where, every = world.where, world.all
    if parts := re.fullmatch(r"If (.+), then (.+)", claim):
        (x, y), known = map(where, parts.groups()), world.known(parts[2])
        rest = known - x
        return {
            "the share that obeys it": (x & y, x & known),
            "the outcome's share of the other rows": (rest & y, rest),
        }, x - known
    usual = (
        r"(?:If (.+?), (?=(?:[\w ]+ is )?usually )|Usually )(.+?)(?:; when not, (.+)|, unless (.+))"
    )
    if parts := re.fullmatch(usual, claim):
        x, y, a, i = (where((one or "").replace("usually ", "")) for one in parts.groups())
        known = world.known(parts[2].replace("usually ", ""))
        others = (x & known) - y
        return {
            "the usual outcome's share": (x & y, x & known),
            "the anomaly's share of the rest": (others & a, others),
            "the anomaly's share": (others & a, x & known),
            "the anomaly's share beside the usual outcome": (x & y & a, x & y),
            "the share that lacks it in the exception": (others & i, x & i & known),
        }, x - known
    items = claim.partition(":")[0]
    rows, sides = where(items.replace(", and ", ", ")), items.split(", and ")
    rarest = min(map(where, world.clauses(", ".join(sides))), key=len)
    return {
        "its share of all rows": (rows, every),
        "the share of the rarest item's rows with all": (rows, rarest),
        "the share of the rarer side's rows with both": (rows, min(map(where, sides), key=len)),
    }, set()


@form(
    r"“<claim>” (?:holds|fails|is unclear): <changes>(?:, a change that chance does not explain|"
    rf"; the rows are too few to tell)?(?P<basis> \(of the rows with a known outcome{MORE}\))?\."
    r"(?: But [\w ]+ largely accounts for it\.)?"
)
def rechecked(world, said, claim, changes, basis=None, more=None):
    (then, was_unknown), (now, unknown) = (shares_claimed(w, claim) for w in (world.before, world))
    counts((more, unknown))
    assert bool(basis) == bool(was_unknown or unknown)
    for change in changes.split("; "):
        parts = re.fullmatch(r"(.+) was (.+) and is now (.+)", change)
        assert parts, f"unread: {change}"
        name, *figures = parts.groups()
        for text, (part, whole) in zip(figures, (then[name], now[name]), strict=True):
            assert (text == "untested") == (not whole)
            if not whole:
                continue
            p, a, b = re.fullmatch(r"(.+)% \((.+) of (.+)\)", text).groups()
            counts((a, part), (b, whole))
            share(p, part, whole)


def audit(found, world, value=None):
    """Recount every finding's sentence, and the totals that stand beside it."""
    for one in found:
        edges = one.get("explained_edges") or one.get("within_edges")
        said = AUDITOR.audit(one["text"], world, is_minimal=one.get("minimal"), edges=edges)
        if not value or "items" not in said:
            continue
        own = {} if hasattr(world, "subject") else {"items": world.clauses(said["items"])}
        if "sides" in said:
            totals = [world.total(rows, value, **own) for rows in said["sides"]]
            assert [one["value"], one["baseline_value"]] == pytest.approx(totals), one["text"]
            continue
        assert one["value"] == pytest.approx(world.total(said["rows"], value)), one["text"]
        if own:
            assert one["item_value"] == pytest.approx(world.total(said["rows"], value, **own))
