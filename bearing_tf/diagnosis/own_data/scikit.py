"""The classifier as a scikit-learn estimator."""

import math
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import pandas as pd

from bearing_tf.diagnosis.classifier import Settings, build_classifier
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import BATCH
from bearing_tf.fitting import USES_XLA, CosineAdam, StopOnDivergence


def sklearn_classifier(windows: Windows, settings: Settings | None = None, seed: int = 0) -> Any:
    """Keras's own scikit-learn wrapper around our classifier, for frames flattened to rows.

    Give it `to_frames(windows, front_end).reshape(len(windows.samples), -1)`. Each fit builds a
    new network and scales the input by that fit's rows alone.

    Args:
        windows: Any that are cut as those to be classified.
        settings: By default, `Settings()`.
        seed: For the weights.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, sklearn_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> sklearn_classifier(windows).get_params()["fit_kwargs"]["epochs"]
        10
    """
    settings = settings or Settings()
    shape = to_frames(windows.take(np.arange(1)), settings.front_end).shape[1:]

    def build(X: np.ndarray, y: np.ndarray) -> keras.Model:
        numbered = replace(windows, origin=pd.DataFrame({"label": range(y.shape[1])}))
        network = build_classifier(X.reshape(-1, *shape), numbered, settings, seed)
        model = keras.Sequential([keras.Input(X.shape[1:]), keras.layers.Reshape(shape), network])
        optimizer = CosineAdam(settings.learning_rate, settings.epochs * math.ceil(len(X) / BATCH))
        model.compile(optimizer, "categorical_crossentropy", jit_compile=USES_XLA)
        return model

    options = {"epochs": settings.epochs, "batch_size": BATCH, "verbose": 0}
    return _Classifier(build, fit_kwargs=options | {"callbacks": [StopOnDivergence()]})


class _Classifier(keras.wrappers.SKLearnClassifier):
    def __sklearn_clone__(self) -> _Classifier:
        """Keras's own clone drops `fit_kwargs`, so that each fold would train for one epoch."""
        return type(self)(self.model, fit_kwargs=dict(self.fit_kwargs))
