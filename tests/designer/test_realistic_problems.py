import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
import xgboost
from hpo_benchmarks import HPOBench, HPOLib

from designer.problems.realistic import protein, terrain, tuning, uav

DATA = Path(os.environ.get("EVODESIGNER_DATA", Path(__file__).parents[3] / "shared" / "data"))


def data_folder(name):
    if not (DATA / name).is_dir():
        pytest.skip(f"the external data folder {name} is missing; set EVODESIGNER_DATA to its parent")
    return DATA / name


def assert_meets_checks(folder, problem_of):
    checks = json.loads((folder / "checks.json").read_text())
    values = [problem_of(case["instance"])([case["x"]])[0] for case in checks["cases"]]
    np.testing.assert_allclose(values, [case["f"] for case in checks["cases"]], rtol=checks["rtol"])


def reference_heights(index):
    return np.load(data_folder("uav") / f"terrain_{index:02d}.npz")["height_x10"] / 10


def write_two_atoms(folder, distance):
    """The first mode moves the second atom along x, by half of its weight."""
    folder.mkdir()
    arrays = {
        "coor_init": [[0, 0, 0], [np.sqrt(distance**2 - 0.01) - 0.5, 0, 0]],
        "q": [2, 4],
        "e": [-2, -8],
        "r": [distance, 3 * distance],
        "basis": [[0, 0, 0, 1, 0, 0], [0] * 6],
        "eigval": [4, 1],
    }
    for name, array in arrays.items():
        np.savetxt(folder / name, array)
    return folder


@pytest.mark.parametrize(("distance", "weight"), [(4, 1), (8, 0.5), (9.5, 0)])
def test_two_atoms_have_the_hand_worked_energy(tmp_path, distance, weight):
    problem = protein.load(write_two_atoms(tmp_path / "pair", distance))
    energy = 8 / (4 * distance) + 2 * (2**12 - 2**6)
    assert problem([[1, 0]])[0] == pytest.approx(0.2 * weight * energy)


def test_protein_files_that_disagree_are_refused(tmp_path):
    folder = write_two_atoms(tmp_path / "pair", 4)
    np.savetxt(folder / "q", [1, 2, 3])
    with pytest.raises(ValueError, match="disagree"):
        protein.load(folder)


def test_protein_energies_match_metabox_on_every_instance(tmp_path):
    folder = data_folder("protein_docking")
    with tarfile.open(folder / "datafile.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    instances = protein.instance_folders(tmp_path)
    assert len(instances) == 280
    assert_meets_checks(folder, lambda name: protein.load(instances[name]))


@pytest.mark.parametrize("find", [protein.instance_folders, tuning.hpob_files])
def test_a_folder_without_data_is_named_in_the_error(tmp_path, find):
    with pytest.raises(FileNotFoundError, match=tmp_path.name):
        find(tmp_path)


def test_uav_costs_match_metabox():
    assert_meets_checks(
        data_folder("uav"),
        lambda index: uav.path_problem("check", terrain.layout(index), reference_heights(index)),
    )


@pytest.mark.parametrize(("threat_offset", "threat_cost"), [(100, 0), (35, 6), (30, 10000)])
def test_a_straight_level_flight_costs_its_length_and_its_threats(threat_offset, threat_cost):
    threats = np.array([[100.0 + threat_offset, 800, 30]])
    layout = terrain.Layout(np.array([100.0, 100, 150]), np.array([100.0, 850, 150]), threats)
    problem = uav.path_problem("flat", layout, np.zeros((900, 900)))
    assert problem([[50, 0, 0] * 10])[0] == pytest.approx(5 * 750 + threat_cost)
    assert np.isnan(problem([[np.nan, 0, 0] * 10])[0])


@pytest.mark.parametrize("index", [0, 27, 28, 55])
def test_generated_layouts_match_metabox(index):
    expected = json.loads((data_folder("uav") / "scenarios.json").read_text())[index]
    for field, value in vars(terrain.layout(index)).items():
        np.testing.assert_array_equal(value, expected[field])


def test_a_generated_terrain_matches_metabox_and_is_then_read_from_the_cache(tmp_path):
    expected = reference_heights(0)
    np.testing.assert_array_equal(terrain.heights(0, tmp_path), expected)
    (cached,) = tmp_path.iterdir()
    np.save(cached, np.full((900, 900), 25))
    assert (terrain.heights(0, tmp_path) == 2.5).all()


def test_unknown_instances_are_refused(tmp_path):
    with pytest.raises(ValueError, match="0 to 55, not 56"):
        uav.stand_in(56, tmp_path)
    with pytest.raises(ValueError, match="hpobench_car"):
        tuning.stand_in("car")


@pytest.mark.parametrize(
    ("name", "family", "cell", "error_of"),
    [
        ("hpobench_car", HPOBench, [3, 9, 1, 0, 6], lambda accuracy: 1 - accuracy),
        ("hpolib_naval_propulsion", HPOLib, [0, 1, 3, 2, 0, 4, 1, 5, 2], lambda loss: loss),
    ],
)
def test_a_tuning_table_gives_the_mean_of_the_packages_own_answers(name, family, cell, error_of):
    benchmark = family(name.split("_", 1)[1], seed=0)
    space = benchmark.search_space
    setting = {key: space[key][level] for key, level in zip(space, cell, strict=True)}
    answers = [error_of(*benchmark(setting).values()) for _ in range(2000)]
    point = (np.array(cell) + 0.5) / [len(choices) for choices in space.values()]
    problem = tuning.stand_in(name)
    standard_error = np.std(answers) / np.sqrt(len(answers))
    assert problem([point])[0] == pytest.approx(np.mean(answers), abs=4 * standard_error + 1e-12)
    upper_corner, just_inside = problem(np.outer([1, 0.99], np.ones(len(cell))))
    assert upper_corner == just_inside >= problem.optimum


def test_an_hpob_surrogate_is_minus_the_predicted_accuracy_on_either_box(tmp_path):
    settings = np.random.default_rng(0).random((200, 3))
    accuracy = np.where(settings[:, 1] > 0.5, 0.9, 0.6)
    booster = xgboost.train({"nthread": 1}, xgboost.DMatrix(settings, accuracy, nthread=1), 30)
    booster.save_model(tmp_path / "surrogate-4796-23.json")
    (path,) = tuning.hpob_files(tmp_path)
    fitted, wide = tuning.hpob(path), tuning.hpob(path, tuning.METABOX_BOX)
    assert fitted.bounds.tolist() == [[0, 1]] * 3
    assert wide.bounds.tolist() == [[-5, 5]] * 3
    np.testing.assert_allclose(fitted([[0.5, 0.9, 0.5], [0.5, 0.1, 0.5]]), [-0.9, -0.6], atol=0.01)
    assert wide([[-4, 4, 0.5]]) == fitted([[0, 1, 0.5]])
