"""Prepare a source so that each chunk can be encoded alone, by the local reader's recipe."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine.local import LocalDataset
from offbeat.reading import sides
from offbeat.reading.choosing import Recipe
from offbeat.reading.layouts.long import LongRecipe
from offbeat.reading.layouts.recipes import ItemRecipe
from offbeat.spark.chunks import Chunk, Source, bucket_of, regrouped, with_true_numbers
from offbeat.spark.partitions import Partitions
from offbeat.spark.tallies import count_items
from offbeat.text.messages import Text

Encoder = Callable[[pl.DataFrame], LocalDataset]


class Prepared(NamedTuple):
    chunks: Partitions[Chunk]  # no row is split between two
    encode: Encoder  # gives a chunk's rows over the items of all chunks
    notes: Callable[[int], tuple[Text, ...]]  # given the sum of the rows' sizes


def prepare(source: Source, recipe: Recipe) -> Prepared:
    if not isinstance(recipe, ItemRecipe):
        return Prepared(source.chunks, recipe.encode, lambda _: recipe.notes)
    chunks = _by_basket(source, recipe) if isinstance(recipe, LongRecipe) else source.chunks
    shared = recipe.learn(count_items(chunks, with_true_numbers(recipe.mentions)))
    return Prepared(chunks, partial(recipe.encode, shared=shared), partial(recipe.notes, shared))


def prepare_sides(source: Source, recipe: Recipe, n_old: int) -> Prepared:
    """As `prepare`, where the first records are a baseline's, and a new column says so."""
    name, is_long = sides.side_name(source.head.frame.columns), isinstance(recipe, LongRecipe)

    def marked(chunk: Chunk) -> Chunk:
        return Chunk(sides.sided(chunk.frame, name, chunk.numbers >= n_old), chunk.numbers)

    if is_long:  # the side is part of a basket's key
        head = marked(Chunk(source.head.frame, np.arange(source.head.frame.height))).frame
        source = replace(
            source, chunks=source.chunks.map(marked), head=source.head.with_frame(head)
        )
    chunks, encode, notes = prepare(source, sides.with_side(recipe, name))
    both = partial(sides.encode_sides, encode, name, is_long)
    return Prepared(chunks if is_long else chunks.map(marked), both, notes)


def _by_basket(source: Source, recipe: LongRecipe) -> Partitions[Chunk]:
    """Bring each basket's lines into one chunk, by a hash of its key."""
    n = source.n_buckets

    def bucket(chunk: Chunk) -> Ints:
        return bucket_of(recipe.keys(chunk.frame).get_columns(), chunk.numbers, n)

    return regrouped(source.chunks, bucket, n, blank=source.head.frame).kept()
