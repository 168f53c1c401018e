"""Modular-EC: the modules that optimisers are made of, their grammar, and the engine that runs them."""

from modular_ec.evaluator import Evaluator
from modular_ec.parameters import Choice, Range
from modular_ec.presets import preset
from modular_ec.run import Run
from modular_ec.space import Space
from modular_ec.workflow import Workflow

__all__ = ["Choice", "Evaluator", "Range", "Run", "Space", "Workflow", "preset"]
