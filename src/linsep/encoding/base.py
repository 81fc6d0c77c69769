"""What the encodings of all kinds of input have in common."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from linsep.arrays import Integers
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.layout import Layout
from linsep.messages import Message, Option, listed
from linsep.schema.columns import Schema
from linsep.schema.spelling import Names

if TYPE_CHECKING:
    from linsep.encoding.text.column import TextColumn

# A column or key alone is a quantity, and with a value it is 1 where the column has that value.
# Three parts are a name in pieces, such as ("age", " is ", "missing").
Feature = tuple[Hashable, ...]

FEWEST_TO_JUDGE = 5  # rows. Fewer can well be empty or new by chance
# The options that name columns or keys, and the role that each gives.
ROLE_OPTIONS = {"ignore": "ignored", "numeric": "number", "text": "text", "categorical": "category"}


class Encoded(NamedTuple):
    """The features are the layout's columns, unless `columns` maps those to them."""

    layout: Layout
    columns: ColumnMap | None = None
    n_unseen: int = 0  # occurrences of features that training did not have
    notes: tuple[Message, ...] = ()  # of columns that are unlike those of training

    def expanded(self) -> Layout:
        return self.layout if self.columns is None else self.columns.expand(self.layout)


class Encoding(Protocol):
    @property
    def schema(self) -> Schema: ...

    def features(self) -> Sequence[Feature]: ...

    def roles(self) -> dict[Hashable, str]: ...

    def texts(self) -> "list[tuple[TextColumn, Integers]]":
        """The columns of free text, each with the places of its features."""

    def encode(self, X: Any, threads: int) -> Encoded: ...

    def grown(self, X: Any, options: "Options") -> "Encoding":
        """An encoding that has also learnt from X; this one if that changes nothing."""


@dataclass(frozen=True)
class Options:
    binarize: float | None = None
    categorical: Any = None
    text: Any = None
    numeric: Any = None
    ignore: Any = None
    weighting: str = "tfidf"
    ngrams: Any = "auto"
    char_ngrams: Any = "auto"
    signs: bool = True
    knots: int = 0
    degree: int = 1
    min_count: int = 1
    date_order: str | None = None
    # No parameter of the encoder: a text's terms are "final", "open" to more rows, or "none".
    terms: str = "final"

    @property
    def is_all_categorical(self) -> bool:
        return isinstance(self.categorical, str) and self.categorical == "all"

    def asked(self) -> dict[Any, str]:
        """For each column or key that an option names one by one, that option."""
        found: dict[Any, str] = {}
        for option in ROLE_OPTIONS:
            is_all = option == "categorical" and self.is_all_categorical
            for name in () if is_all else as_list(getattr(self, option)):
                _claim(found, name, option, name)
        return found

    def roles_among(self, names: Sequence[Hashable]) -> dict[int, str]:
        """The roles that are asked for, by position. An option gives names or positions."""
        asked, found = self.asked(), dict[int, str]()
        finder = Names(names if asked else ())
        for name, option in asked.items():
            if (position := finder.find(name)) is None:
                if not (isinstance(name, Integral) and 0 <= int(name) < len(names)):
                    template = "{} names {!r}, but the columns are {}."
                    raise ValueError(Message(template, Option(option), name, listed(names)))
                position = int(name)
            _claim(found, position, option, names[position])
        others = dict.fromkeys(range(len(names)) if self.is_all_categorical else (), "category")
        return others | {position: ROLE_OPTIONS[option] for position, option in found.items()}


def _claim(options: dict[Any, str], key: Any, option: str, name: Hashable) -> None:
    if (other := options.setdefault(key, option)) != option:
        raise ValueError(Message("{} and {} both name {!r}.", Option(option), Option(other), name))


def as_list(columns: Any) -> list[Any]:
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | Integral) else list(columns)


def feature_names(features: Sequence[Feature]) -> list[str]:
    """`column` or `column=value`. Features that would share a name have their parts quoted."""
    names = [("=" if len(each) == 2 else "").join(map(str, each)) for each in features]
    if len(set(names)) == len(names):
        return names
    uses = Counter(names)
    return [
        name if uses[name] == 1 else "=".join(map(repr, feature))
        for name, feature in zip(names, features, strict=True)
    ]
