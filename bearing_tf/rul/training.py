"""Train the TR-CNN, and predict with it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np

from bearing_tf.copying import Backbone, seeded
from bearing_tf.fitting import fit, infer
from bearing_tf.layers.adaptation import Adaptation
from bearing_tf.layers.mmd import mmd
from bearing_tf.metadata import metadata_of
from bearing_tf.rul.labels import Problem
from bearing_tf.rul.schedules import SCHEDULES, Schedule, batches, network_input
from bearing_tf.rul.tr_cnn import KIND, TERMS, TransferRegression, build_network
from bearing_tf.signals import Run
from bearing_tf.signals.data import check_input, input_metadata

SHIFTS = 16  # shifted copies of a waveform, over which a prediction is averaged


@dataclass(frozen=True)
class Settings:
    """How stage 2 is trained. `docs/reproduction.md` says how the defaults were chosen.

    Attributes:
        lambda_regression: 1 in eq. 12; 0 only for the ablation.
        lambda_classification: λ1.
        lambda_adaptation: λ2.
        lambda_regularization: λ3.
        adaptation: The loss between source and target features; see `layers.adaptation`.
        schedule: `fast` is 400 balanced batches of spectra, and `raw` 700 of waveforms. `paper` is
            50 epochs of shuffled waveforms. Or give a `Schedule`.
        learning_rate: Where the decaying rate starts.
        gain_spread: The standard deviation of the random log gain on a source snapshot, since no
            two bearings have the same RMS level at the same age.
        epochs: In place of the schedule's own number.
        backbone: In place of the CNN: a layer or model, or a function that makes one, from
            `(batch, bands or samples, channels)` to `(batch, features)`.

    Example:
        >>> from bearing_tf.rul import Settings
        >>> Settings(lambda_adaptation=0, schedule="raw").lambda_regression
        1.0
    """

    lambda_regression: float = 1.0
    lambda_classification: float = 0.03
    lambda_adaptation: float = 1.0
    lambda_regularization: float = 1e-3
    adaptation: Adaptation = mmd
    schedule: str | Schedule = "fast"
    learning_rate: float = 3e-3
    gain_spread: float = 0.15
    epochs: int | None = None
    backbone: Backbone | None = None

    def __post_init__(self) -> None:
        if isinstance(self.schedule, str) and self.schedule not in SCHEDULES:
            choices = ", ".join(SCHEDULES)
            raise ValueError(f"schedule must be one of {choices}, but is {self.schedule!r}.")


def train_tr_cnn(
    problem: Problem, settings: Settings | None = None, seed: int = 0, **fit_options: Any
) -> tuple[keras.Model, dict[str, list[float]]]:
    """Train stage 2.

    Args:
        problem: From `label_runs`.
        settings: By default, `Settings()`.
        seed: For the weights and the batches.
        fit_options: Go to Keras's `fit`, such as `epochs`, `callbacks` and `verbose`. Batches are
            drawn at random from whole runs, so to validate, give `validation_data` from other runs,
            such as `next(batches(other_problem))`.

    Returns:
        The network, and each loss term's mean by epoch.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import Problem, Settings, train_tr_cnn
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> problem = Problem(sources, [800, 850], run, target_onset_s=900)
        >>> network, log = train_tr_cnn(problem, Settings(epochs=2))
        >>> len(log["adaptation"])
        2
    """
    settings = settings or Settings()
    plan = SCHEDULES[settings.schedule] if isinstance(settings.schedule, str) else settings.schedule
    plan = replace(plan, batch=fit_options.pop("batch_size", None) or plan.batch)
    options: dict[str, Any] = {
        "epochs": settings.epochs or plan.epochs,
        "steps_per_epoch": plan.steps or math.ceil(sum(map(len, problem.sources)) / plan.batch),
        "learning_rate": settings.learning_rate,
        "optimizer": None if plan.fading else keras.optimizers.Adam(1e-3, epsilon=1e-8),
    }

    if problem.target_onset_s is None:
        # Matching a healthy target to half-degrading sources would invent a failure.
        settings = replace(settings, lambda_adaptation=0.0)
    drawn = batches(problem, seed, plan, settings.gain_spread)
    if not settings.lambda_adaptation:
        # Batch norm would otherwise carry the target into a network that is not to adapt.
        drawn = (((source, source), rul) for (source, _), rul in drawn)

    shape = network_input(problem.target.until(problem.target.times_s[0]), plan.front_end).shape
    metadata = input_metadata(problem.target) | {"front_end": plan.front_end}
    if plan.varied and plan.front_end != "spectrum":
        metadata["shifts"] = SHIFTS
    network = build_network(shape[1:], metadata, seed, settings.backbone)
    lambdas = tuple(getattr(settings, f"lambda_{term}") for term in TERMS)
    with seeded(seed):
        trainer = TransferRegression(network, lambdas, settings.adaptation)
        trainer.build((shape, shape))
    return network, fit(trainer, drawn, **options | fit_options)


def predict_rul(network: keras.Model, run: Run) -> np.ndarray:
    """The relative RUL of each snapshot, from 1 to 0 and before any gate.

    A network that learned from shifted waveforms still answers a little differently for each shift,
    so it gives its mean over evenly spaced shifts of alternating sign.

    Args:
        network: From `train_tr_cnn`.
        run: Recorded as the training runs were.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import Problem, Settings, predict_rul, train_tr_cnn
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> problem = Problem(sources, [800, 850], run, target_onset_s=900)
        >>> predict_rul(train_tr_cnn(problem, Settings(epochs=1))[0], run).shape
        (120,)
    """
    metadata = metadata_of(network, KIND)
    check_input(run, metadata)
    inputs, shifts = network_input(run, metadata["front_end"]), metadata.get("shifts", 1)
    views = (
        (-1) ** k * np.roll(inputs, k * (inputs.shape[1] // shifts + 1), 1) for k in range(shifts)
    )
    return np.mean([infer(network, view)["rul"][:, 0] for view in views], axis=0)
