"""What the monitor's detector learns from: real lives, simulated rigs, and changes to ignore."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bearing_tf.datasets import Rig, make_run
from bearing_tf.rul.labels import degrading
from bearing_tf.rul.monitor.signature import (
    BANDS,
    IMPULSIVENESS,
    LEVEL,
    PERIODICITY,
    REGULARITY,
    SHAPE,
    signatures,
)
from bearing_tf.signals import FAULTS, FaultOrders, Run
from bearing_tf.signals.spectra import recent_levels

_DOUBTFUL = 2  # snapshots before an onset that are neither normal nor faulty
_WAVES = np.cos(np.arange(1, 9)[:, None] * np.linspace(0, np.pi, BANDS))  # sums make smooth spectra


@dataclass(frozen=True, eq=False)
class Life:
    """A run to failure as the monitor would have measured it, had it known the onset.

    Attributes:
        run: The run.
        onset_s: The time of its last healthy snapshot.
        heard: Its signatures, `(snapshots, channels, *SHAPE)`.
        contrasts: Each against the recent past or, from the onset on, the time just before it.
        clipped: The contrasts after the onset, had the sensor's range been too small.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul.monitor import Life
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> Life.of(run, onset_s=900).last_healthy
        90
    """

    run: Run
    onset_s: float
    heard: np.ndarray
    contrasts: np.ndarray
    clipped: np.ndarray

    @classmethod
    def of(cls, run: Run, onset_s: float) -> Life:
        heard = signatures(run.snapshots)
        recent, healthy = recent_levels(heard), int(np.sum(~degrading(run, onset_s)))
        recent[healthy:] = recent[healthy - 1]
        late = run.snapshots[healthy:] - run.snapshots[healthy:].mean(axis=1, keepdims=True)
        limit = late.std(axis=1, keepdims=True) * np.resize([0.7, 1, 1.5], (len(late), 1, 1))
        clipped = signatures(late.clip(-limit, limit)) - recent[healthy:]
        return cls(run, onset_s, heard, heard - recent, clipped)

    @property
    def last_healthy(self) -> int:
        return len(self.run) - len(self.clipped) - 1

    @property
    def faulty(self) -> np.ndarray:
        """The contrasts after the onset."""
        return self.contrasts[self.last_healthy + 1 :]


@cache
def simulated_contrasts(rigs: int = 150) -> tuple[np.ndarray, np.ndarray]:
    """Normal and faulty contrasts from rigs unlike PRONOSTIA. Normal includes a change of speed."""
    rng = np.random.default_rng(0)
    normal, faulty = [], []
    for seed in range(rigs):
        rate_hz = int(rng.choice([10_000, 12_000, 20_000, 25_600, 50_000]))
        rig = Rig(
            rng.uniform(900, 3000),
            orders=FaultOrders.from_geometry(int(rng.integers(7, 17)), rng.uniform(0.1, 0.25), 1),
            resonance_hz=rate_hz * rng.uniform(0.04, 0.42),
            damping=rng.uniform(0.02, 0.15),
            slip=rng.uniform(0, 0.02),
            noise_g=float(rng.choice([0.05, 0.3])),
            sample_rate_hz=rate_hz,
        )
        shape: dict = {"samples": rng.choice([1024, 2560, 8192]), "interval_s": 1}
        impact_g = (5 * rig.noise_g, 150 * rig.noise_g)
        run = make_run(
            20, 11, rig=rig, fault=FAULTS[seed % 3], impact_g=impact_g, seed=seed, **shape
        )
        faster = replace(rig, shaft_rpm=rig.shaft_rpm * rng.uniform(0.7, 1.4))
        moved = make_run(3, None, rig=faster, seed=seed + rigs, **shape)
        worst = run.snapshots[-2:]
        clipped = worst.clip(-worst.std(), worst.std())
        heard = signatures(np.concatenate([moved.snapshots, run.snapshots, clipped])[..., :1])[:, 0]
        contrasts = heard - np.median(heard[6:15], axis=0)
        normal.append(contrasts[:6])
        faulty.append(contrasts[15:])
    faults = np.concatenate(faulty)
    # Where impacts are too few to show a periodicity, nothing tells a fault from an isolated impact.
    periodic = np.sort(faults[..., PERIODICITY], axis=1)[:, -4:].mean(axis=1) > 0.4
    return np.concatenate(normal), faults[periodic]


def detector_examples(
    lives: Sequence[Life], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` contrasts in random order, and their labels. 13 in 30 are faulty."""
    share = count // 30
    simulated_normal, simulated_faulty = simulated_contrasts()

    def draw(parts: Sequence[np.ndarray], shares: int) -> np.ndarray:
        """Single channels, equally from each life."""
        each = -(-shares * share // len(parts))
        drawn = np.concatenate([rng.choice(part.reshape(-1, *SHAPE), each) for part in parts])
        return rng.permutation(drawn)[: shares * share]

    normal = [life.contrasts[: max(1, life.last_healthy - _DOUBTFUL)] for life in lives]
    stopped = signatures(rng.normal(size=(32, lives[0].run.snapshots.shape[1], 1))).mean(axis=0)
    started = draw([life.heard[: life.last_healthy // 2 + 1] for life in lives], 2) - stopped
    started *= rng.choice(np.array([1, 1, -1], np.float32), (len(started), 1, 1))
    with_tones = _with_tones(rng.choice(simulated_normal, share), rng)
    changed = np.concatenate(
        [draw(normal, 5), rng.choice(simulated_normal, 2 * share), started, with_tones]
    )
    changed[..., LEVEL] -= changed[..., LEVEL].mean(axis=1, keepdims=True)
    changed[..., LEVEL] += _new_conditions(len(changed), rng)
    harmless = [changed, draw(normal, 6), draw([each[-30:] for each in normal], 1)]
    faulty = [
        draw([life.faulty[:6] for life in lives], 5),  # early detection needs these
        draw([life.faulty for life in lives], 2),
        draw([life.clipped[len(life.clipped) // 2 :] for life in lives], 1),
        rng.choice(simulated_faulty, 2 * share),
        _plain_impacts(simulated_faulty, share, rng),
        _hard_impacts(draw(normal, 2), rng),
    ]
    order = rng.permutation(30 * share)
    return np.concatenate(harmless + faulty)[order], (order >= 17 * share).astype(np.float32)


def _with_tones(contrasts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A machine starts up. Its tones beat regularly, but make a band less impulsive."""
    tonal = np.repeat(rng.random((len(contrasts), BANDS // 2)) ** 2, 2, axis=1)
    contrasts[..., IMPULSIVENESS] -= tonal * rng.uniform(0.1, 0.6, (len(contrasts), 1))
    contrasts[..., REGULARITY:] += tonal[..., None] * rng.uniform(0.1, 0.6, (len(contrasts), 1, 1))
    contrasts[..., LEVEL] += _another_machine(len(contrasts), rng)
    return contrasts


def _plain_impacts(faults: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sharp, regular impacts are a fault whatever the level does, as when the load falls too."""
    sharp = rng.choice(faults[faults[..., IMPULSIVENESS].max(axis=1) > 0.7], count)
    sharp[..., IMPULSIVENESS] *= rng.uniform(0.8, 2, (count, 1))
    sharp[..., REGULARITY:] *= rng.uniform(0.6, 1, (count, 1, 1))
    sharp[..., LEVEL] += _another_machine(count, rng) + rng.normal(-1, 2.5, (count, 1))
    return sharp


def _hard_impacts(contrasts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Impacts that repeat, 4 to 15 dB above all else, are a fault even if too few to be periodic."""
    count = len(contrasts)
    tilt = rng.normal(0, 0.8, (count, len(_WAVES))) @ _WAVES
    tilt -= np.log(np.exp(tilt).mean(axis=1, keepdims=True))
    rise = np.logaddexp(0, tilt + rng.uniform(1.0, 3.5, (count, 1)))
    contrasts[..., LEVEL] += rise * rng.uniform(1, 1.1, (count, 1))
    contrasts[..., IMPULSIVENESS] += rise
    contrasts[..., REGULARITY] += np.tanh(rise) * rng.uniform(0.15, 0.5, (count, 1))
    contrasts[..., PERIODICITY] -= np.tanh(rise) * rng.uniform(0, 0.2, (count, 1))
    return contrasts


def _another_machine(count: int, rng: np.random.Generator) -> np.ndarray:
    """A random walk along the bands, in log power."""
    walk = np.cumsum(rng.normal(0, 1, (count, BANDS)), axis=1) * rng.random((count, 1))
    return walk - walk.mean(axis=1, keepdims=True)


def _new_conditions(count: int, rng: np.random.Generator) -> np.ndarray:
    """A new load, speed or sensor changes the log power of all bands, and reshapes the spectrum."""
    tilt = rng.normal(0, 0.5 / np.arange(1, 9) ** 0.5, (count, 8)) @ _WAVES
    return rng.normal(0, 3, (count, 1)) + tilt * rng.random((count, 1)) ** 2
