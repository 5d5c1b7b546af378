"""One value written in several ways: by case, spaces, punctuation or accents, or as yes and Y."""

import polars as pl

from offbeat.reading.columns.tally import Tally
from offbeat.reading.text import is_code, tidy_cells
from offbeat.reading.words import SYNONYMS

# These mean nothing beside a letter. Between digits they do, and so do the signs of C++ and A-.
_PUNCTUATION = "[ .,;'\u2019_/\u2013\u2014-]+"
_ANSWER_WORDS = [word for opposites in SYNONYMS for words in opposites for word in words]
_SHORT = 2  # characters. In so few, or in a code, letter case may carry meaning, as in Aa and AA
_SELDOM = 20  # times as rare as the usual spelling, which makes even such a one a slip
_NAMES, _FEW_ROWS = 100, 10  # distinct values, and the rows of a rare one
_ANSWERS = 0.9  # of the rows: with fewer, a T or a 1 may be a value of its own


def may_have_variants(values: pl.Series) -> bool:
    """A quick test, which few columns pass: two differ in no letter or digit, or answers abound."""
    text = pl.first().str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[^\pL\pN]", "")
    is_so = text.is_duplicated().any() | (text.is_in(_ANSWER_WORDS).sum() > 2)
    return bool(values.to_frame().select(is_so).item())


def usual_spellings(tally: Tally, *, keeps_case: bool) -> pl.DataFrame:
    """Give each raw `text`, its `count`, and the `usual` way to write it, which may be itself."""
    tidy = tidy_cells(tally.values)
    bare = (
        tidy.str.normalize("NFD")
        .str.replace_all(r"([a-zA-Z])\p{Mn}+", "${1}")
        .str.replace(r"(\S)[.,;:]+$", "${1}")
        .str.replace(r"-$", "\u2212")
        .str.replace_all(rf"(\pL){_PUNCTUATION}", "${1}")
        .str.replace_all(rf"{_PUNCTUATION}(\pL)", "${1}")
        .str.replace_all(r" ?([^\w ]) ?", "${1}")
    )
    folded = bare if keeps_case else bare.str.to_lowercase()
    answer = _answers(bare.str.to_lowercase(), tally.counts)
    frame = pl.DataFrame(
        {
            "text": tally.values,
            "count": tally.counts,
            "tidy": tidy,
            "bare": bare,
            "key": answer.fill_null(folded),
            "is_delicate": answer.is_null() & (is_code(tidy) | (bare.str.len_chars() <= _SHORT)),
        }
    ).with_columns(total=pl.sum("count").over("tidy"), in_case=pl.sum("count").over("bare"))
    # The spaces round a value are never meant, however many rows have them.
    order = -pl.col("total"), "tidy", pl.col("text") != pl.col("tidy"), -pl.col("count"), "text"
    is_own = pl.col("is_delicate") & (_SELDOM * pl.col("in_case") > pl.max("in_case").over("key"))
    first = pl.col("text").first()
    usual = pl.when(is_own).then(first.over("bare")).otherwise(first.over("key"))
    # Among many names, two rare ones that differ in more than case are two: Ann-Marie and Annmarie.
    are_names = (pl.len() > _NAMES) & (pl.max("total").over("key") < _FEW_ROWS)
    usual = (
        pl.when(are_names & ~is_own)
        .then(first.over(pl.col("tidy").str.to_lowercase(), "key"))
        .otherwise(usual)
    )
    return frame.sort(order).select("text", "count", usual=usual)


def _answers(texts: pl.Series, counts: pl.Series) -> pl.Series:
    """In a column of yes and no, give the answer that each text stands for. Others are null."""
    for opposites in SYNONYMS:
        meanings = {word: words[0] for words in opposites for word in words}
        answers = texts.replace_strict(meanings, default=None, return_dtype=pl.String)
        has_both = answers.drop_nulls().n_unique() == len(opposites)
        if has_both and counts.filter(answers.is_not_null()).sum() >= _ANSWERS * int(counts.sum()):
            return answers
    return texts.clear(len(texts))
