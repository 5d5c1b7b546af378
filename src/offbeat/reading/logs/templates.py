"""Group masked messages into templates, by masking the words that turn out to vary."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.data.logs import SHOWN
from offbeat.reading.logs.masking import MASK, collapsed
from offbeat.reading.words import TELLING

_TOKEN = rf"{MASK}|\w+(?:[-.']\w+)*"
_VALUES = 4  # different words in one place show that it varies
_CONTEXT = 2  # other words that the messages must share
_MOST_ROUNDS = 8  # each masks one more place of a message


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
    frame = pl.DataFrame({"text": texts, "key": _keys(_tokens(texts), len(texts)), "n": counts})
    text = pl.col("text").sort_by(pl.col("n"), "text").last().over("key")
    own = frame.with_columns(pl.col("n").sum().over("text")).select(text).to_series()
    return settled.fill_null(own.str.replace_all(MASK, SHOWN, literal=True))


def _tokens(texts: pl.Series) -> pl.DataFrame:
    """Cut texts into pieces: a token, with the punctuation before it. Masks in a row count once."""
    pieces = texts.str.extract_all(rf"[^\w{MASK}]*(?:{_TOKEN})|.+").to_frame("piece")
    token, owner = pl.col("token"), pl.col("owner")
    is_repeat = (token == MASK) & (token.shift() == MASK) & (owner == owner.shift())
    return (
        pieces.with_row_index("owner")
        .explode("piece", empty_as_null=False)
        .with_columns(token=pl.col("piece").str.extract(_TOKEN, 0))
        .with_columns(counts=token.is_not_null() & ~is_repeat.fill_null(False))
        .with_columns(place=pl.col("counts").cum_sum().over("owner"))
    )


def _hashes(tokens: pl.DataFrame) -> np.ndarray:
    return (
        tokens.select(pl.struct("place", "token").hash() * pl.col("counts")).to_series().to_numpy()
    )


def _keys(tokens: pl.DataFrame, n_texts: int) -> np.ndarray:
    """Give one number for each text's tokens. It is a sum, so that one can be taken out again."""
    keys = np.zeros(n_texts, np.uint64)
    np.add.at(keys, tokens["owner"].to_numpy(), _hashes(tokens))
    return keys


def _widened(texts: pl.Series) -> pl.Series:
    """Mask the one word of each text in which the most others differ from it."""
    tokens, token = _tokens(texts), pl.col("token")
    rest = _keys(tokens, len(texts))[tokens["owner"].to_numpy()] - _hashes(tokens)
    is_word = pl.col("counts") & (token != MASK)
    may_vary = is_word & ~token.str.contains(TELLING) & (is_word.sum().over("owner") > _CONTEXT - 1)
    n_context, n_values = is_word.sum().over("owner") - 1, token.filter("may_vary").n_unique()
    alike = "rest", "place"
    has_mask = (pl.col("counts") & (token == MASK)).any().over(alike)
    is_value = pl.col("piece").str.contains("[=/]['\"]?\\w")  # of a key, or a part of a path
    varies = (has_mask | (pl.col("n_values") >= _VALUES)) & ((n_context >= _CONTEXT) | is_value)
    worth = pl.col("worth")
    is_masked = (worth > 0) & (pl.int_range(pl.len()) == worth.arg_max()).over("owner")
    piece = pl.col("piece")
    changed = (
        tokens.with_columns(rest=rest, may_vary=may_vary.fill_null(False))
        .with_columns(n_values=n_values.over(alike))
        .with_columns(worth=pl.col("n_values") * (pl.col("may_vary") & varies))
        .select(
            "owner",
            piece=pl.when(is_masked).then(piece.str.strip_suffix(token) + MASK).otherwise(piece),
        )
        .group_by("owner")
        .agg(piece.str.join(""))
        .with_columns(collapsed(piece))
    )
    return texts.clone().scatter(changed["owner"], changed["piece"])


def _among(texts: pl.Series, known: Sequence[str]) -> pl.Series:
    """Give the known template that each text fits, the one with the fewest masks, or null."""
    found = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    if not known:
        return found
    templates = pl.Series(sorted(known))
    old, new = _tokens(templates.str.replace_all(SHOWN, MASK, literal=True)), _tokens(texts)
    names, token = pl.Series(_keys(old, len(templates))), pl.col("token")
    masks = (
        old.filter("counts")
        .group_by("owner")
        .agg(pl.col("place").filter(token == MASK), n=pl.len())
    )
    masks = masks.filter(pl.col("n") - pl.col("place").list.len() >= _CONTEXT)
    for places in sorted(
        {(), *map(tuple, masks["place"].to_list())}, key=lambda one: (len(one), one)
    ):
        is_open = pl.col("place").is_in(list(places)) & ~token.str.contains(TELLING)
        own = new.with_columns(token=pl.when(is_open).then(pl.lit(MASK)).otherwise(token))
        keys = pl.Series(_keys(own, len(texts)))
        is_first = names.is_first_distinct()
        found = found.fill_null(
            keys.replace_strict(names.filter(is_first), templates.filter(is_first), default=None)
        )
    return found
