"""Mutations: differential ones with fixed or self-adapting scale factors, and genetic ones."""

# ruff: noqa: F401, I001
from modular_ec.modules.mutation import differential, genetic, adaptive, ensembles
