"""How far to trust an ordering of the target's snapshots, judged without its labels.

The MMD spreads the target's degrading snapshots from 1 to 0 whether or not they differ. That is
right for a bearing that keeps growing louder, and worse than 0.5 for one that jumps and stays.
"""

import numpy as np

from bearing_tf.rul.labels import Problem, degrading
from bearing_tf.signals import Run, overall_rms


def growth(run: Run, onset_s: float) -> float:
    """How far the loudest tenth of a decline lies above its median, in log RMS.

    It is a share of that median's own rise over the healthy level. No order in time is used.
    """
    level, late = np.log(overall_rms(run.snapshots) + 1e-30), degrading(run, onset_s)
    middle, top = np.quantile(level[late] - np.median(level[~late]), [0.5, 0.9])
    return float((top - middle) / max(middle, 1e-3))


def trust(problem: Problem) -> float:
    """The target's growth as a share of the median source's, and at most 1."""
    if problem.target_onset_s is None:
        return 1.0
    pairs = zip(problem.sources, problem.source_onsets_s, strict=True)
    usual = np.median([growth(run, onset_s) for run, onset_s in pairs if onset_s is not None])
    return float(min(1, growth(problem.target, problem.target_onset_s) / max(usual, 1e-9)))


def temper(rul: np.ndarray, share: float) -> np.ndarray:
    """Keep this share of each degrading value's distance from 0.5. A healthy 1 stays 1."""
    return np.where(rul < 1, 0.5 + share * (rul - 0.5), rul)
