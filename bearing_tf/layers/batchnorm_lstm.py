"""An LSTM with batch normalisation inside its recurrence (doi:10.3233/JIFS-210503, eqs. 17-20)."""

from functools import partial
from typing import Any

import keras
from keras import initializers, ops, regularizers

from bearing_tf.fitting import Tensor

MAX_STEPS = 512  # the recurrence is unrolled, and longer ones take minutes to compile


@keras.saving.register_keras_serializable("bearing_tf")
class BatchNormLSTM(keras.layers.Layer):
    """At each step t, the gates read z* in place of z = x W + h U:

        z* = γ (z - μ_t) / sqrt(σ²_t + ε) + β

    Every step keeps statistics of its own, since z is not distributed alike at the first step and
    the last. So the number of steps is fixed, and masks, states and dropout are refused. Training
    uses the batch's statistics; inference, a frozen layer and a batch of one use the stored ones.

    Input is `(batch, steps, features)`.

    Args:
        units: Size of the hidden state.
        return_sequences: Return every step's state, to stack another layer on top.
        go_backwards: Read the steps last to first, as `Bidirectional` asks of one of its two.
        normalize: With `False` this is Keras's LSTM, weight for weight; β is its bias.
        freeze_statistics: Use the stored statistics in training too, as when fine-tuning on a
            handful of examples.
        momentum: How much of the stored statistics each training batch keeps.
        epsilon: ε.
        kernel_initializer, recurrent_initializer: For W and U.
        kernel_regularizer, recurrent_regularizer: For W and U.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.layers import BatchNormLSTM
        >>> BatchNormLSTM(16)(np.ones((2, 8, 3))).shape[1]
        16
    """

    return_state = stateful = False  # `Bidirectional` reads these

    def __init__(
        self,
        units: int,
        *,
        return_sequences: bool = False,
        go_backwards: bool = False,
        normalize: bool = True,
        freeze_statistics: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-3,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)  # refuses the options of Keras's LSTM that we lack
        if units < 1 or not 0 <= momentum <= 1 or not epsilon > 0:
            raise ValueError(
                "units and epsilon must be positive and momentum in [0, 1], but they are "
                f"{units}, {epsilon} and {momentum}."
            )
        self.units = units
        self.return_sequences = return_sequences
        self.go_backwards = go_backwards
        self.normalize = normalize
        self.freeze_statistics = freeze_statistics
        self.momentum = momentum
        self.epsilon = epsilon
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.recurrent_initializer = initializers.get(recurrent_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.recurrent_regularizer = regularizers.get(recurrent_regularizer)

    def build(self, sequences_shape: tuple, initial_state_shape: Any = None) -> None:
        if len(sequences_shape) != 3 or not 0 < (sequences_shape[1] or 0) <= MAX_STEPS:
            raise ValueError(
                f"Input must be (batch, steps, features) with a fixed number of steps, at most "
                f"{MAX_STEPS}, but is {sequences_shape}. Put more samples in each step."
            )
        _, steps, features = sequences_shape
        gates = 4 * self.units  # input, forget, candidate and output, in Keras's order
        self.input_spec = keras.InputSpec(shape=(None, steps, features))

        def weight(name: str, shape: tuple, start: Any, penalty: Any = None) -> keras.Variable:
            return self.add_weight(shape, start, regularizer=penalty, name=name)

        def remember_at_first(shape: tuple, dtype: str) -> Tensor:
            return ops.repeat(ops.cast(ops.array([0, 1, 0, 0]), dtype), self.units)

        w, u = (features, gates), (self.units, gates)  # the shapes of W and U
        self.kernel = weight("kernel", w, self.kernel_initializer, self.kernel_regularizer)
        self.recurrent_kernel = weight(
            "recurrent_kernel", u, self.recurrent_initializer, self.recurrent_regularizer
        )
        self.beta = weight("beta", (gates,), remember_at_first)
        if self.normalize:
            self.gamma = weight("gamma", (gates,), "ones")
            stored = partial(self.add_weight, (steps, gates), trainable=False, autocast=False)
            self.moving_mean = stored(initializer="zeros", name="moving_mean")
            self.moving_variance = stored(initializer="ones", name="moving_variance")

    def call(
        self,
        sequences: Tensor,
        initial_state: Any = None,
        mask: Tensor = None,
        training: bool = False,
    ) -> Tensor:
        if mask is not None or initial_state is not None:
            raise ValueError(
                "BatchNormLSTM takes no mask or state: they would enter its statistics."
            )
        learning = self.normalize and training and self.trainable and not self.freeze_statistics
        # One example has no variance, so it is normalised by the stored statistics.
        several = ops.cast(ops.shape(sequences)[0] > 1, self.variable_dtype)
        driven = ops.unstack(ops.matmul(sequences, self.kernel), axis=1)
        h = c = ops.zeros_like(driven[0][:, : self.units])
        states, means, variances = [], [], []
        for step, from_input in enumerate(driven[::-1] if self.go_backwards else driven):
            z = from_input + ops.matmul(h, self.recurrent_kernel)
            if self.normalize:
                z = ops.cast(z, self.variable_dtype)  # a variance overflows half precision
                mean, variance = self.moving_mean[step], self.moving_variance[step]
                if learning:
                    batch_mean, batch_variance = ops.moments(z, axes=[0])
                    mean += several * (batch_mean - mean)
                    variance += several * (batch_variance - variance)
                    means.append(mean)
                    variances.append(variance)
                z = (z - mean) * ops.rsqrt(variance + self.epsilon)
                z = ops.cast(z, self.compute_dtype) * self.gamma
            i, f, g, o = ops.split(z + self.beta, 4, axis=-1)
            c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(g)
            h = ops.sigmoid(o) * ops.tanh(c)
            states.append(h)
        if learning:
            for stored, seen in ((self.moving_mean, means), (self.moving_variance, variances)):
                stored.assign(self.momentum * stored + (1 - self.momentum) * ops.stack(seen))
        return ops.stack(states, axis=1) if self.return_sequences else h

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(
        self, sequences_shape: tuple, initial_state_shape: Any = None
    ) -> tuple:
        return (*sequences_shape[: 2 if self.return_sequences else 1], self.units)

    def get_config(self) -> dict[str, Any]:
        names = (
            "units return_sequences go_backwards normalize freeze_statistics momentum epsilon "
            "kernel_initializer recurrent_initializer kernel_regularizer recurrent_regularizer"
        )
        settings = {name: getattr(self, name) for name in names.split()}
        return super().get_config() | keras.saving.serialize_keras_object(settings)
