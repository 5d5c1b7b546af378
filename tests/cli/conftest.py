from collections import namedtuple

import pytest

from offbeat.cli import main
from tests.findings import synthetic

Result = namedtuple("Result", "status out err")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a folder that holds clinic.csv."""
    monkeypatch.chdir(tmp_path)
    synthetic.clinic().write_csv("clinic.csv")

    def run(*arguments):
        return Result(main(arguments), *capsys.readouterr())

    return run
