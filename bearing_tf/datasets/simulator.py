"""Simulated bearings, whose faults and onsets are known exactly.

Each time a ball meets the defect, the impact rings a resonance of the housing. Slip jitters the
impacts. A defect on the inner race or a ball also moves in and out of the load zone, which
modulates their strength. The shaft's own tone and white noise lie on top.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # loads `scipy.signal`, which takes a second, only when it is used

from bearing_tf.signals import BEARINGS, FAULTS, FaultOrders, Recording, Run


@dataclass(frozen=True)
class Rig:
    """A simulated machine. The defaults resemble PRONOSTIA's first condition.

    Attributes:
        shaft_rpm: Shaft speed.
        load_n: Radial load. Impacts and noise grow in proportion to speed times load.
        orders: The bearing's fault frequencies.
        resonance_hz: The frequency that an impact rings.
        damping: That resonance's damping ratio.
        slip: Standard deviation of the time between impacts, as a share of its mean.
        noise_g: RMS of the noise at 1,800 rpm and 4,000 N.
        sample_rate_hz: Samples a second.

    Example:
        >>> from bearing_tf.datasets import Rig, make_recording
        >>> make_recording("inner", rig=Rig(shaft_rpm=900)).shaft_rpm
        900
    """

    shaft_rpm: float = 1800
    load_n: float = 4000
    orders: FaultOrders = BEARINGS["pronostia"]
    resonance_hz: float = 3000
    damping: float = 0.15
    slip: float = 0.01
    noise_g: float = 0.3
    sample_rate_hz: float = 25_600

    def __post_init__(self) -> None:
        if not 0 < self.resonance_hz < self.sample_rate_hz / 2:
            raise ValueError(
                f"resonance_hz is {self.resonance_hz}, but must lie below half of "
                f"sample_rate_hz, {self.sample_rate_hz}."
            )
        if not (self.shaft_rpm > 0 and self.load_n > 0 and 0 < self.damping < 1):
            raise ValueError(f"Speed and load must be positive and damping in (0, 1): {self}.")


def make_recording(
    fault: str = "outer",
    *,
    rig: Rig | None = None,
    impact_g: float = 3.0,
    duration_s: float = 1.0,
    seed: int = 0,
) -> Recording:
    """Simulate a `healthy` bearing, or one with an `inner`, `outer` or `ball` fault.

    Args:
        fault: Which of those.
        rig: By default, `Rig()`.
        impact_g: The strength of an impact, in g.
        duration_s: Its length in seconds.
        seed: For the noise and the slip.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> make_recording("ball", duration_s=0.5).signal.shape
        (12800,)
    """
    rig = rig or Rig()
    samples = round(duration_s * rig.sample_rate_hz)
    signal = _vibrate(rig, fault, np.array([impact_g]), samples, np.random.default_rng(seed))[0]
    return Recording(
        f"simulated {fault}", signal, rig.sample_rate_hz, rig.shaft_rpm, fault, orders=rig.orders
    )


def make_assorted_faults(like: Recording, count: int = 60, seed: int = 0) -> list[Recording]:
    """`count` bearings with each fault, of this recording's geometry and about its speed.

    Resonance, damping, slip and strength are drawn at random, so that only the periodicity of the
    impacts gives the fault away. A ball's defect is made fainter, since it often misses the races.

    Args:
        like: Gives the geometry, the speed and the sample rate.
        count: Bearings with each fault.
        seed: For all that is drawn.

    Example:
        >>> from bearing_tf.datasets import make_assorted_faults, make_recording
        >>> recording = make_recording("outer", duration_s=2)
        >>> [each.fault for each in make_assorted_faults(recording, 1)]
        ['outer', 'inner', 'ball']
    """
    if not (like.orders and like.shaft_rpm):
        raise ValueError(f"{like.name} needs a shaft speed and a geometry.")
    rng = np.random.default_rng(seed)
    recordings = []
    for number, fault in enumerate(FAULTS * count):
        rig = Rig(
            like.shaft_rpm * rng.uniform(0.95, 1.05),
            orders=like.orders,
            resonance_hz=like.sample_rate_hz * rng.uniform(0.19, 0.31),
            damping=rng.uniform(0.02, 0.1),
            slip=rng.uniform(0, 0.02),
            noise_g=0.1,
            sample_rate_hz=like.sample_rate_hz,
        )
        impact_g = np.exp(rng.uniform(*np.log((0.05, 1) if fault == "ball" else (0.4, 3))))
        made = make_recording(fault, rig=rig, impact_g=impact_g, seed=int(rng.integers(1 << 30)))
        recordings.append(replace(made, name=f"{made.name} {number}"))
    return recordings


def make_run(
    snapshots: int = 300,
    onset_s: float | None = 2500,
    *,
    rig: Rig | None = None,
    fault: str = "outer",
    impact_g: tuple[float, float] = (4.0, 20.0),
    samples: int = 2560,
    interval_s: float = 10.0,
    name: str = "bearing",
    seed: int = 0,
) -> Run:
    """Simulate a life, with a horizontal and a weaker vertical channel.

    Args:
        snapshots: How many snapshots the life has.
        onset_s: The time of the last healthy snapshot, or `None` for a bearing that never wears.
        rig: The machine.
        fault: Where the defect forms.
        impact_g: Impact strength just after the onset and at the end; it grows exponentially.
        samples: Length of a snapshot.
        interval_s: Time between snapshots.
        name: The run is called `simulated <name>`.
        seed: The same seed gives the same run.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> make_run(30, onset_s=200).snapshots.shape
        (30, 2560, 2)
    """
    rig = rig or Rig()
    times_s = np.arange(snapshots) * interval_s
    strength = np.zeros(snapshots)
    if onset_s is not None:
        if not 0 <= onset_s < (snapshots - 1) * interval_s:
            raise ValueError(f"onset_s is {onset_s}, outside a life of {snapshots} snapshots.")
        worn = times_s > onset_s
        strength[worn] = np.geomspace(*impact_g, worn.sum())
    rng = np.random.default_rng(seed)
    channels = [_vibrate(rig, fault, share * strength, samples, rng) for share in (1.0, 0.8)]
    return Run.from_array(
        f"simulated {name}",
        np.stack(channels, axis=-1),
        sample_rate_hz=rig.sample_rate_hz,
        interval_s=interval_s,
    )


def _vibrate(
    rig: Rig, fault: str, impact_g: np.ndarray, samples: int, rng: np.random.Generator
) -> np.ndarray:
    """One row of `samples` for each impact strength."""
    revolutions = np.arange(samples, dtype=np.float32) * (rig.shaft_rpm / 60 / rig.sample_rate_hz)
    phases = rng.random((len(impact_g), 1), dtype=np.float32)
    signal = rig.noise_g * rng.standard_normal((len(impact_g), samples), dtype=np.float32)
    signal += 0.1 * np.sin(2 * np.pi * (revolutions + phases))
    if fault != "healthy":
        for row in np.flatnonzero(impact_g):
            signal[row] += impact_g[row] * _ring(rig, _impacts(rig, fault, samples, rng))
    return signal * np.float32(rig.shaft_rpm / 1800 * rig.load_n / 4000)


def _impacts(rig: Rig, fault: str, samples: int, rng: np.random.Generator) -> np.ndarray:
    samples_per_revolution = rig.sample_rate_hz * 60 / rig.shaft_rpm
    period = samples_per_revolution / rig.orders.impacts_per_turn(fault)
    gaps = period * (1 + rig.slip * rng.standard_normal(int(1.2 * samples / period) + 3))
    at = np.cumsum(gaps) - period * rng.random()
    at = at[(at >= 0) & (at < samples)]
    # The defect passes the load zone once per revolution of whatever carries it.
    passes_per_turn = {"outer": 0.0, "inner": 1.0, "ball": rig.orders.ftf}[fault]
    angle = 2 * np.pi * (passes_per_turn * at / samples_per_revolution + rng.random())
    load = 0.6 + 0.4 * np.cos(angle) if passes_per_turn else np.ones(len(at))
    return np.bincount(at.astype(int), load, samples)


def _ring(rig: Rig, impacts: np.ndarray) -> np.ndarray:
    """Each impact becomes exp(-ζωt) sin(ωt)."""
    angle = 2 * np.pi * rig.resonance_hz / rig.sample_rate_hz
    decay = np.exp(-rig.damping * angle)
    return scipy.signal.lfilter(
        [0, decay * np.sin(angle)], [1, -2 * decay * np.cos(angle), decay**2], impacts
    )
