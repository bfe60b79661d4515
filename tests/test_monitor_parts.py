"""The monitor's steps and its remaining life, without any weights."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.rul.monitor.alarm import Cusum, choose_test, first_alarm
from bearing_tf.rul.monitor.baseline import Baseline
from bearing_tf.rul.monitor.quality import Reading, measure
from bearing_tf.rul.monitor.remaining import Decline, RemainingLife
from bearing_tf.rul.monitor.signature import (
    DECIBELS,
    PERIODICITY,
    REGULARITY,
    SHAPE,
    _autocorrelation,
    signatures,
)

RNG = np.random.default_rng(0)
TIMES_S = np.arange(2560) / 25_600


def flaw(signal):
    return measure([signal[:, None]], 25_600)[0].readings[0].flaw


@pytest.mark.parametrize("hertz", [50, 60, 49.9])
def test_hum_is_not_trusted_but_a_loud_shaft_is(hertz):
    noise = 0.05 * RNG.normal(size=2560)
    hum = np.sin(2 * np.pi * hertz * TIMES_S + 1) + 0.3 * np.sin(6 * np.pi * hertz * TIMES_S)
    assert "mains hum" in flaw(hum + noise)
    assert flaw(np.sin(2 * np.pi * 29.5 * TIMES_S) + noise) is None


def at_level(decibels):
    signature = np.full(SHAPE, [decibels / DECIBELS, 0.8, 0.2, 0.2], np.float32)
    return Reading(signature, {"rms": decibels}, None, False, 0)


def test_two_isolated_impacts_do_not_raise_the_baseline_but_a_second_load_does():
    baseline = Baseline()
    for decibels in [0] * 9 + [20, 20] + [1] * 9:
        baseline.accept(at_level(decibels))
    compared = baseline.compare(at_level(20))
    assert compared.rises_db == {"rms": 19}
    assert DECIBELS * compared.contrasts[:, 0, 0] == pytest.approx([19.5, 19.5])
    for _ in range(3):
        baseline.accept(at_level(20))
    compared = baseline.compare(at_level(20))
    assert (compared.rises_db, compared.condition.count) == ({"rms": 0}, 5)


@given(st.lists(st.floats(-12, 12), min_size=1, max_size=60), st.floats(0, 2), st.floats(7.5, 15))
def test_the_running_test_and_the_closed_form_agree(evidence, allowance, threshold):
    test = Cusum(allowance, threshold, 7)
    raised = [test.update(each) for each in evidence]
    assert first_alarm(np.array(evidence)[:, None], allowance, threshold, 7) == [
        *raised,
        True,
    ].index(True)


def test_an_alarm_needs_two_snapshots_and_outlasts_a_lull():
    test = Cusum(2, 7.5, 7)
    said = [test.update(each) for each in (99, -99, 99, 99, 99, -99, -99, 0, -99)]
    assert said == [False] * 3 + [True] * 5 + [False]


def test_the_chosen_allowance_lies_between_a_burst_and_a_fault():
    evidence = np.repeat([-5.0, 2, -5, 6], [100, 30, 100, 20])[:, None]
    allowance, threshold, strongest = choose_test(
        [(evidence, 229)], [0, 1, 2, 3, 4, 6, 7], [4, 6, 8]
    )
    assert 2 <= allowance <= 4
    assert strongest < threshold


def test_of_tests_that_tie_the_most_sensitive_is_not_chosen():
    evidence = np.repeat([-9.0, 99], [100, 20])[:, None]
    assert choose_test([(evidence, 99)], [1, 2, 3], [4, 5, 6])[:2] == (2, 5)


def test_a_short_burst_hardly_moves_the_peak_of_a_long_decline():
    decline = Decline()
    for rise in [1] * 200 + [3, 3] + [1] * 5:
        decline.add(np.full((1, *SHAPE), rise))
    assert decline.rises["peak rise"] == pytest.approx(1.1, abs=0.01)


def test_remaining_life_recovers_a_known_law():
    rise = RNG.uniform(0, 3, 4000)
    remaining = np.expm1(5 - rise + RNG.normal(0, 0.5, 4000))
    features = pd.DataFrame({"rise": rise, "log age": np.log(RNG.uniform(1, 60, 4000))})
    model = RemainingLife.fit(features, remaining, np.arange(4000))
    fitted = (model.intercept, model.weights["rise"], model.weights["log age"], model.spread)
    assert fitted == pytest.approx((5, -1, 0, 0.5), abs=0.1)
    median, low, high = np.quantile(np.expm1(RNG.normal(4, 0.5, 100_000)), [0.5, 0.05, 0.95])
    left = median - 30 * model.margin
    estimate = model.estimate(Decline(rises={"rise": 1}), age=30, step_s=10, binding=False)
    assert estimate == pytest.approx((left / (left + 30), 10 * left, 10 * low, 10 * high), rel=0.07)


def test_the_margin_is_smaller_where_the_law_is_surer():
    def margin(noise):
        rise, age = RNG.uniform(0, 3, 4000), RNG.uniform(1, 60, 4000)
        features = pd.DataFrame({"rise": rise, "log age": np.log(age)})
        remaining = np.expm1(4 - rise + RNG.normal(0, noise, 4000)).clip(0)
        return RemainingLife.fit(features, remaining, np.arange(4000)).margin

    assert margin(0.02) < 0.02 < margin(1)


@given(st.lists(st.floats(0, 5), min_size=2, max_size=40))
def test_the_remaining_life_never_rises_and_stays_in_its_interval(rises):
    weights = {"lower rise": 0.5, "upper rise": -0.9, "peak rise": -0.3, "log age": 0.4}
    model = RemainingLife(3.5, weights, 0.9, dict.fromkeys(weights, (0, 5)), margin=0.1)
    decline, said = Decline(), []
    for age, rise in enumerate(rises, 1):
        decline.add(np.full((1, *SHAPE), rise))
        said.append(model.estimate(decline, age, step_s=10, binding=True))
    relative, seconds, low, high = np.transpose(said)
    assert (np.diff([relative, seconds]) <= 0).all()
    assert ((low >= 0) & (low <= seconds) & (seconds <= high)).all()


def test_a_decline_keeps_means_of_the_quartiles_and_a_peak_that_one_knock_cannot_set():
    contrasts = RNG.normal(1, 1, (10, 2, *SHAPE))
    contrasts[5] += 9
    decline = Decline()
    for each in contrasts:
        decline.add(each)
    quartiles = np.quantile(contrasts[..., 0], [8 / 31, 24 / 31], axis=-1).mean(axis=(1, 2))
    means = contrasts[..., 0].mean(axis=(1, 2))
    peak = np.minimum(means[1:], means[:-1]).max()
    assert list(decline.rises.values()) == pytest.approx([*quartiles, peak])


@pytest.mark.parametrize(("frames", "lags"), [(31, 7), (159, 79), (1000, 250)])
def test_the_autocorrelation_are_the_plain_autocorrelation(frames, lags):
    envelope = np.random.default_rng(frames).random(frames)
    swing = envelope - envelope.mean()
    expected = np.correlate(swing, swing, "full")[frames - 1 :][:lags] / (swing @ swing)
    np.testing.assert_allclose(_autocorrelation(envelope, lags), expected, atol=1e-9)


@pytest.mark.parametrize(("samples", "periodic"), [(2560, False), (25_600, True)])
def test_periodicity_needs_four_beats_and_regularity_only_two(samples, periodic):
    beats = np.exp(-(np.arange(samples) % 864) / 30)
    snapshot = RNG.normal(size=samples) * (1 + 20 * beats)
    heard = signatures(snapshot[None, :, None])[0, 0].mean(axis=0)
    assert heard[REGULARITY] > 0.35
    assert heard[PERIODICITY] > 0.7 if periodic else heard[PERIODICITY] < 0.1


def test_faint_evidence_does_not_clear_an_alarm():
    test = Cusum(allowance=2, threshold=8, strongest=7)
    assert [test.update(each) for each in [9, 9] + [0.5] * 50][1:] == [True] * 51
