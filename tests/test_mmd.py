import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from bearing_tf.layers import MMD, coral, mmd

RNG = np.random.default_rng(0)
SOURCE = RNG.normal(size=(40, 3)).astype("float32")
TARGET = RNG.normal(2, 1, size=(40, 3)).astype("float32")
KERNELS = pytest.mark.parametrize("kernel", ["gaussian", "linear"])


def reference(source, target, kernel):
    if kernel == "linear":
        return np.sum((source.mean(axis=0) - target.mean(axis=0)) ** 2)
    both = np.vstack([source, target])
    scale = cdist(both, both, "sqeuclidean").mean()

    def mean_kernel(a, b):
        distances = cdist(a, b, "sqeuclidean") / scale
        return np.mean([np.exp(-distances / width) for width in (0.25, 0.5, 1, 2, 4)])

    return (
        mean_kernel(source, source) + mean_kernel(target, target) - 2 * mean_kernel(source, target)
    )


def mover(dtype=None, **options):
    """A model whose only way to lower its loss is to move the target onto the source."""
    source, target = keras.Input((3,)), keras.Input((3,))
    moved = keras.layers.Dense(3, kernel_initializer="identity", dtype=dtype, name="move")(target)
    passed = MMD(dtype=dtype, **options)([moved, source])
    return keras.Model([source, target], passed)


@KERNELS
@given(n=st.integers(1, 40), m=st.integers(1, 40), offset=st.floats(-1000, 1000))
def test_matches_scipy_for_any_sizes_anywhere(kernel, n, m, offset):
    value = float(mmd(SOURCE[:n] + offset, TARGET[:m] + offset, kernel=kernel))
    assert value == pytest.approx(reference(SOURCE[:n], TARGET[:m], kernel), rel=1e-3)


@KERNELS
def test_identical_batches_give_zero(kernel):
    assert 0 <= float(mmd(SOURCE, SOURCE[::-1].copy(), kernel=kernel)) < 1e-6


@given(unit=st.floats(1e-3, 1e3))
def test_the_gaussian_kernel_ignores_the_unit(unit):
    assert float(mmd(unit * SOURCE, unit * TARGET)) == pytest.approx(
        float(mmd(SOURCE, TARGET)), 1e-3
    )


def test_a_fixed_scale_and_feature_maps():
    value = mmd(np.zeros((2, 2, 2)), np.ones((3, 2, 2)), widths=[2], scale=4)
    assert float(value) == pytest.approx(2 - 2 * np.exp(-4 / 8))


def test_nan_is_not_hidden():
    assert np.isnan(float(mmd(SOURCE * np.nan, TARGET)))


@KERNELS
def test_its_gradient_pulls_two_domains_together(kernel):
    model = mover(kernel=kernel)
    model.compile(keras.optimizers.Adam(0.05))
    log = model.fit([SOURCE, TARGET], batch_size=20, epochs=40, shuffle=False, verbose=0).history
    moved = model.predict_on_batch([SOURCE, TARGET])
    assert reference(SOURCE, moved, kernel) < 0.1 * reference(SOURCE, TARGET, kernel)
    assert log["loss"][-1] < 0.2 * log["loss"][0]


@KERNELS
@pytest.mark.parametrize("dtype", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_constant_features_leave_the_weights_finite(kernel, dtype):
    model = mover(dtype, kernel=kernel)
    model.compile("sgd")
    assert float(model.train_on_batch([np.ones((8, 3))] * 2, return_dict=True)["loss"]) == 0
    assert all(np.isfinite(weights).all() for weights in model.get_weights())


def test_the_layer_has_one_meaning():
    layer = MMD(weight=2.0)
    np.testing.assert_array_equal(layer([SOURCE, TARGET]), SOURCE)
    assert float(layer.losses[0]) == pytest.approx(2 * reference(SOURCE, TARGET, "gaussian"), 1e-3)
    with pytest.raises(TypeError, match="too many positional"):
        layer(SOURCE, TARGET)


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="reads TensorFlow's graph")
@pytest.mark.parametrize("loss", [mmd, coral])
def test_no_tensor_is_larger_than_a_matrix_of_examples_or_of_features(loss):
    import tensorflow as tf

    batch = tf.TensorSpec((64, 1280))
    graph = tf.function(loss, autograph=False).get_concrete_function(batch, batch).graph
    sizes = [out.shape.num_elements() or 0 for op in graph.get_operations() for out in op.outputs]
    assert max(sizes) <= (1280**2 if loss is coral else 128 * 1280)


def test_mixed_precision_does_not_overflow():
    layer = MMD(dtype="mixed_float16")
    layer([1000 * SOURCE, 1000 * TARGET[:7]])
    assert float(layer.losses[0]) == pytest.approx(reference(SOURCE, TARGET[:7], "gaussian"), 1e-2)


def test_reloads_in_a_fresh_process(tmp_path, fresh_python):
    mover(weight=3.0, widths=[2], scale=4.0).save(tmp_path / "model.keras")
    printed = fresh_python(
        "import sys, keras, numpy as np, bearing_tf.layers\n"
        "model = keras.saving.load_model(sys.argv[1])\n"
        "model([np.zeros((2, 3)), np.ones((5, 3))])\n"
        "print(float(model.losses[0]))",
        tmp_path / "model.keras",
    )
    assert float(printed) == pytest.approx(3 * (2 - 2 * np.exp(-3 / 8)), 1e-5)


@pytest.mark.parametrize("options", [{"kernel": "cubic"}, {"widths": []}, {"weight": -1}])
def test_bad_settings_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MMD(**options)


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_it_is_accurate_however_the_device_multiplies(kernel, multiplying):
    source, target = SOURCE + 100, SOURCE[::-1] + 100.05
    expected = reference(source, target, kernel)
    assert float(mmd(source, target, kernel=kernel)) == pytest.approx(expected, rel=0.01)
