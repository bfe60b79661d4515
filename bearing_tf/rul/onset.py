"""Stage 1: a CNN classifier finds the incipient-fault point (Li et al. 2022, section 2.3)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import layers

from bearing_tf.fitting import fading_adam, infer, initializers
from bearing_tf.layers.facts import Facts, facts_of
from bearing_tf.rul.contrast import MEMORY, recent_levels, training_examples, until_stopped
from bearing_tf.rul.labels import Problem, check_alike, check_input, input_facts
from bearing_tf.signals import Run, band_levels
from bearing_tf.signals.features import running_median

KIND = "onset detector"
STEPS, BATCH = 300, 128
LASTING = 0.9  # the share of what follows an onset that must look faulty
ABRUPT = 12  # snapshots in the reference against which a step stands out from drift
SHORTEST = 3  # snapshots; a shorter burst is a spike


def build_classifier(input_shape: tuple[int, ...], facts: dict, seed: int = 0) -> keras.Model:
    """The paper's CNN_c: a contrast `(bands, channels)` to the probability of a fault."""
    init = initializers(seed)
    inputs = keras.Input(input_shape)
    x = Facts({"kind": KIND, **facts})(inputs)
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
        >>> train_onset_detector(problem.sources).output_shape
        (None, 1)
    """
    check_alike(runs)
    runs = list(map(until_stopped, runs))
    examples, labels = training_examples(runs, STEPS * BATCH // 4, np.random.default_rng(seed))
    detector = build_classifier(examples.shape[1:], input_facts(runs[0]), seed)
    detector.compile(fading_adam(3e-3, STEPS), "binary_crossentropy")
    detector.fit(examples, labels, batch_size=BATCH, epochs=4, shuffle=False, verbose=0)
    return detector


def fault_probability(detector: keras.Model, run: Run) -> np.ndarray:
    """The classifier's answer for each snapshot, against the snapshots shortly before it."""
    check_input(run, facts_of(detector, KIND))
    levels = band_levels(run.snapshots)
    return infer(detector, levels - recent_levels(levels))[:, 0]


def find_onset(detector: keras.Model, run: Run) -> float | None:
    """The time in seconds of the last healthy snapshot, or `None` if the run never degrades.

    The onset is where the classifier turns from normal to faulty and, against the level before
    that turn, stays so to the end. Turns within `MEMORY` snapshots of each other are one fault
    growing; of those further apart, the last one marks the final stage. A step is looked for first,
    and a gradual rise only if there is none.

    Args:
        detector: From `train_onset_detector`.
        run: Recorded as its training runs were.

    Example:
        >>> find_onset(train_onset_detector(problem.sources), problem.target)
        900.0
    """
    check_input(run, facts_of(detector, KIND))
    run = until_stopped(run)
    levels = band_levels(run.snapshots)
    for memory in (ABRUPT, MEMORY):
        if first_faulty := _lasting_turn(detector, levels, recent_levels(levels, memory)):
            return float(run.times_s[first_faulty - 1])
    return None


def _lasting_turn(detector: keras.Model, levels: np.ndarray, recent: np.ndarray) -> int | None:
    def faulty(contrasts: np.ndarray) -> np.ndarray:
        probability = infer(detector, contrasts)[:, 0]
        return running_median(probability, SHORTEST) > 0.5

    flags = faulty(levels - recent)
    turns = np.flatnonzero(flags[1:] & ~flags[:-1]) + 1
    first_faulty = None
    for turn in turns[turns <= len(levels) - SHORTEST][::-1]:
        if first_faulty is not None and first_faulty - turn > MEMORY:
            break
        # Most turns are bursts that soon fade; look at the whole rest only if this one does not.
        stretches = (levels[turn:end] - recent[turn] for end in (turn + MEMORY, None))
        if all(faulty(stretch).mean() >= LASTING for stretch in stretches):
            first_faulty = turn
    return first_faulty


def label_runs(sources: Sequence[Run], target: Run, seed: int = 0) -> Problem:
    """All of stage 1: train on the sources, then find every run's onset.

    Args:
        sources: Runs to failure.
        target: The run to predict.
        seed: For the detector.

    Example:
        >>> label_runs(problem.sources, problem.target).target_onset_s
        900.0
    """
    return label_targets(sources, [target], seed)[0]


def label_targets(sources: Sequence[Run], targets: Sequence[Run], seed: int = 0) -> list[Problem]:
    """As `label_runs`, with one detector for several targets."""
    sources = list(map(until_stopped, sources))
    detector = train_onset_detector(sources, seed)
    onsets_s = [find_onset(detector, run) for run in sources]
    return [Problem(sources, onsets_s, target, find_onset(detector, target)) for target in targets]
