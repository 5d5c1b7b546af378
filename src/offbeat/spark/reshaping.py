"""Do to a source in chunks what the local reader does to a whole frame."""

from functools import partial

import polars as pl

from offbeat.reading.formats.body import read_framed
from offbeat.reading.formats.footer import MOST_BELOW
from offbeat.reading.formats.grid import HEAD
from offbeat.reading.options import Settings
from offbeat.reading.records import Records
from offbeat.reading.weights import repeated, with_identifiers
from offbeat.spark.chunks import Chunk, Place, Source, glimpsed, regrouped, with_true_numbers
from offbeat.spark.partitions import Partitions


def reshaped(source: Source, settings: Settings) -> Source:
    """Find the body of a frame, or its baskets, from its first and last rows.

    Each chunk is then read between copies of those, so that all are read alike.
    """
    head, n_records = source.head, source.n_records
    first, last = head.frame.head(HEAD), head.frame[HEAD:].tail(MOST_BELOW)
    stop = max(HEAD, n_records - MOST_BELOW)
    if n_records > head.frame.height:
        last = glimpsed(source.chunks, lambda chunk: chunk.numbers >= stop, MOST_BELOW)
    blank = head.with_frame(first.clear())

    def read(*frames: pl.DataFrame) -> Records:
        return read_framed(blank.with_frame(pl.concat(frames)), settings)

    ends = head.with_frame(pl.concat([first, last]))
    if (whole := read_framed(ends, settings)) is ends:
        return source
    # A further row of data keeps the first rows' own end from being taken for a footer.
    above = read(first, first.tail(1)).frame.height - 1 if last.height else whole.frame.height
    below = whole.frame.height - above

    def between(chunk: Chunk) -> tuple[Place, Records]:
        own = chunk.where((chunk.numbers >= HEAD) & (chunk.numbers < stop))
        frame = read(first, own.frame, last).frame
        return (1, *chunk.numbers[:1].tolist()), whole.with_frame(
            frame[above : frame.height - below]
        )

    def outer(chunk: Chunk) -> list[tuple[Place, Records]]:
        frame = read(chunk.frame).frame
        return [((0,), whole.with_frame(frame[:above])), ((2,), whole.with_frame(frame[above:]))]

    # The driver's copies are abridged, so an executor reads these rows again.
    own_ends = regrouped(
        source.chunks,
        lambda c: -((c.numbers >= HEAD) & (c.numbers < stop)).astype(int),
        1,
        blank=first,
    )
    rdd = source.chunks.map(between).rdd.union(
        own_ends.by_partition(lambda one: outer(next(one))).rdd
    )
    return Source.of(Partitions(rdd))


def weighted(source: Source, settings: Settings) -> Source:
    if settings.weight is None:
        return source
    blank = with_identifiers(source.head, settings).with_frame(source.head.frame.clear())
    repeated(blank, settings)  # checks the option
    work = partial(_repeated, blank, settings)
    return Source.of(
        source.chunks.map(
            lambda chunk: (tuple(chunk.numbers[:1].tolist()), with_true_numbers(work)(chunk))
        )
    )


def _repeated(blank: Records, settings: Settings, frame: pl.DataFrame) -> Records:
    return repeated(blank.with_frame(frame), settings)
