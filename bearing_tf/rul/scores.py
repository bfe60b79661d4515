"""How good a prediction is."""

import numpy as np

from bearing_tf.rul.labels import degrading, relative_rul
from bearing_tf.signals import Run


def mse_scores(prediction: np.ndarray, run: Run, true_onset_s: float | None) -> dict[str, float]:
    """Mean squared error over the full life, and over the snapshots after the true onset.

    Args:
        prediction: Relative RUL, shape `(snapshots,)`.
        run: The run that it is for.
        true_onset_s: In seconds.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import mse_scores
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> round(mse_scores(np.full(120, 0.5), run, 900)["mse_degradation"], 2)
        0.08
    """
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


def phm_score(true_rul_s: np.ndarray, predicted_rul_s: np.ndarray | float) -> float:
    """The IEEE PHM 2012 challenge's score: 1 at best, and harsher on overestimates.

    A prediction's score halves for each 5% that it is too long, or each 20% that it is too short.

    Args:
        true_rul_s, predicted_rul_s: Remaining seconds, shape `(runs,)`.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.rul import phm_score
        >>> phm_score(np.array([100]), np.array([80]))
        0.5
    """
    true_rul_s = np.asarray(true_rul_s, dtype=float)
    if not (true_rul_s > 0).all():
        raise ValueError("The score divides by the true remaining life, which must be above 0.")
    percent_short = 100 * (true_rul_s - predicted_rul_s) / true_rul_s
    return float(np.mean(0.5 ** np.maximum(percent_short / 20, -percent_short / 5)))
