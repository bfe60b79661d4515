"""Feed and train the TR-CNN: what a snapshot becomes, what a batch holds, and for how long."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import keras
import numpy as np

from bearing_tf.fitting import fading_adam, infer
from bearing_tf.layers.facts import facts_of
from bearing_tf.layers.mmd import Adaptation, mmd
from bearing_tf.rul.labels import Problem, balanced_shares, check_input, degrading, input_facts
from bearing_tf.rul.tr_cnn import KIND, TransferRegression, build_network
from bearing_tf.signals import Run, band_levels

Batch = tuple[tuple[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Settings:
    """How stage 2 is trained. `docs/reproduction.md` says how the defaults were chosen.

    Attributes:
        lambda_regression: 1 in eq. 12; 0 only for the ablation.
        lambda_classification: λ1.
        lambda_adaptation: λ2.
        lambda_regularization: λ3.
        adaptation: The loss between source and target fc7 features, written with `keras.ops`.
        schedule: `fast` is 400 balanced batches of spectra. `paper` is 50 epochs of shuffled
            batches of 32 raw snapshots, with Adam at 0.001.
        learning_rate: Where the fast schedule's rate starts.
        gain_spread: The fast schedule makes each source spectrum louder or quieter at random, by
            this standard deviation, since no two bearings are equally loud at the same age.
        epochs: In place of the schedule's own number.
    """

    lambda_regression: float = 1.0
    lambda_classification: float = 0.03
    lambda_adaptation: float = 1.0
    lambda_regularization: float = 1e-3
    adaptation: Adaptation = mmd
    schedule: str = "fast"
    learning_rate: float = 3e-3
    gain_spread: float = 0.15
    epochs: int | None = None

    def __post_init__(self) -> None:
        if self.schedule not in ("fast", "paper"):
            raise ValueError(f"schedule must be 'fast' or 'paper', but is {self.schedule!r}.")


def network_input(run: Run, front_end: str = "spectrum") -> np.ndarray:
    """What the network sees of each snapshot: never its index or its time.

    A `spectrum` is the log amplitude in 64 bands, less one number for the whole run, its median
    level, so that a sensor's gain and unit drop out.
    """
    if front_end == "raw":
        return run.snapshots
    levels = band_levels(run.snapshots)
    return (levels - np.median(levels.mean(axis=(1, 2)))) / 2


def balanced_batches(
    problem: Problem, seed: int = 0, gain_spread: float = Settings.gain_spread, size: int = 64
) -> Iterator[Batch]:
    """Endless batches in which half of each domain is degrading, by stage 1's onsets.

    Only about 2% of a life is. In shuffled batches the MMD would line up healthy noise alone.
    """
    rng = np.random.default_rng(seed)
    labels = problem.source_labels()
    source = np.concatenate([network_input(run) for run in problem.sources])
    rul = np.concatenate(labels)[:, None]
    target = network_input(problem.target)
    source_shares = balanced_shares([run_labels < 1 for run_labels in labels])
    target_shares = balanced_shares([degrading(problem.target, problem.target_onset_s)])
    while True:
        rows = rng.choice(len(source), (100, size), p=source_shares)
        target_rows = rng.choice(len(target), (100, size), p=target_shares)
        gains = rng.normal(0, gain_spread, (100, size, 1, source.shape[-1])).astype(np.float32)
        for drawn, target_drawn, gain in zip(rows, target_rows, gains, strict=True):
            yield (source[drawn] + gain, target[target_drawn]), rul[drawn]


def shuffled_batches(problem: Problem, seed: int = 0, size: int = 32) -> Iterator[Batch]:
    """The paper's batches: raw source snapshots once an epoch, beside random target ones."""
    rng = np.random.default_rng(seed)
    source = np.concatenate([run.snapshots for run in problem.sources], dtype=np.float32)
    rul = np.concatenate(problem.source_labels())[:, None]
    while True:
        for drawn in np.resize(rng.permutation(len(source)), (-(-len(source) // size), size)):
            target = rng.choice(problem.target.snapshots, size).astype(np.float32)
            yield (source[drawn], target), rul[drawn]


def train_tr_cnn(
    problem: Problem, settings: Settings | None = None, seed: int = 0
) -> tuple[keras.Model, dict[str, list[float]]]:
    """Train stage 2. Returns the network, and each loss term's mean by epoch."""
    settings = settings or Settings()
    if problem.target_onset_s is None:
        # Matching a healthy target to half-degrading sources would invent a failure.
        settings = replace(settings, lambda_adaptation=0.0)
    if settings.schedule == "paper":
        front_end, epochs = "raw", settings.epochs or 50
        batches = shuffled_batches(problem, seed)
        steps = -(-sum(map(len, problem.sources)) // 32)
        optimizer = keras.optimizers.Adam(1e-3, epsilon=1e-8)
    else:
        front_end, epochs, steps = "spectrum", settings.epochs or 10, 40
        batches = balanced_batches(problem, seed, settings.gain_spread)
        optimizer = fading_adam(settings.learning_rate, epochs * steps)
    if not settings.lambda_adaptation and front_end == "raw":
        # Batch norm would otherwise carry the target into a network that is not to adapt.
        batches = (((source, source), rul) for (source, _), rul in batches)

    facts = input_facts(problem.target) | {"front_end": front_end}
    input_shape = network_input(problem.target, front_end).shape[1:]
    network = build_network(input_shape, facts, seed)
    lambdas = (
        settings.lambda_regression,
        settings.lambda_classification,
        settings.lambda_adaptation,
        settings.lambda_regularization,
    )
    trainer = TransferRegression(network, lambdas, settings.adaptation)
    trainer.compile(optimizer)
    log = trainer.fit(batches, epochs=epochs, steps_per_epoch=steps, shuffle=False, verbose=0)
    return network, log.history


def predict_rul(network: keras.Model, run: Run) -> np.ndarray:
    """The relative RUL of each snapshot, before any gate."""
    facts = facts_of(network, KIND)
    check_input(run, facts)
    return infer(network, network_input(run, facts["front_end"]))["rul"][:, 0]
