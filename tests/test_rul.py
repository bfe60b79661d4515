from dataclasses import replace

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_run
from bearing_tf.experiments import METHODS, rul_baselines
from bearing_tf.experiments.rul import compare, make_case
from bearing_tf.experiments.shrinkage import growth, kept_share, shrink, with_shrinkage
from bearing_tf.fitting import infer
from bearing_tf.layers import mmd
from bearing_tf.rul import plain_snapshots
from bearing_tf.rul.labels import Problem, balanced_shares, gate, relative_rul
from bearing_tf.rul.onset import find_onset, train_onset_detector
from bearing_tf.rul.schedules import SCHEDULES, batches, network_input
from bearing_tf.rul.scores import mse_scores
from bearing_tf.rul.tr_cnn import TERMS, TransferRegression
from bearing_tf.rul.training import Settings, predict_rul, train_tr_cnn
from bearing_tf.signals import Run

CASE = make_case()
PROBLEM = Problem(CASE.sources, [1500, 1600, 1700], CASE.target, 1800)


def run_at(times_s):
    return Run("run", np.zeros((len(times_s), 1, 1)), np.array(times_s), 1.0, times_s[-1])


def degradation_mse(prediction):
    return mse_scores(prediction, CASE.target, 1800)["mse_degradation"]


@pytest.fixture(scope="module")
def detector():
    return train_onset_detector(CASE.sources)


@pytest.fixture(scope="module")
def trained():
    return train_tr_cnn(PROBLEM)


def test_labels_follow_time_across_a_gap():
    np.testing.assert_allclose(relative_rul(run_at([0, 10, 20, 40, 50]), 10), [1, 1, 0.75, 0.25, 0])


@given(length=st.integers(2, 500), share=st.floats(0, 0.99))
def test_labels_match_interpolation(length, share):
    run = run_at(np.arange(length) * 10.0)
    expected = np.interp(run.times_s, [share * run.end_s, run.end_s], [1, 0])
    np.testing.assert_allclose(relative_rul(run, share * run.end_s), expected, atol=1e-6)


def test_scores_and_gate():
    run, half = run_at([0, 10, 20, 30]), np.full(4, 0.5)
    assert mse_scores(half, run, 10) == {"mse_full": 0.1875, "mse_degradation": 0.125}
    assert gate(half, run, 10).tolist() == [1, 1, 0.5, 0.5]
    assert gate(half, run, None).tolist() == [1, 1, 1, 1]


def test_shares_are_equal_by_run_and_stage():
    shares = balanced_shares([np.array([False, False, True]), np.array([False, False])])
    np.testing.assert_allclose(shares, [1 / 8, 1 / 8, 1 / 4, 1 / 4, 1 / 4])


def test_plain_snapshots_lie_on_the_right_side_of_the_onset():
    run = CASE.sources[0]
    normal, faulty = plain_snapshots(run)
    assert run.times_s[normal].max() <= 1500 < run.times_s[faulty].min()


@pytest.mark.parametrize("gain", [1, 9.81, 1e-3])
def test_the_onset_is_found_in_any_unit(detector, gain):
    assert (
        find_onset(detector, replace(CASE.target, snapshots=gain * CASE.target.snapshots)) == 1800
    )


def test_the_onset_of_a_long_decline_is_its_start(detector):
    assert find_onset(detector, make_run(900, 2000, seed=9)) == 2000


@pytest.mark.parametrize("burst", [slice(0), slice(90, 91), slice(90, 110), slice(199, 200)])
def test_spikes_and_bursts_are_no_onset(detector, burst):
    run = make_run(200, None, seed=7)
    run.snapshots[burst] = CASE.sources[0].snapshots[-1]
    assert find_onset(detector, run) is None


def test_an_earlier_spike_does_not_move_the_onset(detector):
    run = make_run(200, 1700, seed=7)
    run.snapshots[160] = run.snapshots[-1]
    assert find_onset(detector, run) == 1700


def test_healthy_sources_are_refused():
    with pytest.raises(ValueError, match="none of simulated bearing does"):
        train_onset_detector([make_run(100, None)])


def test_another_sample_rate_is_refused(detector, trained):
    run = make_run(50, None, rig=Rig(sample_rate_hz=20_000))
    for use, model in ((find_onset, detector), (predict_rul, trained[0])):
        with pytest.raises(ValueError, match="sample_rate_hz = 20000"):
            use(model, run)


def test_the_loss_is_eq_12(trained):
    network, history = trained
    (source, target), rul = next(batches(PROBLEM))
    trainer = TransferRegression(network, (1.0, 0.3, 2.0, 0.01))
    trainer.compile()
    logged = trainer.test_on_batch((source, target), rul, return_dict=True)
    out = network.predict_on_batch(source)
    fault = out["fault"].astype(float).clip(1e-7, 1 - 1e-7)
    expected = [
        np.mean((rul - out["rul"]) ** 2),
        -np.mean(np.log(np.where(rul < 1, fault, 1 - fault))),
        float(mmd(out["fc7"], network.predict_on_batch(target)["fc7"])),
        sum(np.sum(weights**2) for weights in network.get_weights() if weights.ndim > 1) / 2,
    ]
    np.testing.assert_allclose([logged[term] for term in TERMS], expected, rtol=1e-2)
    assert logged["loss"] == pytest.approx(np.dot(expected, trainer.lambdas), 1e-2)
    assert set(history) == {"loss", *TERMS}


