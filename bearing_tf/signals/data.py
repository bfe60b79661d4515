"""The two data types: one continuous recording, and a life seen through short snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bearing_tf.signals.geometry import FAULTS, FaultOrders

MIN_SAMPLES = 512  # fewer are no waveform
LENGTH_TOLERANCE = 0.1  # how much the lengths of one logger's snapshots may differ


@dataclass(frozen=True, eq=False)
class Recording:
    """One channel of continuous vibration.

    Attributes:
        name: What to call it in tables and figures.
        signal: Acceleration, shape `(samples,)`.
        sample_rate_hz: Samples a second.
        shaft_rpm: Shaft speed, where known.
        fault: Such as `healthy`, `inner`, `outer` or `ball`, where known.
        diameter_in: The size of a seeded fault, in inches.
        load_hp: The load on the motor.
        orders: The bearing's geometry, where known.
        bearing: Names the physical bearing. Recordings that share one are not independent.
        channel: Which column of its file it is, where the file names one.
        unit: Such as `g`, `m/s^2` or `mm/s`, where known: a key of `signals.severity.UNITS`.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.signals import Recording
        >>> Recording("pump", np.zeros(25_600), 25_600, shaft_rpm=1480).shaft_rpm
        1480
    """

    name: str
    signal: np.ndarray = field(repr=False)
    sample_rate_hz: float
    shaft_rpm: float | None = None
    fault: str | None = None
    diameter_in: float | None = None
    load_hp: int | None = None
    orders: FaultOrders | None = None
    bearing: str | None = None
    channel: str | None = None
    unit: str | None = None

    @property
    def fault_frequencies_hz(self) -> dict[str, float]:
        """How often each kind of defect would be struck; NaN without the speed and geometry."""
        if not (self.orders and self.shaft_rpm):
            return dict.fromkeys(FAULTS, np.nan)
        return {
            fault: self.orders.impacts_per_turn(fault) * self.shaft_rpm / 60 for fault in FAULTS
        }

    @property
    def turns(self) -> float:
        """The shaft's revolutions during the recording; 0 without a speed."""
        return len(self.signal) / self.sample_rate_hz * (self.shaft_rpm or 0) / 60

    @property
    def label(self) -> str:
        """The fault with its size, such as `inner 0.007`."""
        return f"{self.fault} {self.diameter_in:.3f}" if self.diameter_in else str(self.fault)


@dataclass(frozen=True, eq=False)
class Run:
    """The life of one bearing. It holds no label, so a method that is given one cannot peek.

    Attributes:
        name: What to call it in tables and figures.
        snapshots: Acceleration, shape `(snapshots, samples, channels)`.
        times_s: When each snapshot was taken. A lost snapshot leaves a gap here.
        sample_rate_hz: Samples a second within a snapshot.
        end_s: When the run ended, T_e of eq. 7: the last of `times_s` unless snapshots were lost.
        problems: One line for each snapshot, or range of them, that could not be read.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.signals import Run
        >>> pump = Run.from_array("pump", np.ones((5, 1024, 1)), sample_rate_hz=20_000, interval_s=60)
        >>> float(pump.end_s)
        240.0
    """

    name: str
    snapshots: np.ndarray = field(repr=False)
    times_s: np.ndarray = field(repr=False)
    sample_rate_hz: float
    end_s: float
    problems: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.snapshots.ndim != 3 or not self.snapshots.size:
            raise ValueError(
                f"{self.name}: snapshots must have shape (snapshots, samples, channels) and not be "
                f"empty, but the shape is {self.snapshots.shape}."
            )
        if self.times_s.shape != (len(self),) or not (np.diff(self.times_s) > 0).all():
            raise ValueError(f"{self.name}: times_s must hold {len(self)} increasing times.")
        if not self.end_s >= self.times_s[-1]:
            raise ValueError(f"{self.name}: end_s is {self.end_s}, before the last snapshot.")
        finite = np.isfinite(self.snapshots).all(axis=(1, 2))
        if not finite.all():
            raise ValueError(
                f"{self.name}: snapshot {finite.argmin()} holds NaN or infinity; "
                "leave it out of both snapshots and times_s."
            )

    def __len__(self) -> int:
        return len(self.snapshots)

    @classmethod
    def from_array(
        cls, name: str, snapshots: np.ndarray, *, sample_rate_hz: float, interval_s: float
    ) -> Run:
        """Make a run of evenly spaced snapshots, `(snapshots, samples[, channels])`."""
        snapshots = np.asarray(snapshots, dtype=np.float32)
        if snapshots.ndim == 2:
            snapshots = snapshots[..., None]
        times_s = np.arange(len(snapshots)) * float(interval_s)
        return cls(name, snapshots, times_s, sample_rate_hz, float(times_s.max(initial=0.0)))

    def until(self, end_s: float) -> Run:
        """The run as if it had been stopped at `end_s`."""
        kept = slice(np.searchsorted(self.times_s, end_s, side="right"))
        return replace(
            self,
            snapshots=self.snapshots[kept],
            times_s=self.times_s[kept],
            end_s=min(end_s, self.end_s),
        )


def check_alike(runs: Sequence[Run]) -> None:
    """Refuse runs whose spectra would not line up, band for band and channel for channel."""
    if not runs:
        raise ValueError("At least one run is needed.")
    for run in runs:
        check_input(run, input_metadata(runs[0]))


def input_metadata(run: Run) -> dict[str, float]:
    """What another run must share with this one to go through the same model."""
    _, samples, channels = run.snapshots.shape
    return {"sample_rate_hz": float(run.sample_rate_hz), "samples": samples, "channels": channels}


def check_input(run: Run, metadata: dict[str, float]) -> None:
    """Refuse a run that was recorded otherwise than a model's training runs."""
    for name, value in input_metadata(run).items():
        if value != metadata[name]:
            raise ValueError(
                f"{run.name} has {name} = {value}, but the training runs have {metadata[name]}; "
                "resample or cut it to match."
            )
