"""What the monitor's detector learns from: real lives, simulated rigs, and changes to ignore."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bearing_tf.datasets import Rig, make_run
from bearing_tf.rul.contrast import recent_levels
from bearing_tf.rul.labels import degrading, relative_rul
from bearing_tf.rul.monitor.signature import BANDS, LEVEL, REGULARITY, signatures
from bearing_tf.signals import FAULTS, FaultOrders, Run

_DOUBTFUL = 8  # snapshots before an onset that are neither normal nor faulty


@dataclass(frozen=True, eq=False)
class Life:
    """A run to failure as the monitor would have heard it, had it known the onset.

    Attributes:
        run: The run.
        onset_s: The time of its last healthy snapshot.
        normal: Contrasts well before the onset, each against the recent past.
        faulty: Contrasts after it, against the time just before it.
    """

    run: Run
    onset_s: float
    normal: np.ndarray
    faulty: np.ndarray

    @classmethod
    def of(cls, run: Run, onset_s: float) -> "Life":
        heard = signatures(run.snapshots)
        recent, healthy = recent_levels(heard), int(np.sum(~degrading(run, onset_s)))
        normal = (heard - recent)[: max(1, healthy - _DOUBTFUL)]
        return cls(run, onset_s, normal, heard[healthy:] - recent[healthy - 1])

    @property
    def rul(self) -> np.ndarray:
        """The eq. 7 label of each faulty contrast."""
        return relative_rul(self.run, self.onset_s)[-len(self.faulty) :]


@cache
def simulated_contrasts(rigs: int = 150) -> tuple[np.ndarray, np.ndarray]:
    """Normal and faulty contrasts from rigs unlike PRONOSTIA. Normal includes a change of speed."""
    rng = np.random.default_rng(0)
    normal, faulty = [], []
    for seed in range(rigs):
        rate_hz = rng.choice([10_000, 12_000, 20_000, 25_600, 50_000])
        rig = Rig(
            rng.uniform(900, 3000),
            orders=FaultOrders.from_geometry(int(rng.integers(7, 17)), rng.uniform(0.1, 0.25), 1),
            resonance_hz=rate_hz * rng.uniform(0.04, 0.42),
            damping=rng.uniform(0.02, 0.15),
            slip=rng.uniform(0, 0.02),
            noise_g=rng.choice([0.05, 0.3]),
            sample_rate_hz=rate_hz,
        )
        shape = {"samples": rng.choice([1024, 2560, 8192]), "interval_s": 1}
        impact_g = (5 * rig.noise_g, 80 * rig.noise_g)
        run = make_run(
            20, 11, rig=rig, fault=FAULTS[seed % 3], impact_g=impact_g, seed=seed, **shape
        )
        faster = replace(
            rig,
            shaft_rpm=rig.shaft_rpm * rng.uniform(0.7, 1.4),
            noise_g=rig.noise_g * rng.uniform(0.5, 2),
        )
        moved = make_run(3, None, rig=faster, seed=seed + rigs, **shape)
        heard = signatures(np.concatenate([moved.snapshots, run.snapshots])[..., : 1 + seed % 2])
        contrasts = heard - np.median(heard[6:15], axis=0)
        normal.append(contrasts[:6])
        faulty.append(contrasts[15:])
    faults = np.concatenate(faulty)
    # Where impacts are too few to show a rhythm, nothing tells a fault from a knock.
    rhythmic = np.sort(faults[..., REGULARITY], axis=1)[:, -4:].mean(axis=1) > 0.5
    return np.concatenate(normal), faults[rhythmic]


def detector_examples(
    lives: Sequence[Life], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` contrasts in random order, and their labels. Three in ten are faulty."""
    share = count // 20
    simulated_normal, simulated_faulty = simulated_contrasts()
    normal = np.concatenate([life.normal for life in lives])
    oddness = np.mean(normal**2, axis=(1, 2), dtype=float) ** 0.6  # knocks are rare, and hard
    harmless = np.concatenate(
        [
            rng.choice(normal, 6 * share),
            rng.choice(normal, 6 * share, p=oddness / oddness.sum()),
            rng.choice(simulated_normal, 2 * share),
        ]
    )
    # A new load or a remounted sensor changes the level, and colours the spectrum smoothly.
    waves = np.cos(np.arange(4)[:, None] * np.linspace(0, np.pi, BANDS))
    changes = rng.normal(0, [2.0, 0.3, 0.3, 0.3], (len(harmless), 4)) @ waves
    harmless[..., LEVEL] += changes * (rng.random((len(harmless), 1)) < 0.3)

    def louder_than(rise: float, contrasts: list[np.ndarray]) -> np.ndarray:
        pool = np.concatenate(contrasts)
        rises = pool[:, : BANDS // 2, LEVEL].mean(axis=1)
        return pool[rises >= min(rise, np.median(rises))]

    faults = [life.faulty for life in lives]
    without_impacts = rng.choice(louder_than(1.0, faults), share)  # some faults only roar
    without_impacts[..., LEVEL + 1 :] = rng.choice(normal, share)[..., LEVEL + 1 :]
    faulty = np.concatenate(
        [
            # The start matters most, since the alarm then stands.
            rng.choice(louder_than(0.4, [each[:12] for each in faults]), 3 * share),
            rng.choice(louder_than(0.4, faults), share),
            without_impacts,
            rng.choice(simulated_faulty, share),
        ]
    )
    faulty[:-share] *= rng.uniform(1, 1.6, (5 * share, 1, 1))  # others fail harder than ours did
    order = rng.permutation(20 * share)
    labels = np.repeat(np.arange(2, dtype=np.float32), [len(harmless), len(faulty)])
    return np.concatenate([harmless, faulty])[order], labels[order]
