"""Sizes far above real use, past which input is refused at once."""

from linsep.messages import Message

MOST_CLASSES = 10_000
MOST_MADE_FEATURES = 1_000_000  # by `degree` and `knots`
MOST_WEIGHTS = 200_000_000
LONGEST_LINE = 2**26  # bytes
LARGEST_MODEL = 2**33  # bytes, unpacked
LARGEST_WORKBOOK = 2**32  # bytes, unpacked


def check_made_features(count: int) -> None:
    if count > MOST_MADE_FEATURES:
        template = "`degree` and `knots` would add more than the limit of {:,} features."
        raise ValueError(Message(template, MOST_MADE_FEATURES))


def check_model_size(n_features: int, n_classes: int) -> None:
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"There are {n_classes:,} classes, and the limit is {MOST_CLASSES:,}. Are the labels "
            "measurements or identifiers?"
        )
    if (n_weights := n_features * (n_classes if n_classes > 2 else 1)) > MOST_WEIGHTS:
        template = (
            "{:,} features and {:,} classes need {:,} weights, and the limit is {:,}. Drop rare "
            "features with `min_count=...`."
        )
        raise ValueError(Message(template, n_features, n_classes, n_weights, MOST_WEIGHTS))


def check_tagger_size(n_weights: int) -> None:
    if n_weights > MOST_WEIGHTS:
        template = (
            "The tagger needs {:,} weights, and the limit is {:,}. Use `pairs='observed'`, or drop "
            "rare features with `min_count=...`."
        )
        raise ValueError(Message(template, n_weights, MOST_WEIGHTS))
