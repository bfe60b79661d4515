"""What makes the published numbers: folds that keep things apart, baseline methods, and intervals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from bearing_tf.datasets import load_cwru, make_run
from bearing_tf.diagnosis.splits import leaked_share
from bearing_tf.experiments import challenge, leakage, monitor_baselines, monitoring
from bearing_tf.experiments.rul_tuning import chosen_inside_folds
from bearing_tf.results import paired_difference
from bearing_tf.rul.monitor import Life, load_monitor_model

LIVES = {
    name: Life.of(make_run(160, 1300, name=name, seed=seed), 1300)
    for seed, name in enumerate("abcd")
}


def test_the_monitor_is_scored_only_on_lives_that_it_was_not_trained_on(monkeypatch):
    seen = []

    def train(lives, seed):
        seen.extend(life.run.name for life in lives)
        return load_monitor_model()

    monkeypatch.setattr(monitoring, "train_monitor_model", train)
    rows = pd.DataFrame(monitoring.hold_out(LIVES, ["b"])).set_index("method")
    assert seen == ["simulated a", "simulated c", "simulated d"]
    assert set(rows.bearing) == {"simulated b"}
    assert rows.mse_degradation["constant"] == pytest.approx(1 / 12, abs=1e-3)
    assert rows.alarm_delay.drop("constant").between(1, 20).all()
    assert rows.warning_s["monitor"] == 290 - 10 * rows.alarm_delay["monitor"]
    assert monitoring.headline(rows.reset_index()).on_time.tolist()[:3] == [1, 0, 1]


@pytest.mark.parametrize(
    "baseline",
    [
        monitor_baselines.three_sigma_alarm,
        lambda run: monitor_baselines.level_cusum_alarm(Life.of(run, 1300), [LIVES["b"]]),
        lambda run: monitor_baselines.countdown(run, run.times_s > 1320, 300),
        lambda run: monitor_baselines.exponential_fit(run, run.times_s > 1320, 5),
    ],
)
def test_no_baseline_of_the_monitor_looks_ahead(baseline):
    whole = baseline(LIVES["a"].run)
    assert whole[0] != whole[150]
    np.testing.assert_array_equal(baseline(LIVES["a"].run.until(1500)), whole[:151])


def test_the_exponential_fit_is_exact_on_exponential_growth():
    run = LIVES["a"].run
    gains = np.exp((run.times_s - 1300).clip(0) / 100)[:, None, None]
    grown = replace(run, snapshots=gains * run.snapshots[0])
    predicted = monitor_baselines.exponential_fit(
        grown, run.times_s > 1320, monitor_baselines.failure_ratio(grown)
    )
    np.testing.assert_allclose(predicted[146:158], (1580 - run.times_s[146:158]) / 280, atol=0.01)


def test_the_answer_from_lifetimes_is_the_median_of_the_survivors():
    logs = np.log([5000, 9000, 16_000, 28_000])
    lives = np.random.default_rng(0).lognormal(logs.mean(), logs.std(ddof=1), 400_000)
    expected = np.median(lives[lives > 15_000]) - 15_000
    assert challenge.from_lifetimes(np.exp(logs), 15_000) == pytest.approx(expected, 0.02)


def test_each_split_protocol_keeps_apart_what_it_says():
    recordings = load_cwru(simulated=True)
    shared = {}
    for split in leakage.SPLITS[:4]:
        folds = list(leakage.folds(recordings, split))
        shared[split] = {
            (
                len(folds),
                leaked_share(train, test) > 0,
                *(
                    test.origin[name].isin(train.origin[name]).any()
                    for name in ("recording", "bearing")
                ),
            )
            for train, test in folds
        }
    assert shared == {  # folds; whether samples, recordings and bearings are shared
        "random windows": {(1, True, True, True)},
        "split in time": {(1, False, True, True)},
        "held-out load": {(4, False, False, True)},
        "held-out bearing": {(3, False, False, False)},
    }


def test_a_bearing_has_no_say_in_its_own_settings():
    table = pd.DataFrame(
        {"bearing": [*"aabbcc"], "settings": [*"xyxyxy"], "mse_degradation": [0, 9, 2, 1, 2, 1]}
    )
    assert chosen_inside_folds(table.assign(method="m")).settings.tolist() == ["y", "x", "x"]


def test_the_paired_interval_counts_bearings_and_not_seeds():
    scores = np.random.default_rng(0).random((2, 6, 5))
    index = pd.MultiIndex.from_product(
        [["a", "b"], range(6), range(5)], names=["method", "bearing", "seed"]
    )
    table = pd.Series(scores.ravel(), index, name="mse_degradation").reset_index()
    gaps = np.subtract(*np.median(scores, axis=2))
    margin = scipy.stats.t.ppf(0.975, 5) * gaps.std(ddof=1) / np.sqrt(6)
    expected = [gaps.mean(), gaps.mean() - margin, gaps.mean() + margin, 6, 60, 0]
    np.testing.assert_allclose(paired_difference(table, "a", "b"), expected)
    with pytest.raises(ValueError, match="at least two"):
        paired_difference(table, "a", "typo")
