"""Seeded redesigns. Each takes a design to a design, so they compose in any order."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from driftkit_testbench.design import Design
from driftkit_testbench.model import BenchError, Table
from driftkit_testbench.mutations.adversarial import ADVERSARIAL
from driftkit_testbench.mutations.benign import BENIGN
from driftkit_testbench.mutations.mutation import DoesNotApply, Mutation

__all__ = ["MUTATIONS", "DoesNotApply", "Mutation", "mutate", "mutation"]

MUTATIONS = {each.name: each for each in (*BENIGN, *ADVERSARIAL)}


def mutation(name: str) -> Mutation:
    if name not in MUTATIONS:
        raise BenchError(f"There is no mutation {name!r}. Choose from: {', '.join(MUTATIONS)}")
    return MUTATIONS[name]


def mutate(design: Design, table: Table, names: Sequence[str], seed: int) -> Design:
    """Apply the named mutations in turn. Raises DoesNotApply if one of them would change nothing."""
    for name in names:
        change, dice = mutation(name).change, f"{name}:{seed}"
        try:
            changed = change(design, table, Random(dice))
            if design.variant and changed.variant is design.variant:
                changed = replace(changed, variant=change(design.variant, table, Random(dice)))
            if changed == design:
                raise DoesNotApply
        except DoesNotApply:
            raise DoesNotApply(f"{name} doesn't apply to {table.name} in its present design") from None
        design = changed
    return design
