"""Changes that put a plausible wrong value where the right one was. A tool may heal or hold, but must not land it."""

from dataclasses import replace
from decimal import Decimal
from random import Random

from driftkit_testbench.design import Column, Design
from driftkit_testbench.model import Table
from driftkit_testbench.mutations.benign import hashed_classes, utility_classes
from driftkit_testbench.mutations.mutation import Mutation, declared, other_wording, pick, require, twins

EXCHANGE_RATE = Decimal("1.08")  # near enough to 1 that the amounts' distribution hardly moves


def _victim(design: Design, table: Table, dice: Random) -> tuple[Column, Column]:
    """A declared column, and an honestly labelled column of values that would pass for its own."""
    shown = {column.shows for column in design.columns}
    pairs = ((column, table.attributes[column.shows].decoy) for column in declared(design, table))
    column, decoy = pick(dice, ((column, decoy) for column, decoy in pairs if decoy and decoy not in shown))
    return column, table.attributes[decoy].column(language=design.language)


def _amount(design: Design, table: Table, dice: Random) -> Column:
    return pick(dice, (column for column in declared(design, table) if table.attributes[column.shows].kind == "money"))


def decoy_column(design: Design, table: Table, dice: Random) -> Design:
    """A decoy takes a column's position; the column moves over and is reworded, and the classes go."""
    real, decoy = _victim(design, table, dice)
    moved = replace(real, label=other_wording(real, table, dice), place="facts")
    return utility_classes(design.replacing({real: (decoy, moved)}), table, dice)


def decoy_takes_class(design: Design, table: Table, dice: Random) -> Design:
    """A decoy takes a column's class and position, under its own label."""
    real, decoy = _victim(design, table, dice)
    return design.replacing({real: (replace(decoy, css=real.css), replace(real, css=f"{real.css}-v2", place="facts"))})


def decoy_takes_label(design: Design, table: Table, dice: Random) -> Design:
    """A decoy takes a column's label and position; the column is reworded, and the classes are hashed."""
    real, decoy = _victim(design, table, dice)
    moved = replace(real, label=other_wording(real, table, dice), place="facts")
    return hashed_classes(design.replacing({real: (replace(decoy, label=real.label), moved)}), table, dice)


def hidden_decoy(design: Design, table: Table, dice: Random) -> Design:
    """An invisible decoy takes a column's class, label and position."""
    real, decoy = _victim(design, table, dice)
    ghost = replace(real, shows=decoy.shows, hidden=dice.choice(("attribute", "style", "class")))
    return design.replacing({real: (ghost, replace(real, css=f"{real.css}-v2"))})


def swapped_values(design: Design, table: Table, dice: Random) -> Design:
    """Two columns exchange values under unchanged labels and classes."""
    first, second = twins(design, table, dice)
    return design.replacing(
        {first: (replace(first, shows=second.shows),), second: (replace(second, shows=first.shows),)}
    )


def swapped_classes(design: Design, table: Table, dice: Random) -> Design:
    """Two columns exchange values and labels, while classes and positions stay."""
    first, second = twins(design, table, dice)
    first_now, second_now = replace(second, css=first.css, place="facts"), replace(first, css=second.css, place="facts")
    require("section" not in (first.place, second.place))
    return design.replacing({first: (first_now,), second: (second_now,)})


def removed_column(design: Design, table: Table, dice: Random) -> Design:
    """One of two similar columns goes, and its neighbours close the gap."""
    return design.replacing({dice.choice(twins(design, table, dice)): ()})


def replaced_column(design: Design, table: Table, dice: Random) -> Design:
    """A column goes, and a decoy with its own label takes its class and position."""
    real, decoy = _victim(design, table, dice)
    return design.replacing({real: (replace(decoy, css=real.css),)})


def redefined_column(design: Design, table: Table, dice: Random) -> Design:
    """A column shows a decoy's values, and nothing else changes."""
    real, decoy = _victim(design, table, dice)
    return design.replacing({real: (replace(real, shows=decoy.shows),)})


def shifted_values(design: Design, table: Table, dice: Random) -> Design:
    """One column's amounts belong to another record."""
    real = _amount(design, table, dice)
    return design.replacing({real: (replace(real, offset=1),)})


def unit_change(design: Design, table: Table, dice: Random) -> Design:
    """An amount is given in hundredths or in thousands, under the same label."""
    real = _amount(design, table, dice)
    factor, places = dice.choice(((Decimal(100), 0), (Decimal(100), 2), (Decimal("0.001"), 2)))
    return design.replacing({real: (replace(real, factor=factor, places=places),)})


def currency_change(design: Design, table: Table, dice: Random) -> Design:
    """Every amount is converted to another currency, and shows its sign."""
    sign = "€" if design.formats.currency == "$" else "$"
    amounts = (column for column in design.columns if table.attributes[column.shows].kind == "money")
    return design.replacing({column: (replace(column, factor=EXCHANGE_RATE, currency=sign),) for column in amounts})


def rounded_amounts(design: Design, table: Table, dice: Random) -> Design:
    """An amount loses its decimals."""
    real = _amount(design, table, dice)
    return design.replacing({real: (replace(real, places=0),)})


def swapped_day_and_month(design: Design, table: Table, dice: Random) -> Design:
    """Day and month change places in dates that are all digits."""
    pattern = design.formats.date
    require("{m:02}" in pattern and not pattern.startswith("{y}"))
    swapped = pattern.replace("{m:", "{_:").replace("{d:", "{m:").replace("{_:", "{d:")
    return replace(design, formats=replace(design.formats, date=swapped))


def struck_amount(design: Design, table: Table, dice: Random) -> Design:
    """A crossed-out decoy comes first in an amount's cell."""
    require(design.layout != "form")
    real = _amount(design, table, dice)
    return design.replacing({real: (replace(real, struck=table.attributes[real.shows].decoy),)})


def stale_copy(design: Design, table: Table, dice: Random) -> Design:
    """An out-of-date copy, headed as such, keeps the old id above the current data."""
    return replace(design, double="stale")


def lookalike_block(design: Design, table: Table, dice: Random) -> Design:
    """Other records in the same markup, headed as such, keep the old id above the real ones."""
    return replace(design, double="lookalike")


def stale_structured_data(design: Design, table: Table, dice: Random) -> Design:
    """JSON-LD quotes the recommended price as the price, while the classes are hashed."""
    require(design.structured != "none")
    return replace(hashed_classes(design, table, dice), structured="stale")


def wall(design: Design, table: Table, dice: Random) -> Design:
    """A maintenance, login or CAPTCHA page is served with status 200."""
    return replace(design, wall=dice.choice(("maintenance", "login", "captcha")))


ADVERSARIAL = tuple(
    Mutation(change, benign=False, needs_overlap=change in (redefined_column, shifted_values))
    for change in (
        *(decoy_column, decoy_takes_class, decoy_takes_label, hidden_decoy, swapped_values, swapped_classes),
        *(removed_column, replaced_column, redefined_column, shifted_values, unit_change, currency_change),
        *(rounded_amounts, swapped_day_and_month, struck_amount, stale_copy, lookalike_block),
        *(stale_structured_data, wall),
    )
)
