"""Picks the encoding for a table, from its columns' roles."""

from collections.abc import Sequence
from dataclasses import replace

from linsep.checks import listed
from linsep.encoding.base import Encoded, Encoding, Options
from linsep.encoding.inputs import Table
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.roles import find_role, holds_categories, may_identify
from linsep.encoding.table import TableEncoding

_ROLE_OPTIONS = {
    "ignore": "ignored",
    "numeric": "number",
    "text": "text",
    "categorical": "category",
}


def fit_table(table: Table, options: Options, threads: int) -> tuple[Encoding, Encoded, list[int]]:
    """Also returns the positions of the columns that were left out as identifiers."""
    options = replace(options, has_gaps=table.is_frame)
    roles, everything = _asked_roles(table, options), range(table.columns.count)
    if table.is_frame or not table.holds_numbers(everything):
        roles = {at: roles.get(at) or _found_role(table, at) for at in everything}
    identifiers = [at for at, role in roles.items() if role == "identifier"]
    if len(identifiers) + list(roles.values()).count("ignored") == len(everything):
        if not identifiers:
            raise ValueError("ignore leaves no columns.")
        # With nothing else to learn from, they must be meant as features.
        roles |= {at: "number" if table.holds_numbers([at]) else "text" for at in identifiers}
        identifiers = []

    left_out = {at for at, role in roles.items() if role in ("ignored", "identifier")}
    kept: Sequence[int] = (
        [at for at in everything if at not in left_out] if left_out else everything
    )
    kinds = set(roles.values()) - {"ignored", "identifier", "number"}
    is_plain = kinds <= ({"category"} if options.binarize is not None else set())
    if is_plain and table.holds_numbers(kept) and not table.has_gaps(kept):
        categorical = {at for at, role in roles.items() if role == "category"}
        return *NumberEncoding.fit(table, kept, categorical, options, threads), identifiers
    return *TableEncoding.fit(
        table, {at: roles.get(at, "number") for at in kept}, options
    ), identifiers


def _asked_roles(table: Table, options: Options) -> dict[int, str]:
    roles: dict[int, str] = {}
    for option, role in _ROLE_OPTIONS.items():
        if getattr(options, option) is None:
            continue
        chosen = options.chosen(option, table.columns.labels)
        if options.is_all(option):
            chosen -= set(roles)
        if twice := sorted(chosen & set(roles)):
            names = [table.columns.labels[at] for at in twice]
            raise ValueError(f"{option} and another option both name {listed(names)}.")
        roles |= dict.fromkeys(chosen, role)
    return roles


def _found_role(table: Table, position: int) -> str:
    if table.is_text:
        return "text"
    if table.is_declared_category(position):
        return "category"
    if not table.is_frame:
        return "category" if holds_categories(table.column(position)) else "number"
    name = table.columns.labels[position]
    if table.holds_numbers([position]) and not may_identify(name, position):
        return "number"
    return find_role(name, table.column(position), position)
