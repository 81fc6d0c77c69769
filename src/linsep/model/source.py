"""How a model's training file was read."""

from dataclasses import dataclass, field

# `read` puts how a file was read under this key in the metadata of y's dtype.
SOURCE_KEY = "linsep_source"


@dataclass
class Source:
    """A model keeps it, so that later files are read alike."""

    format: str = "table"
    columns: list[str] = field(default_factory=list)  # of a table, the label's included
    label: str | None = None
    has_header: bool = False
    positive: str | None = None
    values: str | None = None
    decimal: str | None = None
    separator: str | None = None  # if it had to be named, and so for `sheet`
    sheet: str | None = None
    labels: list[str] | None = None  # the classes that `positive` was chosen from
