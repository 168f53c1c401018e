import pickle
import re

import numpy as np
import pytest

from modular_ec import Evaluator, Run, Space, Workflow, catalogue
from modular_ec.grammar import LONGEST_WORKFLOW, Position
from modular_ec.module import Role

LETTERS = dict(zip(Role, "INSmxXMpeqlBdgrKHRFPTE", strict=True))

# The grammar again, written independently as regular expressions over one letter for each role.
CORE = "(mxBd|XMBg|pBr)"
ALONE = f"(S{CORE}(RF)?[PT]?|SeBr[PT]?|(Sq|l)T?)E"
AMONG_OTHERS = f"(S{CORE}(H?(RF)?[PT]?|K(RF[PT]?)?)|SeBrH?[PT]?|(Sq|l)H?T?)E"


def is_legal(modules):
    letters = "".join(LETTERS[module.role] for module in modules)
    if letters.startswith("IN"):
        return bool(re.fullmatch(f"IN({AMONG_OTHERS}){{{modules[1].branches}}}", letters))
    return bool(re.fullmatch(f"I{ALONE}", letters))


def is_accepted(modules):
    try:
        Workflow(modules)
    except ValueError:
        return False
    return True


def sampled_under_the_mask(generator):
    """A role first and then one of its modules, so that rare roles turn up often."""
    position, modules = Position(), []
    while not position.is_complete:
        role = generator.choice(sorted(position.allowed()))
        modules.append(
            generator.choice([each for each in catalogue.legal_next(position) if each.role == role])
        )
        position = position.after(modules[-1])
    return modules


def test_a_thousand_workflows_sampled_under_the_mask_are_valid_and_run():
    generator = np.random.default_rng(0)
    for seed in range(1000):
        modules = sampled_under_the_mask(generator)
        assert is_legal(modules) and len(modules) <= LONGEST_WORKFLOW
        workflow, seen = Workflow(modules), []
        assert Workflow.from_json(workflow.to_json()) == workflow

        def objective(x, seen=seen):
            seen.append(x)
            return np.abs(x - 1.5).sum(axis=1)

        evaluator = Evaluator(Space([(1, 4)] * (1 + seed % 5)), 900)
        Run(workflow, evaluator, seed).finish(objective)
        x = np.vstack(seen)
        assert len(x) == 900 and x.min() >= 1 and x.max() <= 4, workflow
        assert evaluator.best_value == np.abs(x - 1.5).sum(axis=1).min()


def test_the_validator_and_the_mask_agree_with_the_written_grammar_on_damaged_workflows():
    generator, everything = np.random.default_rng(1), catalogue.modules()
    by_role = [[module for module in everything if module.role is role] for role in Role]
    verdicts = []
    for _ in range(6000):
        modules = sampled_under_the_mask(generator)
        start = generator.integers(len(modules))
        inserted = [
            generator.choice(by_role[generator.integers(len(Role))]) for _ in range(generator.integers(2))
        ]
        modules[start : start + generator.integers(2)] = inserted
        position, passes_the_mask = Position(), True
        for module in modules:
            if not (passes_the_mask := module in catalogue.legal_next(position)):
                break
            position = position.after(module)
        verdicts.append(is_legal(modules))
        assert verdicts[-1] == is_accepted(modules) == (passes_the_mask and position.is_complete), modules
    assert 0.2 < np.mean(verdicts) < 0.6


def test_the_boundary_set_does_not_open_other_families_selections():
    boundary_set = next(each for each in catalogue.modules() if each.role is Role.BOUNDARY and each.members)
    assert is_accepted(["uniform", "size_50", "pso", boundary_set, "replace_all", "end"])
    assert not is_accepted(["uniform", "size_50", "pso", boundary_set, "crowding", "end"])


def test_the_catalogue_lists_what_may_follow_a_module():
    successors = {entry["name"]: entry["successors"] for entry in catalogue.entries()}
    assert successors["linear_reduction"] == ["final_5", "final_10", "final_20"]
    assert successors["ipop"] == ["end"]
    assert "binomial" in successors["rand_1"] and "sbx" not in successors["rand_1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1, "modules": []}', "expected initialisation"),
        (
            '{"version": 1, "modules": ["uniform", "size_50", "pso", "clip"]}',
            "stops early; expected replacement",
        ),
        ('{"version": 1, "modules": ["uniform", "clip"]}', "'clip' .* position 1"),
        ('{"version": 1, "modules": ["uniform", "nelder_mead", "end", "end"]}', "follows the last 'end'"),
        ('{"version": 1, "modules": ["unifrom"]}', "did you mean uniform"),
        ('{"version": 1, "modules": [7]}', "a module is a name"),
        (
            '{"version": 1, "modules": [{"name": "rand_1", "parameters": {"F": 3}}]}',
            "rand_1: F must be .* not 3",
        ),
        ('{"version": 1, "modules": [{"name": "rand_1", "parameters": {"self": 1}}]}', "no parameter 'self'"),
        ('{"version": 2, "modules": []}', "version 2"),
        ('{"modules": []}', "version"),
        ("[]", "an object"),
    ],
)
def test_a_bad_workflow_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Workflow.from_json(text)


def test_a_version_1_workflow_opens_with_its_pinned_parameters():
    text = """{"version": 1, "modules": ["uniform", "size_50", {"name": "rand_1", "parameters": {"F": 0.7}},
               "binomial", "clip", "one_to_one", "end"]}"""
    tree = "uniform\n└── size_50 → rand_1(F=0.7) → binomial → clip → one_to_one"
    assert Workflow.from_json(text).tree() == tree


def test_a_workflow_can_be_sent_to_another_process():
    workflow = Workflow("uniform size_log rand_1+best_1 binomial clip one_to_one end")
    assert pickle.loads(pickle.dumps(workflow)) == workflow
