"""Our own addition to the TR-CNN: shrinkage of the labels towards 0.5. It is not in the paper.

The MMD spreads the target's degrading snapshots from 1 to 0 whether or not they differ. That is
right for a bearing whose RMS level keeps rising, and worse than 0.5 for one that jumps and stays.
The two kinds can be told apart without labels.
"""

import numpy as np

from bearing_tf.rul.labels import Problem, degrading
from bearing_tf.signals import Run, overall_rms


def growth(run: Run, onset_s: float) -> float:
    """How much a bearing's vibration keeps rising after its onset: (p90 - p50) / p50.

    p50 and p90 are percentiles of the degrading snapshots' log RMS, minus the healthy median. No
    order in time is used.

    Args:
        run: A run to failure.
        onset_s: The time of its last healthy snapshot.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import growth
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> growth(run, 900) > 0
        True
    """
    level, late = np.log(overall_rms(run.snapshots) + 1e-30), degrading(run, onset_s)
    middle, top = np.quantile(level[late] - np.median(level[~late]), [0.5, 0.9])
    return float((top - middle) / max(middle, 1e-3))


def kept_share(problem: Problem) -> float:
    """The target's growth as a share of the median source's, and at most 1."""
    if problem.target_onset_s is None:
        return 1.0
    pairs = zip(problem.sources, problem.source_onsets_s, strict=True)
    usual = np.median([growth(run, onset_s) for run, onset_s in pairs if onset_s is not None])
    return float(min(1, growth(problem.target, problem.target_onset_s) / max(usual, 1e-9)))


def shrink(rul: np.ndarray, share: float) -> np.ndarray:
    """Keep this share of each degrading value's distance from 0.5. A healthy 1 stays 1."""
    return np.where(rul < 1, 0.5 + share * (rul - 0.5), rul) if share < 1 else rul


class _ShrunkProblem(Problem):
    def source_labels(self) -> list[np.ndarray]:
        share = kept_share(self)
        return [shrink(rul, share) for rul in super().source_labels()]


def with_shrinkage(problem: Problem) -> Problem:
    """The same problem, with source labels nearer to 0.5 if the target grows less than the sources.

    Args:
        problem: From `label_runs`.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import with_shrinkage
        >>> from bearing_tf.rul import Problem
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> problem = Problem(sources, [800, 850], run, target_onset_s=900)
        >>> with_shrinkage(problem).source_labels()[0].shape
        (120,)
    """
    return _ShrunkProblem(**vars(problem))
