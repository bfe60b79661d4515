"""The elastic-net paper's protocol on CWRU's ten classes. Each task here is one cell of a sweep."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import keras
import numpy as np

from bearing_tf.datasets import load_cwru
from bearing_tf.diagnosis.classifier import Settings, evaluate
from bearing_tf.diagnosis.own_data.baseline import plain_accuracy
from bearing_tf.diagnosis.splits import Windows, split_in_time
from bearing_tf.diagnosis.training import fine_tune, train_classifier
from bearing_tf.experiments.sweep import Row, unless_diverged
from bearing_tf.signals import Recording, add_noise

# The best rates of the table `diagnosis-tuning` where not the default. On spectra all score 100%.
TUNED_RATES = {
    ("elastic-net-lstm", "raw"): 0.03,
    ("bn-lstm", "raw"): 0.03,
    ("gru", "raw"): 0.003,
}
RAW_EPOCHS = 30  # a network must learn its own filters from raw frames


class Domain(NamedTuple):
    """One operating condition, split in time."""

    train: Windows
    validation: Windows
    test: Windows


Domains = Mapping[int, Domain]


def ten_classes(recordings: Iterable[Recording]) -> list[Recording]:
    """The paper's classes: healthy, and three faults at 0.007, 0.014 and 0.021 in.

    Args:
        recordings: From `load_cwru`.

    Example:
        >>> from bearing_tf.datasets import load_cwru
        >>> from bearing_tf.experiments import ten_classes
        >>> len(ten_classes(load_cwru(loads_hp=[1], simulated=True)))
        10
    """
    return [recording for recording in recordings if recording.diameter_in != 0.028]


def load_domains(loads_hp: Sequence[int] = range(4), *, simulated: bool = False) -> Domains:
    """CWRU's ten classes at each of these loads.

    Args:
        loads_hp: From 0 to 3.
        simulated: Use stand-ins for the recordings.

    Example:
        >>> from bearing_tf.experiments import load_domains
        >>> load_domains([1], simulated=True)[1].train.samples.shape
        (1200, 2048)
    """
    return {
        load: Domain(*split_in_time(ten_classes(load_cwru(loads_hp=[load], simulated=simulated))))
        for load in loads_hp
    }


def tuned(model: str = Settings.model, front_end: str = "spectrum", **changes: Any) -> Settings:
    """The settings that this model does best with on this input, with any changes.

    Args:
        model, front_end, changes: As in the classifier's `Settings`.

    Example:
        >>> from bearing_tf.experiments import tuned
        >>> tuned("gru", "raw").epochs
        30
    """
    best: dict[str, Any] = {
        "learning_rate": TUNED_RATES.get((model, front_end), Settings.learning_rate),
        "epochs": RAW_EPOCHS if front_end == "raw" else Settings.epochs,
    }
    return Settings(model, front_end, **best | changes)


def transfer(
    domains: Domains,
    source: int = 1,
    target: int = 2,
    shots: int = 10,
    seed: int = 0,
    scored_on: str = "test",
    **choices: Any,
) -> list[Row]:
    """Algorithm 1 with `shots` labelled target windows a class.

    `accuracy_before` is after pre-training and before fine-tuning. `small_weights` is the share
    of the input kernel under 0.001 in size. If the training `diverged`, the scores are NaN.

    Args:
        domains: From `load_domains`.
        source, target: Loads, in HP.
        seed: For the training and the choice of labelled windows.
        scored_on: `test` or `validation`.
        choices: Go to `tuned`.

    Example:
        >>> from bearing_tf.experiments import load_domains, transfer
        >>> transfer(load_domains([1, 2], simulated=True), epochs=1)[0]["method"]
        'elastic-net-lstm'
    """
    settings = tuned(**choices)
    few, scored = domains[target].train.few(shots, seed), getattr(domains[target], scored_on)
    method = "own-backbone" if settings.backbone else settings.model
    row = {"method": method, "front_end": settings.front_end, "shots": shots, "seed": seed}
    row["shifts"] = settings.shifts and settings.front_end == "raw"
    if isinstance(settings.lam, Sequence):
        row["lambda_1"], row["lambda_2"] = settings.lam

    def algorithm_1() -> tuple[keras.Model, keras.Model]:
        pretrained = train_classifier(domains[source].train + few, settings, seed)
        return pretrained, fine_tune(pretrained, few, seed)

    started = time.perf_counter()
    models = unless_diverged(algorithm_1, method)
    seconds = time.perf_counter() - started
    scores = dict.fromkeys(("accuracy", "loss", "accuracy_before", "small_weights"), np.nan)
    if models:
        pretrained, model = models
        kernel = keras.ops.convert_to_numpy(model.trainable_weights[0])
        scores = evaluate(model, scored) | {
            "accuracy_before": evaluate(pretrained, scored)["accuracy"],
            "small_weights": np.mean(np.abs(kernel) < 1e-3),
        }
    row |= scores | {"learning_rate": settings.learning_rate, "seconds": seconds}
    return [row | {"diverged": not models}]


def learning_curve(domains: Domains, seed: int = 0, **choices: Any) -> list[Row]:
    """Accuracy after each epoch of pre-training: on its own windows, and on the 2 HP test."""
    settings = tuned(**choices)
    windows = domains[1].train + domains[2].train.few(10, seed)
    log = train_classifier(windows, settings, seed, watch=domains[2].test).history.history
    return [
        {"method": settings.model, "seed": seed, "epoch": epoch, "training": own, "accuracy": test}
        for epoch, own, test in zip(count(1), log["accuracy"], log["val_accuracy"])
    ]


def under_noise(
    recordings: Sequence[Recording], snr_db: float, seed: int = 0, windows: int = 800
) -> list[Row]:
    """Train and test with white noise. Each of the many overlapping windows gets its own."""
    rng = np.random.default_rng(seed)
    train, _, test = split_in_time(ten_classes(recordings), counts=(windows, 1, 100))
    train, test = (replace(w, samples=add_noise(w.samples, snr_db, rng)) for w in (train, test))
    model = train_classifier(train, Settings(units=64, epochs=3), seed)
    accuracies = {
        Settings.model: evaluate(model, test)["accuracy"],
        "plain-features": plain_accuracy(train, test, seed),
    }
    return [
        {"method": method, "snr_db": snr_db, "seed": seed, "accuracy": accuracy}
        for method, accuracy in accuracies.items()
    ]
