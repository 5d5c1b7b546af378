"""Rare values that are one slip of the keys from a common one.

Real values can be that close, as Iran and Iraq are. So the sort of slip counts, and so does how
often the column's own rare values lie next to each other by chance.
"""

from itertools import zip_longest

import numpy as np
import polars as pl
from rapidfuzz import distance, process

from offbeat.data.arrays import Ints

_RATIO = 10  # a slip is in at most one row for every so many with the right value
_LENGTHS = (3, 60)  # of the values that are compared
_BANDS = (5, 7, 10)  # of length, since short values lie much closer together than long ones
_TIMES_CHANCE = 5
_NEAR = 2e-5  # the least chance that two real values are one edit apart
_SEVERAL = 3  # slips, which show that a column was typed by hand
_SHORTEST, _PLAIN, _LONG = 4, 5, 8  # letters of a word; see `_sureness`
_MOST_COMMON = 500  # values that one with several slips is compared with
_VOWELS, _KEYS = set("aeiouy"), "qwertyuiop asdfghjkl zxcvbnm"
_UNLIKELY, _DOUBTFUL, _SURE = range(3)
_COUNT, _OF_RIGHT, _IS_SURE = pl.col("count"), pl.col("count_right"), pl.col("sureness") == _SURE


def may_have_slips(counts: Ints) -> bool:
    return len(counts) > 1 and bool(counts.max() >= _RATIO * counts.min())


def slips_among(values: pl.DataFrame) -> dict[str, str]:
    """Give the right value for each slip. The frame has each tidy `value` and its `count`."""
    size = pl.col("value").str.len_chars()
    values = values.filter(size.is_between(*_LENGTHS)).with_columns(
        band=pl.sum_horizontal(size > edge for edge in _BANDS)
    )
    if not may_have_slips(values["count"].to_numpy()) or (pairs := _neighbours(values)).is_empty():
        return {}
    likely = pairs.filter(pl.col("sureness") > _UNLIKELY)
    slips = _slips(values, likely), _scattered(values, pairs)
    right = {value: one for own in slips for value, one in own["value", "value_right"].rows()}
    # Pitsburg is two slips from Pittsburgh, and one from Pittsburg.
    is_beside_one = pl.col("value_right").is_in(list(right)) & (_COUNT <= _OF_RIGHT) & _IS_SURE
    second = pairs.filter(is_beside_one).sort("value_right")["value", "value_right"].rows()
    right = {value: right.get(one, one) for value, one in [*second, *right.items()]}
    return _with_several_slips(values, right) | right


