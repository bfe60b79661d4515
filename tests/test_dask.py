import joblib
import pandas as pd
import pytest
from sklearn.model_selection import ParameterGrid

from bearing_tf.experiments.diagnosis import Domain, load_domains, transfer
from bearing_tf.experiments.sweep import sweep

distributed = pytest.importorskip("distributed", reason="needs the `backends` extra")


def test_a_dask_cluster_gives_the_same_table():
    loads, grid = (
        load_domains([1, 2], simulated=True),
        ParameterGrid({"seed": [0, 1], "epochs": [2]}),
    )
    domains = {hp: Domain(*(part.few(12) for part in each)) for hp, each in loads.items()}
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config("dask"),
    ):
        spread = sweep(transfer, domains, grid)
    local = sweep(transfer, domains, grid)
    pd.testing.assert_frame_equal(
        spread.drop(columns="seconds"), local.drop(columns="seconds"), rtol=1e-3
    )
