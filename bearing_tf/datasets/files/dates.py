"""Read dates and times of day from the names of a run's files, and from a manifest."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

_HOUR, _AM_PM = r"(?P<H>\d\d?(?=\D)|\d\d)", r"(?:[ _-]?(?P<p>[ap])m)?"
_CLOCK = rf"(?:\D{{0,4}}?{_HOUR}\D?(?P<M>\d\d)(?:\D?(?P<S>\d\d))?{_AM_PM})?"
_BARE_CLOCK = rf"{_HOUR}(?:[-_.:h](?=\d\d(?!\d)))?(?P<M>\d\d)(?:[-_.:m]?(?P<S>\d\d))?{_AM_PM}"


def _patterns(*texts: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<!\d){text}(?!\d)") for text in texts]


def _dates(year: str, spacer: str) -> list[re.Pattern[str]]:
    """Year, day and month first with a mark between the numbers; then with only `spacer`."""
    texts = []
    for mark, digits in ((r"\D", r"\d\d?"), (spacer, r"\d\d")):
        parts = {"y": f"(?P<y>{year})", "m": f"(?P<m>{digits})", "d": f"(?P<d>{digits})"}
        texts += [mark.join(map(parts.__getitem__, order)) for order in ("ymd", "dmy", "mdy")]
    return _patterns(*(text + _CLOCK for text in texts))


_EPOCH = _patterns(r"(?P<epoch>1\d{9}|9[4-9]\d{7})(?:\d{3})?")
_TIME_OF_DAY = _patterns(_BARE_CLOCK)
_FULL_DATES, _SHORT_DATES = _dates(r"(?:19|20)\d\d", r"\D?"), _dates(r"\d\d", "")
_IN_DOUBT = "could be day first or month first; write them with the year first, as in 2024-03-25."
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(rf"[\W_]?(?<![a-z])({'|'.join(_MONTHS)})(?![a-z])[\W_]?")


class Reading(NamedTuple):
    """One way to read all the names.

    Attributes:
        times_s: Since 1970, with the names taken as UTC; or since midnight.
        rests: Each name without its date and time.
        within_a_day: Whether the names give only the time of day.
        certain: Whether the times are beyond doubt. If not, they only give the order.
    """

    times_s: np.ndarray
    rests: list[str]
    within_a_day: bool
    certain: bool


def in_digits(name: str) -> str:
    """In lower case, with any month's name as its number."""
    return _MONTH.sub(lambda month: f"-{_MONTHS.index(month[1]) + 1:02d}-", name.lower())


def read_names(names: Sequence[str]) -> Reading | None:
    """The likeliest reading, if there is any. Raises if two likely ones differ in order."""
    for patterns in (_EPOCH, _FULL_DATES, _SHORT_DATES, _TIME_OF_DAY):
        readings = [found for pattern in patterns if (found := _read(names, pattern))]
        if not readings:
            continue
        # Day first or month first? A run's dates lie close together on the right reading.
        best, *others = sorted(readings, key=lambda each: _span(each.times_s))
        if patterns is _SHORT_DATES and not best.certain:  # `12_05_30` may be a time of day
            clock = _read(names, _TIME_OF_DAY[0])
            if clock and _span(clock.times_s) < 2 * 3600:
                return clock
        order = np.argsort(best.times_s, kind="stable")
        likely = [each for each in others if _span(each.times_s) < 3 * _span(best.times_s)]
        if any((np.diff(each.times_s[order]) < 0).any() for each in likely):
            raise ValueError(f"Dates such as {names[0]} {_IN_DOUBT}")
        return best
    return None


def in_iso(cells: set[str], source: str) -> dict[str, str]:
    """Each date of one column in ISO form. Raises unless exactly one reading fits them all."""
    readings = [{cell: _in_iso(cell, first) for cell in sorted(cells)} for first in range(3)]
    fitting = [reading for reading in readings if all(reading.values())]
    if unread := [cell for cell in readings[0] if not any(each[cell] for each in readings)]:
        raise ValueError(f"{source} has {unread[0]!r} for a date; write it as 2024-03-25 14:30.")
    for cell in readings[0]:
        if len({reading[cell] for reading in fitting or readings}) > 1:
            raise ValueError(f"{source} has dates such as {cell!r} that {_IN_DOUBT}")
    return fitting[0]


def _in_iso(cell: str, first: int) -> str:
    """Empty if it is no date. `first` is 0, 1 or 2 for the year, the day or the month in front."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell)
        return (moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())).isoformat()
    text = re.sub(r"(?<=[a-z]{3})[a-z]+|,", "", cell.lower())  # `March 5, 2024` as `mar 5 2024`
    # Some forms tell their own order: with dots, every locale puts the day before the month.
    forms = {r"\d{4}": 0, r"\d+(\.|\W?[a-z])": 1, r"[a-z]": 2, r"\d+/": first or 1}
    first = next((forms[form] for form in forms if re.match(form, text)), first)
    for pattern in (_FULL_DATES[first], _SHORT_DATES[first]):
        if (found := _read([text], pattern)) and not found.rests[0].strip("-. "):
            return str(np.datetime64(int(found.times_s[0]), "s"))
    return ""


def _span(times_s: np.ndarray) -> float:
    """Without the two earliest and latest of many, which may be misdated."""
    trimmed = np.sort(times_s)[2:-2] if len(times_s) > 20 else times_s
    return float(np.ptp(trimmed))


def _read(names: Sequence[str], pattern: re.Pattern[str]) -> Reading | None:
    times_s, rests = [], []
    for name in map(in_digits, names):
        if not (match := pattern.search(name)):
            return None
        parts = match.groupdict()
        year, month, day, hour, minute, second = (int(parts.get(key) or 0) for key in "ymdHMS")
        hour = hour % 12 + 12 * (parts["p"] == "p") if parts.get("p") else hour
        date = (year + 2000 * (year < 100), month, day) if "y" in parts else (1970, 1, 1)
        try:
            moment = datetime(*date, hour, minute, second, tzinfo=UTC)
        except ValueError:
            return None
        times_s.append(float(parts.get("epoch") or moment.timestamp()))
        rests.append(name[: match.start()] + " " + name[match.end() :])
    dated = "epoch" in parts or year > 100 or ("y" in parts and bool(parts["H"]))
    return Reading(np.array(times_s), rests, "y" not in parts and "epoch" not in parts, dated)
