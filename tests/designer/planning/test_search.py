import heapq
from dataclasses import replace

import numpy as np
import psutil
import pytest

from designer.planning import Operator, Outcome, Task, plan
from designer.planning.arrays import INFINITE
from designer.planning.heuristics import HEURISTICS, LISTS, prepare, restricted
from designer.planning.limits import MEGABYTE, Limits
from designer.planning.memo import empty_memo
from designer.planning.open_lists import STATISTICS, insert
from designer.planning.planner import load_kernels
from designer.planning.policies import FIXED, SHIPPED_DOMAINS, Policy
from designer.planning.search import Search


def successors(task, state):
    for operator in task.operators:
        if set(operator.conditions) <= set(state):
            changes = {task.variable_of[fact]: fact for fact in operator.effects}
            yield operator, tuple(changes.get(v, fact) for v, fact in enumerate(state))


def is_solvable(task):
    seen, layer = set(), {task.initial}
    while layer:
        seen |= layer
        layer = {after for state in layer for _, after in successors(task, state)} - seen
    return any(set(task.goals) <= set(state) for state in seen)


def test_every_policy_agrees_with_breadth_first_search(random_task):
    outcomes = []
    for seed in range(30):
        task = random_task(seed, costs=(0, 1, 2), operators=18)
        for policy in [*FIXED, "rovers"]:
            result = plan(task, policy=policy)
            outcomes.append(result.outcome)
            if result.outcome == Outcome.GAVE_UP:
                assert policy in ("cg", "cea")
            else:
                assert result.outcome == (Outcome.SOLVED if is_solvable(task) else Outcome.UNSOLVABLE)
    assert set(outcomes) == {Outcome.SOLVED, Outcome.UNSOLVABLE, Outcome.GAVE_UP}


def test_steps_and_statistics_follow_a_plain_search(random_task):
    compared = 0
    for seed in range(40):
        task = random_task(seed, costs=range(1, 10**4), variables=6)
        search, generator = Search(task), np.random.default_rng(seed)
        lists, seen, closed = [[] for _ in HEURISTICS], set(), set()
        fresh = [task.initial]
        search.start()
        while not search.is_over and search.steps < 40:
            for state in (state for state in fresh if state not in seen):
                seen.add(state)
                probe = Search(replace(task, initial=state), search.space.heuristics)
                probe.start()
                for entries, value in zip(lists, probe.best_values(), strict=True):
                    if value != INFINITE:
                        heapq.heappush(entries, (value, len(seen), state))
            for entries, row in zip(lists, search.statistics(), strict=True):
                values = [value for value, _, _ in entries] or [0]
                expected = np.mean(values), max(values), min(values), len(entries), np.var(values)
                assert row == pytest.approx(expected, abs=1e-4)
            assert (search.states, search.expansions) == (len(seen), len(closed))
            k = generator.choice([k for k in range(LISTS) if lists[k]])
            *_, state = heapq.heappop(lists[k])
            fresh = [after for _, after in successors(task, state)]
            closed.add(state)
            search.advance(np.array([k]))
            assert search.is_solved == (set(task.goals) <= set(state))
            compared += 1
    assert compared > 100


def test_a_cheaper_way_to_a_seen_state_becomes_the_plan():
    operators = Operator("fly", (0,), (1,), 9), Operator("walk", (0,), (1,), 2)
    result = plan(Task((2,), (0,), (1,), operators))
    assert (result.actions, result.cost) == (["(walk)"], 2)


def test_a_goal_that_holds_at_the_start_has_the_empty_plan():
    result = plan(Task((2,), (0,), (0,), ()))
    assert (result.outcome, result.actions, result.cost) == (Outcome.SOLVED, [], 0)


def test_a_plan_that_does_not_replay_is_never_given_out():
    task = Task((3,), (0,), (2,), (Operator("a", (0,), (1,), 1), Operator("b", (1,), (2,), 1)))
    search = Search(task)
    FIXED["alternation"].drive(search)
    assert search.plan() == list(task.operators)
    for wrong in (task.operators[::-1], (task.operators[0], Operator("b", (1,), (0,), 1))):
        search.task = replace(task, operators=wrong)
        with pytest.raises(RuntimeError, match="no valid plan"):
            search.plan()


def test_each_state_is_stored_once_while_the_store_grows(switches):
    result = plan(switches(12))
    assert result.outcome == Outcome.UNSOLVABLE
    assert result.states == result.expansions == 3 * 2**12


