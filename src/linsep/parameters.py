"""An object's parameters, which are the arguments of its constructor, as in scikit-learn."""

import copy
import functools
import inspect
from typing import Any, TypeVar

Kind = TypeVar("Kind")


@functools.cache
def parameter_names(kind: Any) -> list[str]:
    return sorted(inspect.signature(kind).parameters)


def parameters_of(owner: object) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in parameter_names(type(owner))}  # type: ignore[arg-type]


def unfitted(owner: Kind, **changes: Any) -> Kind:
    """A new one, which shares no random generator with it."""
    kept = {name: value for name, value in parameters_of(owner).items() if name not in changes}
    if "random_state" in kept:
        kept["random_state"] = copy.deepcopy(kept["random_state"])
    return type(owner)(**kept, **changes)
