"""Relative remaining life (eq. 7), and the transfer problem that every method is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bearing_tf.signals import Run
from bearing_tf.signals.copies import shares_snapshots
from bearing_tf.signals.data import check_alike


def relative_rul(run: Run, onset_s: float | None) -> np.ndarray:
    """1 up to the onset T_s, then 1 - (T - T_s) / (T_e - T_s). With no onset, 1 throughout.

    Args:
        run: It ends at T_e. The result has shape `(snapshots,)`.
        onset_s: T_s, the time of its last healthy snapshot in seconds.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import relative_rul
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> relative_rul(run, 1170)[-3:].tolist()
        [1.0, 0.5, 0.0]
    """
    if onset_s is None:
        return np.ones(len(run), np.float32)
    if not onset_s < run.end_s:
        raise ValueError(f"onset_s is {onset_s}, but {run.name} ends at {run.end_s} s.")
    used = (run.times_s - onset_s) / (run.end_s - onset_s)
    return np.minimum(1, 1 - used).astype(np.float32)


def degrading(run: Run, onset_s: float | None) -> np.ndarray:
    """Which snapshots come after the onset.

    Args:
        run: The run. The result has shape `(snapshots,)`.
        onset_s: The time of its last healthy snapshot; `None` if it never degrades.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import degrading
        >>> int(degrading(make_run(snapshots=120, onset_s=900), 900).sum())
        29
    """
    return run.times_s > (np.inf if onset_s is None else onset_s)


def gate(prediction: np.ndarray, run: Run, onset_s: float | None) -> np.ndarray:
    """Answer 1 until stage 1 has found the onset (the paper's section 2.3).

    Args:
        prediction: Relative RUL, shape `(snapshots,)`.
        run: The run that it is for.
        onset_s: In seconds; `None` if there is none.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import gate
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> gate(np.zeros(120), run, 1170)[-3:].tolist()
        [1.0, 0.0, 0.0]
    """
    return np.where(degrading(run, onset_s), prediction, 1.0)


def balanced_shares(stages: Sequence[np.ndarray]) -> np.ndarray:
    """A share for each snapshot of several runs, equal by run and, in a run, by stage.

    Args:
        stages: For each run, which snapshots are degrading.
    """
    shares = [1 / np.where(late, late.sum(), (~late).sum()) for late in stages]
    return np.concatenate([share / share.sum() for share in shares]) / len(stages)


@dataclass(frozen=True)
class Problem:
    """Source runs and a target run, each with the onset that stage 1 found (or `None`).

    A method is a function from a problem and a seed to the relative RUL of each target snapshot.

    Attributes:
        sources: Runs to failure.
        source_onsets_s: The time of each one's last healthy snapshot, in seconds.
        target: The run to predict.
        target_onset_s: The same for it.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import Problem
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> problem = Problem(sources, [800, 850], run, target_onset_s=900)
        >>> [each.shape for each in problem.source_labels()]
        [(120,), (120,)]
    """

    sources: Sequence[Run]
    source_onsets_s: Sequence[float | None]
    target: Run
    target_onset_s: float | None

    def __post_init__(self) -> None:
        check_alike([*self.sources, self.target])
        if shares_snapshots(self.target, self.sources):
            raise ValueError(
                f"The target {self.target.name} is also among the sources, so its score would mean "
                "nothing."
            )
        if all(onset_s is None for onset_s in self.source_onsets_s):
            raise ValueError("No source run degrades, so there is no remaining life to learn from.")

    def source_labels(self) -> list[np.ndarray]:
        """Eq. 7 for each source run."""
        pairs = zip(self.sources, self.source_onsets_s, strict=True)
        return [relative_rul(run, onset_s) for run, onset_s in pairs]
