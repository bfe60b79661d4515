"""Files that a released version wrote must open in every later one. All but the monitor's weights
come from simulated bearings."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bearing_tf.datasets import make_recording, make_run
from bearing_tf.diagnosis import cut_windows, fine_tune
from bearing_tf.diagnosis.classifier import KIND, cut_of
from bearing_tf.diagnosis.own_data import classify
from bearing_tf.layers.facts import load_model
from bearing_tf.rul.monitor import FolderMonitor, Monitor

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("version", [1, 2])
def test_a_classifier(version):
    model = load_model(STORED / f"classifier-{version}.keras", KIND)
    for fault in ("healthy", "outer"):
        assert classify(model, make_recording(fault, seed=5))["label"] == fault


def test_a_fine_tuned_model_of_format_1_is_unsure_of_what_it_cannot_check():
    healthy = make_recording("healthy", duration_s=2, seed=5)
    model = load_model(STORED / "classifier-1.keras", KIND)
    tuned = fine_tune(model, cut_windows([healthy], 4, cut=cut_of(model)), epochs=1)
    assert classify(tuned, replace(healthy, shaft_rpm=None))["label"] == "unsure"


@pytest.mark.parametrize(("version", "watched"), [(1, 2), (2, 1), (3, 1)])
def test_a_monitor_and_its_state(version, watched, tmp_path):
    """The state has seen 22 snapshots. Their files are gone, so it cannot learn them again."""
    state = shutil.copy(STORED / f"state-{version}.sqlite", tmp_path)
    with closing(sqlite3.connect(state)) as database, database:
        database.execute(
            "UPDATE monitor SET source = json_set(source, '$.folder', ?)", [str(tmp_path.resolve())]
        )
    for number, snapshot in enumerate(make_run(40, 240).snapshots[22:], 22):
        np.save(tmp_path / f"{number}.npy", snapshot)
    model = STORED / f"monitor-{min(version, 2)}.keras"  # models have no format 3
    rows = FolderMonitor(tmp_path, [0, 1], state=state, model=model, poll_s=0).rows()
    reports = [report for _, report in rows]
    expected = (
        ["learning"] * 20 + ["healthy"] * 5 + ["watch"] * watched + ["degrading"] * (15 - watched)
    )
    assert [report.state for report in reports] == expected
    assert reports[-1].rul_s is not None


@pytest.mark.parametrize("from_the_start", [False, True])
def test_impacts_that_came_with_wear_are_not_said_to_have_always_been_there(from_the_start):
    with closing(
        sqlite3.connect(f"{(STORED / 'state-1.sqlite').as_uri()}?immutable=1", uri=True)
    ) as db:
        state = json.loads(db.execute("SELECT state FROM monitor").fetchone()[0])
    state["tracker"]["impacts"] = from_the_start
    for band in state["tracker"]["reference"]:
        band[1] = 1.2
    monitor = Monitor.loads(json.dumps(state), model=STORED / "monitor-1.keras")
    report = monitor.update(make_run(40, 240).snapshots[22])
    assert ("always been impacts" in report.evidence) == from_the_start
