import errno
import inspect
import io
import json
import shlex
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import offbeat
from offbeat.cli.commands import OUTPUT, PROCESS, commands, options_of
from offbeat.options import shared
from offbeat.pipeline.commands import SCHEMA
from offbeat.reading.options import Settings
from tests.findings import synthetic

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"
COMMANDS = commands()


@pytest.fixture
def calls(monkeypatch):
    """Record what the library is asked, in place of asking it."""
    found, calls = synthetic.shop_rules(), []

    def record(name, source, *, on_read, **keywords):
        COMMANDS[name].checked({key: value for key, value in keywords.items() if key != "claim"})
        calls.append((name, source, keywords))
        return found

    def schema_of(source, on_read, **keywords):
        record("schema", source, on_read=on_read, **keywords)
        return offbeat.Schema()

    monkeypatch.setattr("offbeat.calls.call", record)
    monkeypatch.setattr("offbeat.calls.schema_of", schema_of)
    return calls


def test_every_way_of_reading_is_an_option():
    not_the_users = {"prefers", "is_named", "as_table", "types", "templates"}
    assert shared.keywords(shared.READING, shared.ROLES) | not_the_users == {
        "no_header",
        *("table", "query"),  # which go with the source
        *(field.name for field in fields(Settings)),
    }


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_every_option_and_examples_that_are_accepted(name, run, calls):
    status, text, _ = run(name, "--help")
    assert status == 0
    assert max(map(len, text.splitlines())) <= 80
    assert [option.flag for option in options_of(COMMANDS[name]) if option.flag not in text] == []
    examples = [line for line in text.splitlines() if line.startswith(f"    offbeat {name} ")]
    assert examples
    for example in examples:
        assert run(*shlex.split(example.replace("report.html", "report.json"))[1:]).status == 0
        assert calls[-1][0] == name


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_option_is_a_keyword_of_the_library_and_is_documented(command):
    function = offbeat.read if command is SCHEMA else getattr(offbeat, command.function)
    options = options_of(command)
    parameters = inspect.signature(function, eval_str=True).parameters
    of_command = {option.keyword for option in (*OUTPUT, *PROCESS)}
    assert {option.keyword for option in options} - set(parameters) <= of_command
    reference = REFERENCE.read_text("utf-8")
    assert [option.flag for option in options if f"`{option.flag}" not in reference] == []


def test_only_the_given_options_are_passed(run, calls):
    given = "--seed 0 --min-support 5% --min lift=2 --min phi=0.1 --ignore a,b --ignore c --all -q"
    assert run("rules", "x.csv", "y.csv", *given.split()).status == 0
    [(_, source, keywords)] = calls
    assert source == [Path("x.csv"), Path("y.csv")]
    assert keywords == {
        "ignore": "a,b,c",
        "seed": 0,
        "min_support": "5%",
        "min": ["lift=2", "phi=0.1"],
        "all": True,
    }


def test_findings_go_to_standard_output_and_reading_notes_to_standard_error(run):
    status, out, err = run("itemsets", "clinic.csv", "--top", "3")
    assert (status, out[:3]) == (0, "1. ")
    assert err.startswith("clinic.csv: a table of ")
    assert run("itemsets", "clinic.csv", "--top", "3", "--quiet") == (0, out, "")


def test_json_and_the_saved_file_are_the_library_s_result(run):
    out = run("anomalies", "clinic.csv", "--json", "-o", "found.json").out
    assert out == Path("found.json").read_text() == offbeat.find_anomalies("clinic.csv").to_json()


def test_check_takes_saved_findings(run):
    run("rules", "clinic.csv", "--top", "3", "-o", "found.json")
    checked = json.loads(run("check", "clinic.csv", "--findings", "found.json", "--json").out)
    assert [finding["verdict"] for finding in checked["findings"]] == ["holds"] * 3


