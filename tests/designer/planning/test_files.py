import tarfile
from dataclasses import replace

import psutil
import pytest

from designer.planning import Operator, Outcome, plan, read_pddl, read_sas
from designer.planning.limits import MEGABYTE
from designer.planning.policies import SHIPPED_DOMAINS, default_policy
from designer.planning.problems import problems_in

SAS = """begin_version
3
end_version
begin_metric
1
end_metric
2
begin_variable
var0
-1
2
Atom open(door)
NegatedAtom open(door)
end_variable
begin_variable
var1
-1
3
Atom in(hall)
Atom in(yard)
<none of those>
end_variable
1
begin_mutex_group
2
1 0
1 1
end_mutex_group
begin_state
1
0
end_state
begin_goal
1
1 1
end_goal
2
begin_operator
push door
0
1
0 0 -1 0
4
end_operator
begin_operator
leave hall
1
0 0
1
0 1 0 1
0
end_operator
0
"""


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


@pytest.fixture
def edited(courier, saved):
    """The courier's domain and ring problem, with one replacement in both."""

    def edit(old, new):
        return [
            saved(name, (courier / name).read_text().replace(old, new))
            for name in ("domain.pddl", "ring.pddl")
        ]

    return edit


def is_accepted_by_unified_planning(domain, problem, actions):
    reader = pytest.importorskip("unified_planning.io").PDDLReader()
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus

    parsed = reader.parse_problem(str(domain), str(problem))
    verdict = SequentialPlanValidator().validate(parsed, reader.parse_plan_string(parsed, "\n".join(actions)))
    return verdict.status == ValidationResultStatus.VALID


def test_a_sas_file_is_read_in_full(saved):
    task = read_sas(saved("door.sas", SAS))
    assert (task.sizes, task.initial, task.goals) == ((2, 3), (1, 2), (3,))
    assert task.operators == (Operator("push door", (), (0,), 4), Operator("leave hall", (0, 2), (3,), 0))
    assert task.vocabulary == {"open", "in", "push", "leave"}


def test_without_a_metric_every_action_costs_one(saved):
    assert plan(saved("door.sas", SAS.replace("begin_metric\n1", "begin_metric\n0"))).cost == 2


def test_a_byte_order_mark_windows_line_ends_and_empty_lines_change_nothing(saved):
    messy = "\ufeff" + SAS.replace("\n", " \r\n\r\n")
    assert read_sas(saved("messy.sas", messy)) == read_sas(saved("door.sas", SAS))


