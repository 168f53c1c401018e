"""The built-in modules. Importing a file registers its variants; the order here numbers them."""

# ruff: noqa: F401, I001
from modular_ec.modules import initialisation, niching, sizes, mutation, crossover, update
from modular_ec.modules import boundary, selection, restart, reduction, sharing, strategy_sets
