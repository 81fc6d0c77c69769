"""The options of the encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from linsep.cli.options.common import given, option, split_names

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class FeatureOptions:
    binarize: Annotated[
        float | None,
        option("Features", "Numbers become 1 above this, and 0 otherwise.", metavar="X"),
    ] = None
    categorical: Annotated[
        list[str] | None,
        option("Features", "Columns whose every value is a feature.", metavar="A,B|all"),
    ] = None
    text: Annotated[
        list[str] | None, option("Features", "Columns of free text.", metavar="A,B")
    ] = None
    weighting: Annotated[
        Literal["tfidf", "presence"] | None, option("Features", "Of terms in text. Default: tfidf.")
    ] = None
    ngrams: Annotated[
        str | None,
        option("Features", "The longest run of words. Default: by the texts.", metavar="N|auto"),
    ] = None
    char_ngrams: Annotated[
        str | None,
        option("Features", "The longest run of characters, or 0. Likewise.", metavar="N|auto"),
    ] = None
    no_signs: Annotated[
        bool | None, option("Features", "Leave emoji and punctuation out of text.", "--no-signs")
    ] = None
    knots: Annotated[
        int | None,
        option("Features", "Give each number column a curve with up to N knots.", metavar="N"),
    ] = None
    degree: Annotated[
        int | None,
        option("Features", "Add the products of number columns up to this degree.", metavar="N"),
    ] = None
    numeric: Annotated[
        list[str] | None,
        option("Features", "Columns of numbers that look like identifiers.", metavar="A,B"),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, option("Features", "For dates such as 01/02/2024.")
    ] = None
    ignore: Annotated[
        list[str] | None, option("Features", "Columns to leave out.", metavar="A,B")
    ] = None
    min_count: Annotated[
        int | None, option("Features", "Drop features that occur in fewer rows.", metavar="N")
    ] = None

    def encoder(self) -> Any:
        from linsep.encoding.encoder import Encoder

        settings = given(self)
        for name, value in given(self).items():
            if isinstance(value, list):
                columns = split_names(value)
                settings[name] = "all" if columns == ["all"] else columns or None
            elif name.endswith("ngrams") and value.isdecimal():
                settings[name] = int(value)
        return Encoder(signs=not settings.pop("no_signs", False), **settings)
