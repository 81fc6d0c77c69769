"""Messages that keep their parameters and place apart, so that each face words them its own way."""

import ast
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Self

_OPTION = re.compile(r"`(\w+)(?:=([^`]+))?`")
_OF_ENCODER = ("categorical", "text", "numeric", "ignore", "min_count", "date_order")


class Option(NamedTuple):
    """A parameter of the library: its name alone, or with a value, which can be left open as ..."""

    name: str
    value: object = NotImplemented

    def __str__(self) -> str:
        if self.value is NotImplemented:
            return self.name
        if self.name in _OF_ENCODER:
            return f"Encoder({self.name}={'...' if self.value is ... else repr(self.value)})"
        return f"{self.name}={'' if self.value is ... else repr(self.value)}"


class Message(str):
    """As a string it speaks of Python's parameters.

    The template has `name` or `name=value` for a parameter, and {} for each of the values. Users'
    text is always a value, so it is never taken for anything else.
    """

    template: str
    values: tuple[Any, ...]

    def __new__(cls, template: str, *values: Any) -> Self:
        message = super().__new__(cls, _worded(template, values, str))
        message.template, message.values = template, values
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.template, *self.values


def worded(text: object, word: Callable[[Option], str]) -> str:
    """A message, or the error or warning that holds one, with each parameter as `word` has it."""
    if isinstance(text, Exception) and len(text.args) == 1 and isinstance(text.args[0], Message):
        text = text.args[0]
    return _worded(text.template, text.values, word) if isinstance(text, Message) else str(text)


def _worded(template: str, values: tuple[Any, ...], word: Callable[[Option], str]) -> str:
    def option(match: re.Match[str]) -> str:
        return word(Option(match[1], *map(ast.literal_eval, filter(None, [match[2]]))))

    def value(each: Any) -> Any:
        if isinstance(each, Option):
            return word(each)
        return worded(each, word) if isinstance(each, Message) else each

    return _OPTION.sub(option, template).format(*map(value, values))


class Place(NamedTuple):
    name: str  # of a file, or of an argument such as X
    line: int | None = None  # from 1
    row: int | None = None  # from 0
    unit: str = "row"

    def __str__(self) -> str:
        if self.line is not None:
            return f"{self.name}, line {self.line}"
        return self.name if self.row is None else f"{self.name}, {self.unit} {self.row}"

    def say(self, template: str, *values: Any) -> Message:
        return Message("{}: {}", self, Message(template, *values))

    def error(self, template: str, *values: Any) -> "InputError":
        return InputError(self, Message(template, *values))


class InputError(ValueError):
    """Bad data, and where it is. Whoever read X from a file can turn a row into a line."""

    def __init__(self, place: Place, cause: Message) -> None:
        super().__init__(place.say("{}", cause))
        self.place, self.cause = place, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, (self.place, self.cause)


def at_row(row: Any, name: str = "X") -> Place:
    return Place(name, row=int(row))


def listed(items: Collection[Any], most: int = 5) -> str:
    """The first few items, quoted."""
    shown = [
        repr(item.item() if type(item).__module__ == "numpy" else item)
        for item in list(items)[:most]
    ]
    return ", ".join(shown) + (f" and {len(items) - most:,} more" if len(items) > most else "")
