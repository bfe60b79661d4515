"""Our models and training functions do what Keras's docs say of `compile`, `fit` and `save`."""

import random
from functools import partial

import keras
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import layers, ops

from bearing_tf import diagnosis, rul
from bearing_tf.copying import copy_layer
from bearing_tf.datasets import make_recording, make_run
from bearing_tf.diagnosis import adapt, cut_windows, fine_tune, leaked_share, train_classifier
from bearing_tf.diagnosis.splits import hold_out_ends
from bearing_tf.experiments import METHODS, Case, compare
from bearing_tf.fitting import CosineAdam, DivergenceError
from bearing_tf.layers import DANN, MMD, DomainAdaptation, coral
from bearing_tf.results import paired_difference, summarise

RNG = np.random.default_rng(0)
PAIR = tuple(RNG.normal(size=(2, 16, 3)).astype("float32"))
LABELS = np.arange(16) % 2
RUNS = [make_run(80, 500, seed=seed) for seed in range(3)]
PROBLEM = rul.Problem(RUNS[:2], [500, 500], RUNS[2], 500)
WINDOWS = cut_windows([make_recording(each, duration_s=2) for each in ("healthy", "inner")], 32)
BRIEF = {"epochs": 1, "steps_per_epoch": 3}


def small():
    return keras.Sequential([layers.Flatten(), layers.Dense(8, "tanh")])


SMALL = diagnosis.Settings(backbone=small, epochs=2)


def network(penalty=None):
    inputs = keras.Input((3,))
    features = layers.Dense(4, kernel_regularizer=penalty)(inputs)
    outputs = {"features": features, "predictions": layers.Dense(2, "softmax")(features)}
    return keras.Model(inputs, outputs)


def not_a_number(source, target):
    return ops.log(-1 - ops.sum(ops.square(source)))


@pytest.fixture(scope="module")
def model():
    return train_classifier(WINDOWS, SMALL)


def test_the_compiled_loss_and_metrics_are_used():
    trainer = DomainAdaptation(network(keras.regularizers.L2(0.1)), MMD(0.5), weight=2.0)
    trainer.compile("sgd", "mean_absolute_error", metrics=["accuracy"])
    one_hot, weights = np.eye(2)[LABELS], RNG.random(16)
    log = trainer.test_on_batch(PAIR, one_hot, weights, return_dict=True)
    predictions = trainer.network.predict_on_batch(PAIR[0])["predictions"]
    error = np.mean(weights * np.abs(predictions - one_hot).mean(axis=1))
    penalty = 0.1 * np.sum(trainer.network.get_weights()[0] ** 2)
    assert log["classification"] == pytest.approx(error, 1e-2)
    assert log["accuracy"] == np.mean(predictions.argmax(axis=1) == LABELS)
    assert log["loss"] == pytest.approx(error + 2 * log["adaptation"] + penalty, 1e-2)


def test_a_compiled_loss_replaces_the_tr_cnns_regression_term():
    tr_cnn = rul.build_network((64, 2), {"front_end": "spectrum"}, backbone=small)
    trainer = rul.TransferRegression(tr_cnn, (1, 0, 0, 0))
    trainer.compile(loss="mae", metrics=["mse"])
    pair, labels = next(rul.batches(PROBLEM))
    log = trainer.test_on_batch(pair, labels, return_dict=True)
    errors = tr_cnn.predict_on_batch(pair[0])["rul"] - labels
    expected = [np.abs(errors).mean(), np.abs(errors).mean(), np.mean(errors**2)]
    assert [log["loss"], log["regression"], log["mse"]] == pytest.approx(expected, 1e-2)


