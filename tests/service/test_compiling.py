import os
import subprocess
import sys

from service.commands.compiling import NOTICE

SCRIPT = """
import numba
import numpy as np
from designer.history import _find
from service.commands.compiling import announcing_compilation

@announcing_compilation
def command():
    numba.njit(lambda: 0)()
    _find(np.zeros((1, 1)), np.full(2, -1), np.ones((1, 1)))

command()
"""


def test_only_the_first_run_says_that_it_compiles_and_says_so_once(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DISABLE_JIT": "0"}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    )
    assert (first.stderr.count(NOTICE), second.stderr.count(NOTICE)) == (1, 0)
    assert first.stdout == ""
