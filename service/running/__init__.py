"""Optimising an external program or a named function, in a folder from which the run can be resumed."""
