"""Kernels of a small package of the tests' own, in fresh processes, as an install would hold them."""

import os
import subprocess
import sys

import pytest

CALLEE = "from modular_ec.compiled import kernel\n@kernel\ndef scaled(x): return {factor} * x\n"
CALLER = "from callee import kernel, scaled\n@kernel\ndef shifted(x): return scaled(x) + 1\n"
SCRIPT = "from caller import shifted; print(shifted({value}), sum(shifted._cache_hits.values()))"


@pytest.fixture
def install(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(factor=2))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def start(install, value):
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(install / "home"))
    command = [
        sys.executable,
        "-B",
        "-c",
        f"import sys; sys.path.append({str(install)!r}); {SCRIPT.format(value=value)}",
    ]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def result_and_cache_hits(process):
    return process.communicate()[0].split()


def make_unwritable(folder):
    """A file in its place, since permissions do not stop root."""
    folder.touch()


def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(install):
    assert result_and_cache_hits(start(install, 5)) == ["11", "0"]
    (install / "callee.py").write_text(CALLEE.format(factor=3))
    assert result_and_cache_hits(start(install, 5)) == ["16", "0"]


def test_a_read_only_install_keeps_kernels_in_the_users_cache(install):
    make_unwritable(install / "__pycache__")
    assert result_and_cache_hits(start(install, 5)) == ["11", "0"]
    assert result_and_cache_hits(start(install, 5)) == ["11", "1"]


def test_kernels_run_where_nothing_can_be_written(install):
    make_unwritable(install / "__pycache__")
    make_unwritable(install / "home")
    assert result_and_cache_hits(start(install, 5)) == ["11", "0"]


def test_processes_that_start_at_once_each_leave_their_signature_in_the_cache(install):
    first = [start(install, value) for value in (5, 0.25, 5)]
    assert [result_and_cache_hits(process)[0] for process in first] == ["11", "1.5", "11"]
    later = [start(install, value) for value in (5, 0.25)]
    assert [result_and_cache_hits(process) for process in later] == [["11", "1"], ["1.5", "1"]]


@pytest.mark.parametrize("module", ["modular_ec.permutation.search", "designer.planning"])
def test_searches_with_their_own_kinds_of_kernel_import_without_any_cache_folder(module):
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}  # It has no place for a file's kernels.
    subprocess.run([sys.executable, "-c", f"import {module}"], env=os.environ | nowhere, check=True)
