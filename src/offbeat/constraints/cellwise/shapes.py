"""The shapes of codes, such as INV-0042, and the codes that have lost theirs.

A mask has 9 for each digit, A or a for each letter, and any other character as it is. Masks that
differ only in the lengths of their runs are a family.
"""

import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import polars as pl

from offbeat.reading.columns.tally import Tally
from offbeat.reading.text import per_distinct

_CLASSES = {"9": "[0-9]", "A": r"\p{Lu}", "a": r"[\p{Ll}\p{Lo}]", "x": r"[0-9\pL]"}
_LONGEST = 40  # characters of a code
_MOST_FAMILIES, _REGULAR = 4, 0.9  # so many families must hold this share of the rows
_RATIO = 10  # a family is a damaged form of one that is so many times as common, or is most rows
_USED = 3  # rows for each code, on average, that make a rare family real
_STRICT = 0.99  # of the rows in one family, beside which any other shape is a departure
_MANY = 20  # distinct codes: among fewer, an odd one is just one more value
_FEWEST_CHARACTERS = 4  # with fewer, 1-2 and 12 are both plausible
_MOST_SHORT = 0.2  # of the rows: with more, the lengths of numbers just vary
_MOST_MASKS, _MOST_EXAMINED = 30, 300  # that a code is fitted to, and families that may be lawful
_MEANT = r"[^\w ()./:,\u2010-\u2015-]"  # signs that do more than part the pieces of a code
_NUMBER = r"-?9(\.9)?(a[+-]?9)?"
_LOOKALIKES = str.maketrans("OoIl", "0011")


class Masks(NamedTuple):
    """What a column's codes look like: enough to mend a bad one."""

    masks: list[str]  # the commonest first
    example: str | None

    @classmethod
    def of(cls, good: Tally) -> "Masks":
        codes = _masked(good.commonest()).sort("count", "text", descending=[True, False])
        masks = _totals(codes, "mask")["mask"].head(_MOST_MASKS).to_list()
        typical = codes.filter(pl.col("mask").is_in(masks[:1]))["text"]
        return cls(masks, typical[0] if len(typical) else None)

    def mended(self, text: str, shapes: Sequence[str]) -> str | None:
        """Put back a code's leading zeros, punctuation, letter case or digits."""
        tries = [_filled(text, one) for one in shapes] + [_poured(text, one) for one in self.masks]
        tries_in_turn = pl.Series(tries, dtype=pl.String).drop_nulls()
        return next(iter(tries_in_turn.filter(have_shape(tries_in_turn, shapes))), None)


def have_shape(texts: pl.Series, shapes: Sequence[str]) -> pl.Series:
    return texts.str.contains(f"^(?:{'|'.join(shapes)})$")


def shape_of(text: str, *, is_date: bool) -> str:
    """Give an expression for the texts that are written just as this one is.

    Only a date's year keeps its length, since days and months may go without a leading zero.
    """

    def piece(run: str) -> str:
        if not (run.isascii() and run.isalnum()):
            return pl.escape_regex(run)
        kind = "[0-9]" if run.isdigit() else "[A-Z]" if run.isupper() else "[a-z]"
        if is_date and not (run.isdigit() and len(run) == 4):
            return "(?:[0-9]{1,3}|[0-9]{5,})" if run.isdigit() else f"{kind}+"
        return f"{kind}{{{len(run)}}}"

    runs = re.findall("[0-9]+|[A-Z]+|[a-z]+|.", text[: 2 * _LONGEST], re.DOTALL)
    return f"^{''.join(map(piece, runs))}$"


