"""The envelope analysis, and the verdicts of the shipped classifier on simulated machines."""

import re
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_machine, make_recording
from bearing_tf.diagnosis.envelope import diagnose, diagnose_channels
from bearing_tf.diagnosis.envelope.wording import PARTS
from bearing_tf.experiments.judge_cases import low_passed
from bearing_tf.signals import BEARINGS, FAULTS, Recording, envelope_spectrum
from bearing_tf.signals.envelope import analyse

RIG = Rig(1750, orders=BEARINGS["6205"], damping=0.05, sample_rate_hz=12_000)
MADE = {fault: make_recording(fault, rig=RIG, duration_s=5) for fault in ("healthy", *FAULTS)}
TIMES_S = np.arange(60_000) / 12_000
NOISE = np.random.default_rng(0).normal(size=60_000)
RUNNING = NOISE + np.sin(2 * np.pi * 1750 / 60 * TIMES_S)


def diagnosed(signal, **changes):
    return diagnose(replace(MADE["healthy"], signal=signal, **changes))


def ringing(excitation):
    """Through three resonances of a housing."""
    peaks = (scipy.signal.iirpeak(hertz, 8, fs=12_000) for hertz in (1200, 2700, 4300))
    return 0.1 * excitation + sum(scipy.signal.lfilter(*peak, excitation) for peak in peaks)


def drifting_turns(drift, shape=None):
    shape = np.linspace(-0.5, 0.5, 60_000) if shape is None else shape
    return np.cumsum(1 + drift * shape) * 1750 / 60 / 12_000


def test_the_envelope_spectrum_matches_scipy():
    signal = MADE["outer"].signal
    band_pass = scipy.signal.firwin(2001, (2000, 4000), pass_zero=False, fs=12_000)
    envelope = np.abs(scipy.signal.hilbert(scipy.signal.fftconvolve(signal, band_pass, "same")))
    hertz, power = scipy.signal.periodogram(envelope, 12_000, "hann", scaling="spectrum")
    ours = envelope_spectrum(signal, 12_000, (2000, 4000))
    np.testing.assert_allclose(ours, [hertz, np.sqrt(2 * power)], atol=2e-3)
    assert ours[1].max() > 0.3


@given(order=st.floats(2, 6), depth=st.floats(0.4, 0.9), seconds=st.integers(2, 5))
def test_the_depth_of_a_known_modulation(order, depth, seconds):
    swell = np.sqrt(1 + depth * np.cos(2 * np.pi * order * 30 * TIMES_S))
    noises = np.random.default_rng(0).normal(size=(8, 60_000))  # one draw scatters by 5%
    found = [analyse(each[: 12_000 * seconds], 12_000, 30, 20) for each in swell * noises]
    powers = np.array([each.power[-2] for each in found])
    assert found[0].orders[powers.argmax(axis=1)] == pytest.approx(order, abs=0.02)
    narrowing = 1 - order * 30 / np.ptp(found[0].bands_hz[0])  # a band shows fast modulations less
    assert np.sqrt(powers.max(axis=1)).mean() == pytest.approx(depth * narrowing, rel=0.15)


def test_noise_has_almost_no_significant_lines():
    noises = np.random.default_rng(1).normal(size=(10, 60_000))
    assert np.mean([analyse(each, 12_000, 30, 20).depth > 0 for each in noises]) < 1e-4


@pytest.mark.parametrize("shape", [None, 0.5 * np.sin(np.linspace(0, 2 * np.pi, 60_000))])
def test_a_drifting_speed_is_followed(shape):
    turns = drifting_turns(0.04, shape)
    pulses = 1 + 4 * np.cos(np.pi * BEARINGS["6205"].bpfo * turns) ** 16
    found = diagnosed(pulses * NOISE + np.sin(2 * np.pi * turns))
    assert found.verdict == "outer"
    assert "varied by 4%" in found.reason or "varied by 3%" in found.reason


