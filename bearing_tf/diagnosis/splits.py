"""Split first, cut windows second. Then no test sample can have been trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.signals import Recording, band_limit
from bearing_tf.signals.spectra import TINY


@dataclass(frozen=True)
class Cut:
    """How recordings become windows. The defaults suit CWRU.

    Attributes:
        sample_rate_hz: Every recording is brought to this rate.
        top_hz: And low-passed here. CWRU's healthy files differ from the rest above 4 kHz for
            reasons other than health.
        length: Samples in a window.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import Cut, cut_windows
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> cut_windows(recordings, 5, cut=Cut(length=1024)).samples.shape
        (10, 1024)
    """

    sample_rate_hz: float = 12_000
    top_hz: float = 4_000
    length: int = 2048

    def prepare(self, recording: Recording) -> tuple[np.ndarray, float]:
        """The signal to cut windows from, and the seconds that one window spans."""
        signal, rate_hz = recording.signal, recording.sample_rate_hz
        if (seconds := len(signal) / rate_hz) < (window_s := self.length / self.sample_rate_hz):
            raise ValueError(
                f"{recording.name} gives {seconds:.3g} s here, but one window takes {window_s:.3g} s."
            )
        return band_limit(signal, rate_hz, self.sample_rate_hz, self.top_hz), window_s


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows that remember where they came from, so that a leak can be detected.

    Attributes:
        samples: Shape `(windows, length)`.
        origin: A row for each window: its `label`; its `recording`, physical `bearing` and `start`
            in samples; and how many impacts it would hold from an `outer`, `inner` or `ball` defect.
        cut: How they were made.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> train, test = windows.split(windows.labels == "inner")
        >>> len(train.samples), set(test.labels.tolist())
        (20, {'inner'})
    """

    samples: np.ndarray
    origin: pd.DataFrame
    cut: Cut | TurnCut

    @property
    def labels(self) -> np.ndarray:
        """Each window's class."""
        return self.origin.label.to_numpy(str)

    @property
    def groups(self) -> np.ndarray:
        """What a split must keep together: each window's physical bearing, or else its recording."""
        return self.origin.bearing.fillna(self.origin.recording).to_numpy(str)

    @property
    def unit_samples(self) -> np.ndarray:
        """Each window at an RMS of 1."""
        return self.samples / (self.samples.std(axis=1, keepdims=True) + TINY)

    def split(self, held_out: np.ndarray | pd.Series) -> tuple[Windows, Windows]:
        """The training windows, and the test windows that this mask marks."""
        held_out = np.asarray(held_out, bool)
        return self.take(~held_out), self.take(held_out)

    def take(self, rows: np.ndarray) -> Windows:
        """Some of the windows, by index or mask."""
        return Windows(self.samples[rows], self.origin.iloc[rows].reset_index(drop=True), self.cut)

    def __add__(self, other: Windows) -> Windows:
        if self.cut != other.cut:
            raise ValueError(f"These windows were cut differently: {self.cut} and {other.cut}.")
        origin = pd.concat([self.origin, other.origin], ignore_index=True)
        return Windows(np.concatenate([self.samples, other.samples]), origin, self.cut)

    def few(self, per_class: int, seed: int = 0) -> Windows:
        """A random handful of each class, as if only these had been labelled."""
        if not 0 < per_class <= (least := self.origin.label.value_counts().min()):
            raise ValueError(f"per_class must be from 1 to {least}, but is {per_class}.")
        drawn = self.origin.groupby("label").sample(per_class, random_state=seed)
        return self.take(drawn.index.to_numpy())


