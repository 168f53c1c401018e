"""The search for one objective in a box: sample, design, run."""

from collections.abc import Sequence

import numpy as np

from designer import descents, steady_state
from designer.categories import CategorySweeps
from designer.designs import Design, design_from
from designer.opening import Opening
from designer.policies.controller import Controller
from designer.policies.model import Model
from designer.search import Search
from modular_ec import Evaluator, Run
from modular_ec.compiled import Floats
from modular_ec.modules.initialisation import FromSample
from modular_ec.run import Batch


class DesignedSearch(Search):
    """A `design` of None is filled in when the run begins.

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
        opening_seed, self._run_seed, own_seed = np.random.SeedSequence(seed).spawn(3)
        super().__init__(evaluator, own_seed, workers)
        self.evaluator, self.design = evaluator, design
        self._model, self._x0, self._noisy, self._notes = model, x0, noisy, notes
        self._opening = Opening(evaluator, np.random.default_rng(opening_seed))
        self._sweeps = CategorySweeps(categorical_axes, self.generator) if categorical_axes else None
        axes = np.flatnonzero(evaluator.space.grid == 0)
        self._descents = descents.Descents(axes) if 0 < len(axes) <= descents.MOST_VARIABLES else None
        self._surplus: steady_state.SteadyState | None = None
        self._is_planned = self._is_opening = False

    def ask(self, wanted: int) -> Batch | None:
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

    def note_stagnation(self) -> None:
        """A collapsed population may have no restart of its own."""
        if self.run is not None:
            for branch, share in zip(self.run.branches, self.run.shares, strict=True):
                branch.converged |= branch.is_population and share > 0 and branch.has_converged()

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
        run = self.run
        leader = run.arena.leader
        run.tell(batch, values, violations, repeats)
        if self._sweeps is not None:
            self._sweeps.tell(batch, run, leader)
        if self._surplus is not None:
            self._surplus.tell(batch, values, violations)
        if constraints is not None and self._descents is not None:
            self._descents.tell(batch, run, values, constraints)

    def admit(self, x: Floats, values: Floats, violations: Floats | None) -> None:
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
        self.has_begun = True
        return self.run
