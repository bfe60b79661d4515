"""Stage 1: a CNN classifier finds the incipient-fault point (Li et al. 2022, section 2.3)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import layers
from scipy.ndimage import median_filter

from bearing_tf.fitting import fit, infer, initializers
from bearing_tf.metadata import Metadata, metadata_layer, metadata_of
from bearing_tf.rul.labels import Problem
from bearing_tf.rul.onset_examples import training_examples
from bearing_tf.signals import Run, band_levels
from bearing_tf.signals.data import check_alike, check_input, input_metadata
from bearing_tf.signals.quality import until_stopped
from bearing_tf.signals.spectra import MEMORY, recent_levels

KIND = "onset detector"
EPOCHS, STEPS, BATCH = 4, 75, 128
LASTING = 0.9  # the share of what follows an onset that must look faulty
ABRUPT = 12  # snapshots in the reference against which a step stands out from drift
SHORTEST = 3  # snapshots; a shorter burst is a spike


def build_classifier(input_shape: tuple[int, ...], metadata: dict, seed: int = 0) -> keras.Model:
    """The paper's CNN_c: a log-spectral ratio `(bands, channels)` to the probability of a fault."""
    init = initializers(seed)
    inputs = keras.Input(input_shape)
    x = Metadata({"kind": KIND, **metadata})(inputs)
    x = layers.Conv1D(8, 5, strides=2, activation="relu", kernel_initializer=next(init))(x)
    x = layers.Conv1D(16, 3, strides=2, activation="relu", kernel_initializer=next(init))(x)
    x = layers.Dense(16, activation="relu", kernel_initializer=next(init))(layers.Flatten()(x))
    fault = layers.Dense(1, activation="sigmoid", kernel_initializer=next(init))(x)
    return keras.Model(inputs, fault, name="onset_detector")


def train_onset_detector(runs: Sequence[Run], seed: int = 0) -> keras.Model:
    """Train the classifier on the plainly normal and plainly faulty snapshots of these runs.

    Args:
        runs: Runs to failure, all recorded alike.
        seed: For the weights and the examples drawn.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import train_onset_detector
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> train_onset_detector(sources).output_shape
        (None, 1)
    """
    check_alike(runs)
    runs = list(map(until_stopped, runs))
    examples, labels = training_examples(runs, STEPS * BATCH, np.random.default_rng(seed))
    detector = build_classifier(examples.shape[1:], input_metadata(runs[0]), seed)
    options = {"loss": "binary_crossentropy", "learning_rate": 3e-3, "batch_size": BATCH}
    fit(detector, examples, EPOCHS, STEPS, y=labels, **options)
    return detector


def fault_probability(detector: keras.Model, run: Run) -> np.ndarray:
    """The classifier's answer for each snapshot, against the snapshots shortly before it.

    Args:
        detector, run: As for `find_onset`.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import fault_probability, train_onset_detector
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> fault_probability(train_onset_detector([run]), run).shape
        (120,)
    """
    _check_run(detector, run)
    levels = band_levels(run.snapshots)
    return infer(detector, levels - recent_levels(levels))[:, 0]


def find_onset(detector: keras.Model, run: Run) -> float | None:
    """The time in seconds of the last healthy snapshot, or `None` if the run never degrades.

    The onset is where the classifier changes from normal to faulty and, against the level before
    that change, stays so to the end. Changes within `MEMORY` snapshots of each other are one fault
    growing; of those further apart, the last one marks the final stage. A step is looked for first,
    and a gradual rise only if there is none.

    Args:
        detector: From `train_onset_detector`, or any Keras model that is trained on
            `training_examples`.
        run: Recorded as its training runs were.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import find_onset, train_onset_detector
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> find_onset(train_onset_detector(sources), run)
        900.0
    """
    _check_run(detector, run)
    run = until_stopped(run)
    levels = band_levels(run.snapshots)
    for memory in (ABRUPT, MEMORY):
        if first_faulty := _lasting_change(detector, levels, recent_levels(levels, memory)):
            return float(run.times_s[first_faulty - 1])
    return None


def _check_run(detector: keras.Model, run: Run) -> None:
    if metadata_layer(detector):
        check_input(run, metadata_of(detector, KIND))


def _lasting_change(detector: keras.Model, levels: np.ndarray, recent: np.ndarray) -> int | None:
    def faulty(ratios: np.ndarray) -> np.ndarray:
        probability = infer(detector, ratios)[:, 0]
        return median_filter(probability, SHORTEST, mode="mirror") > 0.5

    flags = faulty(levels - recent)
    changes = np.flatnonzero(flags[1:] & ~flags[:-1]) + 1
    first_faulty = None
    for change in changes[changes <= len(levels) - SHORTEST][::-1]:
        if first_faulty is not None and first_faulty - change > MEMORY:
            break
        # Most changes are bursts that soon fade; look at the whole rest only if this one does not.
        stretches = (levels[change:end] - recent[change] for end in (change + MEMORY, None))
        if all(faulty(stretch).mean() >= LASTING for stretch in stretches):
            first_faulty = change
    return first_faulty


def label_runs(sources: Sequence[Run], target: Run, seed: int = 0) -> Problem:
    """All of stage 1: train on the sources, then find every run's onset.

    Args:
        sources: Runs to failure.
        target: The run to predict.
        seed: For the detector.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import label_runs
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> label_runs(sources, run).target_onset_s
        900.0
    """
    return label_targets(sources, [target], seed)[0]


def label_targets(sources: Sequence[Run], targets: Sequence[Run], seed: int = 0) -> list[Problem]:
    """As `label_runs`, with one detector for several targets."""
    sources = list(map(until_stopped, sources))
    detector = train_onset_detector(sources, seed)
    onsets_s = [find_onset(detector, run) for run in sources]
    return [Problem(sources, onsets_s, target, find_onset(detector, target)) for target in targets]
