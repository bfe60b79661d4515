"""What only the real recordings can show. `--simulated` leaves these out."""

import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bearing_tf.datasets import load_cwru, load_mfpt, load_pronostia
from bearing_tf.diagnosis import diagnose
from bearing_tf.diagnosis.own_data import classify, train_on
from bearing_tf.experiments import monitoring, rul
from bearing_tf.experiments.judge_cases import load_rigs
from bearing_tf.rul.monitor import load_monitor_model
from bearing_tf.storage import data_folder

pytestmark = pytest.mark.skipif(os.environ["BEARING_TF_SIMULATED"] == "1", reason="needs real data")


@pytest.fixture(autouse=True)
def own_folders():
    """These tests do use the user's data."""


@pytest.mark.parametrize(("bearing", "separator"), [("1_2", ","), ("1_4", ";")])
def test_the_loader_agrees_with_numpy(bearing, separator):
    path = next(data_folder().glob(f"pronostia/*/Bearing{bearing}/acc_00500.csv"), None)
    if path is None:
        pytest.skip("needs the unpacked files")
    expected = np.loadtxt(path, np.float32, delimiter=separator)[:, 4:]
    np.testing.assert_array_equal(load_pronostia(bearing).snapshots[499], expected)


def test_no_two_cwru_files_give_the_same_signal():
    assert len({each.signal[:999].tobytes() for each in load_cwru()}) == 48


@pytest.mark.slow
def test_the_source_onsets_are_the_papers():
    onsets = rul.benchmark_onsets(range(3)).query("role == 'source'")
    assert onsets.eval("onset_s - table_onset_s").groupby(onsets.bearing).median().abs().max() <= 30


@pytest.mark.parametrize("bearing", monitoring.BEARINGS)
def test_every_published_run_ends_under_alarm(command, bearing):
    folder = next(data_folder().glob(f"pronostia/[LF]*/Bearing{bearing}"), None)
    if folder is None:
        pytest.skip("needs the unpacked files")
    rows = json.loads(command("monitor", folder, "--json")[1])
    assert rows[-1]["state"] == "degrading"
    assert "healthy" not in [row["state"] for row in rows if (row["level_db"] or 0) > 6]


def test_the_shipped_weights_on_the_bearings_that_they_saw():
    model, scores = load_monitor_model(), []
    for bearing in monitoring.BEARINGS:
        (life,) = monitoring.load_lives([bearing]).values()
        reports = monitoring.replay(life.run, model)
        scores.append(monitoring.score_reports(reports, life))
        assert reports.state.iloc[-1] == "degrading"
    assert np.mean([each["mse_degradation"] for each in scores]) < 0.05
    assert sum(abs(each["alarm_delay"]) <= 5 for each in scores) >= 12
    assert np.mean([each["last_relative_rul"] for each in scores]) < 0.2


def test_the_shipped_envelope_classifier_on_the_rigs_that_it_saw():
    said = pd.DataFrame(
        {"fault": each.fault, "label": each.label, "verdict": diagnose(each).verdict}
        for rig in load_rigs().values()
        for each in rig
    )
    right = said.verdict == said.fault
    assert (len(said), right[said.fault == "healthy"].sum()) == (104, 10)
    assert right.sum() >= 86
    assert (~right & (said.verdict != "unsure")).sum() <= 1


def test_the_shipped_envelope_classifier_on_a_rig_that_it_was_not_fitted_on(command):
    manifest = data_folder() / "adi/manifest.csv"
    if not manifest.exists():
        pytest.skip("needs Analog Devices' recordings")
    axes = pd.DataFrame(json.loads(command("diagnose", "--manifest", manifest, "--json")[1]))
    right = axes.verdict == pd.read_csv(manifest).label.repeat(3).to_numpy()
    assert right.sum() >= 118
    assert (~right & (axes.verdict != "unsure")).sum() <= 10
    on_the_shaft = axes[axes.file.str.contains("3000_GoB_GS_HImL_WA_00lb")]
    assert not set(on_the_shaft.verdict) & {"inner", "outer", "ball"}


@pytest.mark.parametrize(
    ("loads_hp", "unseen", "least"),
    [([0, 1], lambda: load_cwru(loads_hp=[3]), 11), ([0, 1, 2, 3], load_mfpt, 13)],
)
def test_a_classifier_from_cwru_on_a_new_load_and_on_mfpt(loads_hp, unseen, least):
    one_bearing_a_class = [
        replace(each, bearing=each.fault) for each in load_cwru(loads_hp=loads_hp)
    ]
    model, recordings = train_on(one_bearing_a_class)[0], unseen()
    labels = [classify(model, each)["label"] for each in recordings]
    right = sum(map(str.__eq__, labels, [each.fault for each in recordings], strict=True))
    assert right >= least
    assert right + labels.count("unsure") == len(labels)
