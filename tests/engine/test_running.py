"""Stopping, full buffers, and the cache of compiled code."""

import logging
import os
import random
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import offbeat
from offbeat import find_itemsets, find_rules
from offbeat.engine.kernels import threads
from tests.strategies import random_baskets

COUNT = (
    "import logging, offbeat; logging.basicConfig(level='INFO');"
    "print(offbeat.measures(3, 0, 0, 3)['fisher_p'].__round__(6))"
)


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True,
        check=True,
    )  # fmt: skip


@pytest.mark.parametrize("miner", [find_itemsets, find_rules])
def test_a_full_buffer_loses_and_repeats_nothing(miner, monkeypatch):
    data = random_baskets(5, 300).read()
    expected = miner(data, min_count=1, all=True).to_polars()
    monkeypatch.setattr(threads, "_BUFFER_SIZE", 4)
    assert len(expected) > 50
    assert miner(data, min_count=1, all=True).to_polars().equals(expected)


def test_an_interrupt_stops_the_threads_of_an_endless_search(caplog):
    class Interrupt(logging.Handler):
        def emit(self, record):
            if hasattr(record, "done"):
                raise KeyboardInterrupt

    rng = random.Random(0)
    baskets = [[f"i{i}" for i in range(90) if rng.random() < 0.9] for _ in range(3000)]
    options = {"all": True, "min_count": 600, "min_confidence": 1}
    find_rules(baskets, max_antecedent=1, **options)  # compiled, so the interrupt meets the search
    before, handler = set(threading.enumerate()), Interrupt()
    caplog.set_level("INFO", "offbeat")
    logging.getLogger("offbeat").addHandler(handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            find_rules(baskets, **options)
    finally:
        logging.getLogger("offbeat").removeHandler(handler)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_the_first_run_says_that_it_compiles_and_the_next_does_not(tmp_path):
    cold, warm = (python(COUNT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert cold.stdout == warm.stdout == "0.05\n"
    assert "Compiling" in cold.stderr
    assert "Compiling" not in warm.stderr


def test_compile_leaves_nothing_to_compile(tmp_path):
    folder = {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert "compiled" in python("from offbeat.cli import main; main(['compile'])", **folder).stdout
    sources = (Path(offbeat.__file__).parent / "engine/kernels").glob("*.py")
    kernels = [
        f"{path.stem}.{name}"
        for path in sources
        for name in re.findall(r"@kernel\ndef (\w+)", path.read_text())
    ]
    assert sorted(path.name.split("-")[0] for path in tmp_path.rglob("*.nbc")) == sorted(kernels)
    minimal = "; offbeat.find_rare('examples/clinic.csv', kind='minimal')"
    done = python(COUNT + "; offbeat.scan('examples/clinic.csv')" + minimal, **folder)
    assert (done.stdout, "Compiling" in done.stderr) == ("0.05\n", False)


def test_a_first_search_is_compiled_by_another_process_and_says_so_once(tmp_path):
    search = (
        "; print(len(offbeat.find_itemsets([['a', 'b']], all=True, min_count=1, threads=2)))"
        "; from offbeat.engine.kernels.projection import project; print(project.signatures)"
    )
    done = python(COUNT + search, NUMBA_CACHE_DIR=str(tmp_path))
    assert (done.stdout, done.stderr.count("Compiling")) == ("0.05\n3\n[]\n", 1)


def test_kernels_give_the_same_as_python():
    script = (
        "import offbeat, polars; data = polars.read_csv('examples/clinic.csv').head(300);"
        "print(offbeat.scan(data).to_polars().rows(), offbeat.find_rare(data, kind='minimal')[0]);"
        "print(list(offbeat.find_itemsets(data, kind='maximal')));"
        "print(list(offbeat.find_motifs(['ACGTTGCA' * 20 + 'GGATC' * 9], length=3, all=True)))"
    )
    compiled, interpreted = (python(script, NUMBA_DISABLE_JIT=one).stdout for one in "01")
    figures = re.compile(r"(\.\d{6})\d+")  # the last digits of a logarithm may differ
    assert len(compiled) > 1000
    assert figures.sub(r"\1", interpreted) == figures.sub(r"\1", compiled)


def test_an_install_that_is_read_only_uses_its_warm_cache(own_copy, tmp_path):
    home = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert "Compiling" in own_copy(**home).stderr
    read_only = "import os; os.access = lambda *_: False;"
    done = own_copy(read_only, **home)
    assert (done.stdout, "Compiling" in done.stderr) == ("0.05\n", False)


def test_a_command_loads_only_what_it_needs():
    script = (
        "import sys; from offbeat.cli import main; main(['anomalies', 'examples/clinic.csv']);"
        "print(*sys.modules, file=sys.stderr)"
    )
    loaded = set(python(script).stderr.split())
    assert "numba" in loaded
    assert not loaded & {"pydantic", "scipy.special", "offbeat.outliers", "offbeat.pipeline.check"}


def test_runs_where_no_folder_is_writable():
    done = python(COUNT, NUMBA_CACHE_DIR=os.devnull)
    assert done.stdout == "0.05\n"
    assert "NUMBA_CACHE_DIR" in done.stderr


@pytest.fixture
def own_copy(tmp_path):
    """Run Fisher's kernel from a copy of the package, which has a cache of its own."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(offbeat.__file__).parent, tmp_path / "offbeat", ignore=ignored)

    def run(before="", **more):
        settings = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")} | more
        return python(before + COUNT, PYTHONDONTWRITEBYTECODE="1", **settings)

    return run


@pytest.mark.skipif(os.name == "nt", reason="it limits the size of files")
def test_a_failed_write_never_brings_an_old_kernel_back(own_copy, tmp_path):
    assert own_copy().stdout == "0.05\n"
    with (tmp_path / "offbeat/engine/kernels/fisher.py").open("a") as file:
        file.write("\n@kernel\ndef log_p_values(tables, out):\n    out[:] = 0.0\n")
    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (4000, 4000));"
    assert [own_copy(full_disk).stdout, own_copy().stdout] == ["1.0\n"] * 2
    assert len([path for path in (tmp_path / "cache").rglob("*") if path.is_file()]) == 1


def test_a_damaged_cache_file_is_compiled_again(own_copy, tmp_path):
    own_copy()
    [path] = (tmp_path / "cache").rglob("*.nbc")
    whole = path.read_bytes()
    for damaged in (b"", whole[:999], whole[:999] + bytes(99) + whole[1098:]):
        path.write_bytes(damaged)
        done = own_copy()
        assert (done.stdout, "Compiling" in done.stderr) == ("0.05\n", True)
    assert "Compiling" not in own_copy().stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.parametrize("used", [False, True])
def test_a_forked_worker_works_or_says_to_use_spawn(used):
    done = python(
        f"""
import multiprocessing, offbeat
baskets = [["a", "b"]] * 9
def work(how):
    try:
        return len(found.without_rows() if how else offbeat.find_itemsets(baskets))
    except offbeat.OffbeatError as error:
        return "spawn" if '"spawn"' in str(error) else error
found = {used} and offbeat.find_itemsets(baskets)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(work, [False, {used}]).get(120))
"""
    )
    assert done.stdout == ("spawn spawn\n" if used else "3 3\n")
