import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_recording
from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.diagnosis.envelope.demodulation import demodulate
from bearing_tf.experiments.physical import make_machine
from bearing_tf.signals import BEARINGS, FAULTS

RIG = Rig(1750, orders=BEARINGS["6205"], damping=0.05, sample_rate_hz=12_000)
MADE = {fault: make_recording(fault, rig=RIG, duration_s=5) for fault in ("healthy", *FAULTS)}
TIMES_S = np.arange(60_000) / 12_000
NOISE = np.random.default_rng(0).normal(size=60_000)


def verdict(signal, **changes):
    return diagnose(replace(MADE["healthy"], signal=signal, **changes)).verdict


def test_the_depth_of_a_known_modulation():
    swell = np.sqrt(1 + 0.6 * np.cos(2 * np.pi * 96 * TIMES_S))
    bands, _ = demodulate(swell * NOISE, 12_000, 28.8, 400)
    widest = bands[1]
    assert widest.hertz[widest.depth.argmax()] == pytest.approx(96)
    assert widest.depth.max() == pytest.approx(0.6, abs=0.04)
    assert demodulate(NOISE, 12_000, 28.8, 400)[0][1].kurtosis == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("fault", MADE)
@given(speed=st.floats(0.97, 1.03), gain=st.floats(1e2, 1e6), offset=st.floats(-5e4, 5e4))
def test_each_fault_is_named_whatever_the_unit_and_a_wrong_speed(fault, speed, gain, offset):
    counts = np.rint(gain * MADE[fault].signal.astype(float) + offset).astype(np.int32)
    assert verdict(counts, shaft_rpm=1750 * speed) == fault


@pytest.mark.parametrize("bearing", BEARINGS)
@pytest.mark.parametrize("beat_hz", [*1750 / 60 * np.arange(1, 8), 100, 120])
def test_beats_of_the_shaft_or_the_mains_are_no_fault(bearing, beat_hz):
    pulses = 1 + 3 * np.cos(np.pi * beat_hz * TIMES_S) ** 8
    unbalance = np.sin(2 * np.pi * 1750 / 60 * TIMES_S)
    assert verdict(pulses * NOISE + unbalance, orders=BEARINGS[bearing]) not in FAULTS


def test_no_wrong_answer_on_machines_with_gears_and_hum():
    faults = ["healthy", *FAULTS] * 15
    said = [diagnose(make_machine(fault, 50_000 + at)).verdict for at, fault in enumerate(faults)]
    assert all(each in (fault, "unsure") for each, fault in zip(said, faults, strict=True))
    assert said.count("unsure") < 12


def test_healthy_needs_a_fair_look():
    knocks = NOISE * np.where(np.random.default_rng(1).random(60_000) < 0.001, 20, 1)
    assert verdict(NOISE) == "healthy"
    assert verdict(knocks) == verdict(NOISE[:6000]) == verdict(NOISE.clip(-2, 2)) == "unsure"
    assert verdict(NOISE, sample_rate_hz=3000) == "unsure"
    assert verdict(MADE["outer"].signal, shaft_rpm=1750 * 1.2) == "unsure"


def test_a_low_resonance_at_a_high_sample_rate():
    rig = replace(RIG, shaft_rpm=900, resonance_hz=1500, sample_rate_hz=192_000)
    assert diagnose(make_recording(rig=rig, impact_g=1, duration_s=3)).verdict == "outer"


@pytest.mark.parametrize("shaft_rpm", [1730, 1750, 1772])
def test_a_faults_own_harmonics_do_not_set_the_shaft_speed(shaft_rpm):
    rig = replace(RIG, shaft_rpm=shaft_rpm, resonance_hz=1500, noise_g=0.1)
    assert diagnose(make_recording(rig=rig, impact_g=1, duration_s=10)).verdict == "outer"


def test_a_speed_in_hertz_is_named():
    with pytest.raises(ValueError, match="speed in Hz: 1752 rpm"):
        verdict(NOISE, shaft_rpm=29.2)


def test_one_bad_file_loses_no_other_and_the_report_escapes_names(command, tmp_path):
    np.save(tmp_path / "2 &amp.npy", MADE["inner"].signal)
    np.save(tmp_path / "10.npy", MADE["outer"].signal.clip(-1.5, 1.5))
    (tmp_path / "5.npy").touch()
    options = ("--rpm", 1750, "--bearing", 6205, "--sample-rate", 12_000, "--json")
    status, out, err = command(
        "diagnose", tmp_path / "*.npy", *options, "--report", tmp_path / "r.html"
    )
    rows = json.loads(out)
    assert [row["verdict"] for row in rows] == ["inner", "unsure", "outer"]
    assert (status, rows[2]["clipped"]) == (1, True)
    assert "5.npy is empty" in err
    page = (tmp_path / "r.html").read_text()
    assert "2 &amp;amp.npy" in page
    assert page.count("data:image/png") == 2
