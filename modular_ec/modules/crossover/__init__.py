"""Crossovers: differential ones with a fixed or self-adapting rate, and genetic ones."""

# ruff: noqa: F401, I001
from modular_ec.modules.crossover import differential, genetic, adaptive, eigenbasis
