"""The monitor's model: the onset detector, the TR-CNN and the duration prior, in one file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import keras
import numpy as np

from bearing_tf.fitting import fading_adam
from bearing_tf.layers.facts import Facts, load_model
from bearing_tf.rul.labels import check_alike, input_facts
from bearing_tf.rul.monitor.duration import JUMP_SNAPSHOTS, DurationModel
from bearing_tf.rul.monitor.examples import Life, detector_examples
from bearing_tf.rul.monitor.signature import BANDS, LEVEL, encode
from bearing_tf.rul.onset import build_classifier, find_onset, train_onset_detector
from bearing_tf.rul.tr_cnn import TransferRegression, build_network
from bearing_tf.signals import Run
from bearing_tf.signals.data import LENGTH_TOLERANCE
from bearing_tf.storage import PathLike

KIND = "monitor"
SHIPPED = Path(__file__).with_name("pronostia.keras")
_SHAPE = (BANDS, 3)


def load_monitor_model(path: PathLike | None = None) -> keras.Model:
    """A model from `train_monitor_model`; by default the one that ships with the package."""
    return load_model(path or SHIPPED, KIND)


def label_lives(runs: Sequence[Run], seed: int = 0) -> list[Life]:
    """Find the onsets of runs to failure with stage 1, trained on these same runs."""
    shortest = min(run.snapshots.shape[1] for run in runs)
    runs = [  # a logger's snapshots can differ by a few samples
        replace(run, snapshots=run.snapshots[:, :shortest])
        if run.snapshots.shape[1] <= (1 + LENGTH_TOLERANCE) * shortest
        else run
        for run in runs
    ]
    detector = train_onset_detector(runs, seed)
    lives = []
    for run in runs:
        if (onset_s := find_onset(detector, run)) is None:
            raise ValueError(f"{run.name} shows no lasting fault; give only runs that failed.")
        lives.append(Life.of(run, onset_s))
    return lives


def train_monitor_model(lives: Sequence[Life], seed: int = 0) -> keras.Model:
    """Train on three or more runs to failure from one kind of machine."""
    if len(lives) < 3:
        raise ValueError(f"An interval needs at least 3 runs to failure, but got {len(lives)}.")
    runs = [life.run for life in lives]
    check_alike(runs)
    rng = np.random.default_rng(seed)
    durations_s = [life.run.end_s - life.onset_s for life in lives]
    jumps = [life.faulty[:JUMP_SNAPSHOTS, :, LEVEL].mean(axis=1).max() for life in lives]
    facts = input_facts(runs[0]) | {
        "interval_s": float(np.median(np.concatenate([np.diff(run.times_s) for run in runs]))),
        "longest_life_s": float(max(run.end_s - run.times_s[0] for run in runs)),
        "longest_decline_s": float(max(durations_s)),
    }
    about = {
        "duration": asdict(DurationModel.fit(jumps, durations_s)),
        "runs": [Path(run.name).name for run in runs],
    }
    inputs = keras.Input(_SHAPE)
    x = Facts({"kind": KIND, **facts, **about})(inputs)
    outputs = [_detector(lives, rng, seed)(x), _regressor(lives, rng, seed)(x)["rul"]]
    model = keras.Model(inputs, keras.layers.Concatenate()(outputs), name="monitor")
    copy = keras.models.clone_model(model, recursive=True)  # sheds the optimizers
    copy.set_weights(model.get_weights())
    return copy


def _detector(lives: Sequence[Life], rng: np.random.Generator, seed: int) -> keras.Model:
    examples, labels = detector_examples(lives, 12_800, rng)
    detector = build_classifier(_SHAPE, {}, seed)
    detector.compile(fading_adam(3e-3, 400), "binary_crossentropy")
    detector.fit(encode(examples), labels, batch_size=128, epochs=4, shuffle=False, verbose=0)
    return detector


def _regressor(lives: Sequence[Life], rng: np.random.Generator, seed: int) -> keras.Model:
    """The TR-CNN with λ2 = 0: a running machine has no finished life to adapt to."""
    shares = np.concatenate([np.full(len(life.rul), 1 / len(life.rul)) for life in lives])
    drawn = rng.choice(len(shares), 300 * 64, p=shares / shares.sum())
    contrasts = np.concatenate([life.faulty for life in lives])[drawn]
    contrasts[..., LEVEL] += rng.normal(0, 0.3, (len(drawn), 1))
    rul = np.concatenate([life.rul for life in lives])[drawn, None]
    network = build_network(_SHAPE, {"front_end": "spectrum"}, seed)
    trainer = TransferRegression(network, (1.0, 0.0, 0.0, 0.01), lambda *_: 0.0)
    trainer.compile(fading_adam(3e-3, 300))
    source = encode(contrasts)
    trainer.fit((source, source), rul, batch_size=64, shuffle=False, verbose=0)
    return network
