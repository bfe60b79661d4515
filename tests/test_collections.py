"""MFPT, and the bridge to `bearing-datasets`, on small simulated sets in their formats."""

import hashlib
import io
import json
import shutil
import subprocess
import sys
import warnings
import zipfile

import bearing_datasets
import numpy as np
import pytest
import scipy.io
from bearing_datasets.build import DATASETS_DIR, load_spec

from bearing_tf.datasets import (
    fetch_collection,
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
WAVE = np.tile([1.0, -1.0], 8)


def build(tmp_path, name, builder=BUILDER, **subset):
    """With the package's own writer, from the files in `raw`."""
    (raw := tmp_path / "raw").mkdir(exist_ok=True)
    np.save(raw / "run.npy", RUN.snapshots)
    (spec := tmp_path / "spec").mkdir()
    about = {"name": name, "license": "-", "citation": "-", "columns": {"rig": "which"}}
    if name in bearing_datasets.list_datasets():
        about["columns"] |= load_spec(name).get("columns", {})
    about |= {"extract": False, "sources": [{"type": "local", "path": str(raw)}]}
    (spec / "dataset.yaml").write_text(json.dumps(about))
    (spec / "builder.py").write_text(builder, "utf-8")
    bearing_datasets.build(spec, root=tmp_path / "data/collections", **subset)


def build_like(tmp_path, name, *rows, **subset):
    """With that data set's own builder: on the files in `raw`, or else its channels and these rows."""
    builder = (DATASETS_DIR / name / "builder.py").read_text("utf-8")
    if rows:
        builder += f"""
def recordings(raw_dir):
    import numpy as np
    for at, row in enumerate({rows!r}):
        signals = dict.fromkeys(CHANNELS, np.array({WAVE.tolist()}) + 2)
        shared = dict(recording_id=str(at), native_label="-", fs=1000, signals=signals)
        yield shared | dict(bpfo=3.0, bpfi=5.0, bsf=2.0, ftf=0.4) | row
"""
    build(tmp_path, name, builder, **subset)


def state(kind="normal", location="none", **more):
    return {"fault_type": kind, "fault_location": location, **more}


def raw_file(tmp_path, name):
    (path := tmp_path / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
    return path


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
    with pytest.warns(UserWarning, match="no label where the fault is elsewhere or in doubt: x"):
        found = load_collection("tiny", "time_s <= 60")
    assert [(each.channel, each.fault, each.unit) for each in found] == [
        ("y", "healthy", "g"),
        ("x", "healthy", None),
        ("y", "ball", "g"),
        ("x", None, None),
    ]
    assert (found[0].orders, found[0].shaft_rpm) == (BEARINGS["6205"], 1800)


@pytest.mark.parametrize("name", ["sdust", "army_pla", "just_slewing", "hit_intershaft", "susu"])
def test_where_no_sensor_is_placed_at_the_fault_each_has_the_machines_label(tmp_path, name):
    both = state("rolling_element+inner", "test_bearing+test_bearing")
    build_like(tmp_path, name, state(), both, state("unknown", "unknown"))
    with warnings.catch_warnings(action="error"):
        labels = {(each.name[0], each.fault) for each in load_collection(name)}
    assert labels == {("0", "healthy"), ("1", "ball+inner"), ("2", None)}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "row", "labels"),
    [
        (
            "hust_transmission",
            state("outer+inner", "test_bearing_de+test_bearing_nde"),
            {"bearing_left": "outer", "bearing_right": "inner", "motor": None, "gearbox": None},
        ),
        ("kaist_load", state("unbalance", "rig_rotor"), {"x_housing_b": "unbalance"}),
        (
            "kaist_load",
            state("inner", "test_bearing"),
            {"x_housing_a": "inner", "x_housing_b": None},
        ),
        ("uaq_upc", state("outer", "motor_bearing"), {"vibration_x": "outer"}),
        ("cwru", state("inner", "motor_bearing_nde"), {"FE": "inner", "DE": None, "BA": None}),
    ],
)
def test_a_sensor_has_the_faults_that_belong_to_no_other(tmp_path, name, row, labels):
    build_like(tmp_path, name, row)
    for channel, label in labels.items():  # choosing one channel does not change its label
        assert load_collection(name, f"channel == '{channel}'")[0].fault == label


def test_a_bearing_never_gets_another_bearings_fault(tmp_path):
    build_like(tmp_path, "cwru", state("inner", "motor_bearing_nde"), channels=["DE"], as_name="de")
    with pytest.warns(UserWarning, match="no label"):
        assert load_collection("de")[0].fault is None


