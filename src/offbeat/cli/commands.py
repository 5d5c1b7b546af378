"""The commands, and the options that only the command has."""

from offbeat.kinds.registry import KINDS
from offbeat.options import shared
from offbeat.options.command import Command
from offbeat.options.option import Form, Option, choice, switch
from offbeat.pipeline.commands import CHECK, GATE, SCAN, SCHEMA

OUTPUT = (
    Option("output", Form("FILE"), "Save as .csv, .json, .parquet, .html or .xlsx.", short="-o"),
    switch("json", "Write JSON to standard output, in place of sentences."),
    switch("no_rows", "Leave out source rows, and the names of people and accounts."),
)
_SAVE_SCHEMA = Option("output", Form("FILE"), "Save as .toml, for {--schema}.", short="-o")
PROCESS = (
    switch("quiet", "No notes on reading, and no progress.", short="-q"),
    switch("verbose", "Print every note on reading and searching.", short="-v"),
    Option("engine", choice("engine", "local", "spark"), "local or spark.", "local"),
    Option("master", Form("URL"), "Spark's master. Default: this machine."),
)


def commands() -> dict[str, Command]:
    return {SCAN.name: SCAN, **KINDS, CHECK.name: CHECK, GATE.name: GATE, SCHEMA.name: SCHEMA}


def groups_of(command: Command) -> dict[str, tuple[Option, ...]]:
    """Give all of a command's options, by their headings in the help."""
    groups = {**command.groups, "Roles": command.roles, "Reading": shared.READING}
    if command is SCHEMA:
        return groups | {"Output": (_SAVE_SCHEMA,), "Running": PROCESS}
    groups |= {"Output": OUTPUT, "Running": (*shared.RUNNING, *PROCESS)}
    return {heading: options for heading, options in groups.items() if options}


def options_of(command: Command) -> list[Option]:
    return [option for group in groups_of(command).values() for option in group]
