"""Which unit a channel is in, and whether it is vibration at all."""

import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.io.wavfile

from bearing_tf.datasets import read_recording
from bearing_tf.signals.severity import unit_named, velocity_rms

RATE = 12_800
T = np.arange(RATE) / RATE
X = np.random.default_rng(0).normal(size=RATE)
SIX_MM_S = 6e-3 * 2**0.5 * 2 * np.pi * 30 * np.sin(2 * np.pi * 30 * T) + X / 50  # in m/s²


def frame(*names):
    return pd.DataFrame({"time (s)": T} | dict.fromkeys(names, SIX_MM_S))


@pytest.mark.parametrize(
    "unit", ["m/s2", "m/s**2", "M/S²", "m/sec^2", "m/s/s", "m s-2", "m·s⁻²", "ms^-2", "m/(s^2)"]
)
def test_spellings_of_a_unit(unit):
    assert unit_named(unit) == "m/s^2"


@pytest.mark.parametrize(
    ("header", "mm_s"),
    [
        ("time (s),acc (m/s**2)", 6),
        ("time (s),acc [ cm/s² ]", 0.06),
        ("time_s,acc_m/s2", 6),
        ("time_s,acc_mg", 0.0588),
        ("time,acc\ns,m/s**2", 6),
        ("time (s),acc (m/s2)\n-,-", 6),
        ("time (s),acc （m/s²）", 6),
    ],
)
def test_the_velocity_follows_the_stated_unit(tmp_path, header, mm_s):
    rows = np.column_stack([T, SIX_MM_S])
    np.savetxt(tmp_path / "a.csv", rows, "%.8f", ",", header=header, comments="", encoding="utf-8")
    assert velocity_rms(read_recording(tmp_path / "a.csv")) == pytest.approx(mm_s, rel=0.01)


@pytest.mark.parametrize("stated", ["m/s2", "mm/s", "V", "mV", "counts", "nm/s"])
def test_a_given_unit_must_agree_with_the_stated_one(stated):
    assert read_recording(frame(f"acc ({stated})")).channel == f"acc ({stated})"
    with pytest.raises(ValueError, match=f"in {stated}, not in g"):
        read_recording(frame(f"acc ({stated})"), unit="g")
    assert read_recording(frame("acc (G)"), unit="g").unit == "g"


@pytest.mark.parametrize(
    "name",
    [
        "Motor current (A)",
        "Current sensor [A]",
        "Speed (rpm)",
        "speed_rpm",
        "p (bar)",
        "Oil (°C)",
        "Load (N)",
        "Torque (N·m)",
        "Gap (µm)",
        "Probe (mils)",
        "Gyro (deg/s)",
    ],
)
def test_another_quantity_is_no_channel(name):
    assert read_recording(frame(name, "acc")).channel == "acc"
    for source, column in ((frame(name), None), (frame(name, "acc"), 1)):
        with pytest.raises(ValueError, match=re.escape(f"{name} that is not acceleration")):
            read_recording(source, column=column, unit="g")


def test_a_row_of_units_may_hold_other_quantities(tmp_path):
    rows, header = np.column_stack([T, X, SIX_MM_S]), "time,motor,casing\ns,A,g"
    np.savetxt(tmp_path / "a.csv", rows, "%.8f", ",", header=header, comments="")
    assert read_recording(tmp_path / "a.csv").channel == "casing (g)"


@pytest.mark.parametrize(
    "names",
    [
        ["Sensor (A)"],
        ["Acc (X)"],
        ["Accel (100 mV/g)"],
        ["Pump (A)", "Pump (B)"],
        ["Motor DE (H)", "Motor DE (V)", "Motor DE (A)"],
    ],
)
def test_a_label_in_brackets_is_no_unit(names):
    for name in names:
        assert read_recording(frame(*names), column=name, unit="g").unit == "g"


def test_columns_of_one_name_keep_their_units(tmp_path):
    rows, header = np.column_stack([T, X, SIX_MM_S]), "time (s),acc (g),acc (g)"
    np.savetxt(tmp_path / "a.csv", rows, "%.8f", ",", header=header, comments="")
    assert read_recording(tmp_path / "a.csv", column=2).unit == "g"


def test_integer_counts_take_no_unit(tmp_path):
    counts = (3000 * X).astype(np.int16)
    scipy.io.wavfile.write(tmp_path / "a.wav", RATE, counts)
    scipy.io.savemat(tmp_path / "a.mat", {"x": counts})
    np.save(tmp_path / "a.npy", counts)
    np.savetxt(tmp_path / "a.csv", counts, "%d")
    for path in tmp_path.iterdir():
        assert velocity_rms(read_recording(path, sample_rate_hz=RATE)) is None
        with pytest.raises(ValueError, match="integer counts with no scale"):
            read_recording(path, sample_rate_hz=RATE, unit="g")


def test_whole_milli_g_and_a_floating_point_wav_do(tmp_path):
    scipy.io.wavfile.write(tmp_path / "a.wav", RATE, SIX_MM_S.astype(np.float32))
    milli_g = np.round(SIX_MM_S / 9.80665e-3).astype(np.int16)
    for source, unit in ((tmp_path / "a.wav", "m/s^2"), (milli_g, "mg")):
        recording = read_recording(source, sample_rate_hz=RATE, unit=unit)
        assert velocity_rms(recording) == pytest.approx(6, rel=0.01)
