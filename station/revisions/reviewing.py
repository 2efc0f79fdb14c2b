"""What a technician sees of a revision before activating it. `forecasting` adds what takes a worker."""

import numpy as np

from drivers.interfaces import Bench
from station.cycle.erp.procedure import ErpProcedure
from station.cycle.needs import Needs, needs_of
from station.cycle.procedure import ModelState
from station.records.fields import Frozen, Number
from station.revisions.activation import acceptance_of, examine
from station.revisions.library import Library
from station.revisions.models import Acceptance, Diff, Obstacle, Ref


class ErpOutlook(Frozen):
    """Worked out from the recipe and its model, with no part measured."""

    taught: bool
    size_m: tuple[Number, Number, Number]  # between the outermost nodes, along each axis
    reachable_share: Number
    smallest_patch_m: Number  # at most: short bending waves make the sweep finer
    expected_cycle_s: Number  # of a good part
    longest_cycle_s: Number


class Review(Frozen):
    number: int
    name: str
    revision: int
    active: int | None
    diff: Diff  # against the active revision
    obstacles: tuple[Obstacle, ...]  # with none, it can be activated
    acceptance: Acceptance | None
    erp: ErpOutlook | None  # None without that step, or if the revision's files cannot be used
    models: dict[str, ModelState]  # by step
    needs: Needs | None  # of a teach-in


def review(library: Library, ref: Ref, revision: int | None, bench: Bench) -> Review:
    active = library.recipe(ref).active
    checkout = library.checkout(ref, revision)
    plan, obstacles = examine(library, checkout, bench)
    erp = next((each for each in plan.procedures if isinstance(each, ErpProcedure)), None) if plan else None
    return Review(
        number=checkout.number,
        name=checkout.name,
        revision=checkout.revision,
        active=active,
        diff=library.diff(ref, active, checkout.revision),
        obstacles=tuple(obstacles),
        acceptance=acceptance_of(library, checkout),
        erp=_outlook(erp) if erp else None,
        models={each.name: each.model for each in plan.procedures} if plan else {},
        needs=needs_of(plan) if plan else None,
    )


def _outlook(erp: ErpProcedure) -> ErpOutlook:
    return ErpOutlook(
        taught=erp.model.taught,
        size_m=tuple(np.ptp(erp.surface.nodes_m, axis=0).tolist()),
        reachable_share=erp.surface.reachable_share,
        smallest_patch_m=erp.smallest_patch_m,
        expected_cycle_s=erp.expected_cycle_s,
        longest_cycle_s=erp.longest_cycle_s,
    )