def test_a_misaligned_or_stopped_machine_is_not_healthy(tmp_path):
    place = {"sensor_location": "machine_bearing_de", "sca_label": 0, "speed_rpm": 600.0, "case": 1}
    stopped = state("unknown", "unknown") | place | {"speed_rpm": 0.0}
    build_like(tmp_path, "sca", state() | place, state() | place | {"case": 11}, stopped)
    with pytest.warns(UserWarning, match="no label"):
        found = [(each.fault, each.shaft_rpm) for each in load_collection("sca")]
    assert found == [("healthy", 600), (None, 600), (None, None)]


def test_phm09_has_orders_on_the_input_shaft_only_and_is_in_g(tmp_path):
    with zipfile.ZipFile(raw_file(tmp_path, "gearset.zip"), "w") as archive:
        for speed in range(30, 310):
            archive.writestr(f"gearset/raw/spur 5_{speed}hz_Low_1.txt", ".03 .01 0\n.01 -.01 0\n")
    build_like(tmp_path, "phm09")
    with pytest.warns(UserWarning, match="no orders.*: output_accelerometer"):
        near, far = load_collection("phm09", "speed_rpm == 1800")
    assert (near.fault, far.fault, far.orders) == ("gear+inner", "gear+outer", None)
    assert near.fault_frequencies_hz["outer"] == pytest.approx(30 * 4 * (1 - 0.3125 / 1.319), 1e-4)
    assert near.unit == "g"
    np.testing.assert_allclose(near.signal, [1, -1], rtol=1e-5)  # at 10 mV/g, less a bias of 20 mV


@pytest.mark.parametrize(
    ("name", "with_orders"),
    [
        ("laspi", set()),
        ("mcc5_thu_gearbox", set()),
        ("army_pla", set()),
        ("tecnalia_gearbox", {"bearing_in_vertical", "bearing_in_axial"}),
        ("hust_transmission", {"bearing_left", "bearing_right"}),
    ],
)
def test_a_gearbox_leaves_orders_only_at_the_stated_speed(tmp_path, name, with_orders):
    build_like(tmp_path, name, state(), state("gear", "gearbox"))
    with pytest.warns(UserWarning, match="no orders"):
        found = load_collection(name, "fault_type == 'normal'")
    assert {each.channel for each in found if each.orders} == with_orders


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "unit", "peak"),
    [
        ("laspi", "g", 1 / 0.0947),
        ("upm_citef", "g", 10),
        ("uestc", "g", 1 / 0.01022 / 9.80665),
        ("sdust", "m/s^2", 3),
        ("seu", None, 3),
    ],
)
def test_volts_become_g_where_the_sensitivity_is_stated(tmp_path, name, unit, peak):
    build_like(tmp_path, name, state())
    found = load_collection(name)[0]
    assert (found.unit, found.signal.max()) == (unit, pytest.approx(peak, 1e-5))


def test_ims_has_one_run_for_each_bearing_that_failed(tmp_path):
    for test, channels in [("1st_test", 8), ("2nd_test", 4), ("3rd_test", 4)]:
        for minute in (10, 20):
            name = f"4. Bearings/4. Bearings/IMS/{test}/2004.02.12.10.{minute}.00"
            np.savetxt(raw_file(tmp_path, name), np.outer(WAVE, range(channels)), delimiter="\t")
    build_like(tmp_path, "ims")
    with pytest.warns(
        UserWarning, match="survived.*: test1_bearing1, test1_bearing2, test2_bearing2"
    ):
        runs = load_collection_runs("ims")
    assert {run.name: run.snapshots[0, 0].tolist() for run in runs} == {
        "test1_bearing3": [4, 5],
        "test1_bearing4": [6, 7],
        "test2_bearing1": [0],
        "test3_bearing3": [2],
    }
    assert runs[0].times_s.tolist() == [0, 600]
    survivor = "run_id == 'test2' and channel == 'bearing2'"
    with pytest.raises(ValueError, match=r"No bearing of ims .* failed"):
        load_collection_runs("ims", survivor)
    found = {(each.bearing, each.fault) for each in load_collection("ims", survivor)}
    assert found == {("test2_bearing2", None)}


def test_two_bearings_of_one_test_are_two_runs(tmp_path):
    build_like(tmp_path, "dlr_needle", state("unknown", "unknown", run_id="test7", time_s=0.0))
    with pytest.warns(UserWarning, match="which of them failed is not stated"):
        runs = load_collection_runs("dlr_needle")
    assert [run.name for run in runs] == ["test7_bearing1", "test7_bearing2"]