def cut_windows(
    recordings: Sequence[Recording],
    count: int | None = None,
    *,
    part: tuple[float, float] = (0, 1),
    cut: Cut | TurnCut | None = None,
    label: Callable[[Recording], str] = lambda recording: recording.label,
) -> Windows:
    """Cut evenly spaced windows from the same part of each recording.

    Args:
        recordings: Their names must differ.
        count: Windows from each recording, overlapping if need be. By default as many as fit
            without overlap.
        part: From where to where, as shares of the recording. It is filtered on its own.
        cut: A `Cut` for windows of the waveform, or a `TurnCut` for windows of its envelope.
        label: Gives a recording's class.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> cut_windows(recordings, 5).samples.shape
        (10, 2048)
    """
    cut = cut or Cut()
    if not recordings or len({recording.name for recording in recordings}) < len(recordings):
        raise ValueError("At least one recording is needed, and each must have its own name.")
    samples, origin = [], []
    for recording in recordings:
        first, last = (round(share * len(recording.signal)) for share in part)
        piece = replace(recording, signal=recording.signal[first:last])
        signal, window_s = cut.prepare(piece)
        wanted = count or len(signal) // cut.length
        starts = np.linspace(0, len(signal) - cut.length, wanted, dtype=int)
        samples.append(np.lib.stride_tricks.sliding_window_view(signal, cut.length)[starts])
        columns: dict[str, Any] = {
            "start": starts + round(first * len(signal) / (last - first)),
            "recording": recording.name,
            "label": label(recording),
            "bearing": recording.bearing,
        }
        cycles = {fault: hz * window_s for fault, hz in recording.fault_frequencies_hz.items()}
        origin.append(pd.DataFrame(columns | cycles))
    return Windows(np.concatenate(samples), pd.concat(origin, ignore_index=True), cut)


def split_in_time(
    recordings: Sequence[Recording], *, counts: tuple[int, int, int] = (120, 20, 40), **options: Any
) -> tuple[Windows, Windows, Windows]:
    """Training, validation and test windows, from early, middle and late in each recording.

    The parts are 0-55%, 57-70% and 72-100%; the gaps between them are dropped.

    Args:
        recordings: As for `cut_windows`, as are `cut` and `label`.
        counts: Windows from each recording, for each part.
        options: Go to `cut_windows`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import split_in_time
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> [len(part.labels) for part in split_in_time(recordings)]
        [240, 40, 80]
    """
    parts = zip(counts, ((0, 0.55), (0.57, 0.70), (0.72, 1)), strict=True)
    train, validation, test = (cut_windows(recordings, n, part=at, **options) for n, at in parts)
    return train, validation, test


def split_by_bearing(
    recordings: Sequence[Recording],
    held_out: Sequence[str],
    count: int | None = None,
    **options: Any,
) -> tuple[Windows, Windows]:
    """Training windows, and test windows from every recording of the held-out physical bearings.

    Args:
        recordings: Each names its physical `bearing`.
        held_out: The names of those to test on.
        count, options: Go to `cut_windows`.

    Example:
        >>> from dataclasses import replace
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import split_by_bearing
        >>> recording = make_recording("outer", duration_s=2)
        >>> named = [replace(recording, name=name, bearing=name) for name in "ABC"]
        >>> [len(part.labels) for part in split_by_bearing(named, ["C"], 5)]
        [10, 5]
    """
    if unknown := set(held_out) - {recording.bearing for recording in recordings}:
        raise ValueError(f"No recording is of the bearing {unknown.pop()!r}.")
    if len(set(held_out)) in (0, len({recording.bearing for recording in recordings})):
        raise ValueError("held_out must name at least one bearing, and leave one to train on.")
    windows = cut_windows(recordings, count, **options)  # no window spans two recordings
    return windows.split(windows.origin.bearing.isin(held_out))


def hold_out_ends(windows: Windows, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Masks for training and validation: the last `share` of each recording's windows is held out.

    Keras's `validation_split` would hold out the last rows, which are all of one class, and random
    rows would overlap the training windows. A window that overlaps a held-out one is in neither mask.
    """
    recording, start = windows.origin.recording, windows.origin.start
    starts = start.groupby(recording)
    late = starts.rank("first", ascending=False) <= (share * starts.transform("size")).round()
    first_late = start.where(late, np.inf).groupby(recording).transform("min")
    early = (start + windows.cut.length <= first_late).to_numpy()
    if share and not (late.any() and set(windows.labels[early]) == set(windows.labels)):
        raise ValueError(f"validation_split={share} leaves too few windows on one side.")
    return early, late.to_numpy()


def leaked_share(train: Windows, test: Windows) -> float:
    """The share of test windows that have samples in common with a training window.

    Args:
        train, test: The two sides of a split.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import leaked_share, split_in_time
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> leaked_share(*split_in_time(recordings)[::2])
        0.0
    """
    trained, tested = (windows.origin.sort_values("start") for windows in (train, test))
    within_a_window = {"direction": "nearest", "tolerance": test.cut.length - 1}
    nearest = pd.merge_asof(tested, trained, on="start", by="recording", **within_a_window)
    return float(nearest.label_y.notna().mean())
