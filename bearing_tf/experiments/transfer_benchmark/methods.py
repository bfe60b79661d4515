"""The methods of transfer, by their usual names.

A method is a function `(model, source, target, seed)` that returns a model for the target. It is
given the model that was trained on the source, and target windows whose labels have been removed.
"""

from collections.abc import Callable
from functools import partial

import keras

from bearing_tf.diagnosis.adaptation import adapt, reestimate_statistics
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import fine_tune
from bearing_tf.experiments.transfer_benchmark.losses import CDAN, joint_mmd, local_mmd
from bearing_tf.experiments.transfer_benchmark.mcd import MCD
from bearing_tf.layers import DANN, coral, mmd

type Method = Callable[[keras.Model, Windows, Windows, int], keras.Model]

SHOTS = 10  # labelled target windows of each class, for `few-labels`


def few_labels(model: keras.Model, source: Windows, target: Windows, seed: int) -> keras.Model:
    """The second paper's fine-tuning. This is the one method that is given the target's labels."""
    few = target.few(min(SHOTS, target.origin.label.value_counts().min()), seed)
    has_all = set(few.labels) == set(source.labels)  # or batch norm would measure another mix
    return fine_tune(model, few, seed, learning_rate=3e-3, epochs=30, update_statistics=has_all)


TRANSFER_METHODS: dict[str, Method] = {
    "source-only": lambda model, source, target, seed: model,
    "adabn": lambda model, source, target, seed: reestimate_statistics(model, target),
    "dan": partial(adapt, adaptation=mmd),
    "jan": partial(adapt, adaptation=joint_mmd),
    "coral": partial(adapt, adaptation=coral),
    "dann": partial(adapt, adaptation=DANN),
    "cdan": partial(adapt, adaptation=CDAN),
    "dsan": partial(adapt, adaptation=local_mmd),
    "mcd": partial(adapt, trainer=MCD),
    "few-labels": few_labels,
}
