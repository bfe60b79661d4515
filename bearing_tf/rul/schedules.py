"""How stage 2 is fed: what a snapshot becomes, what a batch holds, and for how long."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bearing_tf.rul.labels import Problem, balanced_shares, degrading
from bearing_tf.signals import Run, band_levels, overall_rms
from bearing_tf.signals.windows import shifted

type Batch = tuple[tuple[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Schedule:
    """Everything about the training but its loss.

    Attributes:
        front_end: See `network_input`.
        balanced: Draw half of each batch from after the onsets. Only about 2% of a life is, so in
            shuffled batches the MMD lines up healthy noise alone.
        varied: Give each source snapshot a random gain, and shift and flip waveforms.
        batch: Snapshots of each domain in a batch.
        epochs: How many.
        steps: Batches in an epoch; `None` for one pass over the sources.
        fading: Let the learning rate fall to zero. Otherwise it is the paper's 0.001 throughout.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import Problem, Schedule, Settings, train_tr_cnn
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> problem = Problem(sources, [800, 850], run, target_onset_s=900)
        >>> _, log = train_tr_cnn(problem, Settings(schedule=Schedule(epochs=1, steps=5)))
        >>> len(log["loss"])
        1
    """

    front_end: str = "spectrum"
    balanced: bool = True
    varied: bool = True
    batch: int = 64
    epochs: int = 10
    steps: int | None = 40
    fading: bool = True


SCHEDULES = {
    "fast": Schedule(),
    "raw": Schedule("scaled", steps=70),
    "paper": Schedule("raw", False, False, batch=32, epochs=50, steps=None, fading=False),
}


def network_input(run: Run, front_end: str = "spectrum") -> np.ndarray:
    """What the network sees of each snapshot: never its index or its time.

    Args:
        run: The run.
        front_end: `raw` is the waveform as it is. `scaled` is the waveform over the run's median
            RMS, through arcsinh, which compresses its peaks. `spectrum` is the log amplitude in 64
            bands, less the run's median level. In the last two a sensor's gain and unit drop out.

    Returns:
        Shape `(snapshots, samples or bands, channels)`.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import network_input
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> network_input(run).shape
        (120, 64, 2)
    """
    if front_end == "raw":
        return run.snapshots.astype(np.float32, copy=False)
    if front_end == "scaled":
        return np.arcsinh(run.snapshots / np.median(overall_rms(run.snapshots)), dtype=np.float32)
    levels = band_levels(run.snapshots)
    return (levels - np.median(levels.mean(axis=(1, 2)))) / 2


def batches(
    problem: Problem,
    seed: int = 0,
    schedule: Schedule = SCHEDULES["fast"],
    gain_spread: float = 0.15,
) -> Iterator[Batch]:
    """Endless `((source, target), source_rul)`, with the labels as a column.

    Args:
        problem: From `label_runs`.
        seed: For the draws.
        schedule: What a batch holds.
        gain_spread: As in `Settings`.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import Problem, batches
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> problem = Problem(sources, [800, 850], run, target_onset_s=900)
        >>> (source, target), rul = next(batches(problem))
        >>> source.shape, rul.shape
        ((64, 64, 2), (64, 1))
    """
    rng, size = np.random.default_rng(seed), schedule.batch
    labels = problem.source_labels()
    source = np.concatenate([network_input(run, schedule.front_end) for run in problem.sources])
    target, rul = network_input(problem.target, schedule.front_end), np.concatenate(labels)[:, None]
    source_shares = balanced_shares([run_labels < 1 for run_labels in labels])
    target_shares = balanced_shares([degrading(problem.target, problem.target_onset_s)])
    while True:
        if schedule.balanced:
            rows = rng.choice(len(source), (100, size), p=source_shares)
            target_rows = rng.choice(len(target), (100, size), p=target_shares)
        else:
            rows = np.resize(rng.permutation(len(source)), (-(-len(source) // size), size))
            target_rows = rng.integers(len(target), size=rows.shape)
        gains = rng.normal(0, gain_spread, (*rows.shape, 1, source.shape[-1])).astype(np.float32)
        for drawn, target_drawn, gain in zip(rows, target_rows, gains, strict=True):
            pair = source[drawn], target[target_drawn]
            if schedule.varied and schedule.front_end == "spectrum":
                pair = pair[0] + gain, pair[1]
            elif schedule.varied:
                amplified = np.arcsinh(np.sinh(pair[0]) * np.exp(gain))
                pair = shifted(amplified, rng), shifted(pair[1], rng)
            yield pair, rul[drawn]
