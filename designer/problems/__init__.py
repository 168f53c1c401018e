"""Problems to train and test on. Importing this package compiles nothing; its submodules do."""

from designer.problems.problem import Problem

__all__ = ["Problem"]
