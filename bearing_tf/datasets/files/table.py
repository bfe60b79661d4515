"""What every format is read into."""

from dataclasses import dataclass, field

import numpy as np

MAX_VALUES = 250_000_000  # over an hour of one channel at 50 kHz; judging that takes about 8 GB
MAX_CHANNELS = 64

Columns = dict[str, np.ndarray]


@dataclass
class Table:
    """A file's columns by name, and what it says of their sample rates.

    Attributes:
        columns: They may differ in length.
        stated_hz: For each column whose rate the file states beyond doubt.
        hint_hz: A rate that it only suggests, as a variable called `fs` does.
        has_scale: False if the values are shares of a recorder's range, which no unit can fit.
    """

    columns: Columns
    stated_hz: dict[str, float] = field(default_factory=dict)
    hint_hz: float | None = None
    has_scale: bool = True

    def add(self, name: str, values: np.ndarray, unit: str = "", step_s: float = 0) -> None:
        """One more column. A name that is empty or taken gets the column's number."""
        if not name or name in self.columns or f"{name} ({unit})" in self.columns:
            name = f"{name} {len(self.columns)}".strip()
        name += f" ({unit})" if unit else ""
        self.columns[name] = values
        if 0 < step_s != 1:  # LabVIEW writes 1 where it knows no step
            self.stated_hz[name] = 1 / step_s


def columns_of(array: np.ndarray, name: str = "") -> Columns:
    """One column for each channel. Time runs along the longer axis."""
    if (array := np.squeeze(array)).ndim == 1:
        return {name or "0": array}
    if array.ndim != 2 or min(array.shape) > MAX_CHANNELS:
        return {}
    channels = array.T if len(array) > array.shape[1] else array
    return {f"{name}[{at}]" if name else str(at): each for at, each in enumerate(channels)}


class Refused(ValueError):
    """A file is intact, but is too large or holds no one waveform."""


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise Refused(f"has {values:,} values, over the limit of {MAX_VALUES:,}; split it")
