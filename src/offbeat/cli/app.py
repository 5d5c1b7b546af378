"""Build the Click application from the table of commands, and turn errors into exit statuses."""

import sys
import traceback
from functools import cache, partial
from typing import Any

import click

from offbeat.cli.commands import commands, groups_of, options_of
from offbeat.errors import OffbeatError
from offbeat.options.command import Command
from offbeat.options.option import COLUMNS, Option
from offbeat.text.messages import Interface, worded
from offbeat.text.passwords import without_password

_ABOUT = """Find what is unusual in tables, baskets and sequences, and say it in a sentence.

\b
Examples:
  offbeat scan data.csv -o report.html
  offbeat anomalies --help
"""
_PRINTED_BY_CLICK = {"-h", "--help", "--version"}
_FILES = "Files, a folder, a postgresql:// address, or - for standard input."


def run(arguments: list[str]) -> int:
    try:
        status = _app().main(arguments or ["--help"], "offbeat", standalone_mode=False)
    except OffbeatError as error:
        return _fail(worded(error.message, Interface.COMMAND))
    except click.Abort:  # Click's word for Ctrl-C
        return 130
    except click.ClickException as error:
        name = next((f" {word}" for word in arguments[:1] if word in commands()), "")
        return _fail(f"{error.format_message()}\nSee 'offbeat{name} --help'.")
    except MemoryError:
        return _fail("Out of memory. Raise the thresholds, or mine fewer columns.")
    except SystemExit:  # how Click ends when the pipe for its help is closed
        return 0
    except OSError as error:
        from offbeat.present.screen import is_closed_pipe

        # A command guards its own output, so from a command this is some other failure.
        if is_closed_pipe(error) and (not arguments or _PRINTED_BY_CLICK.intersection(arguments)):
            return 0
        raise
    return int(status or 0)


def _fail(message: str) -> int:
    from offbeat.present.screen import Screen

    screen = Screen(sys.stderr)
    lines = f"Error: {without_password(message)}".split("\n")
    screen.tell("".join(screen.paragraph(line, whole_words=True) for line in lines))
    return 2


def _app() -> click.Group:
    app = click.Group(help=_ABOUT, context_settings={"help_option_names": ["-h", "--help"]})
    click.version_option(package_name="offbeat", message="offbeat %(version)s")(app)
    app.list_commands = lambda ctx: list(app.commands)  # type: ignore[method-assign]
    for command in commands().values():
        examples = "".join(f"\n  offbeat {command.name} {line}" for line in command.examples)
        files = click.Argument(["files"], nargs=-1, required=True, metavar="FILE")
        app.add_command(
            _GroupedHelp(
                command.name,
                callback=partial(_execute, command),
                params=[files, *map(_parameter, options_of(command))],
                help=f"{command.summary}\n\n\b\nExamples:{examples}",
                short_help=command.summary,
            )
        )
    about = "Compile every search now, as for an image or a cluster."
    app.add_command(click.Command("compile", callback=_compile, help=about))
    return app


def _compile() -> None:
    from offbeat.cli.warming import compile_everything

    click.echo(compile_everything())


def _execute(command: Command, /, files: tuple[str, ...], **values: Any) -> int:
    from offbeat.cli.execution import execute

    given = {}
    for option in options_of(command):
        value = values[option.keyword]
        if option.form.repeatable:
            value = (",".join(value) if option.form == COLUMNS else list(value)) if value else None
        if value is not None and value is not False:
            given[option.keyword] = value
    try:
        return execute(command, list(files), given)
    except Exception as error:
        if command.name != "gate" or isinstance(error, OffbeatError | MemoryError):
            raise
        traceback.print_exc()
        return 2  # Python would exit with 1, which says that the batch failed


@cache  # the commands share most of their options
def _parameter(option: Option) -> click.Option:
    names = [option.flag, *filter(None, [option.short]), option.keyword]
    if option.form.type is bool:
        return click.Option(names, is_flag=True)
    return click.Option(names, type=option.form.type, multiple=option.form.repeatable)


class _GroupedHelp(click.Command):
    """Lists a command's many options under headings."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["FILE...", *(["[RULE]"] if self.name == "check" else []), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Arguments"):
            formatter.write_dl([("FILE...", _FILES)])
        for heading, options in groups_of(commands()[str(self.name)]).items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(_usage(option), option.explained(Interface.COMMAND)) for option in options]
                )


def _usage(option: Option) -> str:
    flags = ", ".join(filter(None, [option.short, option.flag]))
    return f"{flags} {option.form.placeholder}" if option.form.placeholder else flags
