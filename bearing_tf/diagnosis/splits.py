"""Split first, cut windows second. Then no test sample can have been trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.diagnosis.familiarity import Known, profile_of
from bearing_tf.diagnosis.turns import TurnCut, envelope_by_turns
from bearing_tf.signals import FAULTS, FaultOrders, Recording, add_noise, band_limit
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
        >>> cut_windows(recordings, 5, cut=Cut(length=1024)).samples.shape
        (10, 1024)
    """

    sample_rate_hz: float = 12_000
    top_hz: float = 4_000
    length: int = 2048


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows that remember where they came from, so that a leak can be detected.

    There is no way to shuffle-split one of these by accident: use the functions below.

    Attributes:
        samples: Shape `(windows, length)`.
        origin: A row for each window: `recording`, `start` (in samples), `label`, `bearing`; the
            impacts in a window for an `outer`, `inner` and `ball` defect; and the
            recording's `profile` and `verdict`, as in `Known`.
        cut: How they were made.
    """

    samples: np.ndarray
    origin: pd.DataFrame
    cut: Cut | TurnCut

    @property
    def labels(self) -> np.ndarray:
        return self.origin.label.to_numpy(str)

    @property
    def unit_samples(self) -> np.ndarray:
        """Each window at an RMS of 1."""
        return self.samples / (self.samples.std(axis=1, keepdims=True) + TINY)

    def known(self, labelled: bool = True) -> list[Known]:
        """What a model is to keep of each of these windows' recordings."""
        rows = self.origin.drop_duplicates(["recording", "profile"])
        return [
            Known(row.label if labelled else None, row.profile, row.verdict)
            for row in rows.itertuples()
        ]

    def take(self, rows: np.ndarray) -> Windows:
        """Some of the windows, by index or mask."""
        return Windows(self.samples[rows], self.origin.iloc[rows].reset_index(drop=True), self.cut)

    def __add__(self, other: Windows) -> Windows:
        if self.cut != other.cut:
            raise ValueError(f"These windows were cut differently: {self.cut} and {other.cut}.")
        origin = pd.concat([self.origin, other.origin], ignore_index=True)
        return Windows(np.concatenate([self.samples, other.samples]), origin, self.cut)

    def noisy(self, snr_db: float, rng: np.random.Generator) -> Windows:
        """With white noise added, at this ratio of powers in every window."""
        return replace(self, samples=add_noise(self.samples, snr_db, rng))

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
        turns: float
        if isinstance(cut, TurnCut):
            signal, turns, verdict = (
                envelope_by_turns(piece, cut),
                cut.turns,
                diagnose(piece).verdict,
            )
        else:
            signal, verdict = _waveform(piece, cut), None
            turns = cut.length / cut.sample_rate_hz * (recording.shaft_rpm or np.nan) / 60
        wanted = count or len(signal) // cut.length
        starts = np.linspace(0, len(signal) - cut.length, wanted, dtype=int)
        samples.append(np.lib.stride_tricks.sliding_window_view(signal, cut.length)[starts])
        facts: dict[str, Any] = {
            "start": starts + round(first * len(signal) / (last - first)),
            "recording": recording.name,
            "label": label(recording),
            "bearing": recording.bearing,
            "profile": [profile_of(piece)] * wanted,
            "verdict": verdict,
        }
        orders = recording.orders or FaultOrders(np.nan, np.nan, np.nan, np.nan)
        cycles = {fault: turns * orders.impacts_per_turn(fault) for fault in FAULTS}
        origin.append(pd.DataFrame(facts | cycles))
    return Windows(np.concatenate(samples), pd.concat(origin, ignore_index=True), cut)


def _waveform(recording: Recording, cut: Cut) -> np.ndarray:
    seconds, needed = (
        len(recording.signal) / recording.sample_rate_hz,
        cut.length / cut.sample_rate_hz,
    )
    if seconds < needed:
        raise ValueError(
            f"{recording.name} gives {seconds:.3g} s here, but one window takes {needed:.3g} s."
        )
    return band_limit(recording.signal, recording.sample_rate_hz, cut.sample_rate_hz, cut.top_hz)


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
        >>> [len(part.labels) for part in split_in_time(recordings)]
        [240, 40, 80]
    """
    parts = zip(counts, ((0, 0.55), (0.57, 0.70), (0.72, 1)), strict=True)
    train, validation, test = (
        cut_windows(recordings, n, part=part, **options) for n, part in parts
    )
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
        >>> named = [replace(recording, name=name, bearing=name) for name in "ABC"]
        >>> [len(part.labels) for part in split_by_bearing(named, ["C"], 5)]
        [10, 5]
    """
    if unknown := set(held_out) - {recording.bearing for recording in recordings}:
        raise ValueError(f"No recording is of the bearing {unknown.pop()!r}.")
    train = [recording for recording in recordings if recording.bearing not in held_out]
    test = [recording for recording in recordings if recording.bearing in held_out]
    return cut_windows(train, count, **options), cut_windows(test, count, **options)


def leaky_random_split(windows: Windows, seed: int = 0) -> tuple[Windows, Windows]:
    """Deal windows 70:30 at random. This is the common mistake, here only to be measured."""
    in_test = np.random.default_rng(seed).random(len(windows.samples)) < 0.3
    return windows.take(~in_test), windows.take(in_test)


def leaked_share(train: Windows, test: Windows) -> float:
    """The share of test windows that have samples in common with a training window.

    Args:
        train, test: The two sides of a split.

    Example:
        >>> leaked_share(*split_in_time(recordings)[::2])
        0.0
    """
    trained, tested = (windows.origin.sort_values("start") for windows in (train, test))
    nearest = pd.merge_asof(
        tested,
        trained.assign(found=True),
        on="start",
        by="recording",
        direction="nearest",
        tolerance=test.cut.length - 1,
    )
    return float(nearest.found.notna().mean())
