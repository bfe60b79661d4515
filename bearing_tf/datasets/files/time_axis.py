"""Tell a column that counts time from one that holds vibration, and get the sample rate from it."""

import re

import numpy as np
import pandas as pd

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 500, 500_000  # what a bearing's waveform can be sampled at

TIME_NAME = re.compile(r"time|zeit|date|^(t|secs?|seconds|ms)([\W_]|$)", re.IGNORECASE)
_INDEX_NAME = re.compile(r"index|idx|n|no\.?|#|row|sample[ _]?(no|number|index)", re.IGNORECASE)
_FREQUENCY_NAME = re.compile(r"(f|freq\w*|hz|orders?|cpm)([\W_].*)?", re.IGNORECASE)
_UNITS_S = {r"ms|msec|millis\w*": 1e-3, r"[uµμ]s|micros\w*": 1e-6, r"ns": 1e-9, r"s|sec\w*": 1.0}


def as_numbers(name: str, values: np.ndarray) -> tuple[str, np.ndarray | None]:
    """A column as numbers: timestamps become seconds, and other text `None`."""
    if values.dtype.kind in "iuf":
        return name, values
    if values.dtype.kind in "bc" or not len(values):
        return name, None
    if values.dtype.kind not in "mM":
        if not re.search(r"\d:\d\d:\d\d", str(values[0])):
            return name, None
        clock = pd.Series(values).str.extract(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
        parts = clock.replace(",", ".", regex=True).astype(float).to_numpy()
        return f"{name} (s)", np.unwrap(parts @ [3600, 60, 1], period=86_400)
    return f"{name} (s)", (values - values[0]) / np.timedelta64(1, "s")


def is_axis(values: np.ndarray) -> bool:
    """Whether the values only ever go up, or nearly: vibration falls as often as it rises."""
    head = values[:100_000]
    rises, falls = np.sum(head[1:] > head[:-1]), np.sum(head[1:] < head[:-1])
    return bool(rises > 0 and falls < rises / 20)


def check_not_frequency(name: str) -> None:
    if _FREQUENCY_NAME.fullmatch(name):
        raise ValueError(f"is a spectrum (its axis is {name!r}); export the time waveform instead")


def rate_from(name: str, times: np.ndarray) -> float | None:
    """The sample rate, or `None` if the axis only counts rows. Raises if samples were dropped."""
    if not np.isfinite(times).all():
        raise ValueError(f"has an empty or unreadable value in its column {name}")
    times = times.astype(float) - float(times[0])
    ticks = np.flatnonzero(np.diff(times)) + 1
    if len(ticks) < len(times) / 100:  # a coarse clock: only whole ticks can be counted
        if len(ticks) < 3:
            return None
        times = times[ticks[0] : ticks[-1]]
        step = (times[-1] - times[0]) / (ticks[-2] - ticks[0])
    else:
        step = np.average(
            np.diff(times), weights=(rows := np.arange(1.0, len(times))) * rows[::-1]
        )  # the slope of a fitted line
    _check_even(name, times, times - step * np.arange(len(times)), step)

    words = re.split(r"[\W_]+", name.lower())
    units_s = [s for unit, s in _UNITS_S.items() if any(re.fullmatch(unit, word) for word in words)]
    if not units_s:
        if np.isclose(step, 1) or _INDEX_NAME.fullmatch(name):
            return None
        # At most one of seconds and milliseconds gives a rate that a waveform can have.
        units_s = [s for s in (1, 1e-3) if LOWEST_RATE_HZ <= 1 / (step * s) < HIGHEST_RATE_HZ]
        if not units_s:
            return 1 / step if TIME_NAME.search(name) else None
    rate_hz = float(1 / (step * units_s[0]))
    return float(round(rate_hz)) if abs(rate_hz - round(rate_hz)) < 2e-5 * rate_hz else rate_hz


def _check_even(name: str, times: np.ndarray, drift: np.ndarray, step: float) -> None:
    steps = np.diff(times)
    # Rounding and jitter make many steps uneven; dropped samples make a few.
    usual = np.quantile(steps[-20_000:], [0.01, 0.99])
    slack = usual[1] - usual[0]
    if not usual[1]:  # a coarse clock that ticks only now and then
        slack = np.median(steps[steps > 0])
    if np.ptp(drift) > 1.5 * slack + 0.75 * step:
        at = np.abs(steps - step).argmax()
        raise ValueError(
            f"has dropped samples or uneven times: column {name} moves by {steps[at]:.6g} after "
            f"row {at + 1}, not by {step:.6g}"
        )