def test_transfer_beats_the_same_network_without_it(trained):
    alone, _ = train_tr_cnn(PROBLEM, Settings(lambda_adaptation=0), epochs=5)
    with_mmd = degradation_mse(predict_rul(trained[0], CASE.target))
    assert with_mmd < min(0.02, degradation_mse(predict_rul(alone, CASE.target)) / 2)


def test_the_network_sees_neither_order_nor_time_nor_gain(trained):
    order = np.random.default_rng(0).permutation(len(CASE.target))
    jumbled = Run.from_array(
        "", 9.81 * CASE.target.snapshots[order], sample_rate_hz=25600, interval_s=3
    )
    expected = predict_rul(trained[0], CASE.target)[order]
    np.testing.assert_allclose(predict_rul(trained[0], jumbled), expected, atol=2e-3)


def test_a_saved_network_predicts_the_same(trained, tmp_path):
    trained[0].save(tmp_path / "network.keras")
    loaded = keras.saving.load_model(tmp_path / "network.keras")
    expected = predict_rul(trained[0], CASE.target)
    np.testing.assert_allclose(predict_rul(loaded, CASE.target), expected, atol=2e-3)


def test_a_papers_epoch_shows_every_source_snapshot():
    drawn = batches(PROBLEM, 0, SCHEDULES["paper"])
    seen = np.concatenate([next(drawn)[0][0][:, :2, 0] for _ in range(19)])
    assert len(np.unique(seen, axis=0)) == 600


def test_the_papers_schedule_trains_with_your_own_loss():
    def three(source, target):
        return 3.0 + 0 * keras.ops.sum(source)

    network, history = train_tr_cnn(
        PROBLEM, Settings(schedule="paper", adaptation=three), epochs=2, steps_per_epoch=8
    )
    assert network.input_shape == (None, 2560, 2)
    assert history["adaptation"] == [3, 3]
    assert history["regression"][1] < history["regression"][0]


@pytest.mark.parametrize("baseline", [rul_baselines.svr, rul_baselines.health_index])
def test_baselines_learn_a_target_like_their_sources(baseline):
    target = make_run(200, 1550, seed=8)
    prediction = baseline(replace(PROBLEM, target=target, target_onset_s=1550))
    assert mse_scores(prediction, target, 1550)["mse_degradation"] < 0.02


def test_the_clock_runs_for_the_median_source_duration():
    np.testing.assert_allclose(rul_baselines.clock(PROBLEM)[[180, 193, 219, 240]], [1, 2 / 3, 0, 0])


def test_the_true_onset_only_scores():
    seen = []

    def spy(problem, seed):
        seen.append(problem.target_onset_s)
        return rul_baselines.constant(problem)

    table = compare([replace(CASE, true_onset_s=1000)], {"spy": spy}, [0])
    assert seen == [1800]
    assert table.mse_full[0] < table.mse_full_ungated[0]


def test_a_step_after_a_slow_drift_is_the_onset_and_gradual_wear_is_found_too(detector):
    drift = np.exp(np.linspace(-1.5, 1.5, 400).clip(0), dtype=np.float32)[:, None, None]
    run = make_run(400, 3700, seed=7)
    assert find_onset(detector, replace(run, snapshots=run.snapshots * drift)) == 3700
    assert 1000 < find_onset(detector, make_run(200, 1000, impact_g=(0.3, 20), seed=7)) < 1700


def test_rank_spreads_the_decline_by_rms():
    levels = np.float32([1, 1, 3, 5, 4, 6])[:, None, None]
    target = replace(
        CASE.target, snapshots=levels * CASE.target.snapshots[0], times_s=np.arange(6.0)
    )
    problem = replace(PROBLEM, target=target, target_onset_s=1)
    assert rul_baselines.rank(problem).tolist() == [1, 1, 0.75, 0.25, 0.5, 0]
    middle, top = np.percentile(np.log([3, 5, 4, 6]), [50, 90])
    assert growth(target, 1) == pytest.approx(top / middle - 1, 1e-4)


def test_shrinkage_helps_a_target_that_jumps_and_stays_and_is_no_part_of_the_tr_cnn():
    flat = make_run(250, 1800, impact_g=(15, 15), seed=8)
    problem = replace(PROBLEM, target=flat)
    shrunk, spread = (
        mse_scores(METHODS[name](problem, epochs=4), flat, 1800)["mse_degradation"]
        for name in ("tr-cnn-shrinkage", "tr-cnn")
    )
    assert shrunk < 0.1 < spread
    assert kept_share(problem) < 0.4 < 0.8 < kept_share(PROBLEM)
    assert with_shrinkage(problem).source_labels()[0].min() > 0.3
    assert shrink(np.array([1, 0.9, 0]), 0.5).tolist() == [1, 0.7, 0.25]


def test_it_learns_from_the_waveform():
    network, _ = train_tr_cnn(PROBLEM, Settings(schedule="raw", epochs=2), batch_size=32)
    prediction = predict_rul(network, CASE.target)
    assert degradation_mse(prediction) < 0.04

    # The answer should not depend on where a snapshot happens to start.
    later = replace(CASE.target, snapshots=-np.roll(CASE.target.snapshots, 777, axis=1))
    single = [infer(network, network_input(run, "scaled"))["rul"] for run in (CASE.target, later)]
    moved = np.abs(predict_rul(network, later) - prediction).mean()
    assert moved < np.abs(single[0] - single[1]).mean() / 2
