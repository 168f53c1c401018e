import numpy as np
import pytest

from designer import Categorical, Real
from service.running.history_file import HistoryFile, Row
from service.tables import read_samples


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **options):
        path = tmp_path / "samples.csv"
        path.write_text(text)
        return read_samples(path, **options)

    return write_and_read


def values_of(samples, name):
    return [samples.choices[name][int(place)] for place in samples.x[:, samples.names.index(name)]]


@pytest.mark.parametrize("count", [12, 600])
@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_recurring_labels_are_a_category_and_keep_their_rows(read, count, delimiter, mark):
    generator = np.random.default_rng(0)
    numbers = generator.normal(size=(count, 2)).round(4)
    labels = generator.permutation(["sum", "max", "none", "soft max"] * (count // 4)).tolist()
    rows = [
        f"{label}|{a}|job_{n}_x|{y}" for n, (label, (a, y)) in enumerate(zip(labels, numbers, strict=True))
    ]
    samples = read("\n".join(["pooling|a|job|y", *rows]).replace("|", delimiter).replace(".", mark))
    assert samples.names == ("pooling", "a")
    assert values_of(samples, "pooling") == labels
    np.testing.assert_array_equal(np.column_stack([samples.x[:, 1], samples.y]), numbers)
    assert "'job': it holds text" in " ".join(samples.notes)


def test_spellings_of_one_label_are_merged_unless_a_space_tells_them_apart(read):
    text = "kind,a,y\n" + "".join(f"{label},{n / 7},{n}\n" for n, label in enumerate([*"uuuvvv", "U", "v."]))
    samples = read(text)
    assert values_of(samples, "kind") == [*"uuuvvvuv"]
    assert "['U', 'v.'] for other spellings" in " ".join(samples.notes)
    assert values_of(read(text, space={"kind": Categorical([*"uUv"])}), "kind") == [*"uuuvvvUv"]


def test_a_subtotal_in_a_long_file_of_labels_is_no_sample(read):
    rows = [f"{'uv'[n % 2]},{n / 7},{n / 3}" for n in range(400)]
    samples = read("\n".join(["kind,a,y", *rows[:300], "Subtotal,9,9", *rows[300:]]))
    assert samples.choices == {"kind": ("u", "v")}
    assert len(samples.y) == 400


def test_rare_remarks_are_no_category_but_a_named_column_is(read):
    text = "a,memo,y\n" + "".join(f"{n / 7},{['odd', 'redo', '', ''][n % 4]},{n}\n" for n in range(12))
    assert read(text).names == ("a",)
    assert values_of(read("a,kind,y\n0.5,u,1\n0.7,v,2\n", variables=["kind"]), "kind") == ["u", "v"]


def test_a_space_matches_names_and_choices_in_any_case_and_form(read):
    space = {
        "size": Categorical([16, 0.5]),
        "gamma": Categorical(["auto", 0.1]),
        "flag": Categorical([False, True]),
        "g": Categorical([9.81]),
    }
    samples = read("FLAG;Gamma;Size;y\nTRUE;Auto;16,0;1\nfalse;0,10;0,5;2\ntrue;atuo;16;3\n", space=space)
    assert samples.names == ("size", "gamma", "flag")
    assert samples.x.tolist() == [[0, 0, 1], [1, 1, 0]]
    assert "in line 4 (the first is 'atuo')" in " ".join(samples.notes)


def test_labels_that_mostly_miss_the_choices_are_refused(read):
    with pytest.raises(ValueError, match=r"most rows, 'kind' is none of \['p', 'q'\]"):
        read("a,kind,y\n0.5,u,1\n0.7,v,2\n", space={"a": Real(0, 1), "kind": Categorical(["p", "q"])})


def test_a_history_has_its_variables_between_trial_and_value(read):
    samples = read(
        "trial,seed,loss,solver,value,status,seconds,constraint_1\n"
        "0,3,0.5,rk4,1.5,ok,0.1,-1\n2,4,0.6,5,,failed,0.2,\n1,5,0.7,bdf,2.5,ok,0.3,2\n"
    )
    assert (samples.names, samples.objective) == (("seed", "loss", "solver"), "value")
    assert values_of(samples, "solver") == ["rk4", "5", "bdf"]
    np.testing.assert_array_equal(samples.y, [1.5, np.nan, 2.5])
    assert "'constraint_1'" in samples.notes[0]


def test_a_history_as_a_run_writes_it_matches_the_runs_space(tmp_path):
    space = {"value": Real(-1, 1), "flag": Categorical(["-O2", "none", True])}
    points = [(-0.5, "-O2"), (0.25, "none"), (1e-9, True)]
    rows = [Row(trial, point, trial + 0.5, "ok", 0.1, [-1.0]) for trial, point in enumerate(points)]
    HistoryFile(tmp_path / "history.csv", list(space), 1).rewrite(rows, 1)
    samples = read_samples(tmp_path / "history.csv", space=space)
    assert samples.x.tolist() == [[-0.5, 0], [0.25, 1], [1e-9, 2]]
    assert samples.y.tolist() == [0.5, 1.5, 2.5]
