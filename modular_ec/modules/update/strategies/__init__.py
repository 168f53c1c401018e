"""Evolution strategies: the CMA-ES family, its surrogate-assisted and elitist forms, and linear-cost ones."""

# ruff: noqa: F401
from modular_ec.modules.update.strategies import cma, limited_memory, lq_cma, one_plus_one
