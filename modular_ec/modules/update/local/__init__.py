"""Local searches: state machines that start from one point and end at an optimum."""

# ruff: noqa: F401, I001
from modular_ec.modules.update.local import quasi_newton, trust_region, coordinate_search, nelder_mead
