"""The baseline methods that the TR-CNN has to beat. Each takes a `Problem` and a seed."""

import numpy as np
import pandas as pd
import scipy.stats
from sklearn.isotonic import IsotonicRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from bearing_tf.experiments.shrinkage import kept_share, shrink
from bearing_tf.rul.labels import Problem, balanced_shares, degrading
from bearing_tf.signals import Run, overall_rms, plain_features


def constant(problem: Problem, seed: int = 0) -> np.ndarray:
    """Always 0.5, the best guess for a degrading bearing of which nothing else is known."""
    return np.full(len(problem.target), 0.5)


def clock(problem: Problem, seed: int = 0) -> np.ndarray:
    """Count down from the target's onset, over the time that the median source took to fail."""
    if problem.target_onset_s is None:
        return np.ones(len(problem.target))
    pairs = zip(problem.sources, problem.source_onsets_s, strict=True)
    usual_s = np.median([run.end_s - onset_s for run, onset_s in pairs if onset_s is not None])
    return np.clip(1 - (problem.target.times_s - problem.target_onset_s) / usual_s, 0, 1)


def rank(problem: Problem, seed: int = 0) -> np.ndarray:
    """Order the target's degrading snapshots by RMS, and spread them evenly from 1 to 0.

    It has no network and no source. Like the TR-CNN, it takes the target's life to be over.
    """
    late = degrading(problem.target, problem.target_onset_s)
    ranks = scipy.stats.rankdata(overall_rms(problem.target.snapshots)[late])
    prediction = np.ones(len(late))
    prediction[late] = 1 - ranks / len(ranks)
    return prediction


def rank_with_shrinkage(problem: Problem, seed: int = 0) -> np.ndarray:
    """`rank`, with shrinkage towards 0.5."""
    return shrink(rank(problem), kept_share(problem))


def svr(
    problem: Problem, seed: int = 0, *, c: float = 1.0, gamma: float = 0.01, relative: bool = True
) -> np.ndarray:
    """Support vector regression on eleven plain features of each channel.

    It learns from a draw balanced as the networks' batches are.

    Args:
        problem, seed: As for every method.
        c, gamma: scikit-learn's, for an RBF kernel.
        relative: Take each feature against its own run's median, as the networks take the level.
    """

    def features(run: Run) -> np.ndarray:
        channels = np.moveaxis(run.snapshots, -1, 0)
        values = np.stack([plain_features(rows, run.sample_rate_hz) for rows in channels], -1)
        values = np.arcsinh(values / 0.1).reshape(len(run), -1)  # a logarithm that takes signs
        return values - np.median(values, axis=0) if relative else values

    labels = problem.source_labels()
    shares = balanced_shares([run_labels < 1 for run_labels in labels])
    drawn = np.random.default_rng(seed).choice(len(shares), 1000, p=shares)
    model = make_pipeline(StandardScaler(), SVR(C=c, gamma=gamma, epsilon=0.02))
    source = np.concatenate([features(run) for run in problem.sources])
    model.fit(source[drawn], np.concatenate(labels)[drawn])
    return model.predict(features(problem.target)).clip(0, 1)


def health_index(
    problem: Problem,
    seed: int = 0,
    *,
    smoothing: int = 9,
    channel: int | None = 0,
    relative: bool = True,
) -> np.ndarray:
    """RMS as a health index, mapped to RUL by a falling curve fitted on the sources.

    This is a stand-in: the paper's own index, its reference 41, could not be identified.

    Args:
        problem, seed: As for every method.
        smoothing: A median over this many latest snapshots.
        channel: Which to use; `None` for all together.
        relative: Divide by the run's own median.
    """

    def index(run: Run) -> np.ndarray:
        level = overall_rms(run.snapshots if channel is None else run.snapshots[..., [channel]])
        smooth = pd.Series(level).rolling(smoothing, min_periods=1).median().to_numpy()
        return smooth / np.median(level) if relative else smooth

    labels = problem.source_labels()
    curve = IsotonicRegression(increasing=False, out_of_bounds="clip").fit(
        np.concatenate([index(run) for run in problem.sources]),
        np.concatenate(labels),
        sample_weight=balanced_shares([run_labels < 1 for run_labels in labels]),
    )
    return curve.predict(index(problem.target))
