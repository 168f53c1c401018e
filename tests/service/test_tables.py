import contextlib
import itertools
import json
import math
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.optimize import minimize

from designer.problems.lennard_jones import lennard_jones
from service.tables import read_samples, table

pytestmark = pytest.mark.filterwarnings("error")

X = [[0.5, -2.0], [1.25, 1500.5], [3.0, 0.001]]
Y = [7.5, math.nan, -1.0]
ROWS = [[*point, None if math.isnan(value) else value] for point, value in zip(X, Y, strict=True)]
HEADER = "a,b,loss\n"
BODY = "0.5,-2,7.5\n1.25,1500.5,\n3,1e-3,-1\n"
PLAIN = HEADER + BODY


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, suffix=".csv", **options):
        path = tmp_path / f"samples{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(path, **options)

    return write_and_read


def assert_example(samples, names=("a", "b")):
    assert samples.names == names
    np.testing.assert_array_equal(samples.x, X)
    np.testing.assert_array_equal(samples.y, Y)


def with_column(name, cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip([name, *cells], PLAIN.split(), strict=True))


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


# The text, and what the notes must say.
SPELLINGS = {
    "plain": (PLAIN, "'loss', by its customary name"),
    "byte-order mark and CRLF": ("\ufeff" + PLAIN.replace("\n", "\r\n"), "no finite result: line 3"),
    "tabs": (PLAIN.replace(",", "\t"), ""),
    "semicolons": (PLAIN.replace(",", ";"), ""),
    "decimal commas": (PLAIN.replace(",", ";").replace(".", ","), ""),
    "separator line": ("sep=;\n" + PLAIN.replace(",", ";"), "line 1"),
    "quoted commas": (HEADER + '"0,5",-2,"7,5"\n"1,25","1.500,5",\n3,"0,001",-1\n', ""),
    "thousands": (PLAIN.replace("1500.5", '"1,500.5"'), ""),
    "typeset": (HEADER + "50%,−2,+7.5\n1.25,1\u202f500.5,#DIV/0!\n3.,1D-3,-1\n", ""),
    "spaces": (" a , b , LOSS (J) \n" + BODY.replace(",", " , "), ""),
    "titles": ("Run 7, March\nseed,3\n\n" + PLAIN, "lines 1, 2"),
    "units": (HEADER + "mm,s,J\n" + BODY, "line 2"),
    "numpy header": ("# " + PLAIN, ""),
    "empty rows and columns": ("".join(f",{line},\n,,,,\n\n" for line in PLAIN.split()), ""),
    "total": (PLAIN + "Total,1498.501,6.5\n", "summary rows: line 5"),
    "mean and remark": (with_column("who", "uvw") + "Mean,1,2,3\n\nMade by me\n", "remarks: line 7"),
    "repeated header": (PLAIN.replace("3,1e", HEADER + "3,1e"), "repeats of the header: line 4"),
    "short row": (PLAIN.replace("1500.5,", "1500.5"), "Too few cells"),
    "failure word": (PLAIN.replace("1500.5,", "1500.5,Failed"), ""),
    "infinity": (PLAIN.replace("1500.5,", "1500.5,-inf"), ""),
    "missing variable": (PLAIN + "4,,2\n", "Dropped for lack of a variable's value: line 5"),
    "pandas index": (with_column("", [0, 1, 2]), "column 1, which has no name"),
    "index read back": (with_column("Unnamed: 0", [7, 30, 2]), "'Unnamed: 0'"),
    "identifier": (with_column("Run ID", [101, 205, 309]), "'Run ID'"),
    "text column": (with_column("pooling", ["max", "sum up", "max"]), "holds text"),
}


