"""A command, which is also a Python function."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from offbeat.errors import OptionError, suggest
from offbeat.options.option import Option
from offbeat.options.shared import READING, ROLES, RUNNING

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Command:
    """Every command also takes the options for roles, for reading and for running."""

    name: str
    summary: str
    groups: Mapping[str, tuple[Option, ...]]  # by the heading that they have in the help
    examples: tuple[str, ...] = ()  # each is what follows `offbeat NAME`
    doctest: str = ""  # an example for the Python function
    opens_with: tuple[str, ...] = ()  # of "time" and "outcome", those that its findings turn on

    @property
    def function(self) -> str:
        return self.name

    @property
    def roles(self) -> tuple[Option, ...]:
        own = {option.keyword for group in self.groups.values() for option in group}
        return tuple(option for option in ROLES if option.keyword not in own)

    @property
    def options(self) -> list[Option]:
        groups = (*self.groups.values(), self.roles, READING, RUNNING)
        return [option for group in groups for option in group]

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Give every option's value, checked, with the defaults for those that are not given."""
        refuse_unknown(self.function, given, [option.keyword for option in self.options])
        return {one.keyword: one.checked(given.get(one.keyword)) for one in self.options}


def refuse_unknown(function: str, given: Iterable[str], keywords: list[str]) -> None:
    for name in given:
        if name not in keywords:
            raise OptionError(f"{function} has no option {name!r}. {suggest(name, keywords)}")


def naming_near_misses(function: Callable[P, T]) -> Callable[P, T]:
    """Answer an unknown keyword with an OptionError that suggests one, not with a TypeError."""
    keywords = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*arguments: P.args, **given: P.kwargs) -> T:
        refuse_unknown(function.__name__, given, keywords)
        return function(*arguments, **given)

    return checked