@pytest.mark.parametrize("fault", MADE)
@given(speed=st.floats(0.92, 1.08), gain=st.floats(1e2, 1e6), offset=st.floats(-5e4, 5e4))
def test_each_fault_is_named_whatever_the_unit_and_an_error_of_speed(fault, speed, gain, offset):
    counts = np.rint(gain * MADE[fault].signal.astype(float) + offset).astype(np.int32)
    found = diagnosed(counts, shaft_rpm=1750 * speed)
    assert (found.verdict, found.measured_rpm) == (fault, pytest.approx(1750, rel=0.003))
    assert sum(found.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("error", [0.5, 0.8, 0.87, 1.15, 1.25, 2])
def test_a_speed_that_is_far_off_names_no_other_fault(fault, error):
    found = diagnosed(MADE[fault].signal, shaft_rpm=1750 * error)
    assert found.verdict in ("unsure", fault)
    assert found.status == "alert" or error == 0.5  # there, the impacts lie past the spectrum's end


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_tells_the_speed_where_the_shaft_has_no_lines_of_its_own(fault):
    high_pass = scipy.signal.butter(8, 500, "high", fs=12_000, output="sos")
    found = diagnosed(scipy.signal.sosfilt(high_pass, MADE[fault].signal), shaft_rpm=1660)
    assert (found.verdict, found.measured_rpm) == (fault, pytest.approx(1750, rel=0.02))
    assert re.search("[3-8]% above the stated one", found.reason)


def test_channels_measure_the_speed_together():
    silent = replace(MADE["healthy"], signal=ringing(NOISE), shaft_rpm=1850)
    assert diagnose(silent).measured_rpm is None
    both = diagnose_channels([silent, replace(MADE["healthy"], shaft_rpm=1850)])
    assert [each.measured_rpm for each in both] == pytest.approx([1750, 1750], rel=0.002)


def test_a_well_balanced_machine_is_not_taken_for_a_stopped_one():
    found = diagnosed(ringing(NOISE))
    assert (found.verdict, found.measured_rpm) == ("healthy", None)
    assert "the stated one was used" in found.reason


def test_a_stopped_machine_is_never_healthy():
    assert {diagnose(make_machine("stopped", seed)).verdict for seed in range(40)} == {"unsure"}


@pytest.mark.parametrize("pair", [("inner", "outer"), ("ball", "outer"), ("ball", "inner")])
def test_two_faults_are_both_named(pair):
    found = diagnosed(
        sum(make_recording(f, rig=RIG, duration_s=5, seed=len(f)).signal for f in pair)
    )
    assert (tuple(sorted(found.faults)), found.verdict) == (pair, found.faults[0])
    assert all(PARTS[fault] in found.reason and PARTS[fault] in found.summary for fault in pair)


@pytest.mark.parametrize("ratio", [1.571, 1.178, 0.943, 0.786])
def test_the_harmonics_of_a_second_shaft_are_no_ball_fault(ratio):
    """The third to sixth multiples of these lie on a 6205's ball order, 4.71."""
    turns = ratio * drifting_turns(0)
    meshing = 4 * np.cos(np.pi * turns) ** 100 * NOISE[::-1] + np.sin(2 * np.pi * turns)
    assert diagnosed(RUNNING + meshing).faults == ()


@pytest.mark.parametrize("rpm", [1750, 3000])
def test_a_loose_part_is_no_outer_race_at_three_per_revolution(rpm):
    """A 6203's outer race is struck 3.05 times per revolution."""
    turns = rpm / 60 * TIMES_S
    strikes = sum(size * np.cos(np.pi * (turns + at)) ** 400 for size, at in ((9, 0), (5, 0.36)))
    signal = NOISE + strikes * NOISE[::-1] + np.sin(2 * np.pi * turns)
    assert diagnosed(signal, orders=BEARINGS["6203"], shaft_rpm=rpm).faults == ()


@pytest.mark.parametrize("seed", range(25))
def test_the_order_is_the_one_that_the_reason_gives(seed):
    found = diagnose(make_machine(("healthy", "rough", "mimic", "ball", "inner")[seed % 5], seed))
    said = re.findall(r"([\d.]+) times per revolution", found.reason)
    assert [float(each) for each in said[:1]] == pytest.approx(
        [found.order] * bool(found.order), abs=0.006
    )


@pytest.mark.parametrize("bearing", BEARINGS)
@pytest.mark.parametrize("beat_hz", [*1750 / 60 * np.arange(1, 8), 100, 120])
def test_beats_of_the_shaft_or_the_mains_are_no_fault(bearing, beat_hz):
    pulses = 1 + 3 * np.cos(np.pi * beat_hz * TIMES_S) ** 8
    found = diagnosed(pulses * NOISE + RUNNING - NOISE, orders=BEARINGS[bearing])
    assert found.verdict not in FAULTS


@pytest.mark.parametrize("seed", range(10))
def test_five_blades_on_a_drifting_shaft_are_no_inner_race(seed):
    """A 6203's inner race is struck 4.95 times per revolution."""
    rng = np.random.default_rng(seed)
    turns = drifting_turns(0.03, np.sin(rng.uniform(1, 6) * TIMES_S / 5 + rng.uniform(0, 6)) / 2)
    flow = (1 + rng.uniform(0.5, 3) * np.cos(5 * np.pi * turns) ** 8) * rng.normal(size=60_000)
    tones = np.sin(2 * np.pi * turns) + 2 * np.sin(10 * np.pi * turns)
    assert diagnosed(flow + tones, orders=BEARINGS["6203"]).verdict not in FAULTS


def test_few_wrong_answers_on_untidy_machines():
    faults = ["healthy", *FAULTS] * 25
    said = [diagnose(make_machine(fault, 50_000 + at)).verdict for at, fault in enumerate(faults)]
    assert sum(each not in (fault, "unsure") for each, fault in zip(said, faults, strict=True)) <= 4
    assert said.count("unsure") < 30


@pytest.mark.parametrize(
    ("signal", "changes", "word"),
    [
        (NOISE, {}, "not have been running"),
        *[
            (np.sin(2 * np.pi * hz * TIMES_S) + 0.01 * NOISE, {"shaft_rpm": rpm}, "running")
            for hz in (50, 60)
            for rpm in (1480, 1500, 1797, 2970, 3000, 3600)
        ],
        (RUNNING[:6000], {}, "too few"),
        (RUNNING.clip(-2, 2), {}, "its limit"),
        (RUNNING[::4], {"sample_rate_hz": 3000}, "8,000 Hz or more"),
        (scipy.signal.lfilter(*scipy.signal.butter(4, 1 / 6), RUNNING), {}, "low-pass"),
        (30 * (RUNNING - NOISE) + NOISE, {}, "an accelerometer"),  # a tachometer
        (np.sign(RUNNING - NOISE) + 0.01 * NOISE, {}, ""),
        (RUNNING, {"unit": "mm/s"}, "Record acceleration"),
    ],
)
def test_healthy_needs_grounds(signal, changes, word):
    assert diagnosed(RUNNING).verdict == "healthy"
    found = diagnosed(signal, **changes)
    assert (found.verdict, found.probabilities["healthy"]) == ("unsure", 0)
    assert word in found.reason


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("noise", [0.003, 0.03, 0.1, 0.3, 1])
def test_a_low_passed_fault_under_the_recorders_noise_is_not_healthy(fault, noise):
    dull = low_passed(MADE[fault], 1000, 8, noise, np.random.default_rng(1))
    assert diagnose(dull).verdict != "healthy"


@pytest.mark.parametrize("fault", ["healthy", "outer"])
def test_an_offset_that_is_still_settling_changes_nothing(fault):
    assert diagnosed(MADE[fault].signal + 120 * np.exp(-TIMES_S / 0.5)).verdict == fault


def test_a_fault_in_one_stretch_of_a_long_recording_rules_out_healthy():
    long = make_recording("healthy", rig=RIG, duration_s=100).signal
    assert diagnosed(long).verdict == "healthy"
    found = diagnosed(np.concatenate([long, MADE["outer"].signal, MADE["outer"].signal]))
    assert found.verdict == "unsure"
    assert "outer race" in found.reason


def test_without_a_geometry_impacts_are_described():
    found = diagnosed(MADE["outer"].signal, orders=None)
    assert (found.verdict, found.order) == ("unsure", pytest.approx(3.585, abs=0.01))
    assert "no multiple of the shaft" in found.reason
    blades = diagnosed(
        RUNNING + 4 * np.cos(np.pi * 7 * drifting_turns(0)) ** 8 * NOISE, orders=None
    )
    assert "a multiple of the shaft's speed (7 per revolution)" in blades.reason
    assert diagnosed(RUNNING, orders=None).verdict == "healthy"


@pytest.mark.parametrize(("rate_hz", "resonance_hz"), [(192_000, 1500), (51_200, 22_000)])
def test_the_resonance_is_found_anywhere(rate_hz, resonance_hz):
    rig = replace(RIG, shaft_rpm=900, resonance_hz=resonance_hz, sample_rate_hz=rate_hz)
    found = diagnose(make_recording(rig=rig, impact_g=3, duration_s=3))
    assert found.verdict == "outer"
    assert found.band.band_hz[0] < resonance_hz < found.band.band_hz[1]


def test_the_strongest_channel_is_named():
    channels = [
        replace(make_recording(fault, rig=RIG, impact_g=g, duration_s=3), channel=name)
        for name, fault, g in (("fan", "outer", 2), ("drive", "outer", 6), ("pump", "healthy", 0))
    ]
    fan, drive, pump = diagnose_channels(channels)
    assert drive.impact_level / fan.impact_level == pytest.approx(3, rel=0.25)
    assert "strongest here" in drive.reason
    assert fan.action == "Inspect the bearing at drive first."
    assert pump.verdict == "healthy"
    in_si = replace(channels[0], signal=9.81 * channels[0].signal, unit="m/s^2")
    fan, _ = diagnose_channels([in_si, replace(channels[1], unit="g")])
    assert fan.action == "Inspect the bearing at drive first."


@given(
    turns=st.floats(10.1, 40),
    rpm=st.floats(101, 30_000),
    rate_hz=st.sampled_from([1000, 5000, 48_000]),
    orders=st.sampled_from([None, *BEARINGS.values()]),
)
def test_any_size_gets_a_verdict_or_a_clear_refusal(turns, rpm, rate_hz, orders):
    noise = np.random.default_rng(0).normal(size=int(turns * 60 / rpm * rate_hz) + 1)
    try:
        assert diagnose(Recording("x", noise, rate_hz, rpm, orders=orders)).verdict == "unsure"
    except ValueError as error:
        assert "too slowly" in str(error)


def test_a_speed_in_hertz_is_named():
    with pytest.raises(ValueError, match="speed in Hz: 1752 rpm"):
        diagnosed(NOISE, shaft_rpm=29.2)
