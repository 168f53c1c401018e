import json
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from typer.testing import CliRunner

from service.cli import app
from service.shops import read_shop

TIMES = [[5, 9], [7, 3], [4, 8]]
CAPTION = "number of jobs, number of machines, initial seed, upper bound and lower bound :\r\n"
TAILLARD = f"{CAPTION}   3   2   873654221   24   22\r\nprocessing times :\r\n  5  7  4\r\n  9  3  8\r\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="shop.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def invoke(*arguments):
    return CliRunner().invoke(app, ["flowshop", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    "text",
    [
        TAILLARD,
        "\ufeff" + TAILLARD.upper().replace("  ", "\t") + "\n\n",
        "3 2\n5 7 4\n9 3 8\n",
        "3,2,\n5,7,4\n9,3,8\n",
        "jobs machines\n3 2\n5 9\n7 3\n4 8\n",
        "instance car0\n3 2\n0 5 1 9\n0 7 1 3\n0 4 1 8\n",
        "5 9\n7 3\n4 8",
        "5, 9\n7, 3\n4, 8\n",
        "job,M1,M2\n1,5,9\n2,7,3\n3,4,8\n",
        "Week 12\n\nOrder;Saw;Drill;Total\nA-1;5,0;9;14\nB-2;7;3;10\n\nC-3;4;8;12\nTotal;16;20;36\n",
        "Mix,Process,Job,Due date\n5,9,17,30\n7,3,12,20\n4,8,40,9\n",
        ",0,1\n0,5,9\n1,7,3\n2,4,8\n",
        "Name  Machine 1  Machine 2\nJob 1  5  9\nJob 2  7  3\nJob 3  4  8\n",
        "\tJ1\tJ2\tJ3\nM1\t5\t7\t4\nM2\t9\t3\t8\n",
        "machine,1,2,3\nsaw,5,7,4\ndrill,9,3,8\n",
        "M1 5 7 4\nM2 9 3 8\n",
    ],
)
def test_files_as_people_save_them_give_the_same_times(saved, text):
    assert read_shop(saved(text)).times.tolist() == TIMES


def test_a_long_table_and_a_workbook_keep_their_rows_in_order(saved, tmp_path):
    times = np.random.default_rng(0).integers(1, 99, (250, 3)) / 4
    rows = [["job", "saw", "drill", "paint"], *([f"lot {n}", *job] for n, job in enumerate(times.tolist()))]
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(tmp_path / "shop.xlsx")
    for path in (saved("\n".join(",".join(map(str, row)) for row in rows)), tmp_path / "shop.xlsx"):
        shop = read_shop(path)
        assert np.array_equal(shop.times, times)
        assert (shop.jobs[200], shop.machines) == ("lot 200", ["saw", "drill", "paint"])


def test_one_of_several_instances_is_chosen_aloud(saved):
    path = saved(TAILLARD + TAILLARD.replace("5  7", "6  7"))
    assert "first of 2 instances" in read_shop(path).notes[0]
    assert read_shop(path, instance=2).times[0, 0] == 6
    with pytest.raises(ValueError, match="the file holds 2"):
        read_shop(path, instance=3)


def test_what_a_row_is_is_never_guessed_in_silence(saved):
    assert "--rows machines" in read_shop(saved("5 9\n7 3\n4 8\n")).notes[-1]
    for text in ("5 7 4\n9 3 8\n", "5 7\n9 3\n", "3 3\n5 7 4\n9 3 8\n6 6 6\n", ",M1,M2\nM1,5,7\nM2,9,3\n"):
        with pytest.raises(ValueError, match="--rows jobs or --rows machines"):
            read_shop(saved(text))
        assert read_shop(saved(text), rows="machines").times[0, :2].tolist() == [5, 9]
    assert read_shop(saved("2 2 1 0 0\n5 7\n9 3\n")).times.tolist() == TIMES[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5,9,1\n7,3\n4,8,2\n6,6,6\n", "line 2, column 'column 3': the time is missing"),
        ("5 9\n7 3 1\n4 8\n", "line 2 has 3 cells for 2 columns"),
        ("M1,M2\n5,nan\n7,3\n", "line 2, column 'M2': 'nan' is no time"),
        ("M1,M2\n5,9\n-7,3\n", "'-7' is no time"),
        ("M1,M2\n5,9\nsoon,3\n4,8\n", "'soon' is not a number"),
        ("job,M1,M2\nA,5 min,9\nB,7 min,3\n", "'5 min' is not a number"),
        ("M1;M2\n1,234;9\n7;3\n", "may mean"),
        (TAILLARD.replace("  3  8", "  3"), "line 5 has 2 numbers, not 3"),
        (TAILLARD.rpartition("  9")[0], "only 1 of 2 rows"),
        (TAILLARD + "1.5 2 3\n", "line 6 is a row too many"),
        (TAILLARD.replace("  7", " inf"), "'inf' is no time"),
        ("3 2\n5 9\n7 3\n4 8\n", "may be a row of times"),
        ("1,5,9\n2,7,3\n3,4,8\n4,6,6\n", "counts up"),
        ("job,machine,time\n1,1,5\n1,2,9\n2,1,7\n2,2,3\n", "one operation a row"),
        ("2 2\n0 5 1 9\n1 7 0 3\n", "line 3 does not visit the machines"),
        ("M1,M2,cost\n5,9,100\n", "'cost' is not named like the machines"),
        ("3 2 1\n5 9\n7 3\n4 8\n", "line 1 has 3 cells"),
        ("", "no processing times"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(saved, text, message):
    result = invoke(saved(text))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_command_prints_the_front_and_draws_a_member(saved, tmp_path):
    path = saved("job,M1,M2\nshort,3,1\nlong,2.5,9\n")
    result = invoke(path, "--budget", 50, "--seed", 7, "--gantt", tmp_path / "plan.svg", "--gantt-member", -1)
    assert json.loads(result.stdout) == {
        "front": [
            {"order": [1, 0], "makespan": 12.5, "flowtime": 24},
            {"order": [0, 1], "makespan": 14.5, "flowtime": 18.5},
        ],
        "evaluations": 2,
        "exact": True,
        "seed": 7,
        "jobs": ["short", "long"],
    }
    assert (
        ElementTree.parse(tmp_path / "plan.svg").getroot().get("aria-label") == "Makespan 14.5, flowtime 18.5"
    )


def test_the_chart_never_replaces_the_input(saved):
    path = saved(TAILLARD, "shop.svg")
    assert "would overwrite" in invoke(path, "--gantt", path).stderr
    assert path.read_bytes() == TAILLARD.encode()
