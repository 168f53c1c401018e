"""Adapters through which other libraries use the optimiser."""