def test_states_of_several_words_are_told_apart():
    count = 150
    steps = [Operator(f"light l{v}", (2 * v - 1,) if v else (), (2 * v + 1,), 1) for v in range(count)]
    result = plan(Task((2,) * count, tuple(range(0, 2 * count, 2)), (2 * count - 1,), tuple(steps)))
    assert result.actions == [f"(light l{v})" for v in range(count)]


def test_a_memo_changes_no_result(random_task):
    memo = empty_memo(64)
    for seed in range(15):
        task = random_task(seed, operators=24)
        heuristics = prepare(task, HEURISTICS, Limits())
        for policy in FIXED.values():
            search = Search(task, restricted(heuristics, policy.heuristics), memo=memo)
            policy.drive(search)
            alone = plan(task, policy=policy)
            assert (search.steps, search.states) == (alone.steps, alone.states)
    assert memo.digests.any()


@pytest.mark.parametrize("policy", ["alternation", "random", "cg", *SHIPPED_DOMAINS])
def test_the_step_limit_is_exact(switches, policy):
    result = plan(switches(12), policy=policy, step_limit=1237)
    assert (result.outcome, result.steps, result.actions) == (Outcome.OUT_OF_STEPS, 1237, None)


def test_an_endless_search_ends_at_the_time_limit(switches):
    assert plan(switches(40), time_limit=0.2).outcome == Outcome.OUT_OF_TIME


def test_an_endless_search_ends_at_the_memory_limit(switches):
    load_kernels()
    limit = psutil.Process().memory_info().rss / MEGABYTE + 20
    result = plan(switches(40), policy="add", memory_limit=limit)
    assert result.outcome == Outcome.OUT_OF_MEMORY
    assert result.states > 10_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_limit": 0}, "time limit must be above 0"),
        ({"memory_limit": float("nan")}, "memory limit must be above 0"),
        ({"step_limit": 0}, "step limit must be a whole number"),
        ({"policy": "lmcut"}, "one of alternation, random, ff"),
    ],
)
def test_bad_options_are_named(switches, options, message):
    with pytest.raises(ValueError, match=message):
        plan(switches(1), **options)


class TrappedPath(Search):
    """A path of n moves to the goal. Each place on it also has a door into a trap of 2 ** n states.

    The heuristics are tables. At each depth one of them prefers the path, and the others the door. That one
    also has the least value. All of them find the inside of the trap best of all.
    """

    def __init__(self, n):
        self.n, self.rated = n, 1
        trap, first_switch = n + 1, n + 2
        moves = [Operator(f"go p{depth}", (depth,), (depth + 1,), 1) for depth in range(n)]
        off = range(first_switch, first_switch + 2 * n, 2)
        # Each door sets a switch of its own, so that it leads to a state of its own.
        doors = [Operator(f"fall p{depth}", (depth,), (trap, off[depth] + 1), 1) for depth in range(n)]
        flips = [Operator(f"flip s{fact}", (trap,), (fact,), 1) for low in off for fact in (low, low + 1)]
        task = Task((n + 2,) + (2,) * n, (0, *off), (n,), (*moves, *doors, *flips))
        super().__init__(task, prepare(task, [], Limits()))
        for k in range(LISTS):
            insert(self.space.lists, k, 4 * n + 8, 0)

    def value(self, k, operator):
        kind, depth = divmod(operator, self.n)
        if kind > 1:
            return 0
        on_path, at_door = (0, 3) if k == depth // 2 % LISTS else (2, 1)
        return 4 * (self.n - depth) + (at_door if kind else on_path)

    def advance(self, schedule):
        for step in np.split(schedule, max(len(schedule), 1)):
            super().advance(step)
            for state in range(self.rated, self.states):
                for k in range(LISTS):
                    value = self.value(k, int(self.space.states.nodes[state]["operator"]))
                    insert(self.space.lists, k, value, state)
            self.rated = self.states
            if self.is_over:
                break


class LeastMinimum(Policy):
    def schedules(self, search, generator):
        while True:
            yield search.statistics()[:, STATISTICS.index("minimum")].argmin(keepdims=True)


@pytest.mark.parametrize("n", [4, 6, 8])
def test_a_state_aware_policy_needs_exponentially_fewer_expansions(n):
    def expansions(policy):
        search = TrappedPath(n)
        policy.drive(search)
        assert len(search.plan()) == n
        return search.expansions

    assert expansions(LeastMinimum()) == n + 1
    for name in (*HEURISTICS, "alternation"):
        assert expansions(FIXED[name]) >= 2**n