def test_a_new_batch_is_read_as_its_baseline_was(run):
    synthetic.clinic()[6].write_csv("one.csv")
    synthetic.clinic()[7:].write_csv("old.csv")
    out = run("outliers", "one.csv", "--baseline", "old.csv", "--method", "statistical").out
    assert "age is 455" in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rulez clinic.csv", "Did you mean 'rules'"),
        ("rules", "Missing argument"),
        ("rules clinic.csv --min-suport 5%", "--min-support"),
        ("rules clinic.csv --top many", "--top"),
        ("rules clinic.csv --min-support 2", "--min-support"),
        ("rules none.csv", "none.csv"),
        ("rules clinic.csv --engine sparc", "Did you mean 'spark'"),
        ("rules clinic.csv --master local", "--engine spark"),
        ("rules clinic.csv --quiet --verbose", "not both"),
        ("check clinic.csv", "needs a file, then a rule"),
        ("check clinic.csv 'a->b' --findings f.json", "not both"),
        ("check clinic.csv --findings clinic.csv", "not JSON"),
        ("itemsets clinic.csv --min-count 1 --max-results 10", "--max-results"),
    ],
)
def test_a_mistake_is_named_and_exits_with_2(line, cause, run):
    status, out, err = run(*shlex.split(line))
    assert (status, out) == (2, "")
    assert cause in " ".join(err.split("Error: ")[1].split())


@pytest.mark.parametrize(
    "line",
    [
        "rules clinic.csv -o ./clinic.csv",
        "rules other.csv clinic.csv -o link.csv",
        "rules . -o clinic.csv",
        "rules other.csv --groups clinic.csv -o clinic.csv",
        "outliers other.csv --baseline clinic.csv -o clinic.csv",
        "rules clinic.csv --known f.json -o f.json",
        "check clinic.csv --findings f.json -o f.json",
    ],
)
def test_an_output_that_is_an_input_is_refused_before_any_work(line, run, calls):
    Path("link.csv").symlink_to("clinic.csv")
    Path("f.json").touch()
    status, _, err = run(*line.split())
    assert (status, calls) == (2, [])
    assert "is an input" in err


def test_version(run):
    assert run("--version").out.split()[0] == "offbeat"


def test_a_pattern_that_the_shell_left_alone_is_expanded(run):
    for name in ("may [1].csv", "may [2].csv"):
        Path(name).write_text("a,b\nx,p\nx,q\n")
    assert "a is x in 4 rows" in run("itemsets", "may [?].csv", "--target", "a=*").out
    assert "is an input" in run("itemsets", "may*.csv", "-o", "may [2].csv").err
    assert "no file at june*.csv" in run("itemsets", "june*.csv").err


@pytest.mark.parametrize("arguments", [["itemsets", "clinic.csv"], ["--help"]])
def test_a_closed_pipe_as_windows_reports_it(run, monkeypatch, tmp_path, arguments):
    class Closed(io.TextIOWrapper):
        def write(self, text):
            if text:
                raise OSError(errno.EINVAL, "Invalid argument")
            return super().write(text)

    with Closed((tmp_path / "pipe").open("wb"), "utf-8") as pipe, monkeypatch.context() as patched:
        patched.setattr("sys.stdout", pipe)
        assert run(*arguments).status == 0


def test_a_failure_elsewhere_is_not_taken_for_a_closed_pipe(run, monkeypatch):
    def fail(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("offbeat.cli.execution.execute", fail)
    with pytest.raises(OSError, match="Invalid argument"):
        run("itemsets", "clinic.csv")


def test_a_loop_of_links_as_the_output(run):
    Path("loop.csv").symlink_to("loop.csv")
    status, _, err = run("itemsets", "clinic.csv", "-o", "loop.csv")
    assert (status, "symbolic links" in err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [["rules", "--target", "a\udce9"], ["rules", "--missing", "\udce9"], ["check", "\udce9 -> a"]],
)
def test_an_argument_in_another_encoding(run, arguments):
    status, _, err = run(arguments[0], "clinic.csv", *arguments[1:])
    assert (status, "is not text" in err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="a file's name must be text")
def test_a_file_whose_name_is_in_another_encoding(run):
    Path("clinic.csv").rename("caf\udce9.csv")
    for name in ("a.json", "a.html"):
        assert run("itemsets", "caf\udce9.csv", "-o", name).status == 0
    assert offbeat.load("a.json").data["name"] == "caf?.csv"
