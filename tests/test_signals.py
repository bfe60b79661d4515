import numpy as np
import pytest
import scipy.signal
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_recording, make_run
from bearing_tf.signals import (
    FEATURE_NAMES,
    FaultOrders,
    Run,
    band_levels,
    envelope_spectrum,
    plain_features,
    rms,
)

NOISE = np.random.default_rng(0).normal(size=(70, 2560, 2))


def test_band_levels_match_scipy():
    _, density = scipy.signal.periodogram(NOISE, 2560, ("tukey", 0.1), axis=1)
    density[:, -1] *= 2  # SciPy leaves the Nyquist line undoubled
    expected = np.log(density[:, 1:].reshape(70, 64, 20, 2).sum(axis=2))
    np.testing.assert_allclose(band_levels(NOISE), expected, atol=1e-4)


@given(gain=st.floats(1e-3, 1e3), offset=st.floats(-20, 20))
def test_gain_shifts_band_levels_and_an_offset_does_nothing(gain, offset):
    moved = band_levels(gain * (NOISE[:2] + offset))
    np.testing.assert_allclose(moved, band_levels(NOISE[:2]) + 2 * np.log(gain), atol=1e-3)


def test_a_dead_channel_has_finite_levels_and_features():
    assert np.isfinite(band_levels(np.zeros((1, 256, 1)))).all()
    assert np.isfinite(plain_features(np.zeros((1, 256)), 1000)).all()


def test_plain_features_match_scipy():
    windows = NOISE[..., 0] ** 3
    features = dict(zip(FEATURE_NAMES, plain_features(windows, 1000).T, strict=True))
    np.testing.assert_allclose(features["kurtosis"], scipy.stats.kurtosis(windows, 1, False))
    np.testing.assert_allclose(features["skewness"], scipy.stats.skew(windows, 1))
    np.testing.assert_allclose(features["rms"], windows.std(axis=1))


def test_plain_features_of_a_sine():
    sine = np.sin(2 * np.pi * 50 * np.arange(1000) / 1000)
    features = dict(zip(FEATURE_NAMES, plain_features(sine[None], 1000)[0], strict=True))
    assert features["crest_factor"] == pytest.approx(np.sqrt(2))
    assert features["centroid_hz"] == pytest.approx(50)
    assert features["spectral_entropy"] == pytest.approx(0, abs=1e-9)


def test_fault_orders_match_those_published_for_a_6205():
    orders = FaultOrders.from_geometry(9, 0.3126, 1.537)
    assert orders == pytest.approx((3.5848, 5.4152, 2.3568, 0.39828), abs=1e-3)


@pytest.mark.parametrize("fault", ["outer", "inner", "ball"])
@pytest.mark.parametrize("shaft_rpm", [1200, 1800])
def test_simulated_impacts_come_at_the_fault_frequency(fault, shaft_rpm):
    rig = Rig(shaft_rpm)
    recording = make_recording(fault, rig=rig, duration_s=2)
    hertz, amplitude = envelope_spectrum(recording.signal, rig.sample_rate_hz, (2000, 4000))
    above_modulation = hertz > 2 * shaft_rpm / 60
    peak_hz = hertz[above_modulation][amplitude[above_modulation].argmax()]
    assert peak_hz == pytest.approx(rig.orders.impacts_per_turn(fault) * shaft_rpm / 60, rel=0.01)


def test_simulated_wear_starts_when_asked_and_follows_the_seed():
    run = make_run(60, 400, seed=3)
    level = rms(run.snapshots)[:, 0]
    assert run.times_s[level > 1.2 * level[0]][0] == 410
    assert "simulated" in run.name
    np.testing.assert_array_equal(run.snapshots, make_run(60, 400, seed=3).snapshots)
    assert not np.array_equal(run.snapshots, make_run(60, 400, seed=4).snapshots)


def test_simulated_vibration_grows_with_load():
    light, heavy = (make_recording(rig=Rig(load_n=load)).signal for load in (2000, 4000))
    assert heavy.std() == pytest.approx(2 * light.std())


def test_a_run_refuses_nan_and_names_the_snapshot():
    snapshots = NOISE.copy()
    snapshots[7, 5] = np.nan
    with pytest.raises(ValueError, match="snapshot 7"):
        Run.from_array("mine", snapshots, sample_rate_hz=1000, interval_s=1)
