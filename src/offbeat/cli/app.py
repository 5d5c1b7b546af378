"""Build the Typer application from the table of commands, and turn errors into exit statuses."""

import sys
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from offbeat.cli.commands import commands, groups_of, options_of
from offbeat.errors import OffbeatError
from offbeat.options.command import Command
from offbeat.options.option import COLUMNS, Option
from offbeat.text.messages import Interface, worded

_ABOUT = """Find what is unusual in tables, baskets and sequences, and say it in a sentence.

\b
Examples:
  offbeat scan data.csv -o report.html
  offbeat anomalies --help
"""
_PRINTED_BY_TYPER = {"-h", "--help", "--version"}
_FILES = "Files, a folder, or - for standard input."


def run(arguments: list[str]) -> int:
    try:
        status = _app(arguments)(arguments or ["--help"], "offbeat", standalone_mode=False)
    except OffbeatError as error:
        return _fail(worded(error.message, Interface.COMMAND))
    except typer.TyperException as error:
        name = next((f" {word}" for word in arguments[:1] if word in commands()), "")
        return _fail(f"{error.format_message()}\nSee 'offbeat{name} --help'.")
    except MemoryError:
        return _fail("Out of memory. Raise the thresholds, or mine fewer columns.")
    except SystemExit:  # how Typer ends when the pipe for its help is closed
        return 0
    except OSError as error:
        from offbeat.present.screen import is_closed_pipe

        # A command guards its own output, so from a command this is some other failure.
        if is_closed_pipe(error) and (not arguments or _PRINTED_BY_TYPER.intersection(arguments)):
            return 0
        raise
    return int(status or 0)


def _fail(message: str) -> int:
    from offbeat.present.screen import Screen

    screen = Screen(sys.stderr)
    lines = f"Error: {message}".split("\n")
    screen.tell("".join(screen.paragraph(line, whole_words=True) for line in lines))
    return 2


def _app(arguments: list[str]) -> typer.Typer:
    # Rich's own help would take longer to import than the rest of the command.
    app = typer.Typer(
        help=_ABOUT,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def _(
        version: Annotated[
            bool,
            typer.Option("--version", help="Show the version and exit.", callback=_show_version),
        ] = False,
    ) -> None: ...

    for command in commands().values():
        examples = "".join(f"\n  offbeat {command.name} {line}" for line in command.examples)
        app.command(
            command.name,
            cls=_GroupedHelp,
            help=f"{command.summary}\n\n\b\nExamples:{examples}",
            short_help=command.summary,
        )(_callback(command, with_options=command.name in arguments))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"offbeat {version('offbeat')}")
        raise typer.Exit


def _callback(command: Command, *, with_options: bool) -> Any:
    """Make the function whose signature Typer reads. Only the command in use needs its options."""

    def callback(files: list[str], **values: Any) -> None:
        from offbeat.cli.execution import execute

        given = {
            option.keyword: ",".join(value) if option.form == COLUMNS else value
            for option in options_of(command)
            if (value := values[option.keyword]) is not None and value is not False and value != []
        }
        execute(command, list(files), given)

    argument = Annotated[list[str], typer.Argument(metavar="FILE")]
    parameters = [Parameter("files", Parameter.KEYWORD_ONLY, annotation=argument)]
    if with_options:
        parameters += map(_parameter, options_of(command))
    callback.__annotations__ = {}
    callback.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return callback


def _parameter(option: Option) -> Parameter:
    flags = [option.flag, *filter(None, [option.short])]
    info = typer.Option(*flags, metavar=option.form.placeholder)
    kind = list[str] if option.form.repeatable else option.form.type
    kind, default = (bool, False) if kind is bool else (kind | None, None)
    annotation = Annotated[kind, info]  # type: ignore[valid-type]
    return Parameter(option.keyword, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


class _GroupedHelp(TyperCommand):
    """Lists a command's many options under headings."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["FILE...", *["[RULE]"] * (self.name == "check"), "[OPTIONS]"]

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
