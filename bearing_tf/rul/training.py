"""Train the TR-CNN, and predict with it."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any

import keras
import numpy as np

from bearing_tf.fitting import Backbone, fading_adam, infer, restarter, seed_keras
from bearing_tf.layers.adaptation import Adaptation
from bearing_tf.layers.facts import facts_of
from bearing_tf.layers.mmd import MMD
from bearing_tf.rul.growth import temper, trust
from bearing_tf.rul.labels import Problem, check_input, input_facts
from bearing_tf.rul.schedules import SCHEDULES, Batch, Schedule, batches, network_input
from bearing_tf.rul.tr_cnn import KIND, TransferRegression, build_network
from bearing_tf.signals import Run

SHIFTS = 16  # views of a waveform, over which a prediction is averaged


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
        learning_rate: Where a fading rate starts.
        gain_spread: The standard deviation of the random log gain on a source snapshot, since no
            two bearings are equally loud at the same age.
        tempered: Pull the labels towards 0.5 as far as the target grows less than the sources do;
            see `rul.growth`. It acts only with an adaptation loss.
        epochs: In place of the schedule's own number.
        backbone: In place of the CNN: a layer or model, or a function that makes one, from
            `(batch, bands or samples, channels)` to `(batch, features)`.

    Example:
        >>> Settings(lambda_adaptation=0, schedule="raw").lambda_regression
        1.0
    """

    lambda_regression: float = 1.0
    lambda_classification: float = 0.03
    lambda_adaptation: float = 1.0
    lambda_regularization: float = 1e-3
    adaptation: Adaptation = MMD
    schedule: str | Schedule = "fast"
    learning_rate: float = 3e-3
    gain_spread: float = 0.15
    epochs: int | None = None
    tempered: bool = True
    backbone: Backbone | None = None

    def __post_init__(self) -> None:
        if isinstance(self.schedule, str) and self.schedule not in SCHEDULES:
            raise ValueError(
                f"schedule must be one of {', '.join(SCHEDULES)}, but is {self.schedule!r}."
            )


def train_tr_cnn(
    problem: Problem, settings: Settings | None = None, seed: int = 0, **fit_options: Any
) -> tuple[keras.Model, dict[str, list[float]]]:
    """Train stage 2.

    Args:
        problem: From `label_runs`.
        settings: By default, `Settings()`.
        seed: For the weights and the batches.
        fit_options: Go to Keras's `fit`, such as `callbacks` and `verbose`.

    Returns:
        The network, and each loss term's mean by epoch.

    Example:
        >>> network, log = train_tr_cnn(problem, Settings(epochs=2))
        >>> len(log["adaptation"])
        2
    """
    settings = settings or Settings()
    plan = SCHEDULES[settings.schedule] if isinstance(settings.schedule, str) else settings.schedule
    steps = plan.steps or -(-sum(map(len, problem.sources)) // plan.batch)
    plan = replace(plan, epochs=settings.epochs or plan.epochs, steps=steps)
    if problem.target_onset_s is None:
        # Matching a healthy target to half-degrading sources would invent a failure.
        settings = replace(settings, lambda_adaptation=0.0)
    drawn = batches(problem, seed, plan, settings.gain_spread)
    if not settings.lambda_adaptation:
        # Batch norm would otherwise carry the target into a network that is not to adapt.
        drawn = (((source, source), rul) for (source, _), rul in drawn)
    elif settings.tempered and (share := trust(problem)) < 1:
        drawn = ((pair, temper(rul, share)) for pair, rul in drawn)

    shape = network_input(problem.target.until(problem.target.times_s[0]), plan.front_end).shape[1:]
    is_own = settings.backbone or settings.adaptation is not MMD or fit_options
    if is_own:
        seed_keras(seed)
    facts = input_facts(problem.target) | {"front_end": plan.front_end}
    if plan.varied and plan.front_end != "spectrum":
        facts["shifts"] = SHIFTS
    network = build_network(shape, facts, seed, settings.backbone)
    if is_own:
        trainer = _trainer(network, settings, plan)
    else:
        setting = threading.get_ident(), keras.config.dtype_policy().name
        trainer, restart = _traced_trainer(shape, settings, plan, setting)
        restart()
        trainer.network.set_weights(network.get_weights())
    options = {"verbose": 0} | fit_options
    data = _stacked(drawn, plan.epochs * steps) if _is_small(plan) else {"x": drawn}
    log = trainer.fit(**data, epochs=plan.epochs, steps_per_epoch=steps, shuffle=False, **options)
    network.set_weights(trainer.network.get_weights())
    return network, log.history


def predict_rul(network: keras.Model, run: Run) -> np.ndarray:
    """The relative RUL of each snapshot, from 1 to 0 and before any gate.

    A network that learned from shifted waveforms still answers a little differently for each shift,
    so it gives its mean over evenly spaced shifts of alternating sign.

    Args:
        network: From `train_tr_cnn`.
        run: Recorded as the training runs were.

    Example:
        >>> predict_rul(train_tr_cnn(problem, Settings(epochs=1))[0], problem.target).shape
        (120,)
    """
    facts = facts_of(network, KIND)
    check_input(run, facts)
    inputs, shifts = network_input(run, facts["front_end"]), facts.get("shifts", 1)
    views = (
        (-1) ** k * np.roll(inputs, k * (inputs.shape[1] // shifts + 1), 1) for k in range(shifts)
    )
    return np.mean([infer(network, view)["rul"][:, 0] for view in views], axis=0)


def _is_small(plan: Schedule) -> bool:
    """Whether all its batches fit in about 100 MB. Drawn at once, they train with no Python."""
    return plan.front_end == "spectrum" and plan.epochs * (plan.steps or 1) * plan.batch <= 100_000


def _stacked(drawn: Iterator[Batch], count: int) -> dict[str, Any]:
    pairs, labels = zip(*islice(drawn, count), strict=True)
    inputs = tuple(map(np.concatenate, zip(*pairs, strict=True)))
    return {"x": inputs, "y": np.concatenate(labels), "batch_size": len(labels[0])}


def _trainer(
    network: keras.Model, settings: Settings, plan: Schedule, at_once: int = 1
) -> TransferRegression:
    lambdas = (
        settings.lambda_regression,
        settings.lambda_classification,
        settings.lambda_adaptation,
        settings.lambda_regularization,
    )
    steps = plan.epochs * (plan.steps or 1)
    trainer = TransferRegression(network, lambdas, settings.adaptation, steps)
    paper_adam = keras.optimizers.Adam(1e-3, epsilon=1e-8)
    optimizer = fading_adam(settings.learning_rate, steps) if plan.fading else paper_adam
    trainer.compile(optimizer, steps_per_execution=at_once)
    return trainer


@lru_cache(16)
def _traced_trainer(
    shape: tuple[int, ...], settings: Settings, plan: Schedule, _: Any
) -> tuple[TransferRegression, Callable[[], None]]:
    """Kept for each thread and precision, since tracing takes as long as training."""
    network = build_network(shape, {"front_end": plan.front_end})
    trainer = _trainer(network, settings, plan, (plan.steps or 1) if _is_small(plan) else 1)
    return trainer, restarter(trainer)
