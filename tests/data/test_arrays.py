"""Lists of ids, from Polars to flat arrays."""

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from offbeat.data.arrays import Ragged

LISTS = st.lists(st.lists(st.integers(-9, 9), max_size=4), max_size=8)


@given(LISTS, LISTS, st.integers(0, 4), st.integers(0, 8), st.sampled_from([pl.Int32, pl.Int64]))
def test_any_column_of_lists_gives_its_lists(first, second, start, length, dtype):
    one, other = (pl.Series(lists, dtype=pl.List(dtype)) for lists in (first, second))
    joined = pl.concat([one, other], rechunk=False)
    masked = pl.select(pl.when(pl.lit(one).list.len() != 2).then(one)).to_series()
    for whole in (one, joined, joined.rechunk(), masked, one.list.slice(1)):
        series = whole.slice(start, length)
        lists = Ragged.from_series(series)
        assert lists.to_series().to_list() == [ids or [] for ids in series.to_list()]
        assert (lists.offsets[0], lists.offsets[-1]) == (0, len(lists.values))
        assert lists.offsets.flags.writeable
        assert lists.values.flags.writeable
