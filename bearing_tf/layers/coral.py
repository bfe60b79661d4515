"""Correlation alignment: how far apart the covariances of two batches of features are."""

from keras import ops

from bearing_tf.fitting import Tensor


def coral(source: Tensor, target: Tensor) -> Tensor:
    """Another adaptation loss: the squared difference of covariances, per feature."""

    def covariance(batch: Tensor) -> Tensor:
        centred = batch - ops.mean(batch, axis=0)
        return ops.mean(centred[:, :, None] * centred[:, None, :], axis=0)

    return ops.mean(ops.sum(ops.square(covariance(source) - covariance(target)), axis=1))
