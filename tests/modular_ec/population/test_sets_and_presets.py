from itertools import product

import numpy as np
import pytest

from modular_ec import Evaluator, Run, Space, Workflow, catalogue, preset
from modular_ec.evaluator import FAILED
from modular_ec.module import Role
from modular_ec.parameters import Choice, Range
from modular_ec.presets import PRESETS

SETS = [module for module in catalogue.modules() if module.members]
CORES = {
    Role.DE_MUTATION: "* binomial clip one_to_one",
    Role.DE_CROSSOVER: "rand_1 * clip one_to_one",
    Role.GA_MUTATION: "sbx * clip ranking",
    Role.GA_CROSSOVER: "* random_reset clip ranking",
    Role.SWARM: "* clip replace_all",
    Role.BOUNDARY: "rand_1 binomial * one_to_one",
}


def sphere(x):
    return ((x - 1) ** 2).sum(axis=1)


def workflow_with(module):
    names = f"uniform size_4log {CORES[module.role]} end".split()
    return Workflow(module if name == "*" else name for name in names)


def test_the_43_sets_are_distinct_and_fit_a_controller():
    assert len(SETS) == len({frozenset(each.members) for each in SETS}) == 43
    for each in SETS:
        assert each.controllable
        assert {(member.role, member.type_name) for member in each.members} == {(each.role, each.type_name)}
        assert each.parameters[0] == Choice("op", tuple(member.name for member in each.members))
        assert all(isinstance(parameter, Range) for parameter in each.parameters[1:])
        assert len(each.parameters) - 1 == sum(len(member.parameters) for member in each.members) <= 12


@pytest.mark.parametrize("strategy_set", SETS, ids=lambda each: each.name)
def test_a_set_pinned_to_a_member_is_that_member_with_its_own_parameters(strategy_set, best_value):
    for member in strategy_set.members:
        own = {each.name: 0.4 * each.low + 0.6 * each.high for each in member.parameters}
        pinned = strategy_set(op=member.name, **{f"{member.name}.{key}": value for key, value in own.items()})
        alone, in_set = (best_value(workflow_with(each), sphere, 4, 400) for each in (member(**own), pinned))
        assert alone == in_set


def test_a_set_left_alone_draws_its_members_evenly(branch_of):
    branch = branch_of("rand_1 binomial clip+redraw+wrap+reflect+halving one_to_one", np.zeros((4, 1)))
    settings = branch.settings[branch.boundary]
    names = [branch.boundary.choose(branch, settings)[0].name for _ in range(2000)]
    np.testing.assert_allclose(np.unique(names, return_counts=True)[1], [400] * 5, atol=60)


def test_the_boundary_set_opens_no_other_familys_selection():
    with pytest.raises(ValueError, match="'crowding'"):
        Workflow("uniform size_50 pso clip+redraw+wrap+reflect+halving crowding end")


@pytest.mark.parametrize("dimension", [1, 3])
def test_any_mutation_goes_with_any_crossover_on_four_members_that_may_fail(dimension, branch_of):
    mutations, crossovers = (
        [each.name for each in catalogue.modules() if each.role is role and not each.members]
        for role in (Role.DE_MUTATION, Role.DE_CROSSOVER)
    )
    generator = np.random.default_rng(0)
    for mutation, crossover in product(mutations, crossovers):
        branch = branch_of(f"{mutation} {crossover} halving one_to_one", generator.random((4, dimension)))
        for _ in range(10):
            x = branch.ask()
            assert x.shape == (4, dimension)
            assert ((x >= 0) & (x <= 1)).all(), (mutation, crossover)
            assert not np.shares_memory(x, branch.x)
            branch.tell(cost := np.where(x[:, 0] > 0.6, FAILED, x[:, 0]), cost.argmin())


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_solves_a_sphere_in_an_uneven_box_that_excludes_the_origin(name):
    low, width = np.array([100.0, -9.0, 1e-3]), np.array([50.0, 2.0, 1e-3])
    evaluator = Evaluator(Space(np.column_stack([low, low + width])), 300 if name == "lq-CMA-ES" else 5000)
    Run(preset(name), evaluator, 0).finish(lambda x: (((x - low) / width - 0.3) ** 2).sum(axis=1))
    assert evaluator.best_value < 1e-4  # as many uniform points reach about 1e-3


def test_a_preset_is_found_in_any_letter_case_and_a_wrong_name_lists_them():
    assert preset("l-shade") == Workflow(PRESETS["L-SHADE"])
    with pytest.raises(ValueError, match=r"unknown preset 'shady'.*GA, PSO.*lq-CMA-ES"):
        preset("shady")