@pytest.mark.parametrize(("text", "note"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_samples(read, text, note):
    samples = read(text)
    assert_example(samples)
    assert note in " ".join(samples.notes)


def test_a_file_without_names_loses_no_row_and_gains_none(read):
    assert_example(read(BODY), ("column 1", "column 2"))
    assert_example(read("0,1,2\n" + BODY), ("0", "1"))


@pytest.mark.parametrize(
    "document",
    [
        [dict(zip(["a", "b", "loss"], row, strict=True)) for row in ROWS],
        [["a", "b", "loss"], *ROWS],
        {"a": [0.5, 1.25, 3], "b": [-2, "1500.5", 0.001], "loss": Y},
        {"columns": ["a", "b", "loss"], "index": [0, 1, 2], "data": ROWS},
        {name: dict(enumerate(row[index] for row in ROWS)) for index, name in enumerate(["a", "b", "loss"])},
    ],
    ids=["records", "rows", "columns", "pandas split", "pandas default"],
)
def test_json_layouts(read, document):
    assert_example(read(json.dumps(document), ".json"))


def test_a_history_of_several_objectives_needs_one_named(read):
    rows = [f"{n},{n % 3},{n * n},{n + 0.5},{-n},ok,0.{n},-1" for n in range(5)]
    text = "\n".join(["trial,a,variable_seconds,value_1,value_2,status,seconds,constraint_1", *rows])
    with pytest.raises(ValueError, match="could be 'value_1' or 'value_2'"):
        read(text)
    samples = read(text, objective="value_2")
    assert (samples.names, samples.y.tolist()) == (("a", "variable_seconds"), [0, -1, -2, -3, -4])


@pytest.mark.parametrize("failure", ["", "failed"])
def test_orders_without_a_value_are_neither_titles_nor_remarks(read, failure):
    text = f"order,value\n0 1 2,{failure}\n1 0 2,4\n2 0 1,5\n2 1 0,{failure}\n"
    samples = read(text, variables=["order"])
    np.testing.assert_array_equal(samples.y, [np.nan, 4, 5, np.nan])


def test_matrices_become_numbered_variables(read, tmp_path):
    request = {"y": Y, "x": X, "bounds": [[0, 1], [0, 1]], "budget": 9}
    assert_example(read(json.dumps(request), ".json"), ("x1", "x2"))
    np.savez(tmp_path / "run.npz", X=X, y=np.array(Y)[:, None])
    assert_example(read_samples(tmp_path / "run.npz"), ("X1", "X2"))


def test_a_workbook_is_read_from_its_sheet_of_numbers(tmp_path):
    path = save_workbook(
        tmp_path / "a.xlsx", cover=[["Trial", 3]], runs=[["Title"], [], ["a", "b", "y"], *ROWS]
    )
    samples = read_samples(path)
    assert_example(samples)
    assert "'runs'" in samples.notes[0]


def test_a_formula_without_a_result_is_no_failed_evaluation(tmp_path):
    with pytest.raises(ValueError, match=r"row 2: the formula '=A2\*2'"):
        read_samples(save_workbook(tmp_path / "a.xlsx", runs=[["a", "y"], [1, "=A2*2"]]))


@pytest.mark.parametrize(
    ("header", "options", "objective", "names"),
    [
        ("Energy,p,q", {}, "Energy", ("p", "q")),
        ("x,y,z", {}, "z", ("x", "y")),
        ("x1,y,x2", {}, "y", ("x1", "x2")),
        ("p,q,seed", {}, "q", ("p",)),
        ("Drag  Force,q,loss", {"objective": " drag force "}, "Drag Force", ("q", "loss")),
        ("t,T,loss", {"objective": "T"}, "T", ("t", "loss")),
        ("id,q,r", {"variables": ["R", "id"]}, "q", ("r", "id")),
    ],
)
def test_the_objective_is_named_or_customary_or_last(read, header, options, objective, names):
    samples = read(f"{header}\n10,20,30\n", **options)
    cells = dict(zip(" ".join(header.split()).split(","), [10, 20, 30], strict=True))
    assert (samples.objective, samples.names) == (objective, names)
    assert (samples.y[0], *samples.x[0]) == tuple(cells[name] for name in (objective, *names))
    assert f"The objective is {objective!r}" in samples.notes[0]


def test_a_row_number_under_any_name_is_not_a_variable_unless_asked_for(read):
    text = "k,a,y\n2,0.5,1\n1,0.7,2\n4,0.1,3\n3,0.9,4\n"
    assert read(text).names == ("a",)
    assert read(text, variables=["k", "a"]).names == ("k", "a")
    assert "could be a row number" in read("k,y\n1,5\n2,6\n3,7\n4,3\n").notes[-1]


def test_a_total_without_a_label_is_skipped_but_a_centre_point_is_not(read):
    assert len(read("a,y\n0.5,1\n0.7,2\n0.1,3\n0.9,4\n2.2,10\n").y) == 4
    assert len(read("a,y\n-1,-1\n1,1\n-2,-2\n2,2\n0,0\n").y) == 5


def test_an_ambiguous_number_is_settled_by_its_neighbours_or_by_the_option(read):
    assert read("a;y\n1.234;0,5\n").x == 1234
    assert read("a;y\n1,234;0,5\n").x == 1.234
    assert read("a;y\n1.234;5\n", decimal=".").x == 1.234
    assert read("a;y\n1.234;5\n", decimal=",").x == 1234
    assert read("a,y\n1.234,5\n").x == 1.234
    assert read("a;y\n1,234;0.5\n0,5;1\n").x.tolist() == [[1.234], [0.5]]


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ","), ("\t", ".")])
@pytest.mark.parametrize("failure", ["", "nan", "na", "crashed"])
def test_a_long_file_keeps_its_order_its_values_and_its_line_numbers(read, delimiter, mark, failure):
    numbers = np.random.default_rng(0).normal(0, 5, (500, 3)).round(3)
    rows = [
        [str(index), *(str(value).replace(".", mark) for value in row)] for index, row in enumerate(numbers)
    ]
    rows[300][-1], numbers[300, -1] = failure, np.nan

    def read_rows():
        return read(
            "\r\n".join(delimiter.join(row) for row in [["id", "a", "b", "y"], *rows, ["Total", "1"]])
        )

    samples = read_rows()
    np.testing.assert_array_equal(np.column_stack([samples.x, samples.y]), numbers)
    assert "line 302" in samples.notes[-1]
    rows[400][1] = "1-2"
    with pytest.raises(ValueError, match="line 402, column 'a': '1-2'"):
        read_rows()


