import csv
import json
import os
import runpy
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import designer
from service.cli import app
from service.running.attempt import Status, read_line
from service.running.children import Children
from service.running.function import Function
from service.running.program import Program
from service.running.template import Template

SQUARE = "awk -v x=$1 'BEGIN { printf \"%.17g\\n\", (x - 0.3)^2 }'"


@pytest.fixture(autouse=True)
def in_a_folder_with_a_space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text("x = [-1, 1]\n")


def shell(script, *placeholders):
    Path("model.sh").write_text(f'echo "$@" >> calls.log\n{script}\n')
    return ["--", "sh", "model.sh", *(placeholders or ["{x}"])]


def arguments(budget, *rest):
    return ["run", "--space", "space.toml", "--budget", str(budget), "--seed", "0", *rest]


def run(budget, *rest):
    return CliRunner().invoke(app, arguments(budget, *rest), catch_exceptions=False)


def answer(outcome, exit_code=0):
    assert outcome.exit_code == exit_code, outcome.stderr
    return json.loads(outcome.stdout, parse_constant=pytest.fail)


def history():
    return list(csv.DictReader(Path("space-run/history.csv").read_text().splitlines()))


def lines_of(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def attempt_of(script, timeout=60):
    with closing(Children()) as children:
        return Program(Template(shell(script)[1:], ["x"]), timeout, children)(0, {"x": 0.5})


def test_the_answer_is_the_best_call_and_the_history_holds_every_call():
    result = answer(run(40, "--report", "report.html", *shell(f"echo step 1 of 2; {SQUARE}; echo")))
    called = [float(line) for line in lines_of("calls.log")]
    assert [float(row["x"]) for row in history()] == called
    assert list(history()[0]) == ["trial", "x", "value", "status", "seconds"]
    assert result["nfev"] == len(called) == 40
    assert result["x"] == {"x": min(called, key=lambda x: abs(x - 0.3))}
    assert f"{result['fun']:.10g}" in Path("report.html").read_text()


def test_repeating_costs_nothing_and_a_larger_budget_goes_on():
    first = answer(run(12, *shell(SQUARE)))
    rows = history()
    Path("space-run/history.csv").write_text("saved;by;a;spreadsheet")
    assert answer(run(12, *shell(SQUARE))) == first
    assert answer(run(20, "--workers", "3", *shell(SQUARE)))["nfev"] == 20
    assert history()[:12] == rows
    assert len(set(lines_of("calls.log"))) == len(lines_of("calls.log")) == 20


def test_a_result_that_the_optimiser_had_not_yet_taken_is_not_paid_for_again():
    first, journal = answer(run(6, *shell(SQUARE))), Path("space-run/journal.jsonl")
    journal.write_text(journal.read_text().rpartition('"tell"')[0])
    assert answer(run(6, *shell(SQUARE))) == first
    assert len(lines_of("calls.log")) == len(history()) == 6


def test_another_run_in_the_same_folder_is_refused():
    run(5, *shell(SQUARE))
    rows = history()
    assert "another command" in run(9, *shell(SQUARE), "--fine").stderr
    assert "maximize" in run(9, "--maximize", *shell(SQUARE)).stderr
    Path("space.toml").write_text("x = [-1, 2]\n")
    assert "bounds" in run(9, *shell(SQUARE)).stderr
    assert history() == rows
    assert len(lines_of("calls.log")) == 5


def test_values_stay_single_arguments_and_the_history_is_safe_for_spreadsheets():
    choices = ["a b; touch owned", "=1+1", "$HOME {x}"]
    Path("space.toml").write_text(f"value = {{ choices = {json.dumps(choices)} }}\n")
    command = shell('echo "$#|$1|$2" >> arguments.log; echo ${#1}', "{value}", "{{{trial}}}")
    assert answer(run(9, *command))["x"] == {"value": "=1+1"}
    seen = [line.split("|") for line in lines_of("arguments.log")]
    assert sorted(each[1] for each in seen) == sorted(choices)
    assert [(each[0], each[2]) for each in seen] == [("2", "{0}"), ("2", "{1}"), ("2", "{2}")]
    assert "'=1+1" in [row["variable_value"] for row in history()]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (["--", "echo", "{x}", "{z}"], "{z} is not a variable"),
        (["--", "echo", "1"], "never uses {x}"),
        (["--", "echo", "{x}", "{"], "lone brace"),
        (["--", "./absent", "{x}"], "not found"),
        ([], "either a command"),
        (["--objective", "model"], "module:function"),
        (["--timeout", "0", "--", "echo", "{x}"], "above 0"),
        (["--design", "CMA", "--", "echo", "{x}"], "unknown preset"),
        (["--permutation", "3", "--", "echo", "{x}"], "either --space"),
        (["--directions", "min,up", "--", "echo", "{x}"], "min or max"),
        (["--directions", "min,max", "--n-objectives", "3", "--", "echo", "{x}"], "contradicts"),
        (["--n-objectives", "2", "--target", "0", "--", "echo", "{x}"], "one objective"),
        (["--report", "absent/r.html", "--", "echo", "{x}"], "does not exist"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(rest, cause):
    outcome = run(5, *rest)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert cause in outcome.stderr
    assert not Path("space-run").exists()


@pytest.mark.parametrize(
    ("line", "value"), [("-2", -2), ("+.5E1", 5), ("1.5D-03", 0.0015), ('{"value": 3, "note": "a"}', 3)]
)
def test_a_line_that_is_one_value_is_read(line, value):
    assert read_line(line)[:2] == (Status.OK, value)


@pytest.mark.parametrize(
    "line",
    [
        *[
            "",
            "1 2",
            "loss 3",
            "1,5",
            "1_0",
            "[1]",
            "true",
            '{"loss": 1}',
            '{"value": "1"}',
            '{"value": true}',
        ],
        *['{"value": 1, "constraint": [1]}', '{"value": 1, "constraints": [true]}'],
    ],
)
def test_no_value_is_guessed(line):
    assert read_line(line).status is Status.NO_VALUE


def test_a_small_negative_number_does_not_look_like_an_option():
    assert Template(["echo", "{x}", "{on}"], ["x", "on"]).fill(0, {"x": -1e-5, "on": True})[1:] == [
        "-0.00001",
        "true",
    ]


def test_a_value_before_a_bad_exit_does_not_count():
    assert attempt_of("echo 1; exit 3").status is Status.CRASHED


def test_a_chatty_program_is_read_to_its_end():
    assert (
        attempt_of("yes noise | head -c 9000000; yes | head -c 9000000 >&2; printf '\\n9%%\\r7'").value == 7
    )
    assert attempt_of("head -c 3000000 /dev/zero | tr '\\0' 0").status is Status.NO_VALUE


@pytest.mark.parametrize(
    ("ending", "timeout", "status"), [("wait", 1, Status.TIMEOUT), ("echo 1", 60, Status.OK)]
)
def test_a_program_s_own_children_end_with_it(ending, timeout, status):
    assert attempt_of(f"sleep 300 & echo $! > pid; {ending}", timeout).status is status
    wait_until(lambda: not is_alive(lines_of("pid")[0]))


def test_an_overrunning_program_may_tidy_up_but_not_refuse_to_end():
    script = "trap 'touch tidied' TERM; echo 1; for i in $(seq 300); do sleep 1 & wait; done; touch survived"
    assert attempt_of(script, timeout=0.5).status is Status.TIMEOUT
    assert Path("tidied").exists()
    assert not Path("survived").exists()


def test_a_program_that_always_fails_stops_early_and_leaves_the_budget_whole():
    outcome = run(500, *shell("echo no licence >&2; exit 3"))
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert "no licence" in outcome.stderr
    assert len(lines_of("calls.log")) == 10
    assert answer(run(4, *shell(SQUARE), "--mended"))["nfail"] == 0


def test_quick_failures_do_not_end_a_slow_evaluation_that_works():
    script = (
        "[ $2 = 0 ] || exit 1; until [ $(wc -l < calls.log) -gt 10 ]; do sleep 0.05; done; sleep 0.3; echo 5"
    )
    result = answer(run(15, "--workers", "2", *shell(script, "{x}", "{trial}")))
    assert (result["fun"], result["nfev"], result["nfail"]) == (5, 15, 14)


def test_no_finite_value_is_a_failure_in_strict_json():
    result = answer(run(3, *shell("echo nan")), exit_code=1)
    assert (result["x"], result["fun"], result["success"]) == (None, None, False)


def test_constraints_failures_and_maximisation_reach_the_history_and_a_later_run():
    script = """[ $2 = 0 ] && exit 1
    awk -v x=$1 'BEGIN { printf "{\\"value\\": %.17g, \\"constraints\\": [%.17g]}", x, x - 0.5 }'"""
    command = shell(script, "{x}", "{trial}")
    result = answer(run(30, "--maximize", *command))
    failed, *rows = history()
    assert [failed[key] for key in ("value", "status", "constraint_1")] == ["", "crashed", ""]
    assert result["fun"] == max(float(row["x"]) for row in rows if float(row["constraint_1"]) <= 0)
    later = answer(run(3, "--maximize", "-o", "later", "--samples", "space-run/history.csv", *command))
    assert result["fun"] <= later["fun"] <= 0.5


def test_a_target_or_a_time_limit_ends_the_run():
    assert "target" in answer(run(500, "--target", "0.05", *shell(SQUARE)))["message"]
    assert [float(row["value"]) <= 0.05 for row in history()].index(True) == len(history()) - 1
    assert "time limit" in answer(run(9000, "--time-limit", "0.1", *shell(SQUARE)))["message"]


def test_a_design_file_is_run_as_written():
    plan = designer.minimize(sum, [(-1, 1)], budget=30, seed=0, design="DE").design
    Path("plan.json").write_text(plan.to_json())
    assert answer(run(30, "--design", "plan.json", *shell(SQUARE)))["workflow"] == plan.workflow.to_dict()


def test_a_function_may_print_raise_and_overrun():
    Path("model.py").write_text(
        "import time\n"
        "log = open('model.log', 'a')\n"
        "def loss(point):\n"
        "    print(point, file=log)\n"
        "    print('chatter')\n"
        "    time.sleep(300 * (point['x'] == 9))\n"
        "    return 1 / point['x'], [-1]\n"
    )
    result = answer(run(3, "--objective", "model:loss"))
    assert result["fun"] == 1 / result["x"]["x"]
    assert len(lines_of("model.log")) == 3
    with closing(Children()) as children:
        function = Function("model:loss", 1, children)
        assert "ZeroDivisionError" in function(0, {"x": 0}).complaint
        assert function(1, {"x": 9}).status is Status.TIMEOUT
        assert function(2, {"x": 4})[:3] == (Status.OK, 0.25, [-1])
    assert "no attribute 'absent'" in run(3, "--objective", "model:absent").stderr


@pytest.mark.parametrize(
    "line", ["1 -2", "1,\t-2.0", "1;-2D0", "[1, -2]", '{"value": [1, -2]}', '{"values": [1, -2]}']
)
def test_a_line_of_several_values_is_read(line):
    assert read_line(line, 2)[:2] == (Status.OK, [1, -2])


@pytest.mark.parametrize(
    ("line", "status"),
    [
        *((line, Status.NO_VALUE) for line in ["1", "1 2 3", "1,5 2,5", "1,,2", "a 1 2", "[[1, 2]]", "[]"]),
        *((line, Status.NOT_FINITE) for line in ["nan", "1 inf", "[1, null]", '{"value": null}']),
    ],
)
def test_no_several_values_are_guessed(line, status):
    assert read_line(line, 2).status is status


def test_several_objectives_reach_the_answer_the_history_the_report_and_a_later_run():
    Path("space.toml").write_text("seconds = { type = 'integer', low = 0, high = 9 }\n")
    command = shell("[ $1 = 2 ] && exit 1; echo $1 $(($1 * (10 - $1)))", "{seconds}")
    first = answer(run(4, "--directions", "min,max", *command))
    result = answer(run(50, "--directions", "min,max", "--report", "report.html", *command))
    assert (first["nfev"], result["nfev"], len(lines_of("calls.log"))) == (4, 10, 10)
    assert result["x"] == [{"seconds": n} for n in (0, 1, 3, 4, 5)]
    assert result["fun"] == [[0, 0], [1, 9], [3, 21], [4, 24], [5, 25]]
    rows = {row["variable_seconds"]: (row["value_1"], row["value_2"]) for row in history()}
    assert (rows["7"], rows["2"]) == (("7.0", "21.0"), ("", ""))
    assert Path("report.html").read_text().count("<circle") == 5
    options = ["--directions", "min,max", "-o", "later", "--samples", "space-run/history.csv"]
    later = answer(run(5, *options, "--front-size", "2", *command))
    assert (later["nfev"], later["fun"]) == (0, [[0, 0], [5, 25]])


@pytest.mark.parametrize(
    ("way", "count"), [(["--objective", "model:both"], "3"), (["--", "echo", "{x}", "2"], "1")]
)
def test_the_wrong_number_of_objectives_stops_at_once_and_leaves_the_budget_whole(way, count):
    Path("model.py").write_text("both = lambda point: [point['x'], 2]\n")
    outcome = run(50, "--n-objectives", count, *way)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert "--n-objectives" in outcome.stderr and "1/50" in outcome.stderr
    assert answer(run(3, "--n-objectives", "2", *way))["nfail"] == 0


@pytest.mark.parametrize("is_function", [False, True])
def test_an_order_is_searched_resumed_and_taken_as_samples(is_function):
    Path("model.py").write_text("cost = lambda order: order @ [1, 3, 2]\n")
    script = "IFS=,; set -- $1; echo $(($1 + 3 * $2 + 2 * $3))"
    way = ["--objective", "model:cost"] if is_function else shell(script, "{order}")

    def search(budget, *options):
        words = ["run", "--permutation", "3", "--budget", str(budget), *options, *way]
        return answer(CliRunner().invoke(app, words, catch_exceptions=False))

    assert search(4, "-o", "space-run")["nfev"] == 4
    assert search(9, "--samples", "space-run/history.csv")["nfev"] == 2
    result = search(9, "-o", "space-run")
    assert (result["x"], result["fun"], result["nfev"]) == ([2, 0, 1], 4, 6)
    assert {row["order"]: row["value"] for row in history()}["2 0 1"] == "4.0"


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_leaves_no_child_and_no_false_failure(number, status):
    script = "trap 'echo -1; exit 0' TERM\n"
    script += f"if [ $2 -gt 2 ] && [ ! -e go ]; then sleep 300 & echo $! >> pids; wait; fi; {SQUARE}"
    rest = ["--workers", "2", *shell(script, "{x}", "{trial}")]
    command = [Path(sys.executable).with_name("evodesigner"), *arguments(8, *rest)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            wait_until(lambda: len(lines_of("pids")) == 2)
            assert "another run is using" in run(8, *rest).stderr
        finally:
            os.kill(process.pid, number)
        printed = process.communicate()[0]
    assert process.returncode == status
    assert number == signal.SIGKILL or json.loads(printed)["nfev"] == 3
    wait_until(lambda: not any(map(is_alive, lines_of("pids"))))
    Path("go").touch()
    assert answer(run(8, *rest))["nfail"] == 0
    assert len(lines_of("calls.log")) == 8 + 2


def test_kills_lose_and_repeat_no_recorded_evaluation(tmp_path):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "kill_and_resume.py"))
    figures = benchmark["measure"](tmp_path, 2, 0)
    assert figures["evaluations"] == figures["distinct_trials"] == figures["budget"]
    assert figures["recorded_before_a_kill"] >= 2
    assert figures["recorded_then_lost"] == figures["recorded_then_repeated"] == 0
    assert figures["recorded_but_never_run"] == figures["run_but_never_recorded"] == 0


def test_a_worker_process_loads_neither_numba_nor_scipy():
    script = "import sys, service.running.function_worker; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "designer.objective" in loaded and not loaded & {"numba", "scipy"}
