"""Three published losses that compare the domains class by class, by the network's own predictions."""

from keras import ops

from bearing_tf.fitting import Tensor
from bearing_tf.layers import DANN
from bearing_tf.layers.mmd import gaussian_kernel, mean_gap


def joint_mmd(
    source: Tensor, target: Tensor, source_predictions: Tensor, target_predictions: Tensor
) -> Tensor:
    """JAN (Long et al., 2017): the MMD under the product of two layers' kernels."""
    of_features = gaussian_kernel(ops.concatenate([source, target]))
    predictions = ops.concatenate([source_predictions, target_predictions])
    return mean_gap(of_features * gaussian_kernel(predictions, [1.0]), ops.shape(source)[0])


def local_mmd(source: Tensor, target: Tensor, labels: Tensor, target_predictions: Tensor) -> Tensor:
    """DSAN (Zhu et al., 2021): the mean over the classes of the MMD within each.

    A source example belongs to its label's class, and a target example to each class by its
    predicted probability. Only the classes that both batches have count.
    """
    count = target_predictions.shape[-1]
    ours, theirs = ops.one_hot(labels, count), ops.stop_gradient(target_predictions)
    predicted = ops.one_hot(ops.argmax(theirs, axis=1), count)
    shared = ops.max(ours, axis=0) * ops.max(predicted, axis=0)
    ours, theirs = (each / (ops.sum(each, axis=0) + 1e-9) for each in (ours, theirs))
    weights = ops.concatenate([ours, -theirs]) * shared
    kernel = gaussian_kernel(ops.concatenate([source, target]))
    return ops.sum(weights * ops.matmul(kernel, weights)) / ops.maximum(ops.sum(shared), 1)


class CDAN(DANN):
    """CDAN (Long et al., 2018): DANN on the outer product of the features and the predictions."""

    def build(self, source_shape: tuple, source_predictions_shape: tuple) -> None:  # type: ignore[override]
        super().build((None, source_shape[-1] * source_predictions_shape[-1]))

    def call(  # type: ignore[override]
        self,
        source: Tensor,
        target: Tensor,
        source_predictions: Tensor,
        target_predictions: Tensor,
        progress: Tensor = 1.0,
    ) -> Tensor:
        def joined(features: Tensor, predictions: Tensor) -> Tensor:
            products = ops.stop_gradient(predictions)[:, :, None] * features[:, None, :]
            return ops.reshape(products, (-1, products.shape[1] * products.shape[2]))

        pair = joined(source, source_predictions), joined(target, target_predictions)
        return super().call(*pair, progress)
