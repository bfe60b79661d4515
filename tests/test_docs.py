import ast
from pathlib import Path

import pytest

from bearing_tf.experiments import diagnosis, rul
from bearing_tf.experiments.rul_tuning import best_candidates
from bearing_tf.experiments.tables import TABLES
from bearing_tf.results import FOLDER, load_results
from bearing_tf.rul.training import Settings

DOCS = Path(__file__).parents[1] / "docs"


def test_every_stored_table_has_its_command():
    stored = {path.stem for path in FOLDER.glob("*.csv") if not path.stem.startswith("paper-")}
    assert stored == set(TABLES)


def test_the_networks_defaults_are_the_tuning_tables_best():
    best = best_candidates(load_results("rul-tuning"))
    for method, changes in (("tr-cnn", {}), ("cnn", rul.plain_cnn.keywords)):
        for name, value in ast.literal_eval(best[method]).items():
            assert getattr(Settings(**changes), name) == value
    losses = load_results("diagnosis-tuning").query("front_end == 'raw'")
    for method, by_rate in losses.pivot_table("loss", "method", "learning_rate").iterrows():
        assert diagnosis.tuned(method, "raw").learning_rate == pytest.approx(by_rate.idxmin())
