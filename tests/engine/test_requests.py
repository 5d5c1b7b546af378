"""What a search or a count asks for is plain data, and so are its errors."""

import pickle

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.data.arrays import Ragged
from offbeat.engine import goals
from offbeat.engine.running import Run
from offbeat.engine.search import Search, make_plan
from offbeat.text.messages import Interface, Message, worded
from tests.engine.test_running import python

KERNELS = [value for value in vars(goals).values() if isinstance(value, goals.Kernel)]


def test_asking_for_a_search_imports_no_numba():
    done = python(
        """
import pickle, sys
import numpy as np
import offbeat.engine.local, offbeat.engine.minable, offbeat.spark
from offbeat.engine import goals, search
ranks = np.arange(2)
plan = search.make_plan(ranks, 1, goals.NEVER, np.full(2, -1), None)
goal = goals.ItemsetGoal(goals.ALL, ranks[:0], ranks, -1, 0, 9)
pickle.loads(pickle.dumps(search.Search(goals.ITEMSETS, plan, goal, ranks, "itemsets", "")))
print(sorted({"numba", "llvmlite"} & sys.modules.keys()))
"""
    )
    assert done.stdout == "[]\n"


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.entry)
def test_every_kernel_declares_a_split_that_can_be_pickled(kernel):
    plan = make_plan(np.arange(2), 1, goals.NEVER, np.full(2, -1), None)
    search = Search(kernel, plan, None, np.arange(2), "things", Message("Raise {--min-count}."))
    again = pickle.loads(pickle.dumps(search))
    assert kernel.split is not None
    assert (again.kernel, again.advice) == (kernel, search.advice)


@pytest.mark.parametrize("option", ["threads", "seed", "max_results"])
def test_an_option_of_a_run_is_spelt_for_its_reader(option):
    with pytest.raises(offbeat.OptionError, match=f"^`{option}` must be") as refusal:
        Run.of(**{option: -1})
    said = worded(refusal.value.message, Interface.COMMAND)
    assert said.startswith(f"--{option.replace('_', '-')} must be")


def test_a_columns_name_is_never_taken_for_an_option():
    data = offbeat.read(pl.DataFrame({"{--seed}": ["u", "v"] * 5}), layout="table")
    with pytest.raises(offbeat.OptionError, match=r"^`value` needs") as refusal:
        data.total(Ragged.from_lists([[0]]), "{--seed}", Run(1))
    said = worded(refusal.value.message, Interface.COMMAND)
    assert said == "--value needs a column of numbers, and '{--seed}' is not one."
