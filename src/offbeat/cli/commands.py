"""The commands, and the options that only the command has."""

from offbeat.kinds.registry import KINDS
from offbeat.options import shared
from offbeat.options.command import Command
from offbeat.options.option import Form, Option, choice, switch
from offbeat.pipeline.commands import CHECK, SCAN

OUTPUT = (
    Option("output", Form("FILE"), "Save as .csv, .json, .parquet or .html.", short="-o"),
    switch("json", "Write JSON to standard output, in place of sentences."),
    switch("no_rows", "Leave out source rows, and the names of people and accounts."),
)
PROCESS = (
    switch("quiet", "No notes on reading, and no progress.", short="-q"),
    Option("engine", choice("engine", "local", "spark"), "local or spark.", "local"),
    Option("master", Form("URL"), "Spark's master. Default: this machine."),
)


def commands() -> dict[str, Command]:
    return {SCAN.name: SCAN, **KINDS, CHECK.name: CHECK}


def groups_of(command: Command) -> dict[str, tuple[Option, ...]]:
    """Give all of a command's options, by their headings in the help."""
    running = (*shared.RUNNING, *PROCESS)
    return {**command.groups, "Reading": shared.READING, "Output": OUTPUT, "Running": running}


def options_of(command: Command) -> list[Option]:
    return [option for group in groups_of(command).values() for option in group]
