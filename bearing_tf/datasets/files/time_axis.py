"""Tell a column that counts time from one that holds vibration, and get the sample rate from it."""

import re
from typing import NamedTuple

import numpy as np

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 500, 500_000  # what a bearing's waveform can be sampled at

TIME_NAME = re.compile(r"time|zeit|date|^(t|secs?|seconds|ms)([\W_]|$)", re.IGNORECASE)
_FREQUENCY_NAME = re.compile(r"(f|freq\w*|hz|orders?|cpm)([\W_].*)?", re.IGNORECASE)
_UNITS_S = {
    r"ms|msec|millis\w*": 1e-3,
    r"[uµμ]s|micros\w*": 1e-6,
    r"ns": 1e-9,
    r"s|se[ck](s|ond\w*|und\w*)?": 1.0,
}


class Rate(NamedTuple):
    """A sample rate, and whether the file states it beyond doubt."""

    hertz: float
    certain: bool


def as_numbers(name: str, values: np.ndarray) -> tuple[str, np.ndarray | None]:
    """A column as numbers: timestamps become seconds, and other text `None`."""
    if values.dtype.kind in "iuf":
        return name, values
    if values.dtype.kind in "mM":
        return f"{name} (s)", (values - values[0]) / np.timedelta64(1, "s")
    if values.dtype.kind in "bc" or not re.search(r"\d:\d\d:\d\d", str(values[:1])):
        return name, None
    import polars as pl

    clock = pl.Series(values.astype(str)).str.extract_groups(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
    parts = clock.struct.unnest().select(pl.all().str.replace(",", ".").cast(pl.Float64))
    return f"{name} (s)", np.unwrap(parts.to_numpy() @ [3600, 60, 1], period=86_400)


def is_axis(name: str, values: np.ndarray) -> bool:
    """Whether the values only ever go up, or nearly: vibration falls as often as it rises."""
    head = values[:50_000]
    rises, falls = np.count_nonzero(head[1:] > head[:-1]), np.count_nonzero(head[1:] < head[:-1])
    if not falls < rises / 20:
        return False
    if _FREQUENCY_NAME.fullmatch(name):
        raise ValueError(f"is a spectrum (its axis is {name!r}); export the time waveform instead")
    return True


def rate_from(name: str, times: np.ndarray) -> Rate | None:
    """The sample rate, if this axis tells one. Raises if samples were dropped."""
    steps = np.diff(times.astype(float, copy=False))
    least, most = steps.min(), steps.max()
    if not np.isfinite(least + most):
        raise ValueError(f"has an empty or unreadable value in its column {name}")
    # Rounding, jitter and a wandering clock make many steps uneven; dropped samples make a few.
    ordered = np.sort(steps[-5000:])
    jitter = ordered[-len(ordered) // 100] - ordered[len(ordered) // 100]
    if not ordered[-len(ordered) // 100]:  # a coarse clock: only whole ticks can be counted
        ticks = np.flatnonzero(steps)
        if len(ticks) < 3:
            return None
        step, jitter = steps[ticks[1:]].sum() / (ticks[-1] - ticks[0]), np.median(steps[ticks])
    else:
        half = len(times) // 2  # the means of both halves, which average rounding away
        step = (times[-half:].mean(dtype=float) - times[:half].mean(dtype=float)) / (
            len(times) - half
        )
    if max(most - step, step - least) > 1.5 * jitter + 0.75 * step:
        at = np.abs(steps - step).argmax()
        raise ValueError(
            f"has dropped samples or uneven times: column {name} moves by {steps[at]:.6g} after "
            f"row {at + 1}, not by {step:.6g}"
        )
    # The last unit counts, since `as_numbers` adds one to a name such as `hh:mm:ss.ms`.
    for word in reversed(re.split(r"[\W_]+", name.lower())):
        for unit, seconds in _UNITS_S.items():
            if re.fullmatch(unit, word):
                return Rate(1 / (step * seconds), True)
    # With no unit, seconds are the one reading only where milliseconds would be far too fast.
    return Rate(1 / step, False) if 1 / step < HIGHEST_RATE_HZ < 1000 / step else None
