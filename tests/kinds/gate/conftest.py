import pytest

import offbeat
from tests.kinds.gate.feeds import day, days


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Four weeks, so that day 28 is the next, and a Monday."""
    path = tmp_path_factory.mktemp("gate") / "history.json"
    assert offbeat.gate(day(27), history=days(27), save_history=path).passed
    return path
