"""MFPT, and the bridge to `bearing-datasets`, on small simulated sets in their formats."""

import hashlib
import io
import json
import sys

import bearing_datasets
import numpy as np
import pytest
import scipy.io

from bearing_tf.datasets import (
    load_collection,
    load_collection_runs,
    load_hit_sm,
    load_mfpt,
    make_run,
)
from bearing_tf.datasets.public import listed, mfpt
from bearing_tf.signals import BEARINGS

BUILDER = """
import numpy as np
SENSOR = {"sensor_location": "motor_bearing_de", "quantity": "acceleration", "unit": "g", "fs": 25600}
CHANNELS = {
    "y": SENSOR,
    "x": SENSOR | {"sensor_location": "motor_bearing_nde", "unit": "unknown"},
    "heat": SENSOR | {"quantity": "temperature", "unit": "degC", "fs": 1},
}
def recordings(raw_dir):
    snapshots = np.load(raw_dir / "run.npy")
    for at in (2, 0, 1, 10):
        fault = "rolling_element" if at else "normal"
        yield {
            "recording_id": f"self_built_B{at}_600", "native_label": fault, "fault_type": fault,
            "fault_location": "motor_bearing_de" if at else "none", "speed_rpm": 1800.0,
            "run_id": "a", "time_s": 60.0 * at, "rul_s": 660.0 - 60 * at, "rig": "self_built",
            "bpfo": 3.5848, "bpfi": 5.4152, "bsf": 2.3568, "ftf": 0.39828,
            "signals": {"y": snapshots[at, :, 0], "x": snapshots[at, :, 1], "heat": np.ones(3)},
        }
"""
RUN = make_run(12, 50)


def build(tmp_path, name):
    """With the package's own builder, from a local folder."""
    (raw := tmp_path / "raw").mkdir()
    np.save(raw / "run.npy", RUN.snapshots)
    (spec := tmp_path / "spec").mkdir()
    source = {"type": "local", "path": str(raw)}
    about = {"name": name, "license": "-", "citation": "-", "columns": {"rig": "which"}}
    (spec / "dataset.yaml").write_text(json.dumps(about | {"sources": [source]}))
    (spec / "builder.py").write_text(BUILDER)
    bearing_datasets.build(spec, root=tmp_path / "data/collections")


def test_a_run_to_failure_keeps_its_order_times_and_channels(tmp_path):
    build(tmp_path, "tiny")
    (run,) = load_collection_runs("tiny")
    np.testing.assert_array_equal(run.snapshots, RUN.snapshots[[0, 1, 2, 10]])
    assert (run.times_s.tolist(), run.end_s, run.sample_rate_hz) == ([0, 60, 120, 600], 660, 25_600)
    assert load_collection_runs("tiny", "channel == 'x'")[0].snapshots.shape[2] == 1
    with pytest.raises(ValueError, match="each channel once"):
        load_collection_runs("tiny", "channel == 'x' or time_s > 0")


def test_a_fault_belongs_only_to_the_sensor_at_it(tmp_path):
    build(tmp_path, "tiny")
    found = load_collection("tiny", "time_s <= 60")
    assert [(each.channel, each.fault, each.unit) for each in found] == [
        ("y", "healthy", "g"),
        ("x", "healthy", None),
        ("y", "ball", "g"),
        ("x", None, None),
    ]
    assert (found[0].orders, found[0].shaft_rpm) == (BEARINGS["6205"], 1800)


def test_what_is_missing_is_named(command, monkeypatch):
    with pytest.raises(FileNotFoundError, match="bearing-tf download hit_sm"):
        load_hit_sm("self_built")
    assert "has no 'nonesuch'" in command("download", "nonesuch")[2]
    monkeypatch.setitem(sys.modules, "bearing_datasets", None)
    status, _, err = command("download", "HIT-SM")
    assert (status, err.count("\n")) == (1, 1)
    assert "pip install bearing-datasets" in err


def test_mfpt_is_downloaded_and_packed_with_hit_sm(command, tmp_path, monkeypatch):
    content = io.BytesIO()
    scipy.io.savemat(content, {"bearing": {"gs": RUN.snapshots[0, :, 0], "sr": 48_828, "rate": 25}})
    asked = []

    def download(url, path, size, sha256):
        asked.append((url, len(sha256)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())

    monkeypatch.setattr(listed, "download", download)
    assert command("download", "mfpt")[0] == command("download", "mfpt")[0] == 0
    assert len(asked) == 14
    last = mfpt.URL.format(folder="test_data", file="OuterRaceFault_vload_7.mat")
    assert asked[-1] == (last, 2 * hashlib.sha256().digest_size)

    build(tmp_path, "hit_sm")
    assert command("pack", tmp_path / "share")[0] == 0
    monkeypatch.setenv("BEARING_TF_DATA", str(tmp_path / "share"))
    assert [each.fault for each in load_mfpt()] == ["inner"] * 7 + ["outer"] * 7
    assert (load_mfpt()[0].shaft_rpm, load_mfpt()[0].sample_rate_hz) == (1500, 48_828)
    assert load_hit_sm("self_built")[0].bearing == "self_built_B2"
