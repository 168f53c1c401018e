"""Runs this optimiser beside its peers on fixed suites, and scores the runs."""
