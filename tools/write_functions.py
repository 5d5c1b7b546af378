"""Write the public functions from the declarations of the commands.

    python -m tools.write_functions

An editor can complete only a signature that stands in a file, so these are written out and
committed. A test fails when they are out of date.
"""

import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from offbeat.kinds.registry import KINDS
from offbeat.options import shared
from offbeat.options.option import SWITCH
from offbeat.pipeline.commands import CHECK, GATE, SCAN
from offbeat.text.messages import Interface

SOURCE = Path(__file__).parents[1] / "src/offbeat"
WIDTH = 100

HEAD = """\"\"\"The public functions{where}. Written by tools/write_functions.py: do not edit.\"\"\"

from typing import Any

{imports}

__all__ = [
{names}]
"""
OPTIONS = (
    "from offbeat.data.schema import Schema\n"
    "from offbeat.options.command import naming_near_misses\n"
    "from offbeat.options.values import FilePath, Names, Pairs, Share\n"
)
READABLE = "A path, several paths, an address, a data frame, an array or an iterable of baskets."
FROM_ANY = ("source", "Any", "A Dataset, or anything that `read` takes.")
ON_SPARK = ("source", "Any", "A Spark frame, `Paths`, or data that was read from one.")
TO_FOLDER = ("path", "FilePath", "The folder to write as Parquet. It must not exist yet.")


@dataclass
class Function:
    name: str
    summary: str
    arguments: list  # of (name, annotation, help)
    options: list
    gives: str
    body: str
    doctest: str = ""

    def text(self):
        signature = [f"{name}: {annotation}" for name, annotation, _ in self.arguments]
        signature += ["*", *map(parameter, self.options)]
        helps = [(name, help) for name, _, help in self.arguments]
        helps += [(one.keyword, one.explained(Interface.PYTHON)) for one in self.options]
        arguments = "\n".join(wrapped(f"{name}: {help}", 8, 12) for name, help in helps)
        example = textwrap.indent(textwrap.dedent(self.doctest).strip(), "    ")
        summary = wrapped(f'"""{self.summary}', 4, 4)
        docstring = "\n\n".join(filter(None, [summary, f"    Args:\n{arguments}", example]))
        return (
            f"@naming_near_misses\ndef {self.name}(\n"
            + "".join(f"    {line},\n" for line in signature)
            + f') -> {self.gives}:\n{docstring}\n    """\n    return {self.body}\n'
        )


def wrapped(text, first, later):
    return textwrap.fill(text, WIDTH, initial_indent=" " * first, subsequent_indent=" " * later)


def parameter(option):
    if option.form == SWITCH and option.default is not None:
        return f"{option.keyword}: bool | None = False"
    default = f"{option.default:_}" if isinstance(option.default, int) else repr(option.default)
    annotation = option.form.annotation + " | None" * (option.form.annotation != "Any")
    return f"{option.keyword}: {annotation} = " + default.replace("'", '"')


def of_command(command, *more):
    body = f'calls.call("{command.name}", **locals())'
    arguments = [FROM_ANY, *more]
    return Function(
        command.function,
        command.summary,
        arguments,
        command.options,
        "Findings",
        body,
        command.doctest,
    )


def local_functions():
    summary = "Read data once, to mine it several times. Its `notes` say how it was read."
    source = ("source", "Any", READABLE + " Data on Spark stays there, as a `SparkDataset`.")
    claim = (
        "claim",
        "str | FilePath | Findings | None = None",
        'A rule such as "a=1 -> b=2", or findings.',
    )
    return [
        Function(
            "read",
            summary,
            [source],
            shared.ROLES + shared.READING,
            "Dataset",
            "calls.read(**locals())",
        ),
        of_command(SCAN),
        *map(of_command, KINDS.values()),
        of_command(CHECK, claim),
        of_command(GATE),
    ]


def spark_functions():
    writable = [kind for kind in KINDS.values() if kind.is_one_search]
    own = {one.keyword: replace(one, default=None) for kind in writable for one in kind.options}
    # These need the whole list.
    for keyword in ("top", "rank_by", "known", "cleared", "holdout", "value"):
        del own[keyword]
    what = ("what", "str", "The kind: " + ", ".join(kind.name for kind in writable) + ".")
    summary = (
        "Write every finding of a kind from the executors, and say how many. It takes that kind's "
        "options, and needs a threshold. `max_results` limits the findings that start with any one "
        "item, and nothing limits their total."
    )
    scores = (
        "Write what the scores of `find_outliers(all=True)` from the executors, and say how many."
    )
    unused = {"top", "all", "known", "cleared", "threads", "max_results"}
    options = [one for one in KINDS["outliers"].options if one.keyword not in unused]
    body = "writing.{}(**locals())".format
    return [
        Function(
            "write_findings",
            summary,
            [ON_SPARK, TO_FOLDER, what],
            own.values(),
            "int",
            body("write_findings"),
        ),
        Function(
            "write_scores", scores, [ON_SPARK, TO_FOLDER], options, "int", body("write_scores")
        ),
    ]


def module(where, imports, functions):
    names = "".join(f'    "{name}",\n' for name in sorted(one.name for one in functions))
    head = HEAD.format(where=where, imports=imports, names=names)
    return "\n\n".join([head, *(one.text() for one in functions)])


def modules():
    local = f"from offbeat import calls\n{OPTIONS}from offbeat.results import Dataset, Findings"
    spark = f"{OPTIONS}from offbeat.spark import writing"
    return {
        SOURCE / "functions.py": module("", local, local_functions()),
        SOURCE / "spark/functions.py": module(" for Spark", spark, spark_functions()),
    }


if __name__ == "__main__":
    for path, text in modules().items():
        path.write_text(text, "utf-8")
