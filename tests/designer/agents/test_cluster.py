"""Rollouts on Ray."""

import pickle
import signal
import time

import numpy as np
import pytest

from designer.policies.card import read_files
from designer.policies.model import GRAPHS, SHIPPED
from designer.problems.wide import Distribution
from designer.training import rollouts
from designer.training.cluster import rollout_pool


def test_ray_gives_the_rollouts_of_the_local_pool_and_behaves_like_one(ray_address):
    files, problems = read_files(SHIPPED, "designer", GRAPHS), Distribution(budget_cap=300)

    def play(pool, seed):
        assignment = rollouts.Assignment(files, problems, range(3), seed, 2, False, "explore")
        return pickle.dumps(pool.submit(rollouts.collect, assignment).result())

    with rollout_pool(1, None) as pool:
        local, other_seed = play(pool, 5), play(pool, 6)
    on_termination = signal.getsignal(signal.SIGTERM)
    with rollout_pool(None, ray_address) as pool:
        assert signal.getsignal(signal.SIGTERM) is on_termination
        assert play(pool, 5) == local != other_seed
        assert isinstance(pool.submit(int, "x").exception(), ValueError)
        busy, unwanted = pool.submit(time.sleep, 0.5), pool.submit(time.sleep, 3600)
        assert unwanted.cancel() and busy.result() is None
        assert pool.submit(np.zeros, 100_000).result(timeout=600).flags.writeable


@pytest.mark.parametrize("address", ["local", "auto", "head-node", "ray://head-node:10001", "127.0.0.1:port"])
def test_an_address_that_names_no_running_cluster_is_refused(address):
    with pytest.raises(ValueError, match="HOST:PORT"):
        rollout_pool(None, address)
