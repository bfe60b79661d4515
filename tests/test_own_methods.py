"""What a researcher brings: networks, losses with weights, precisions. None may be ignored."""

from dataclasses import replace
from functools import partial

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import layers, ops

from bearing_tf.datasets import make_recording, make_run
from bearing_tf.diagnosis import classifier
from bearing_tf.diagnosis.adaptation import adapt
from bearing_tf.diagnosis.splits import cut_windows
from bearing_tf.diagnosis.training import fine_tune, train_classifier
from bearing_tf.experiments.rul import METHODS, Case, compare
from bearing_tf.layers import DANN, MMD, BatchNormLSTM, reverse_gradient
from bearing_tf.layers.facts import load_model, save_model
from bearing_tf.rul.labels import Problem
from bearing_tf.rul.schedules import Schedule, batches
from bearing_tf.rul.tr_cnn import TransferRegression, build_network
from bearing_tf.rul.training import Settings, predict_rul, train_tr_cnn
from bearing_tf.signals import add_noise
from bearing_tf.signals.copies import shares_snapshots

RUNS = [make_run(80, 500, seed=seed) for seed in range(3)]
PROBLEM = Problem(RUNS[:2], [500, 500], RUNS[2], 500)
PAIR, RUL = next(batches(PROBLEM))
BRIEF = Schedule(batch=16, epochs=2, steps=20)
RECORDINGS = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
WINDOWS = cut_windows(RECORDINGS, 64)


def small(**options):
    return keras.Sequential([layers.Flatten(), layers.Dense(8, "relu", **options)])


def logged(backbone, **options):
    network = build_network((64, 2), {"front_end": "spectrum"}, backbone=backbone)
    trainer = TransferRegression(network, (1, 1, 0, 0))
    trainer.compile()
    return trainer.test_on_batch(PAIR, RUL, return_dict=True, **options), network


def test_a_networks_own_penalty_is_in_the_loss():
    log, network = logged(partial(small, kernel_regularizer=keras.regularizers.L1(0.1)))
    penalty = 0.1 * np.abs(network.get_weights()[0]).sum()
    assert log["loss"] - log["regression"] - log["classification"] == pytest.approx(penalty, 1e-3)


def test_an_mmd_layer_inside_the_network_is_in_the_loss():
    def with_mmd():
        inputs = keras.Input((64, 2))
        features = small()(inputs)
        return keras.Model(inputs, MMD(kernel="linear")([features, features + 1]))

    log, _ = logged(with_mmd)
    assert log["loss"] - log["regression"] - log["classification"] == pytest.approx(8, 1e-2)


def test_sample_weights_weigh_the_source():
    weights = np.arange(len(RUL), dtype=np.float32)
    log, network = logged(small, sample_weight=weights)
    errors = (network.predict_on_batch(PAIR[0])["rul"] - RUL)[:, 0] ** 2
    assert log["regression"] == pytest.approx(np.mean(weights * errors), 1e-2)


class Spy(layers.Layer):
    """Its loss is least where its weight is 1. It notes what it was last given."""

    made = []  # noqa: RUF012

    def build(self, source_shape):
        self.level = self.add_weight((), "zeros")
        self.seen = self.add_weight((3,), "zeros", trainable=False)
        Spy.made.append(self)

    def call(self, source, target, labels, target_predictions, progress):
        notes = [ops.mean(ops.cast(labels, "float32")), ops.mean(target_predictions), progress]
        self.seen.assign(ops.stack(notes))
        return (self.level - 1) ** 2


@pytest.mark.parametrize("method", [Spy, Spy()])
def test_a_method_is_new_for_each_run_is_trained_and_sees_what_it_names(method):
    Spy.made.clear()
    model = train_classifier(WINDOWS, classifier.Settings(epochs=1, backbone=small))
    for _ in range(2):
        train_tr_cnn(PROBLEM, Settings(adaptation=method, schedule=BRIEF, backbone=small))
    adapt(model, WINDOWS, WINDOWS, adaptation=method)
    first, second, third = (float(each.level) for each in Spy.made)
    assert first == pytest.approx(second, 1e-3)
    assert min(first, third) > 0.03
    for each in Spy.made:
        labels, predictions, progress = ops.convert_to_numpy(each.seen)
        assert 0.2 < min(labels, predictions) <= max(labels, predictions) < 0.9 < progress <= 1