def usual_shapes(tally: Tally, *, is_place: bool) -> tuple[str, ...]:
    """Give regular expressions that a column's good codes match, or none if it has no shape."""
    has_digit = tally.values.str.contains("[0-9]") & (tally.values.str.len_chars() <= _LONGEST)
    if not tally.total or tally.where(has_digit).total < _REGULAR * tally.total:
        return ()
    codes = _masked(tally)
    if not _are_regular(codes, "family", _MOST_FAMILIES):
        return ()
    (main, n_main), *others = _totals(codes, "family").head(_MOST_EXAMINED).rows()
    are_many, masks = len(tally.values) > _MANY, _totals(codes, "mask", "family")
    most = tally.total / 2 if are_many else tally.total
    numbers = {main: n_main}
    own: dict[str, int] = {}  # the families that are no damaged form of another
    for family, count in others:
        if re.fullmatch(_NUMBER, family) and re.fullmatch(_NUMBER, main):
            numbers[family] = count  # a sign or a point is no damage to a number
            continue
        commoner = [one for one, n in (numbers | own).items() if n >= min(_RATIO * count, most)]
        targets = masks.filter(pl.col("family").is_in(commoner))["mask"].head(_MOST_MASKS).to_list()
        # Codes lose punctuation. One with more, such as 8/30-9/1, says more.
        targets = [one for one in targets if _n_signs(one) >= _n_signs(family)]
        some = codes.filter(family=family)["text"].bottom_k(_MANY)
        if 2 * sum(any(_poured(text, one) for one in targets) for text in some) <= len(some):
            own[family] = count
    is_strict = are_many and sum(own.values()) <= (1 - _STRICT) * tally.total
    real = [one for one in own if not is_strict or _is_real(codes, one, main)]
    return tuple(_pattern(codes.filter(family=one), one, is_place) for one in (*numbers, *real))


def _is_real(codes: pl.DataFrame, family: str, main: str) -> bool:
    """Whether a rare family is lawful, in a column where nearly all codes are of the `main` one."""
    own, usual = (codes.filter(family=one) for one in (family, main))
    is_used = "9" in family and own["count"].sum() >= _USED * own.height
    # Bank codes have letters and digits in any place.
    layouts = [set(one["mask"].unique().str.replace_all("[9Aa]", "x")) for one in (own, usual)]
    is_mixed = "A" in main and layouts[0] <= layouts[1]
    return is_used or is_mixed or family == f"{main}A"  # 136A beside 136


def _masked(tally: Tally) -> pl.DataFrame:
    """Where letters and digits mix freely within one layout, as in a UUID, x stands for either."""

    def with_families(masks: pl.Series) -> pl.DataFrame:
        families = per_distinct(masks, lambda each: reduce(_collapsed, _CLASSES, each))
        codes = {"text": tally.values, "count": tally.counts, "mask": masks, "family": families}
        return pl.DataFrame(codes)

    masks = tally.values
    for symbol in "9Aa":
        masks = masks.str.replace_all(_CLASSES[symbol], symbol)
    codes = with_families(masks)
    if _are_regular(codes, "family", _MOST_FAMILIES):
        return codes
    mixed = with_families(masks.str.replace_all("[9Aa]", "x"))
    return mixed if _are_regular(mixed, "mask", 1) else codes


def _n_signs(mask: str) -> int:
    return sum(symbol not in _CLASSES for symbol in mask)


def _collapsed(masks: pl.Series, symbol: str) -> pl.Series:
    return masks.str.replace_all(f"{symbol}+", symbol)


def _are_regular(codes: pl.DataFrame, key: str, most: int) -> bool:
    counts = _totals(codes, key)["count"].to_numpy()
    return bool(counts[:most].sum() >= _REGULAR * counts.sum())