def test_a_sas_file_that_ends_at_any_line_is_called_truncated(saved):
    lines = SAS.splitlines(keepends=True)
    for count in range(len(lines)):
        with pytest.raises(ValueError, match=f"truncated: it ends after line {count},"):
            read_sas(saved("cut.sas", "".join(lines[:count])))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("begin_version", "(define (domain", "no SAS file"),
        ("begin_version\n3", "begin_version\n2", "version 2 of the format"),
        ("var1\n-1", "var1\n0", "axioms are not supported"),
        ("0\nend_operator\n0\n", "0\nend_operator\n1\n", "axioms are not supported"),
        ("0 1 0 1", "1 0 0 1 0 1", r"conditional effects are not supported, and \(leave hall\)"),
        ("0 1 0 1", "0 1 0", "line 50: expected an effect"),
        ("0 1 0 1", "0 1 0 3", "line 50: variable 1 has no value 3"),
        ("0 1 0 1", "0 -1 0 1", "there is no variable -1"),
        ("0 1 0 1", "0 0 1 1", "leave hall names two values of one variable"),
        ("4\nend_operator", "-4\nend_operator", "cost must not be negative"),
        ("4\nend_operator", "4.5\nend_operator", "expected an operator's cost, found '4.5'"),
        ("4\nend_operator", f"{2**31}\nend_operator", "the limit is 2147483647"),
    ],
)
def test_a_fault_in_a_sas_file_is_named(saved, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_sas(saved("bad.sas", SAS.replace(old, new)))


def test_an_independent_validator_accepts_the_plan_and_not_a_part_of_it(courier):
    files = courier / "domain.pddl", courier / "ring.pddl"
    actions = plan(*files).actions
    assert is_accepted_by_unified_planning(*files, actions)
    assert not is_accepted_by_unified_planning(*files, actions[1:])


@pytest.mark.parametrize(
    ("domain", "problem"),
    [
        ("barman", "prob11"),
        ("blocksworld", "prob9"),
        ("childsnack", "prob11"),
        ("rovers", "prob14"),
        ("sokoban", "p3-microban-sequential"),
        ("visitall", "prob11"),
    ],
)
def test_published_domains_get_their_policy_and_valid_plans(published_data, tmp_path, domain, problem):
    names = f"{domain}/domain.pddl", f"{domain}/train/{problem}.pddl"
    with tarfile.open(published_data / f"{domain}.tar.xz") as archive:
        archive.extractall(tmp_path, map(archive.getmember, names), filter="data")
    files = [tmp_path / name for name in names]
    result = plan(*files)
    assert result.policy == domain
    assert is_accepted_by_unified_planning(*files, result.actions)
    assert default_policy(read_sas(published_data / "sas" / f"{domain}-{problem}.sas")).name == domain


def test_the_default_policy_goes_by_the_domains_name_or_else_by_the_names_in_the_task(saved):
    task = read_sas(saved("door.sas", SAS))
    assert default_policy(task).name == "alternation"
    for name, domain in SHIPPED_DOMAINS.items():
        assert default_policy(replace(task, domain=domain)).name == name
    walk = replace(task, operators=(Operator("move a b", (), (), 1),))
    assert default_policy(replace(walk, predicates=frozenset({"at-robot", "visited"}))).name == "visitall"
    assert default_policy(replace(walk, predicates=frozenset({"at"}))).name == "alternation"


def test_pddl_in_capitals_with_a_byte_order_mark_gives_the_same_task(courier, saved):
    files = courier / "domain.pddl", courier / "ring.pddl"
    messy = [
        saved(path.name, "\ufeff; é\r\n" + path.read_text().upper().replace("\n", "\r\n")) for path in files
    ]
    task = read_pddl(*files)
    assert task.domain == "courier"
    assert read_pddl(*messy) == task


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(lies vase west))))", "(lies vase west)))", r"problem file.*Missing '\)'"),
        ("(parked red north)", "(parkt red north)", "Undefined predicate; Got: parkt"),
        (":typing", ":durative-actions", "Invalid requirement. Got: :durative-actions"),
        ("(define (problem ring)", "(", r"has no \(define \(problem NAME\)"),
        (
            "(parked ?v ?to)",
            "(parked ?v ?to) (forall (?x - parcel) (when (aboard ?x ?v) (lies ?x ?to)))",
            "conditional effects are not supported",
        ),
        ("(and (lies lamp north)", "(or (lies lamp north)", "axioms are not supported"),
    ],
)
def test_a_fault_in_pddl_is_named(edited, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_pddl(*edited(old, new))


def test_files_in_the_wrong_order_or_empty_are_named(courier, saved):
    with pytest.raises(ValueError, match=r"ring\.pddl defines a problem"):
        read_pddl(courier / "ring.pddl", courier / "domain.pddl")
    with pytest.raises(ValueError, match=r"nothing\.pddl is empty"):
        read_pddl(courier / "domain.pddl", saved("nothing.pddl", "\n"))


def test_strips_that_deletes_an_atom_which_may_be_false_is_no_conditional_effect(edited):
    tow = """(:action tow :parameters (?v - van ?p - place)
        :precondition (empty ?v) :effect (not (parked ?v ?p)))"""
    files = edited("(:action drive", f"{tow} (:action drive")
    assert is_accepted_by_unified_planning(*files, plan(*files).actions)


def test_limits_end_the_translator(huge_pddl):
    files, process = huge_pddl, psutil.Process()
    children = process.children()
    assert plan(*files, time_limit=0.3).outcome == Outcome.OUT_OF_TIME
    assert (
        plan(*files, memory_limit=process.memory_info().rss / MEGABYTE + 40).outcome == Outcome.OUT_OF_MEMORY
    )
    assert set(process.children()) <= set(children)


def test_a_folders_domain_is_inside_it_or_beside_it(courier, tmp_path):
    assert [(file.name, domain.name) for file, domain in problems_in(courier)] == [
        ("one-way.pddl", "domain.pddl"),
        ("ring.pddl", "domain.pddl"),
    ]
    train = tmp_path / "train"
    train.mkdir()
    with pytest.raises(ValueError, match="holds no problems"):
        problems_in(train)
    (train / "ring.pddl").write_text((courier / "ring.pddl").read_text())
    with pytest.raises(ValueError, match="no domain file"):
        problems_in(train)
    (tmp_path / "domain.pddl").write_text((courier / "domain.pddl").read_text())
    assert problems_in(train) == [(train / "ring.pddl", tmp_path / "domain.pddl")]
