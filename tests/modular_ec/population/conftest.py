import numpy as np
import pytest

from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.module import Role


@pytest.fixture
def branch_of():
    """A branch with this core, begun from the given members. Costs default to the row numbers."""

    def make(core, x, cost=None, seed=0, **pinned):
        x = np.array(x, float)
        cost = np.arange(len(x), dtype=float) if cost is None else np.array(cost, float)
        items = [
            {"name": name, "parameters": pinned.get(name, {})}
            for name in f"uniform size_50 {core} end".split()
        ]
        evaluator = Evaluator(Space([(0, 1)] * x.shape[1]), 10**6)
        evaluator.admit(x, cost)
        branch = Run(Workflow(items), evaluator, seed).branches[0]
        branch.size = branch.launch_size = len(x)
        branch.begin(x, cost, 0.2)
        return branch

    return make


@pytest.fixture
def vary():
    """Call a branch's operator of this role by itself. Returns its points and its state."""

    def call(branch, role, x=None, state=None, **settings):
        operator = next(each for each in branch.operators if each.role is Role(role))
        state = operator.start(branch) if state is None else state
        x = branch.x if x is None else x
        return operator.vary(branch, state, x, operator.default_settings() | settings), state

    return call


@pytest.fixture
def best_value():
    def run(workflow, objective, dimension, budget, seed=0):
        evaluator = Evaluator(Space([(-5, 5)] * dimension), budget)
        Run(workflow, evaluator, seed).finish(objective)
        return evaluator.best_value

    return run
