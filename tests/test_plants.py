"""What plants do to a monitor, spliced from real snapshots. `--simulated` uses stand-ins."""

import os
from functools import cache

import numpy as np
import pytest
import scipy.signal

from bearing_tf.datasets import Rig, load_benchmark_run, load_cwru, load_hit_sm, make_recording
from bearing_tf.rul.monitor import Monitor, load_monitor_model

SIMULATED = os.environ["BEARING_TF_SIMULATED"] == "1"
MODEL = load_monitor_model()
RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def own_folders():
    """These tests do use the user's data."""


def pieces(recording, count=500, rate_hz=None):
    signal = recording.signal
    if rate_hz and rate_hz != recording.sample_rate_hz:
        signal = scipy.signal.resample_poly(signal, int(rate_hz), int(recording.sample_rate_hz))
    starts = np.random.default_rng(1).integers(len(signal) - 4096, size=count)
    return np.array([signal[at : at + 4096, None] for at in starts])


@cache
def machine(name):
    """Its sample rate, 500 healthy snapshots, 200 at another speed or load, and 20 faulty."""
    if name == "simulated":
        made = [
            make_recording(fault, rig=Rig(rpm), impact_g=8, duration_s=9)
            for fault, rpm in (("healthy", 1800), ("healthy", 1200), ("outer", 1800))
        ]
        return 25_600, *map(pieces, made, (500, 200, 20), strict=True)
    if name == "PRONOSTIA":
        own, other = load_benchmark_run("1_4").snapshots, load_benchmark_run("2_6").snapshots
        return 25_600, own[500:1000], other[400:600], own[-20:]
    if name == "CWRU":
        found = {each.name: each for each in load_cwru(loads_hp=[0, 3])}
        chosen = (found[f"{number}.mat"] for number in (97, 100, 105))
        return 12_000, *map(pieces, chosen, (500, 200, 20), [12_000] * 3, strict=True)
    found = {each.name: each for each in load_hit_sm(name)}
    chosen = (found[f"{name}_{each}"] for each in ("Normal_900", "Normal_1200", "OR5_900"))
    healthy, faster, faulty = map(pieces, chosen, (500, 200, 20), strict=True)
    return 51_200, healthy, faster, faulty * (4 * healthy.std() / faulty.std())  # scales differ


@pytest.fixture(
    params=["simulated"] if SIMULATED else ["PRONOSTIA", "CWRU", "spectraquest", "self_built"]
)
def rig(request):
    return machine(request.param)


def states(rate_hz, *parts, **options):
    monitor = Monitor(rate_hz, 600, model=MODEL, **options)
    measured = (each for part in parts for each in monitor.measure(list(part)))
    return np.array([monitor.report_on(each).state for each in measured])


def stopped(like, decibels, as_noise):
    return (RNG.normal(0, like.std(), like.shape) if as_noise else like) * 10 ** (-decibels / 20)


def assert_settles(said, start):
    assert "degrading" not in said
    assert np.mean(said[start + 15 :] == "healthy") > 0.95


@pytest.mark.parametrize("as_noise", [False, True])
@pytest.mark.parametrize("decibels", [8, 14, 30])
def test_a_stop_or_a_late_start(rig, decibels, as_noise):
    rate_hz, healthy, _, faulty = rig
    off = stopped(healthy[:150], decibels, as_noise)
    assert_settles(states(rate_hz, healthy[:100], off, healthy[100:200]), 250)
    assert_settles(states(rate_hz, healthy[:30], off, healthy[100:200]), 180)
    assert "degrading" not in states(rate_hz, off[:40], healthy[:100])
    said = states(rate_hz, off[:40], healthy[:100], faulty, accepted=[(40, 59)])
    assert_settles(said[:140], 40)
    assert said[-1] == "degrading"


def test_a_load_that_swings_each_day(rig):
    rate_hz, healthy, _, faulty = rig
    gains = 10 ** (6 * np.sin(2 * np.pi * np.arange(500) / 144) / 20)
    assert "degrading" not in states(rate_hz, healthy * gains[:, None, None])
    said = states(rate_hz, healthy * gains[:, None, None], faulty, healthy=(0, 143))
    assert_settles(said[:500], 144)
    assert said[-1] == "degrading"


@pytest.mark.parametrize("before", [0, 100])
def test_a_gain_that_goes_up_and_comes_back(rig, before):
    rate_hz, healthy, *_ = rig
    said = states(rate_hz, healthy[:before], 10 * healthy[100:150], healthy[150:300])
    assert "degrading" not in said
    # Far below a baseline that was learned at the higher gain, the machine seems to have stopped.
    assert np.mean(said[before + 60 :] == ("healthy" if before else "no-data")) > 0.95


def test_a_return_to_a_known_operating_condition_is_no_news(rig):
    rate_hz, healthy, other, _ = rig
    parts = healthy[:100], other[:100], healthy[100:130], other[100:130]
    assert "degrading" not in states(rate_hz, *parts)
    said = states(rate_hz, *parts, accepted=[(100, 119)])
    assert_settles(said, 100)


@pytest.mark.parametrize("limit", [3.5, 6])
def test_an_abrupt_failure_that_clips_the_sensor(rig, limit):
    rate_hz, healthy, _, faulty = rig
    top = limit * healthy.std()
    said = states(
        rate_hz, healthy[:60], (faulty * 10 * healthy.std() / faulty.std()).clip(-top, top)
    )
    assert set(said[65:]) == {"degrading"}


@pytest.mark.parametrize("noise", [0.01, 0.1])
def test_hum_in_place_of_the_signal(rig, noise):
    rate_hz, healthy, *_ = rig
    angles = (
        2 * np.pi * (50 * np.arange(healthy.shape[1])[:, None] / rate_hz + RNG.random((200, 1, 1)))
    )
    hum = healthy.std() * (np.sin(angles) + noise * RNG.normal(size=healthy[:200].shape))
    assert set(states(rate_hz, healthy[:60], hum)[60:]) == {"no-data"}


@pytest.mark.skipif(SIMULATED, reason="needs real data")
def test_every_fault_of_a_rig_that_the_model_never_saw():
    recordings = [each for each in load_hit_sm("spectraquest") if each.shaft_rpm == 900]
    heard = {each.name: pieces(each, 25) / each.signal.std() for each in recordings}
    healthy = heard.pop("spectraquest_Normal_900")
    said = [states(51_200, healthy, 3 * faulty)[-1] for faulty in heard.values()]
    assert said == ["degrading"] * 6
