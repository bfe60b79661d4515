"""How good a prediction is."""

import numpy as np

from bearing_tf.rul.labels import degrading, relative_rul
from bearing_tf.signals import Run


def mse_scores(prediction: np.ndarray, run: Run, true_onset_s: float | None) -> dict[str, float]:
    """Mean squared error over the full life, and over the snapshots after the true onset."""
    if np.shape(prediction) != (len(run),):
        raise ValueError(
            f"{run.name} needs a prediction of shape ({len(run)},), not {np.shape(prediction)}."
        )
    errors = (prediction - relative_rul(run, true_onset_s)) ** 2
    late = errors[degrading(run, true_onset_s)]
    return {
        "mse_full": float(errors.mean()),
        "mse_degradation": float(late.mean()) if late.size else np.nan,
    }