def test_weights_hidden_in_a_function_are_refused():
    critic = DANN()
    with pytest.raises(ValueError, match="would never be trained"):
        train_tr_cnn(PROBLEM, Settings(adaptation=lambda source, target: critic(source, target)))


def test_a_reversed_gradient_climbs():
    inputs = keras.Input((1,))
    scale = layers.Dense(1, use_bias=False, kernel_initializer="ones")
    model = keras.Model(inputs, reverse_gradient(scale(inputs), 0.5))
    model.compile(keras.optimizers.SGD(0.1), "mse")
    model.train_on_batch(np.ones((1, 1)), np.zeros((1, 1)))
    assert scale.get_weights()[0].item() == pytest.approx(1 + 0.1 * 0.5 * 2)


@pytest.mark.parametrize("copy", [RUNS[0], replace(RUNS[0], snapshots=9.81 * RUNS[0].snapshots)])
def test_a_target_among_the_sources_is_refused(copy):
    with pytest.raises(ValueError, match="also among the sources"):
        replace(PROBLEM, target=replace(copy, name="another").until(700))


@given(seed=st.integers(0, 999), samples=st.sampled_from([128, 256, 2560]))
def test_a_run_shares_snapshots_with_its_own_start_and_with_no_other(seed, samples):
    run, other = (make_run(20, 100, seed=seed + more, samples=samples) for more in (0, 1000))
    assert shares_snapshots(run.until(150), [other, run])
    assert not shares_snapshots(run, [other])


def test_a_comparison_keeps_predictions_and_models_and_calls_back(tmp_path):
    epochs = []
    count = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, _: epochs.append(epoch))
    mine = partial(METHODS["tr-cnn"], backbone=small(), schedule=BRIEF, callbacks=[count])
    methods = {"mine": mine, "rank": METHODS["rank"]}
    table = compare([Case(RUNS[:2], RUNS[2], 500)], methods, [0], keep_models=True)
    save_model(table.model[0], tmp_path / "mine.keras")
    again = predict_rul(load_model(tmp_path / "mine.keras", "TR-CNN"), RUNS[2])
    np.testing.assert_allclose(again, table.prediction[0], atol=2e-3)
    assert (epochs, table.model[1]) == ([0, 1], None)


def test_adapting_after_fine_tuning_measures_the_target():
    tuned = fine_tune(train_classifier(WINDOWS, classifier.Settings(epochs=2)), WINDOWS, epochs=1)
    adapted = adapt(
        tuned,
        WINDOWS,
        replace(WINDOWS, samples=add_noise(WINDOWS.samples, -10, np.random.default_rng(0))),
        epochs=1,
    )
    before, after = (each.get_layer("recurrent").moving_mean for each in (tuned, adapted))
    assert np.abs(before - after).max() > 0.1


@pytest.mark.parametrize(
    "policy",
    [
        "mixed_float16",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("mixed_bfloat16", "float64")),
    ],
)
def test_both_papers_train_in_any_precision(policy):
    keras.config.set_dtype_policy(policy)
    try:
        network, log = train_tr_cnn(
            PROBLEM, Settings(schedule=Schedule(batch=16, epochs=2, steps=10))
        )
        model = train_classifier(WINDOWS, classifier.Settings(units=8, epochs=3))
        adapted = adapt(model, WINDOWS, WINDOWS, adaptation=DANN, epochs=1)
    finally:
        keras.config.set_dtype_policy("float32")
    assert network.get_layer("fc7").dtype_policy.name == policy
    assert log["loss"][1] < log["loss"][0]
    assert np.isfinite(predict_rul(network, RUNS[2])).all()
    assert classifier.evaluate(adapted, WINDOWS)["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("backbone", "method"),
    [(None, MMD), pytest.param(partial(BatchNormLSTM, 4), DANN, marks=pytest.mark.slow)],
)
def test_xla_gives_the_same_losses(backbone, method):
    losses, pair = [], tuple(each[:, :8] for each in PAIR)
    for jit_compile in (False, True):
        keras.utils.set_random_seed(0)
        network = build_network((8, 2), {"front_end": "spectrum"}, backbone=backbone)
        trainer = TransferRegression(network, (1, 1, 1, 0.01), method)
        trainer.compile("sgd", jit_compile=jit_compile)
        assert trainer.jit_compile == jit_compile
        losses.append(
            [trainer.train_on_batch(pair, RUL, return_dict=True)["loss"] for _ in range(3)]
        )
    np.testing.assert_allclose(*losses, rtol=1e-2)
