"""Tell a column that counts time from one that holds vibration, and get the sample rate from it."""

import re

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


def seconds_in(name: str) -> float:
    """How long the unit of time in a name is, as in `time (ms)`; 0 if it has none."""
    # The last unit counts, since `as_numbers` adds one to a name such as `hh:mm:ss.ms`.
    words = reversed(re.split(r"[\W_]+", name.lower()))
    return next((_UNITS_S[u] for word in words for u in _UNITS_S if re.fullmatch(u, word)), 0)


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


def step_of(name: str, times: np.ndarray) -> float:
    """The time between samples, in the column's unit; 0 if it cannot be told. Raises at a gap."""
    steps = np.diff(times.astype(float, copy=False))
    if not np.isfinite(steps.sum()):
        raise ValueError(f"has an empty or unreadable value in its column {name}")
    # Rounding, jitter and a wandering clock make many steps uneven; dropped samples make a few.
    short, long = np.sort(late := steps[-5000:])[[len(late) // 100, -len(late) // 100]]
    if not long:  # the clock seldom ticks
        return 0
    half = len(times) // 2  # the means of both halves, which average rounding away
    step = (times[-half:].mean(dtype=float) - times[:half].mean(dtype=float)) / (len(times) - half)
    if max(steps.max() - step, step - steps.min()) > 1.5 * (long - short) + 0.75 * step:
        at = np.abs(steps - step).argmax()
        raise ValueError(
            f"has dropped samples or uneven times: column {name} moves by {steps[at]:.6g} after "
            f"row {at + 1}, not by {step:.6g}"
        )
    return step
