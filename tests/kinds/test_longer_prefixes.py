"""A search gives the same when it is run on each prefix's own rows, as a cluster runs it."""

from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offbeat import find_exceptions, find_negative, find_rare
from offbeat.data.arrays import Ragged
from offbeat.engine.local import LocalDataset, run_search
from offbeat.engine.search import Records
from tests.kinds.test_exceptions import interacting
from tests.kinds.test_rare import KITS
from tests.strategies import SEEDS


class ByPrefix(LocalDataset):
    def search(self, search, run):
        plan, parts = (
            search.plan,
            [run_search(replace(search, firsts=search.firsts[:0]), self.rows, run)[0]],
        )
        for first in search.firsts:
            holding = self.rows.keep(self.rows.values == plan.order[first]).lengths
            rows = self.rows.take(np.flatnonzero(holding))
            alone = replace(search, plan=plan._replace(max_length=1), firsts=np.array([first]))
            parts.append(run_search(alone, rows, run)[0])
            if plan.max_length > 1:
                minimum = np.minimum(plan.minimum, plan.minimum[first])
                under = plan._replace(base=np.array([first], np.int32), minimum=minimum)
                later = np.arange(first + 1, len(plan.order))
                parts.append(run_search(replace(search, plan=under, firsts=later), rows, run)[0])
        joined = {
            f: np.concatenate([part.fields[f] for part in parts]) for f in search.kernel.fields
        }
        return Records(Ragged.stack([part.itemsets for part in parts]), joined)


INTERACTING = st.builds(interacting, SEEDS, st.just(129), st.booleans())


@pytest.mark.parametrize(
    ("miner", "source", "options"),
    [
        (find_exceptions, INTERACTING, {"min_count": 4, "min_exception_count": 2, "max_unless": 2}),
        (find_rare, KITS, {"min_count": 30}),
        (find_rare, INTERACTING, {"kind": "minimal", "min_count": 12}),
        (find_negative, INTERACTING, {"min_count": 8, "epsilon": 0.2, "max_length": 3}),
        (find_negative, INTERACTING, {"min_count": 8, "epsilon": 0.2}),
    ],
)
@settings(max_examples=5)
@given(st.data())
def test_prefixes_give_the_whole(miner, source, options, data):
    whole = data.draw(source).read()
    split = ByPrefix(**{field.name: getattr(whole, field.name) for field in fields(LocalDataset)})
    assert list(miner(split, all=True, **options)) == list(miner(whole, all=True, **options))
