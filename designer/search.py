"""The whole job on arrays: sample, design, run. `minimize` and `Optimizer` are both loops over this."""

from collections.abc import Sequence

import numpy as np

from designer.designs import Design, design_from
from designer.opening import Opening
from designer.policies.controller import Controller
from designer.policies.model import ModelChoice, resolve_model
from modular_ec import Evaluator, Run, Space, Workflow, preset
from modular_ec.compiled import Floats
from modular_ec.modules.initialisation import FromSample
from modular_ec.run import Batch

DesignChoice = Design | Workflow | str | None


def resolve_design(choice: DesignChoice) -> Design | None:
    """A workflow or a preset's name runs as written, without Agent-2."""
    if isinstance(choice, str):
        choice = preset(choice)
    if isinstance(choice, Workflow):
        return Design(choice, controlled=False)
    if not isinstance(choice, Design | None):
        raise ValueError(
            f"design must be a Design, a Workflow or a preset's name, not {type(choice).__name__}"
        )
    return choice


class Search:
    """`workers` may be raised until the run begins. `design` is None until the opening has been told."""

    def __init__(
        self,
        space: Space,
        budget: int,
        seed: int,
        *,
        design: Design | None = None,
        model: ModelChoice = None,
        samples: tuple[Floats, Floats] | None = None,
        x0: Floats | None = None,
        workers: int = 1,
        notes: Sequence[str] = (),
    ) -> None:
        self.evaluator = Evaluator(space, budget)
        self.design, self.workers, self.notes = design, workers, list(notes)
        self.model = resolve_model(model) if design is None or design.controlled else None
        self.run: Run | None = None
        opening_seed, self._run_seed = np.random.SeedSequence(seed).spawn(2)
        self._opening = Opening(self.evaluator, np.random.default_rng(opening_seed))
        if not space.dimension:
            self.evaluator.budget, design, samples = 1, None, None
        if samples is not None:
            self._opening.admit(*samples)
        needs_sample = design is None or isinstance(design.workflow.initialisation, FromSample)
        self._unasked = self._opening.plan(x0, sample=needs_sample, probes=design is None)
        self._is_opening = self._unasked is not None

    @property
    def is_handed_out(self) -> bool:
        return self._unasked is None and self.evaluator.handed_out >= self.evaluator.budget

    def ask(self, wanted: int) -> Batch:
        """The next batch, of any size; if the searchers are all waiting, about `wanted` surplus points."""
        if self._unasked is not None:
            batch, self._unasked = self._unasked, None
            return batch
        if self._is_opening:
            return self._opening.ask_surplus(wanted)
        run = self.run or self._begin()
        return run.ask() or run.ask_surplus(wanted)

    def ask_round(self) -> list[Batch]:
        """Work for all workers, or [] at the end. Tell all of it before asking again."""
        if self.run is not None:
            return self.run.ask_round()
        return [] if self.is_handed_out else [self.ask(self.workers)]

    def tell(self, batch: Batch, values: Floats) -> None:
        if self.run is not None:
            self.run.tell(batch, values)
            return
        self._opening.tell(batch, values)
        if batch is self._opening.planned:
            self._is_opening = False
            if self.is_handed_out and self.evaluator.space.dimension:
                self._begin()

    def _begin(self) -> Run:
        opening, controller = self._opening, None
        if self.design is None:
            assert self.model is not None
            self.design = design_from(opening, self.model, self.workers, self.notes)
        if self.model is not None:
            context = opening.situation(self.design.features, self.workers).context()
            controller = Controller(self.model, self.design.workflow, context)
        self.run = Run(
            self.design.workflow,
            self.evaluator,
            self._run_seed,
            sample=opening.sample,
            controller=controller,
            workers=self.workers,
        )
        return self.run