@pytest.mark.parametrize("name", ["xjtu_sy", "femto", "paderborn_rtf", "kaist_rtf"])
def test_two_sensors_on_one_bearing_are_one_run(tmp_path, name):
    build_like(tmp_path, name, state("unknown", "unknown", run_id="a", time_s=0.0))
    (run,) = load_collection_runs(name)
    assert (run.name, run.snapshots.shape[2]) == ("a", 2)


def test_unsw_is_timed_by_its_revolutions_at_the_running_speed(tmp_path):
    signals = dict.fromkeys(["accH", "accV", "enc1", "enc2", "loadCell", "tacho"], WAVE)
    for name in ["6Hz/vib_600_06", "6Hz/vib_1200_06", "Multiple speeds/vib_1260_20"]:
        path = raw_file(tmp_path, f"Test 1/Test 1/{name}.mat")
        scipy.io.savemat(path, signals | {"Fs": 51_200})
    build_like(tmp_path, "unsw")
    with pytest.warns(UserWarning, match="speeds in rpm are left out: 1200"):
        (run,) = load_collection_runs("unsw")
    assert (run.times_s.tolist(), run.end_s) == ([100, 200], 210)
    assert run.snapshots.max() == pytest.approx(100 / 9.80665)
    assert load_collection_runs("unsw", "speed_rpm == 1200")[0].times_s.tolist() == [210]


def test_gaps_and_short_snapshots_are_mended_with_a_warning(tmp_path):
    for hour, rows in [(10, "1,1,1,1\nNaN,1,1,1\n3,1,1,1\n"), (11, "1,1,1,1\n" * 2)]:
        name = f"Vibration_Bearing_RuntoFailure/LogFile_2022-06-20-{hour}-00-00.csv"
        raw_file(tmp_path, name).write_text(rows)
    build_like(tmp_path, "kaist_rtf")
    with pytest.warns(UserWarning, match="gaps are filled|the shortest, 2 samples") as warned:
        (run,) = load_collection_runs("kaist_rtf")
    assert (len(warned), run.snapshots[0, :, 0].tolist()) == (2, [1, 2])


@pytest.mark.parametrize(
    ("programs", "refused"),
    [
        (["unrar", "bsdtar"], ""),
        (["bsdtar"], "xjtu_sy"),
        (["unrar"], "ferrara_rtf ims mcc5_thu_motor nln_emp unsw"),
        (
            [],
            "cumtb_pitch ferrara_or ferrara_rtf ims mcc5_thu_motor nln_emp paderborn unsw xjtu_sy",
        ),
    ],
)
def test_no_download_starts_that_cannot_be_used(monkeypatch, capsys, programs, refused):
    monkeypatch.setattr(shutil, "which", lambda program: program in programs)
    monkeypatch.setattr(bearing_datasets, "build", lambda name, root: root / name)
    errors = {}
    for name in bearing_datasets.list_datasets():
        try:
            fetch_collection(name)
        except (OSError, ValueError) as error:
            errors[name] = str(error)
        assert capsys.readouterr().err.startswith(f"{name}: download ")
    assert [name for name in errors if "Unpacking" in errors[name]] == refused.split()
    without = {name for name in errors if "acceleration" in errors[name]}
    assert without == {"dcase_bearing", "fstf", "haust_ldv", "isac", "lenze_mb", "subf_v2"}


def test_the_size_comes_before_the_download_and_a_failure_is_one_line(command, monkeypatch):
    def fail(name, root):
        raise subprocess.CalledProcessError(1, "bsdtar")

    monkeypatch.setattr(bearing_datasets, "build", fail)
    status, out, err = command("download", "paderborn_rtf", "--json")
    size, failure = err.splitlines()
    assert (status, out) == (1, "")
    assert size.startswith("paderborn_rtf: download 152 GB") and size.endswith("GB free.")
    assert "bsdtar" in failure


def test_a_data_set_that_is_there_needs_no_program(tmp_path, command, monkeypatch):
    build_like(tmp_path, "xjtu_sy", state())
    monkeypatch.setattr(shutil, "which", lambda program: None)
    assert command("download", "xjtu_sy")[0] == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_old_format_is_refused(tmp_path):
    build(tmp_path, "tiny")
    (tmp_path / "data/collections/tiny/manifest.json").write_text('{"dataset": "tiny"}')
    with pytest.raises(ValueError, match="old format"):
        load_collection("tiny")


def test_what_is_missing_is_named(command, monkeypatch):
    with pytest.raises(FileNotFoundError, match="bearing-tf download hit_sm"):
        load_hit_sm("self_built")
    with pytest.raises(FileNotFoundError, match=r"fetch_collection\('cwru'\)"):
        load_collection("cwru")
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
