"""What only a process of its own can show."""

import os
import signal
import subprocess
import sys

import pytest

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
OFFBEAT = [sys.executable, "-m", "offbeat"]
BASKETS = ["--layout", "baskets", "--min-count", "1", "--quiet"]


@pytest.mark.parametrize("arguments", [["--help"], ["scan", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    code = f"import sys, offbeat.cli; offbeat.cli.main({arguments}); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], text=True, **PIPES).stdout.split()
    assert "Usage:" in words
    assert not set(words) & {"numpy", "polars", "numba", "rich", "jinja2", "plotly"}


def test_standard_input_and_a_terminal_that_is_not_utf_8():
    result = subprocess.run(
        [*OFFBEAT, "itemsets", "-", *BASKETS],
        input="café,茶\ncafé\n".encode(),
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
        **PIPES,
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"caf\xe9 and \\u8336" in result.stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_is_no_error(form, tmp_path):
    (tmp_path / "b.csv").write_text(",".join("abcdefghijklm") + "\n")
    with subprocess.Popen(
        [*OFFBEAT, "itemsets", tmp_path / "b.csv", *BASKETS, *form], **PIPES
    ) as child:
        assert child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_native_code_on_any_thread():
    code = """
import hashlib, signal, sys, offbeat.calls, offbeat.cli
from concurrent.futures import ThreadPoolExecutor

def endless():
    print("working", file=sys.stderr, flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

def call(name, source, **options):
    ThreadPoolExecutor().submit(endless)
    endless()

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
offbeat.calls.call = call
sys.exit(offbeat.cli.main(["rules", "any.csv"]))
"""
    with subprocess.Popen([sys.executable, "-c", code], **PIPES) as child:
        try:
            assert child.stderr.readline().startswith(b"working")
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == 130
            assert b"Traceback" not in child.stderr.read()
        finally:
            child.kill()


def test_no_warning_or_log_of_another_library_is_shown(tmp_path):
    (tmp_path / "b.csv").write_text("a,b\n")
    code = """
import logging, sys, warnings, offbeat.calls, offbeat.cli
call = offbeat.calls.call
def noisy(*arguments, **keywords):
    warnings.warn("a warning")
    logging.getLogger("other").error("a log line")
    return call(*arguments, **keywords)
offbeat.calls.call = noisy
sys.exit(offbeat.cli.main())
"""
    arguments = ["itemsets", tmp_path / "b.csv", *BASKETS]
    result = subprocess.run([sys.executable, "-c", code, *arguments], **PIPES)
    assert (result.returncode, result.stderr) == (0, b"")