def _slips(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep the pairs that are a slip and its right value."""
    slips = pairs.filter(_RATIO * _COUNT <= _OF_RIGHT).sort(-_OF_RIGHT, "value_right")
    slips = slips.unique("value", keep="first")
    is_real = ~pl.col("value", "value_right").is_in(slips["value"].implode())
    real, real_pairs = values.join(slips, "value", "anti"), pairs.filter(pl.all_horizontal(is_real))
    slips = slips.join(_by_chance(real, real_pairs), left_on="band_right", right_on="band")
    slips = slips.filter(pl.len().over("band_right") >= _TIMES_CHANCE * pl.col("expected"))
    # A slip that is not sure needs company, and is not repeated as a real value is.
    has_company = _IS_SURE.any() | (pl.len() >= _SEVERAL)
    is_as_rare = _COUNT.le(_COUNT.filter(_IS_SURE).median().fill_null(2).clip(2))
    # Where rare values abound, a lone one that is repeated is another of them: County and Country.
    is_lone = (pl.len() == 1) & (_COUNT > 2) & (real.filter(_COUNT < _RATIO).height >= _RATIO)
    return slips.filter(_IS_SURE | (has_company & is_as_rare), ~is_lone)


def _scattered(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep every slip of a value that has them all over it, where few other values are rare.

    Real neighbours, such as Grade B to Grade F, differ from it in one place.
    """
    slips = pairs.filter(5 * _RATIO * _COUNT <= _OF_RIGHT).sort(-_OF_RIGHT, "value_right")
    slips = slips.unique("value", keep="first")
    if 2 * slips.height < values.filter(_COUNT < _RATIO).height:
        return slips.clear()
    places = pl.Series(map(_first_difference, slips["lower"], slips["lower_right"]), dtype=pl.Int64)
    return slips.with_columns(at=places).filter(
        pl.col("at").n_unique().over("value_right") > _SEVERAL
    )


def _with_several_slips(values: pl.DataFrame, right: dict[str, str]) -> dict[str, str]:
    """Where many of a column's rare values are slips, others have a slip in every few letters."""
    values = values.sort("count", "value", descending=True)
    rare = values.filter(pl.col("count") < _RATIO)["value"]
    common = values.filter(pl.col("count") >= _RATIO).head(_MOST_COMMON)
    if len(right) < max(_SEVERAL, len(rare) / 3):
        return {}
    counts, found = dict(values.select("value", "count").rows()), {}
    scorer, choices = distance.OSA.normalized_distance, common["value"].to_list()
    for value in rare.filter(~rare.is_in(list(right))):
        for other, *_ in process.extract(value, choices, scorer=scorer, score_cutoff=0.3, limit=1):
            words = [
                (a, b) for a, b in zip_longest(value.split(), other.split(), fillvalue="") if a != b
            ]
            is_alike = all(
                b.isalpha() and len(b) >= _SHORTEST and abs(len(a) - len(b)) <= 1 for a, b in words
            )
            if is_alike and len(other) >= _LONG and _RATIO * counts[value] <= counts[other]:
                found[value] = other
    return found


def _neighbours(values: pl.DataFrame) -> pl.DataFrame:
    """Give the pairs that one slip could make, both ways round.

    Two such values are the same once a letter is dropped from either or both. So a join finds them,
    and no other pairs are compared.
    """
    lower, at = pl.col("lower"), pl.col("at")
    values = values.with_columns(lower=pl.col("value").str.to_lowercase())
    dropped = (
        values.lazy()
        .select("lower", id=pl.int_range(pl.len()), at=pl.int_ranges(lower.str.len_chars() + 1))
        .explode("at", empty_as_null=False)
        .filter(lower.str.slice(at, 1).str.contains(r"^[\p{Ll}?]?$"))
        .select("id", key=(lower.str.head(at) + lower.str.slice(at + 1)).hash())
        .filter(pl.col("key").is_duplicated())
    )
    ids = dropped.join(dropped, "key").filter(pl.col("id") != pl.col("id_right"))
    own, other = ids.select("id", "id_right").unique().collect()
    pairs = values[own].hstack(values[other].select(pl.all().name.suffix("_right")))
    if pairs.height:
        texts = pairs["lower"].to_list(), pairs["lower_right"].to_list()
        pairs = pairs.filter(process.cpdist(*texts, scorer=distance.OSA.distance) == 1)
    sureness = np.fromiter(map(_sureness, pairs["lower"], pairs["lower_right"]), np.int8)
    return pairs.with_columns(sureness=sureness)


def _by_chance(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Give, by band, how many real rare values are `expected` beside a common one.

    Nobody slips often on a rare value, so its rare neighbours show what chance gives.
    """
    is_rare = pl.col("count") < _RATIO
    near = pairs.filter(is_rare, pl.col("count_right") < _RATIO).group_by(band="band_right").len()
    bands = values.group_by("band").agg(rare=is_rare.sum(), common=(~is_rare).sum())
    each = (pl.col("len") / pl.col("rare")).fill_null(0).clip(_NEAR * pl.col("rare").sum())
    return bands.join(near, "band", "left").select("band", expected=each * pl.col("common"))


def _first_difference(slip: str, right: str) -> int:
    return next(i for i, (a, b) in enumerate(zip_longest(slip, right)) if a != b)


def _sureness(slip: str, right: str) -> int:
    """Say how surely one edit is a slip, and does not make another word.

    Swapped and doubled letters hardly ever make one. A changed letter often does, above all in a
    short word or at either end: Grade A and Grade B, Gambia and Zambia, Mario and Marion.
    """
    at = _first_difference(slip, right)
    start, end = at, at
    while start and right[start - 1].isalpha():
        start -= 1
    while end < len(right) and right[end].isalpha():
        end += 1
    n_letters, longer = end - start, max(slip, right, key=len)
    is_changed = len(slip) == len(right) and slip[at + 1 :] == right[at + 1 :]
    is_swapped = len(slip) == len(right) and not is_changed
    is_doubled = len(slip) != len(right) and at > 0 and longer[at] == longer[at - 1]
    if n_letters < _SHORTEST or (is_changed and n_letters < _PLAIN):
        return _DOUBTFUL if n_letters > 2 and len(right) >= _LONG else _UNLIKELY
    is_inside = start < at < end - (len(slip) <= len(right))
    two = slip[at : at + 1] + right[at : at + 1]
    is_easy = set(two) <= _VOWELS or "?" in two or two in _KEYS or two[::-1] in _KEYS
    least = _LONG - 2 * is_easy if is_changed else _PLAIN
    return _SURE if is_swapped or is_doubled or (is_inside and n_letters >= least) else _DOUBTFUL
