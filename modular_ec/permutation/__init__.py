"""Adaptive local search on orders, for one objective or several (Blot et al., 2018)."""
