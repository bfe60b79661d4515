import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from bearing_tf.layers import BatchNormLSTM, ElasticNet, two_lambda_elastic_net

TF32 = 1e-2  # a GPU multiplies with 11 bits
RNG = np.random.default_rng(0)
WEIGHTS = RNG.normal(size=(5, 3)).astype("float32")
# Each step has its own offset, which one shared moving average could not follow.
SEQUENCES = (RNG.normal(size=(32, 4, 3)) + np.arange(4)[:, None]).astype("float32")
to_numpy = keras.ops.convert_to_numpy


@given(lam=st.floats(0, 1), scale=st.floats(1e-4, 1))
def test_the_elastic_net_is_eq_7(lam, scale):
    expected = (1 - lam) / 10 * np.abs(WEIGHTS).sum() + lam / 2 * np.square(WEIGHTS).sum()
    assert float(ElasticNet(lam, scale=scale)(WEIGHTS)) == pytest.approx(scale * expected, 1e-5)


def test_the_two_lambda_form_is_eq_4():
    expected = 0.3 * np.abs(WEIGHTS).sum() + 0.8 / 2 * np.square(WEIGHTS).sum()
    assert float(two_lambda_elastic_net(0.3, 0.8, scale=2)(WEIGHTS)) == pytest.approx(2 * expected)


@pytest.mark.parametrize("lam", [-0.1, 1.1, np.nan])
def test_a_lambda_outside_0_to_1_is_refused(lam):
    with pytest.raises(ValueError, match="between 0 and 1"):
        ElasticNet(lam, scale=1)


def test_training_matches_numpy(multiplying):
    layer = BatchNormLSTM(2)
    layer.build(SEQUENCES.shape)
    layer.set_weights([RNG.normal(size=weights.shape) for weights in layer.get_weights()])
    kernel, recurrent, beta, gamma, *_ = layer.get_weights()
    h = c = np.zeros((32, 2))
    for x in SEQUENCES.swapaxes(0, 1):
        z = x @ kernel + h @ recurrent
        i, f, g, o = np.split(gamma * (z - z.mean(0)) / np.sqrt(z.var(0) + 1e-3) + beta, 4, axis=1)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
    np.testing.assert_allclose(to_numpy(layer(SEQUENCES, training=True)), h, atol=TF32)


@pytest.mark.parametrize("return_sequences", [False, True])
def test_without_normalisation_it_is_keras_lstm(return_sequences):
    theirs = keras.layers.LSTM(5, return_sequences=return_sequences)
    ours = BatchNormLSTM(5, return_sequences=return_sequences, normalize=False)
    expected = to_numpy(theirs(SEQUENCES))
    ours.build(SEQUENCES.shape)
    ours.set_weights(theirs.get_weights())
    np.testing.assert_allclose(to_numpy(ours(SEQUENCES)), expected, atol=TF32)


def test_inference_agrees_with_training_and_ignores_the_batch():
    layer = BatchNormLSTM(5, momentum=0.5)
    for _ in range(25):
        trained = to_numpy(layer(SEQUENCES, training=True))
    np.testing.assert_allclose(to_numpy(layer(SEQUENCES)), trained, atol=TF32)
    np.testing.assert_allclose(to_numpy(layer(SEQUENCES[7:8])), trained[7:8], atol=TF32)


@pytest.mark.parametrize(
    ("options", "batch"), [({}, 1), ({"trainable": False}, 8), ({"freeze_statistics": True}, 8)]
)
def test_when_the_stored_statistics_are_used_and_kept(options, batch):
    layer = BatchNormLSTM(5, **options)
    expected, before = to_numpy(layer(SEQUENCES[:batch])), layer.get_weights()
    np.testing.assert_allclose(to_numpy(layer(SEQUENCES[:batch], training=True)), expected)
    for old, new in zip(before, layer.get_weights(), strict=True):
        np.testing.assert_allclose(new, old, atol=1e-6)


def test_a_stack_of_mixed_precisions_learns_and_reloads_in_a_fresh_process(tmp_path, fresh_python):
    penalty = ElasticNet(0.5, scale=0.01)
    model = keras.Sequential(
        [
            keras.Input((4, 3)),
            BatchNormLSTM(
                4, return_sequences=True, kernel_regularizer=penalty, dtype="mixed_float16"
            ),
            BatchNormLSTM(1),
        ]
    )
    model.compile(keras.optimizers.Adam(0.05), "mse")
    # 31 at a time leaves a last batch of one.
    log = model.fit(SEQUENCES, np.full(32, 0.8), batch_size=31, epochs=20, verbose=0).history
    assert log["loss"][-1] < log["loss"][0] / 2
    model.save(tmp_path / "model.keras")
    printed = fresh_python(
        "import sys, keras, numpy as np, bearing_tf.layers\n"
        "model = keras.saving.load_model(sys.argv[1])\n"
        "print(float(model(np.ones((1, 4, 3)))[0, 0]), float(sum(model.losses)))",
        tmp_path / "model.keras",
    )
    expected = [float(model(np.ones((1, 4, 3)))[0, 0]), float(sum(model.losses))]
    assert list(map(float, printed.split())) == pytest.approx(expected)
    assert expected[1] > 0


@pytest.mark.parametrize("option", ["stateful", "return_state", "dropout"])
def test_options_that_it_lacks_are_refused(option):
    with pytest.raises(ValueError, match=option):
        BatchNormLSTM(4, **{option: True})


def test_masks_states_and_other_lengths_are_refused():
    with pytest.raises(ValueError, match="no mask"):
        keras.Sequential([keras.layers.Masking(), BatchNormLSTM(4)])(SEQUENCES)
    with pytest.raises(ValueError, match="or state"):
        BatchNormLSTM(4)(SEQUENCES, initial_state=[np.zeros((32, 4))] * 2)
    with pytest.raises(ValueError, match="fixed number of steps"):
        BatchNormLSTM(4)(keras.Input((None, 3)))
    layer = BatchNormLSTM(4)
    layer(SEQUENCES)
    with pytest.raises(ValueError, match="shape"):
        layer(SEQUENCES[:, :3])


def test_it_reads_both_ways():
    both = keras.layers.Bidirectional(BatchNormLSTM(4))
    outputs = to_numpy(both(SEQUENCES))
    forwards = BatchNormLSTM(4)
    forwards.build(SEQUENCES.shape)
    forwards.set_weights(both.backward_layer.get_weights())
    np.testing.assert_allclose(outputs[:, 4:], to_numpy(forwards(SEQUENCES[:, ::-1])), atol=TF32)