@pytest.mark.parametrize("method", [MMD(kernel="linear"), coral, DANN(8)])
def test_a_saved_trainer_carries_on_where_it_stopped(method, tmp_path):
    trainer = DomainAdaptation(network(), method, weight=0.5, steps=4)
    trainer.compile(CosineAdam(0.1, 4), "sparse_categorical_crossentropy", metrics=["accuracy"])
    trainer.train_on_batch(PAIR, LABELS)
    trainer.save(tmp_path / "trainer.keras")
    loaded = keras.saving.load_model(tmp_path / "trainer.keras")
    for each in (trainer, loaded):
        each.train_on_batch(PAIR, LABELS)
    for ours, theirs in zip(trainer.get_weights(), loaded.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_the_tr_cnns_trainer_is_saved_with_its_lambdas(tmp_path):
    tr_cnn = rul.build_network((64, 2), {"front_end": "spectrum"}, backbone=small)
    trainer = rul.TransferRegression(tr_cnn, (1, 2, 3, 4))
    pair = next(rul.batches(PROBLEM))[0]
    expected = trainer(pair)[1]["rul"]
    trainer.save(tmp_path / "trainer.keras")
    loaded = keras.saving.load_model(tmp_path / "trainer.keras")
    assert loaded.lambdas == (1, 2, 3, 4)
    np.testing.assert_allclose(loaded(pair)[1]["rul"], expected, atol=1e-3)


def test_a_subclassed_network_is_adapted():
    class Network(keras.Model):
        def __init__(self):
            super().__init__()
            self.inner = network()

        def call(self, inputs):
            return self.inner(inputs)

    trainer = DomainAdaptation(Network(), partial(DANN, units=4))
    trainer.compile(keras.optimizers.Adam(0.05))
    log = trainer.fit(PAIR, LABELS, epochs=10, verbose=0).history
    assert log["classification"][-1] < log["classification"][0]


def test_a_methods_layers_are_in_training_mode_and_it_knows_the_progress():
    class Critic(layers.Layer):
        def build(self, source_shape):
            self.norm = layers.BatchNormalization()
            self.norm.build(source_shape)

        def call(self, source, target, progress):
            self.add_loss(ops.array(1000.0))
            return progress + 0 * ops.sum(self.norm(source))

    trainer = DomainAdaptation(network(), Critic)
    trainer.compile("sgd")
    log = trainer.fit(PAIR, LABELS, batch_size=15, epochs=2, verbose=0).history
    assert log["adaptation"] == pytest.approx([1 / 64, 33 / 64])  # batches of 15 and of 1
    if keras.backend.backend() == "tensorflow":  # JAX collects no `add_loss` inside `compute_loss`
        terms = log["adaptation"][0] + log["classification"][0]
        assert log["loss"][0] == pytest.approx(1000 + terms)
    assert ops.convert_to_numpy(trainer.adaptation.norm.moving_mean).all()


def test_the_learning_rate_follows_a_cosine_from_wherever_it_is_set():
    optimizer = CosineAdam(0.1, 10)
    optimizer.iterations.assign(4)
    cosine = (1 + np.cos(np.pi * np.arange(11) / 10)) / 2
    assert float(optimizer.learning_rate) == pytest.approx(0.1 * cosine[4])
    optimizer.learning_rate = 0.02
    optimizer.iterations.assign(7)
    assert float(optimizer.learning_rate) == pytest.approx(0.02 * cosine[7] / cosine[4])
    optimizer.iterations.assign(15)
    optimizer.learning_rate = 0.01
    assert float(optimizer.learning_rate) == pytest.approx(0.01)


@pytest.mark.parametrize("name", ["train_classifier", "fine_tune", "adapt"])
def test_the_options_of_fit_work(name, model):
    train = {
        "train_classifier": partial(train_classifier, WINDOWS, SMALL),
        "fine_tune": partial(fine_tune, model, WINDOWS),
        "adapt": partial(adapt, model, WINDOWS, WINDOWS),
    }[name]
    history, batches = keras.callbacks.History(), []
    always = keras.callbacks.ReduceLROnPlateau(factor=0.01, patience=1, min_delta=1e9)
    count = keras.callbacks.LambdaCallback(on_train_batch_end=lambda at, logs: batches.append(at))
    train(epochs=4, batch_size=16, validation_split=0.25, callbacks=[always, history, count])
    assert batches == [0, 1, 2] * 4  # 64 windows, less 16 held out and 4 that overlap those
    assert len(history.history["val_accuracy"]) == 4
    rates = history.history["learning_rate"]
    assert rates[2] < 0.01 * rates[1] < rates[0]


@given(share=st.floats(0.05, 0.7))
def test_validation_windows_hold_every_class_and_share_no_sample_with_training(share):
    train, validation = map(WINDOWS.take, hold_out_ends(WINDOWS, share))
    assert leaked_share(train, validation) == 0
    assert np.unique(validation.labels, return_counts=True)[1].tolist() == [round(32 * share)] * 2


def test_the_input_is_scaled_on_the_training_windows_alone():
    trained = train_classifier(WINDOWS, SMALL, epochs=1, validation_split=0.5)
    frames = diagnosis.to_frames(WINDOWS.take(hold_out_ends(WINDOWS, 0.5)[0]))
    mean = ops.convert_to_numpy(trained.get_layer("scaling").mean).ravel()
    np.testing.assert_allclose(mean, frames.mean(axis=(0, 1)), atol=1e-5)
    with pytest.raises(ValueError, match="too few windows"):
        train_classifier(WINDOWS.few(1), validation_split=0.2)


def test_class_and_sample_weights_multiply(model):
    weights = np.where(WINDOWS.labels == "inner", 1.0, 0.0)
    tuned = fine_tune(
        model, WINDOWS, epochs=1, learning_rate=0, class_weight={1: 4}, sample_weight=weights
    )
    inner = diagnosis.evaluate(model, WINDOWS.take(WINDOWS.labels == "inner"))["loss"]
    assert tuned.history.history["loss"] == pytest.approx([4 * inner / 2], 1e-2)


def test_there_is_one_training_path_and_it_leaves_the_global_generators_alone():
    def state():
        return random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    settings, before = rul.Settings(backbone=small, adaptation=DANN), state()
    quiet, told = (
        rul.train_tr_cnn(PROBLEM, settings, **BRIEF, **options)[1]["loss"]
        for options in ({}, {"verbose": 0})
    )
    assert quiet == pytest.approx(told, 1e-3)
    assert state() == before
    assert quiet != rul.train_tr_cnn(PROBLEM, settings, 1, **BRIEF)[1]["loss"]


def test_xla_is_not_turned_on_by_a_gpu(model, monkeypatch):
    monkeypatch.setattr(keras.Model, "_resolve_auto_jit_compile", lambda _: True)
    assert fine_tune(model, WINDOWS, epochs=1).jit_compile == (keras.backend.backend() == "jax")


class Scaled(layers.Layer):
    """Its `__init__` takes no `**kwargs`, and an argument that Keras cannot put in a config."""

    def __init__(self, gains):
        super().__init__()
        self.gains, self.steps = gains, [layers.Dense(4), layers.Dropout(0.1)]
        self.norm = layers.BatchNormalization()
        self.last = lambda x: self.norm(x) * self.gain

    def build(self, shape):
        self.gain = self.add_weight((4,), "ones")
        self.steps[0].build((None, shape[-1]))
        self.norm.build((None, 4))

    def call(self, frames):
        return self.last(self.steps[1](self.steps[0](ops.mean(frames, axis=1)))) * self.gains


class Subclassed(keras.Model):
    def __init__(self, inner):
        super().__init__()
        self.inner, self.norm = inner, layers.BatchNormalization()

    def call(self, frames):
        return self.norm(self.inner(frames))


class Constant(keras.Initializer):
    """It has no `get_config`."""

    def __init__(self, value):
        self.value = value

    def __call__(self, shape, dtype=None):
        return ops.full(shape, self.value, dtype)


class Indirect(keras.Model):
    """It reaches its layers through a partial, a default argument and a captured list."""

    def __init__(self):
        super().__init__()
        self.denses = denses = [layers.Dense(4, bias_initializer=Constant(0.1)) for _ in range(3)]
        self.steps = [
            partial(denses[0]),
            lambda x, dense=denses[1]: dense(x),
            lambda x: denses[2](x),
        ]
        self.names, self.norm = {1: "one", "two": 2}, layers.BatchNormalization()

    def call(self, frames):
        x = ops.mean(frames, axis=1)
        for step in self.steps:
            x = step(x)
        return self.norm(x)


def with_lambda():
    mean = layers.Lambda(lambda frames: ops.mean(frames, axis=1))
    return keras.Sequential([mean, layers.Dense(4), layers.BatchNormalization()])


@pytest.mark.parametrize(
    "backbone",
    [with_lambda(), Scaled(np.ones(4, "float32")), lambda: Subclassed(small()), Indirect()],
)
def test_any_network_that_keras_can_train_is_a_backbone(backbone):
    trained = train_classifier(WINDOWS, diagnosis.Settings(backbone=backbone), epochs=1)
    before = trained.get_weights()
    tuned = fine_tune(trained, WINDOWS, epochs=1, update_statistics=True)
    adapted = adapt(trained, WINDOWS, WINDOWS, epochs=1)
    assert all(map(np.array_equal, before, trained.get_weights(), strict=True))
    for copy in (tuned, adapted):
        old, new = (each.get_layer("backbone").get_weights() for each in (trained, copy))
        assert not any(map(np.array_equal, old, new, strict=True))
    assert not getattr(backbone, "weights", [])
    tr_cnn = rul.build_network((64, 2), {"front_end": "spectrum"}, backbone=backbone)
    assert tr_cnn(np.ones((2, 64, 2)))["rul"].shape == (2, 1)


def test_a_copy_of_a_trained_model_predicts_with_its_own_weights():
    original = Subclassed(small())
    original.compile("adam", "mse", metrics=["mae"])
    original.fit(PAIR[0], np.ones((16, 8)), verbose=0)
    expected, copy = original.predict_on_batch(PAIR[0]), copy_layer(original)
    np.testing.assert_allclose(copy.predict_on_batch(PAIR[0]), expected, atol=1e-3)
    copy.set_weights([0 * each for each in copy.get_weights()])
    assert not copy.predict_on_batch(PAIR[0]).any()
    np.testing.assert_allclose(original.predict_on_batch(PAIR[0]), expected)


def test_a_copy_of_a_functional_subclass_keeps_its_own_call():
    class Doubled(keras.Model):
        def __init__(self):
            inputs = keras.Input((3,))
            super().__init__(inputs, layers.Dense(2)(inputs))
            self.factor = 2

        def call(self, inputs):
            return self.factor * super().call(inputs)

    original = Doubled()
    copy = copy_layer(original)
    np.testing.assert_allclose(copy(PAIR[0]), original(PAIR[0]))
    assert copy.weights[0] is not original.weights[0]


def test_each_seed_gives_an_unbuilt_backbone_other_weights():
    build = partial(rul.build_network, (4, 2), {"front_end": "spectrum"}, backbone=small())
    first, again, other = (build(seed).get_weights()[0] for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_term_that_turns_nan_stops_the_training_and_is_named():
    trainer = DomainAdaptation(network(), not_a_number)
    trainer.compile("adam")
    with pytest.raises(DivergenceError, match="the adaptation term is not finite"):
        trainer.fit(PAIR, LABELS, batch_size=4, verbose=0)
    trainer = DomainAdaptation(network(), lambda source, _: ops.sqrt(0 * ops.sum(source)))
    trainer.compile("adam")
    with pytest.raises(DivergenceError, match="the last gradient is not finite"):
        trainer.fit(PAIR, LABELS, verbose=0)
    with pytest.raises(DivergenceError, match="the loss is not finite"):
        train_classifier(WINDOWS, SMALL, learning_rate=np.inf)


def test_a_comparison_keeps_a_diverged_run_in_its_table():
    mine = partial(METHODS["tr-cnn"], adaptation=not_a_number, backbone=small)
    with pytest.warns(UserWarning, match="mine: Training diverged: the adaptation term"):
        table = compare(
            [Case(RUNS[:2], RUNS[2], 500)], {"mine": mine, "rank": METHODS["rank"]}, [0]
        )
    assert table.diverged.tolist() == table.mse_full.isna().tolist() == [True, False]
    assert summarise(table, "method", ["mse_full"]).mse_full["mine"] == "1 of 1 diverged"


def test_an_interval_says_how_many_runs_it_rests_on():
    index = pd.MultiIndex.from_product(
        [[*"ab"], [*"xyz"], [0, 1]], names=["method", "bearing", "seed"]
    )
    table = pd.Series(RNG.random(12), index, name="mse_degradation").reset_index()
    table.loc[[0, 1, 2], "mse_degradation"] = np.nan  # both of a's runs on x, and one on y
    assert paired_difference(table, "a", "b")[["pairs", "runs", "diverged"]].tolist() == [2, 7, 3]
    table.loc[table.method == "a", "mse_degradation"] = np.nan
    found = paired_difference(table, "a", "b")
    assert (np.isnan(found.low), found.pairs, found.diverged) == (True, 0, 6)
