import json
import os
import subprocess
import sys

import numpy as np
import pytest

from bearing_tf.cli import doctor
from bearing_tf.datasets import make_recording


def test_demo_says_that_it_is_simulated_and_saves_a_figure(command, tmp_path):
    status, out, err = command("demo", "--json", "--figure", tmp_path / "demo.png")
    scores = {row["method"]: row["mse_degradation"] for row in json.loads(out)}
    assert status == 0
    assert scores["tr-cnn"] < min(scores["cnn"], scores["clock"])
    assert "simulated" in out
    assert "bearing-tf download pronostia" in err
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_reproduce_rul_prints_the_promised_keys(command):
    args = ("--case", 2, "--seeds", 1, "--method", "clock,constant", "--simulated", "--json")
    rows = json.loads(command("reproduce", "rul", *args)[1])
    assert [row["method"] for row in rows] == ["clock", "constant"]
    assert {"seed", "mse_full", "seconds"} < set(rows[0])
    assert rows[1]["bearing"] == "simulated 3_2"
    assert rows[1]["mse_degradation"] == pytest.approx(1 / 12, abs=1e-3)


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ("reproduce rul --case 3", "invalid choice"),
        ("reproduce rul --case 1 --seeds 0", "from 1 up"),
        ("reproduce rul --case 1", "bearing-tf download pronostia"),
        ("reproduce rul --case 1 --simulated --method magic", "choose from tr-cnn"),
        ("reproduce table nothing", "choose from"),
    ],
)
def test_a_mistake_gets_one_line(command, args, hint):
    status, out, err = command(*args.split())
    assert status != 0
    assert not out
    assert hint in err
    assert err.count("\n") == 1


def test_an_unwritable_output_fails_before_the_work(command, tmp_path):
    (tmp_path / "file").touch()
    for line in (
        ("train", tmp_path, "--output", tmp_path / "file/m.keras"),
        ("diagnose", "absent.csv", "--rpm", 1800, "--report", tmp_path / "file/r.html"),
        ("monitor", "absent", "--plot", tmp_path / "file/p.png"),
        ("reproduce", "table", "rul", "--output", tmp_path / "file"),
    ):
        status, _, err = command(*line)
        assert (status, "cannot write in" in err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_odd_names_do_not_kill_the_output(tmp_path, options):
    for name in ("Pumpe ä 泵.npy", os.fsdecode(b"caf\xe9.npy")):
        np.save(tmp_path / name, make_recording().signal)
    line = [sys.executable, "-m", "bearing_tf", "diagnose", tmp_path, "--rpm", "1800", *options]
    line += ["--sample-rate", "25600", "--report", tmp_path / "r.html"]
    out = subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "ascii"}, text=True)
    assert out.count(".npy") == 2


def test_reproduce_diagnosis_and_onsets_print_the_promised_keys(command):
    options = ("--seeds", 1, "--simulated", "--json")
    (row,) = json.loads(command("reproduce", "diagnosis", "--method", "gru", *options)[1])
    assert (row["method"], row["seed"], row["data"]) == ("gru", 0, "simulated")
    assert row["accuracy"] > 0.9 > row["loss"] > 0
    rows = json.loads(command("reproduce", "onsets", *options)[1])
    assert len(rows) == 17
    assert all(abs(row["onset_s"] - row["table_onset_s"]) <= 30 for row in rows)


def test_reproduce_rul_on_several_bearings_ends_with_their_mean(command):
    args = ("--case", "validation", "--seeds", 1, "--method", "rank", "--simulated")
    lines = command("reproduce", "rul", *args)[1].splitlines()
    assert (len(lines), lines[-1].split()[:2]) == (8, ["mean", "rank"])


@pytest.mark.parametrize(
    ("backend", "installed", "platforms", "advice"),
    [
        ("tensorflow", None, "cpu", "CUDA libraries are missing"),
        ("tensorflow", "1", "", "TensorFlow cannot use the driver"),
        ("jax", None, "", "install `jax[cuda13]`"),
        ("jax", "1", "cpu", "JAX_PLATFORMS hides it"),
        ("jax", "1", "", "JAX cannot use the driver"),
    ],
)
def test_advice_about_a_gpu_is_for_the_backend_in_use(
    command, monkeypatch, backend, installed, platforms, advice
):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("shutil.which", str)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("JAX_PLATFORMS", platforms)
    monkeypatch.setattr(doctor, "_version", lambda _: installed)
    probe = subprocess.CompletedProcess([], 0, f"{backend} on the CPU\n", "")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: probe)
    assert advice in command("doctor", "--json")[1]
    assert advice in command("check-gpu")[2]


@pytest.mark.parametrize(("chosen", "expected"), [(None, "false"), ("true", "true")])
def test_jax_shares_the_card_unless_the_user_says_otherwise(
    fresh_python, monkeypatch, chosen, expected
):
    name = "XLA_PYTHON_CLIENT_PREALLOCATE"
    monkeypatch.delenv(name, raising=False)
    if chosen:
        monkeypatch.setenv(name, chosen)
    code = "import os, bearing_tf.runtime as runtime; runtime.prepare_tensorflow()"
    assert fresh_python(f"{code}; print(os.environ[{name!r}])").strip() == expected


@pytest.mark.parametrize(
    ("gpu_accuracy", "gpu_mse", "expected"),
    [(0.98, 0.009, 0), (0.9, 0.006, 1), (None, 0.006, 1), (0.99, 0.02, 1)],
)
def test_check_gpu_compares_the_devices(command, monkeypatch, gpu_accuracy, gpu_mse, expected):
    methods = set()

    def run(line, env=None, **_):
        methods.update(line[line.index("--method") + 1].split(",") if env else [])
        on_gpu = not env or env.get("JAX_PLATFORMS") != "cpu"
        scores = {"accuracy": gpu_accuracy if on_gpu else 0.99}
        scores["mse_degradation"] = gpu_mse if on_gpu else 0.006
        rows = [{"method": "a", "seconds": 2 if on_gpu else 8} | scores]
        rows.append(rows[0] | {"method": "b", "accuracy": 0.99})
        return subprocess.CompletedProcess(line, 0, json.dumps(rows) if env else "on the GPU", "")

    monkeypatch.setattr(subprocess, "run", run)
    status, out, _ = command("check-gpu", "--json")
    assert (status, {row["speed_up"] for row in json.loads(out)}) == (expected, {4})
    assert methods == {"tr-cnn", "tr-cnn-raw", "elastic-net-lstm", "lstm"}