def test_numbers_inside_a_quoted_remark_are_not_samples(read):
    assert_example(read(with_column("note", ['"see\n9,9,9,9\nabove"', "v", "w"])))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("a;y\n1.234;5\n", {}, r"line 2, column 'a': '1.234' may mean 1.234 or 1234.*decimal"),
        ('a,y\n"1,234",5\n', {}, "'1,234' may mean"),
        ("a;y\n0.5;1\n0,5;2\n1,234;5\n", {}, "line 4.*may mean"),
        (HEADER + "0,5,2,7\n", {}, "line 2 has 4 cells"),
        (PLAIN.replace("1.25", "l.25"), {}, "line 3, column 'a': 'l.25' is not a number"),
        (BODY.replace("0.5", "O.5"), {}, "line 1.*'O.5' is not a number"),
        (PLAIN.replace("7.5", "1_0"), {}, "'1_0' is not a number"),
        ("a,b,drag\n1,2,5 N\n3,4,6 N\n", {}, "'5 N' is not a number"),
        ("a,b,y\n1,,3\n2,,4\n3,5,6\n", {}, "'b' has no finite number in lines 2, 3"),
        ("a,,y\n1,2,3\n", {}, "column 2, which has no name"),
        ("a,a,y\n1,2,3\n", {}, "2 columns are called 'a'"),
        ("a,cost,loss\n1,2,3\n", {}, "'cost' or 'loss'"),
        (PLAIN, {"objective": "los"}, "no column 'los'. Choose from 'a', 'b', 'loss'"),
        (PLAIN, {"objective": "a", "variables": ["A"]}, "named twice"),
        (PLAIN, {"decimal": ";"}, "decimal must be"),
        ("y\n1\n2\n", {}, "no column is left as a variable"),
        ("", {}, "no rows of numbers"),
        (HEADER, {}, "no rows of numbers"),
        (HEADER + '1,2,"3\n4,5,6\n', {}, "line 2 is not valid CSV"),
        (PLAIN.encode("utf-16"), {}, "not UTF-8"),
        (PLAIN, {"suffix": ".xls"}, "'.xls' is not read"),
        (PLAIN, {"suffix": ".xlsx"}, "not a readable xlsx"),
        (PLAIN, {"suffix": ".npz"}, "not a readable npz"),
        ('{"x": [1,\n', {"suffix": ".json"}, "line 2, column 1"),
        ('{"x": [[1, 2], [3]], "y": [1, 2]}', {"suffix": ".json"}, "row 2 of 'x'"),
        ('{"x": [1, 2], "y": [1]}', {"suffix": ".json"}, "differ in length"),
        ('{"x": [1], "x": [2], "y": [1]}', {"suffix": ".json"}, "'x' occurs twice"),
        ("3", {"suffix": ".json"}, "not a table"),
    ],
)
def test_refusals_name_the_cause(read, content, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, **options)