def _totals(codes: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return codes.group_by(keys).agg(pl.sum("count")).sort(-pl.col("count"), *keys)


def _digit_runs(codes: pl.DataFrame, family: str) -> dict[int, pl.Series]:
    """Give each run of digits by its number. One after a point or comma may end a number."""
    runs = codes["text"].str.extract_all("[0-9]+")
    places = [place for place, symbol in enumerate(family) if symbol == "9"]
    return {
        n: runs.list.get(n) for n, at in enumerate(places) if not family[:at].endswith((".", ","))
    }


def _pattern(codes: pl.DataFrame, family: str, is_place: bool) -> str:
    """Letters may run to any length. Digits may too, unless the column keeps theirs fixed."""
    is_postcode = is_place and family == "9"
    runs = _digit_runs(codes, family).items()
    digits = {n: _digits(run, codes["count"], is_postcode) for n, run in runs}
    numbers = iter(range(len(family)))

    def piece(symbol: str) -> str:
        if symbol not in _CLASSES:
            return f"\\{symbol}" if symbol in r"\.+*?()|[]{}^$" else symbol
        return (symbol == "9" and digits.get(next(numbers))) or f"{_CLASSES[symbol]}+"

    return "".join(map(piece, family))


def _digits(run: pl.Series, counts: pl.Series, is_postcode: bool) -> str | None:
    """Give the expression for a run of digits that has a least length."""
    lengths = run.str.len_bytes()
    width = _totals(pl.DataFrame({"width": lengths, "count": counts}), "width")["width"][0]
    short, has_zero = run.filter(lengths < width), run.str.contains("^0.")
    share_short = int(counts.filter(lengths < width).sum()) / int(counts.sum())
    is_filled = has_zero.any() and not (has_zero & (lengths < width)).any()
    if is_filled or (is_postcode and width > _FEWEST_CHARACTERS):
        return f"[0-9]{{{width},}}" if share_short <= _MOST_SHORT else None
    is_counter = (short.str.starts_with("99") & (short.str.len_bytes() == width - 1)).any()
    is_counter |= share_short * int(counts.sum()) >= _USED * max(short.n_unique(), 1)  # or real
    is_fixed = width >= _FEWEST_CHARACTERS and len(run) > _MANY and share_short <= 1 - _STRICT
    return (
        f"[1-9][0-9]{{{width - 1},}}" if is_fixed and not (is_counter or has_zero.any()) else None
    )


def _poured(text: str, mask: str) -> str | None:
    """Write a code's letters and digits as the mask has them, if they fit it."""
    own, slots = [c for c in text if c.isalnum()], [c for c in mask if c in _CLASSES]
    if len(own) != len(slots) or len(own) < _FEWEST_CHARACTERS or re.search(_MEANT, text + mask):
        return None
    if not re.search(r"\d", text):
        return None  # words
    if len(re.findall(r"\d\.\d", text)) == 1 and "." not in mask:
        return None  # a decimal point
    is_lookalike = [slot == "9" and c.isalpha() for c, slot in zip(own, slots, strict=True)]
    if sum(is_lookalike) > 1 or is_lookalike[0] or is_lookalike[-1]:  # a prefix or a suffix
        return None
    change = {"9": lambda c: c.translate(_LOOKALIKES), "A": str.upper, "a": str.lower, "x": str}
    own, before = [change[slot](c) for c, slot in zip(own, slots, strict=True)], own
    if own != before and [c.isalnum() for c in text] != [c in _CLASSES for c in mask]:
        return None  # two faults at once are more likely another code
    if any(
        slot != "x" and c.isdigit() != (slot == "9") for c, slot in zip(own, slots, strict=True)
    ):
        return None
    characters = iter(own)
    return "".join(next(characters) if symbol in _CLASSES else symbol for symbol in mask)


def _filled(text: str, shape: str) -> str | None:
    """Fill a code's numbers up with zeros, to the lengths that the shape asks for."""
    runs, widths = re.split("([0-9]+)", text), re.findall(r"\[0-9\](?:\{(\d+),\}|\+)", shape)
    if len(runs) != 2 * len(widths) + 1 or "0" in runs:
        return None
    runs[1::2] = (run.zfill(int(width or 0)) for run, width in zip(runs[1::2], widths, strict=True))
    return "".join(runs)
