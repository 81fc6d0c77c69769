"""Picks the encoding for a table, from its columns' roles."""

from collections.abc import Sequence
from dataclasses import replace

from linsep.checks import listed
from linsep.encoding.base import Options
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.parted_table import AnyTable
from linsep.encoding.roles import find_role, may_identify, refuse_words, seems_numeric
from linsep.encoding.survey import Survey, holds_categories
from linsep.encoding.table import TableEncoding
from linsep.encoding.tabular import Table
from linsep.encoding.tallies import Tally

_ROLE_OPTIONS = {
    "ignore": "ignored",
    "numeric": "number",
    "text": "text",
    "categorical": "category",
}


def fit_table(
    table: AnyTable, options: Options, threads: int
) -> tuple[NumberEncoding | TableEncoding, list[int]]:
    """Also returns the positions of the columns that were left out as identifiers."""
    options = replace(options, has_gaps=table.is_frame)
    roles, everything = _asked_roles(table, options), range(table.columns.count)
    if table.is_frame or not table.holds_numbers(everything):
        found = _found_roles(table, [at for at in everything if at not in roles])
        roles = dict(sorted((roles | found).items()))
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
        return NumberEncoding.fit(table, kept, categorical, options, threads), identifiers
    return TableEncoding.fit(
        table, {at: roles.get(at, "number") for at in kept}, options
    ), identifiers


def _asked_roles(table: AnyTable, options: Options) -> dict[int, str]:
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


def _found_roles(table: AnyTable, positions: list[int]) -> dict[int, str]:
    if table.is_text:
        return dict.fromkeys(positions, "text")
    if not table.is_frame:
        counts = table.total(_count_categories, positions)
        return {at: "category" if counts[at] else "number" for at in positions}
    names = table.columns.labels
    roles = {at: "category" if table.is_declared_category(at) else "number" for at in positions}
    open_ones = [
        at
        for at, role in roles.items()
        if role == "number" and (may_identify(names[at], at) or not table.holds_numbers([at]))
    ]
    surveys = table.total(_survey, open_ones) if open_ones else Tally()
    if suspects := [at for at, survey in surveys.items() if seems_numeric(survey)]:
        table.total(_refuse_words, suspects)
    return roles | {at: find_role(names[at], survey, at) for at, survey in surveys.items()}


def _count_categories(table: Table, positions: list[int]) -> Tally:
    return Tally({at: holds_categories(table.column(at)) for at in positions})


def _survey(table: Table, positions: list[int]) -> Tally:
    return Tally({at: Survey.of(table.column(at)) for at in positions})


def _refuse_words(table: Table, positions: list[int]) -> int:
    for at in positions:
        refuse_words(table.columns.labels[at], table.column(at))
    return 0
