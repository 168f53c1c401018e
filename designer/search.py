"""The whole job in batches of points: sample, design, run."""

from collections.abc import Sequence

import numpy as np

from designer import descents, steady_state
from designer.categories import CategorySweeps
from designer.designs import Design, design_from
from designer.opening import Opening
from designer.policies.controller import Controller
from designer.policies.model import Model
from modular_ec import Evaluator, Run
from modular_ec.compiled import Floats
from modular_ec.modules.initialisation import FromSample
from modular_ec.run import Batch


class Search:
    """`workers` may be raised until the run begins, which is when a `design` of None is filled in.

    `model` is None where the design is given and Agent-2 does not steer it.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        seed: int,
        *,
        design: Design | None,
        model: Model | None,
        x0: Floats | None,
        workers: int,
        noisy: bool,
        categorical_axes: Sequence[int],
        notes: Sequence[str],
    ) -> None:
        self.evaluator, self.design, self.workers = evaluator, design, workers
        self.run: Run | None = None
        self._model, self._x0, self._noisy, self._notes = model, x0, noisy, notes
        opening_seed, self._run_seed, own_seed = np.random.SeedSequence(seed).spawn(3)
        self.generator = np.random.default_rng(own_seed)
        self._opening = Opening(evaluator, np.random.default_rng(opening_seed))
        self._sweeps = CategorySweeps(categorical_axes, self.generator) if categorical_axes else None
        axes = np.flatnonzero(evaluator.space.grid == 0)
        self._descents = descents.Descents(axes) if 0 < len(axes) <= descents.MOST_VARIABLES else None
        self._surplus: steady_state.SteadyState | None = None
        self._is_planned = self._is_opening = False

    def ask(self, wanted: int) -> Batch | None:
        """The next batch, of any size; if the searchers are waiting, up to about `wanted` surplus points.

        None once the budget is handed out.
        """
        if self.evaluator.handed_out >= self.evaluator.budget:
            return None
        run = self.run
        if run is None:
            if (batch := self._ask_opening(wanted)) is not None:
                return batch
            run = self._begin()
        if self._sweeps is not None and (batch := self._sweeps.ask(run)) is not None:
            return batch
        if self.evaluator.is_constrained and self._descents and (batch := self._descents.ask(run)):
            return batch
        return run.ask() or self._ask_surplus(run, wanted)

    def restart_population(self) -> None:
        """Call when nothing new is proposed: a collapsed population may have no restart of its own."""
        if self.run is not None:
            for branch, share in zip(self.run.branches, self.run.shares, strict=True):
                branch.converged |= branch.is_population and share > 0 and branch.has_converged()

    def loose_batch(self, points: Floats) -> Batch:
        return self._opening.loose_batch(points)

    def tell(
        self,
        batch: Batch,
        values: Floats,
        constraints: Floats | None,
        violations: Floats | None,
        repeats: int,
    ) -> None:
        if self.run is None:
            self._opening.tell(batch, values, violations, repeats)
            self._is_opening &= batch is not self._opening.planned
            return
        leader = self.run.arena.leader
        self.run.tell(batch, values, violations, repeats)
        if self._sweeps is not None:
            self._sweeps.tell(batch, self.run, leader)
        if self._surplus is not None:
            self._surplus.tell(batch, values, violations)
        if constraints is not None and self._descents is not None:
            self._descents.tell(batch, self.run, values, constraints)

    def admit(self, x: Floats, values: Floats, violations: Floats | None) -> None:
        """Take results that belong to no batch: the user's samples, or ones that came too late."""
        if self.run is None:
            self._opening.admit(x, values, violations)
        else:
            self.evaluator.admit(x, values, violations)

    def _ask_surplus(self, run: Run, wanted: int) -> Batch:
        if run.arena.dimension > steady_state.MOST_VARIABLES:
            return run.ask_surplus(wanted)
        self._surplus = self._surplus or steady_state.SteadyState(run)
        return self._surplus.ask()

    def _ask_opening(self, wanted: int) -> Batch | None:
        if self._is_planned:
            return self._opening.ask_surplus(wanted) if self._is_opening else None
        design = self.design
        needs_sample = design is None or isinstance(design.workflow.initialisation, FromSample)
        batch = self._opening.plan(self._x0, sample=needs_sample, probes=design is None)
        self._is_planned, self._is_opening = True, batch is not None
        return batch

    def _begin(self) -> Run:
        opening, model, controller = self._opening, self._model, None
        if self.design is None:
            assert model is not None
            self.design = design_from(opening, model, self.workers, self._noisy, self._notes)
        if model is not None and self.design.controlled:
            context = opening.situation(self.design.features, self.workers, self._noisy).context()
            controller = Controller(model, self.design.workflow, context)
        self.run = Run(
            self.design.workflow,
            self.evaluator,
            self._run_seed,
            sample=opening.sample,
            controller=controller,
            workers=self.workers,
        )
        return self.run
