"""Group masked messages into templates, by masking the words that turn out to vary."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.data.hashing import Hashes
from offbeat.data.logs import SHOWN
from offbeat.reading.logs.masking import MASK, collapsed
from offbeat.reading.words import TELLING

_TOKEN = rf"[\w{MASK}]+(?:[-.':~+]{{1,2}}[\w{MASK}]+)*"
_VALUES = 4  # different words in one place show that it varies
_CONTEXT = 2  # other words that the messages must share
_MOST_ROUNDS = 8  # each masks one more place of a message
_END, _MASK = np.arange(2, dtype=np.uint64)  # in place of the hashes of words


def templates_of(messages: pl.Series, counts: pl.Series, known: Sequence[str] = ()) -> pl.Series:
    """Give each message's template. One that fits a `known` template gets that."""
    texts = messages.to_frame().select(collapsed(pl.first())).to_series()
    settled = _among(texts, known)
    for _ in range(_MOST_ROUNDS):
        distinct = texts.filter(settled.is_null()).unique()
        if (wider := _widened(distinct)).equals(distinct):
            break
        texts = texts.replace(distinct, wider)
    # Messages that differ only in their punctuation are written as the commonest is.
    frame = pl.DataFrame({"text": texts, "key": _keys_of(texts), "n": counts})
    text = pl.col("text").sort_by(pl.col("n"), "text").last().over("key")
    own = frame.with_columns(pl.col("n").sum().over("text")).select(text).to_series()
    return settled.fill_null(own.str.replace_all(MASK, SHOWN, literal=True))


def _pieces(texts: pl.Series) -> pl.DataFrame:
    """Cut texts into tokens, each with the punctuation before it. Masks in a row count once."""
    pieces = texts.str.extract_all(rf"[^\w{MASK}]*{_TOKEN}|.+").to_frame("piece")
    token, owner = pl.col("token"), pl.col("owner")
    is_repeat = (token == MASK) & (token.shift() == MASK) & (owner == owner.shift())
    return (
        pieces.with_row_index("owner")
        .explode("piece", empty_as_null=False)
        .with_columns(token=pl.col("piece").str.extract(_TOKEN, 0))
        .with_columns(counts=token.is_not_null() & ~is_repeat.fill_null(False))
        .with_row_index("place")
    )


def _keyed(pieces: pl.DataFrame, n_texts: int) -> tuple[Hashes, pl.DataFrame]:
    """Give a key for each text, and for each token the key of its text with it masked.

    A key is the sum of the hashes of neighbouring tokens, so one token changes only two terms.
    """
    tokens = pieces.filter("counts")
    owners = tokens["owner"].to_numpy().astype(np.int64)
    own = np.where(tokens["token"] == MASK, _MASK, tokens["token"].hash())
    is_first, is_last = np.diff(owners, prepend=-1) > 0, np.diff(owners, append=n_texts) > 0
    # A first mask counts for nothing, since in other lines that value may be part of the header.
    before = np.where(is_first, _MASK, np.roll(own, 1))
    after = np.where(is_last, _END, np.roll(own, -1))
    keys, masks = np.zeros(n_texts, np.uint64), np.full_like(own, _MASK)
    np.add.at(keys, owners, _paired(before, own) + _paired(own, after) * is_last)
    masked = keys[owners] - _paired(before, own) - _paired(own, after)
    masked += _paired(before, masks) + _paired(masks, after)
    return keys, tokens.with_columns(masked=masked, is_apart=(before != _MASK) & (after != _MASK))


def _paired(a: Hashes, b: Hashes) -> Hashes:
    hashes = pl.DataFrame({"a": a, "b": b}).hash_rows().to_numpy()
    return np.asarray(hashes * ((a != _MASK) | (b != _MASK)))


def _keys_of(texts: pl.Series) -> pl.Series:
    return pl.Series(_keyed(_pieces(texts), len(texts))[0])


def _widened(texts: pl.Series) -> pl.Series:
    """Mask the one word of each text in which the most others differ from it."""
    pieces, token, piece = _pieces(texts), pl.col("token"), pl.col("piece")
    keys, tokens = _keyed(pieces, len(texts))
    words = tokens.filter(token != MASK).with_columns(n_context=pl.len().over("owner") - 1)
    words = words.filter(~token.str.contains(TELLING), pl.col("n_context") > 0)
    words = words.with_columns(n_values=token.n_unique().over("masked"))
    has_context = pl.col("n_context") >= _CONTEXT
    is_value = piece.str.contains(rf"[=/]['\"]?{_TOKEN}$")  # of a key, or a part of a path
    is_code = token.str.contains(rf"[:~+.{MASK}]")
    # Beside a mask, a plain word would be lost in it, as in "sent 3" and "sent 3 twice".
    has_mask = pl.col("masked").is_in(pl.Series(keys).implode()) & (
        is_code | is_value | (has_context & pl.col("is_apart"))
    )
    varying = words.filter(has_mask | ((pl.col("n_values") >= _VALUES) & (has_context | is_value)))
    chosen = varying.sort(-pl.col("n_values").cast(int), "place").unique("owner", keep="first")
    is_chosen = pl.col("place").is_in(chosen["place"].implode())
    changed = (
        pieces.filter(pl.col("owner").is_in(chosen["owner"].implode()))
        .with_columns(
            piece=pl.when(is_chosen).then(piece.str.strip_suffix(token) + MASK).otherwise(piece)
        )
        .group_by("owner")
        .agg(piece.str.join(""))
        .with_columns(collapsed(piece))
    )
    return texts.clone().scatter(changed["owner"], changed["piece"])


def _among(texts: pl.Series, known: Sequence[str]) -> pl.Series:
    """Give the known template that each text fits, the one with the fewest masks, or null."""
    if not known:
        return pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    templates = pl.Series(sorted(known, key=lambda one: (one.count(SHOWN), one)))
    keys = _keys_of(templates.str.replace_all(SHOWN, MASK, literal=True))
    is_first = keys.is_first_distinct()
    found = _keys_of(texts).replace_strict(
        keys.filter(is_first), templates.filter(is_first), default=None
    )
    for template in templates.filter(templates.str.contains(SHOWN, literal=True)):
        parts = template.split(SHOWN)
        if len(re.findall(_TOKEN, " ".join(parts))) >= _CONTEXT:
            value = f"(?:{MASK} )?({_TOKEN})(?: {MASK})?"
            pattern = f"^{value.join(map(pl.escape_regex, parts))}$"
            fits = (found.is_null() & texts.str.contains(pattern)).arg_true()
            for values in texts.gather(fits).str.extract_groups(pattern).struct.unnest():
                fits = fits.set(values.str.contains(TELLING), None)
            found.scatter(fits.drop_nulls(), template)
    return found
