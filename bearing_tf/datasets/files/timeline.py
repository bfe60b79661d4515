"""What the names of a run's files say: which belong to it, their order, their times and gaps."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from bearing_tf.datasets.files.folders import list_recordings
from bearing_tf.datasets.public import pronostia
from bearing_tf.datasets.public.snapshots import SNAPSHOT_NAME
from bearing_tf.storage import PathLike

REMEMBERED = 8  # earlier names that show how the files count
_MOST_MISSING = 10_000  # a longer jump in the numbers is a new numbering
_CLOCK = (
    r"(?:\D{0,4}?(?P<H>\d\d?(?=\D)|\d\d)\D?(?P<M>\d\d)(?:\D?(?P<S>\d\d))?(?:[ _-]?(?P<p>[ap])m)?)?"
)
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_DATES = [  # year first; day first; month first
    re.compile(rf"(?<!\d){date}{_CLOCK}(?!\d)", re.IGNORECASE)
    for date in (
        rf"{_YEAR}\D?(?P<m>\d\d|(?<=\D)\d(?=\D))\D?(?P<d>\d\d|(?<=\D)\d)",
        rf"(?P<d>\d\d?)\D(?P<m>\d\d?)\D{_YEAR}",
        rf"(?P<m>\d\d?)\D(?P<d>\d\d?)\D{_YEAR}",
    )
]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(rf"[\W_]?(?<![a-z])({'|'.join(_MONTHS)})(?![a-z])[\W_]?")


def list_snapshots(folder: PathLike) -> tuple[list[Path], list[float] | None, int]:
    """A run's files in order, their times in seconds if their names tell, and the stray count.

    A logger names all its files alike but for the numbers, so a file named otherwise is a stray.
    """
    files, strays = list_recordings(folder)
    forms = [re.sub(r"\d+([ _-]?[ap]m)?", "#", _in_digits(path.name)) for path in files]
    counts = Counter(form for form in forms if "#" in form)
    usual = max(counts, key=counts.__getitem__, default=None)
    paths = [path for path, form in zip(files, forms, strict=True) if usual in (None, form)]
    strays += len(files) - len(paths)
    is_counter = [_number(path.name) for path in paths[:2]] in ([0, 1], [1, 2])
    readings = [times for date in _DATES if paths and (times := _times_s(paths, date))]
    if not readings:
        return paths, None, strays
    # Day first or month first? A run's dates lie close together on the right reading.
    best, *others = sorted(map(np.array, readings), key=np.ptp)
    order = np.argsort(best, kind="stable")
    if any((np.diff(each[order]) < 0).any() and np.ptp(each) < 3 * np.ptp(best) for each in others):
        raise ValueError(
            f"The dates in {folder}, such as {paths[0].name}, could be day first or month first; "
            "rename the files with the year first."
        )
    steps_s = np.diff(best[order])
    # `_0000`, `_0001` after a date is a count, though it reads as minutes up to `_0059`.
    timed = (steps_s > 0).all() and not (is_counter and steps_s[0] <= 60)
    return [paths[at] for at in order], best[order].tolist() if timed else None, strays


def missing_before(name: str, earlier: Sequence[str]) -> int:
    """How many files are missing before this one: their numbers counted in ones, and now jump."""
    numbers = [_number(each) for each in (*earlier[-REMEMBERED:], name)]
    steps = [after - before for before, after in pairwise(numbers)]
    if not (steps and 1 < steps[-1] <= _MOST_MISSING):
        return 0
    new_hour = numbers[-2] % 100 == 59 and numbers[-1] % 100 == 0  # 1259, then 1300
    counting = SNAPSHOT_NAME.fullmatch(name) or (1 in steps[:-1] and not new_hour)
    return steps[-1] - 1 if counting else 0


def known_interval_s(paths: Sequence[Path], sample_rate_hz: float) -> float | None:
    """PRONOSTIA's interval, if these are its files."""
    named_so = SNAPSHOT_NAME.fullmatch(paths[0].name)
    return pronostia.INTERVAL_S if named_so and sample_rate_hz == pronostia.SAMPLE_RATE_HZ else None


def _number(name: str) -> int:
    return int(["0", *re.findall(r"\d+", name)][-1])


def _in_digits(name: str) -> str:
    """In lower case, with any month's name as its number."""
    return _MONTH.sub(lambda month: f"-{_MONTHS.index(month[1]) + 1:02d}-", name.lower())


def _times_s(paths: Sequence[Path], date: re.Pattern[str]) -> list[float] | None:
    """Every name's time on this reading, or `None` if one has none."""
    times_s = []
    with suppress(ValueError):
        for path in paths:
            name = _in_digits(path.name)
            if epoch := re.search(r"(?<!\d)1\d{9}(?=(\d{3})?(?!\d))", name):
                times_s.append(float(epoch[0]))
                continue
            if not (match := date.search(name)):
                return None
            year, month, day, hour, minute, second = (int(match[key] or 0) for key in "ymdHMS")
            hour = hour % 12 + 12 * (match["p"] == "p") if match["p"] else hour
            times_s.append(datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp())
        return times_s
    return None