def test_a_missing_file_and_pickled_objects_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.csv: the file cannot be read"):
        read_samples(tmp_path / "absent.csv")
    np.savez(tmp_path / "a.npz", x=np.array([{}, {}]), y=[1, 2])
    with pytest.raises(ValueError, match="the array 'x' cannot be read"):
        read_samples(tmp_path / "a.npz")


def test_size_limits_hold_also_after_unpacking(read, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MOST_CELLS", 11)
    monkeypatch.setattr(table, "MOST_BYTES", 5000)
    with pytest.raises(ValueError, match="more than 11 cells"):
        read(PLAIN)
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(10_000))
    with pytest.raises(ValueError, match="holds more than"):
        read_samples(tmp_path / "a.npz")


def test_damaged_text_is_read_consistently_or_refused(read):
    generator = np.random.default_rng(0)
    readable = 0
    for text, suffix in [(PLAIN, ".csv"), (json.dumps({"x": X, "y": Y}), ".json")] * 400:
        characters = list(text)
        for position in generator.integers(len(text), size=2):
            characters[position] = generator.choice(["", "[]", "9e999", *',;.\n"#e-0 '])
        with contextlib.suppress(ValueError):
            samples = read("".join(characters), suffix)
            assert samples.x.shape == (len(samples.y), len(samples.names))
            assert samples.x.size > 0
            assert np.isfinite(samples.x).all()
            readable += 1
    assert readable > 50


def test_the_example_file_holds_lennard_jones_energies():
    samples, problem = (
        read_samples(Path(__file__).parents[2] / "datasets/lennard_jones_5.csv"),
        lennard_jones(),
    )
    assert (samples.objective, samples.x.shape) == ("energy", (300, 9))
    assert ((problem.bounds[:, 0] <= samples.x) & (samples.x <= problem.bounds[:, 1])).all()
    assert samples.y == pytest.approx(problem(samples.x), rel=1e-9)
    point = samples.x[0]
    atoms = [(0, 0, 0), (point[0], 0, 0), (*point[1:3], 0), point[3:6], point[6:]]
    distances = [math.dist(*pair) for pair in itertools.combinations(atoms, 2)]
    assert samples.y[0] == pytest.approx(sum(4 * (r**-12 - r**-6) for r in distances))


def test_the_cluster_has_its_published_minimum():
    problem = lennard_jones()
    polished = minimize(lambda point: problem([point])[0], problem.solution + 0.02 * np.cos(np.arange(9)))
    assert problem([problem.solution])[0] == pytest.approx(problem.optimum, abs=1e-12)
    assert polished.fun == pytest.approx(problem.optimum, abs=1e-9)
    assert round(problem.optimum, 6) == -9.103852
    assert problem(np.zeros((1, 9)))[0] == math.inf
