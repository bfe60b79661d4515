"""Train the monitor's model. One file holds stage 1's networks, their test, and the remaining life."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import keras
import numpy as np

from bearing_tf.fitting import fit
from bearing_tf.layers import load_model
from bearing_tf.metadata import Metadata
from bearing_tf.rul.monitor.alarm import choose_test
from bearing_tf.rul.monitor.detector import KIND, SHIPPED, Detector
from bearing_tf.rul.monitor.examples import Life, detector_examples
from bearing_tf.rul.monitor.remaining import Decline, RemainingLife
from bearing_tf.rul.monitor.signature import SHAPE, encode
from bearing_tf.rul.onset import build_classifier, find_onset, train_onset_detector
from bearing_tf.signals import Run
from bearing_tf.signals.data import LENGTH_TOLERANCE, check_alike, input_metadata
from bearing_tf.signals.quality import until_stopped
from bearing_tf.storage import PathLike

ALLOWANCES = (2.0, 2.5, 3.0, 3.5)
THRESHOLDS = (4.0, 5.0, 6.0)
_STEPS, _BATCH, _FOLDS = 900, 128, 3


def load_monitor_model(path: PathLike | None = None) -> keras.Model:
    """Open a model that `train_monitor_model` made; by default the one that ships.

    Args:
        path: Its `.keras` file.

    Example:
        >>> from bearing_tf.rul.monitor import load_monitor_model
        >>> load_monitor_model().name
        'monitor'
    """
    return load_model(path or SHIPPED, KIND)


def label_lives(runs: Sequence[Run], seed: int = 0) -> list[Life]:
    """Find the onsets of runs to failure with stage 1, trained on these same runs.

    Snapshots of a stopped machine at the end of a run are left out, with a warning.

    Args:
        runs: All recorded alike.
        seed: For the weights and the examples drawn.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul.monitor import label_lives
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> [life.onset_s for life in label_lives(sources)]
        [800.0, 850.0]
    """
    shortest = min(run.snapshots.shape[1] for run in runs)
    runs = [  # a logger's snapshots can differ by a few samples
        replace(run, snapshots=run.snapshots[:, :shortest])
        if run.snapshots.shape[1] <= (1 + LENGTH_TOLERANCE) * shortest
        else run
        for run in map(until_stopped, runs)
    ]
    detector = train_onset_detector(runs, seed)
    lives = []
    for run in runs:
        if (onset_s := find_onset(detector, run)) is None:
            raise ValueError(f"{run.name} shows no lasting fault; give only runs that failed.")
        lives.append(Life.of(run, onset_s))
    return lives


def train_monitor_model(lives: Sequence[Life], seed: int = 0) -> keras.Model:
    """Train on three or more runs to failure from one kind of machine.

    The model holds four networks, whose mean is steadier than any one: one trained on all the
    lives, and one on each two thirds.

    Args:
        lives: From `label_lives`, or `Life.of` if you know the onsets.
        seed: For the weights and the examples drawn.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul.monitor import Monitor, label_lives, train_monitor_model
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> own = train_monitor_model(label_lives([*sources, run]))
        >>> Monitor(25_600, 10, model=own).update(run.snapshots[0]).state
        'learning'
    """
    if len(lives) < 3:
        raise ValueError(f"An interval needs at least 3 runs to failure, but got {len(lives)}.")
    runs = [life.run for life in lives]
    check_alike(runs)
    rng = np.random.default_rng(seed)

    def train(on: Sequence[Life]) -> keras.Model:
        network = build_classifier(SHAPE, {}, int(rng.integers(1 << 30)))
        examples, labels = detector_examples(on, _STEPS * _BATCH // 2, rng)
        options = {"loss": "binary_crossentropy", "learning_rate": 5e-3, "steps_per_execution": 50}
        fit(network, encode(examples), 2, _STEPS // 2, y=labels, batch_size=_BATCH, **options)
        plain = build_classifier(SHAPE, {})  # with no optimiser, which would be saved too
        plain.set_weights(network.get_weights())
        return plain

    # The test is chosen on held-out lives, since the log odds on training lives are too large.
    networks, evidence = [train(lives)], []
    for fold in range(_FOLDS):
        networks.append(train([life for at, life in enumerate(lives) if at % _FOLDS != fold]))
        detector = Detector(networks[-1].get_weights())
        evidence += [(detector(life.contrasts), life.last_healthy) for life in lives[fold::_FOLDS]]
    interval_s = float(np.median(np.concatenate([np.diff(run.times_s) for run in runs])))
    metadata = input_metadata(runs[0]) | {
        "kind": KIND,
        "interval_s": interval_s,
        "longest_life_s": float(max(run.end_s - run.times_s[0] for run in runs)),
        "longest_decline_s": float(max(life.run.end_s - life.onset_s for life in lives)),
        "test": choose_test(evidence, ALLOWANCES, THRESHOLDS),
        "remaining": asdict(_fit_remaining(lives, interval_s)),
        "runs": [Path(run.name).name for run in runs],
    }
    inputs = keras.Input(SHAPE)
    contrast = Metadata(metadata)(inputs)
    for number, network in enumerate(networks):
        network.name = f"onset_detector_{number}"
    answers = keras.layers.Concatenate()([network(contrast) for network in networks])
    return keras.Model(inputs, answers, name="monitor")


def _fit_remaining(lives: Sequence[Life], interval_s: float) -> RemainingLife:
    rows, remaining, numbers = [], [], []
    for number, life in enumerate(lives):
        decline, times_s = Decline(), life.run.times_s[life.last_healthy + 1 :]
        for contrast, time_s in zip(life.faulty, times_s, strict=True):
            decline.add(contrast)
            rows.append(decline.features((time_s - life.onset_s) / interval_s))
            remaining.append((life.run.end_s - time_s) / interval_s)
            numbers.append(number)
    return RemainingLife.fit(rows, np.array(remaining), np.array(numbers))
