"""The "other update" modules: swarms, evolution strategies and local searches."""

# ruff: noqa: F401, I001
from modular_ec.modules.update import swarm, strategies, local
