"""What a pattern claims, in the one form that every kind is judged in."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Ints, Ragged


class Links(NamedTuple):
    """Among some rows, those that meet `given` have the `outcome` more often than the rest do.

    All three are queries. A `sign` of -1 says less often.
    """

    owner: Ints  # the pattern's place in its frame
    among: Ragged
    given: Ragged
    outcome: Ragged
    sign: Ints

    @classmethod
    def of(
        cls, given: Ragged, outcome: Ragged, among: Ragged | None = None, sign: Ints | int = 1
    ) -> Self:
        """Give a link for each pattern that has a `given`."""
        owner = np.arange(len(given))
        among = given.keep(np.zeros(len(given.values), bool)) if among is None else among
        links = cls(owner, among, given, outcome, np.full(len(given), sign))
        return links.take(np.flatnonzero(given.lengths))

    def take(self, places: Ints) -> Self:
        among, given, outcome = (one.take(places) for one in (self.among, self.given, self.outcome))
        return type(self)(self.owner[places], among, given, outcome, self.sign[places])

    def by_item(self, least: int = 1) -> Self:
        """Give each item of `given` a link of its own, among the rows with the other items."""
        some = self.take(np.flatnonzero(self.given.lengths >= least))
        each = some.take(some.given.owners)
        among, given = each.among & some.given.less_one(), Ragged.singles(some.given.values)
        return each._replace(among=among, given=given)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        owner, among, given, outcome, sign = zip(*parts, strict=True)
        queries = Ragged.stack(among), Ragged.stack(given), Ragged.stack(outcome)
        return cls(np.concatenate(owner), *queries, np.concatenate(sign))

    def margins(self) -> Ragged:
        """Give the queries of the 2×2 tables: all rows, then given, then outcome, then both."""
        given = self.among & self.given
        return Ragged.stack([self.among, given, self.among & self.outcome, given & self.outcome])
