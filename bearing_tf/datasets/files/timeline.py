"""Which files of a folder are one run's snapshots, in what order, and which are missing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bearing_tf.datasets.files.dates import Reading, in_digits, read_names
from bearing_tf.datasets.files.folders import Names, list_recordings
from bearing_tf.datasets.public.snapshots import INTERVAL_S, SAMPLE_RATE_HZ, SNAPSHOT_NAME
from bearing_tf.storage import PathLike

REMEMBERED = 8  # earlier names that show how the files count
SERIES = 3  # files named alike that are a series, and no longer strays
_MOST_MISSING = 10_000  # a longer jump in the numbers is a new numbering
_MOST_SENSORS = 16
_YEAR_S = 365 * 86_400
_CHOOSE = "Move them apart, or give a pattern in place of the folder, such as"


class Listing(NamedTuple):
    """A run's files in order, their times in seconds if their names tell, and what was left out."""

    paths: list[Path]
    times_s: list[float] | None
    notes: list[str]
    misdated: Sequence[Path] = ()


def folder_of(source: PathLike) -> Path:
    """The folder itself, or the one in which a pattern such as `pump/ch1_*.csv` looks."""
    path = Path(source).expanduser()
    return path.parent if not path.exists() and re.search(r"[*?\[]", path.name) else path


def list_snapshots(source: PathLike, among: Names = None) -> Listing:
    """List a folder or a pattern, or only some names in it. Raises if order or sensor is in doubt."""
    pattern = "" if folder_of(source) == Path(source).expanduser() else Path(source).name
    files, strays = list_recordings(folder_of(source), among, pattern)
    paths, notes = _one_series(files)
    notes += [f"Left out {strays} file(s) that are not snapshots."] * bool(strays)
    if len(paths) < 2:
        return Listing(paths, None, notes)
    reading = read_names([path.name for path in paths])
    _check_one_sensor(paths, None if reading and reading.within_a_day else reading)
    if reading is None:
        _check_no_ring(paths)
        return Listing(paths, None, notes)
    times_s = _across_midnight(paths, reading.times_s) if reading.within_a_day else reading.times_s
    order = np.argsort(times_s, kind="stable")
    if not reading.certain and (np.diff(order) > 0).all():  # the numbers may only be a count
        _check_no_ring(paths)
    steps_s = np.diff(times_s[order])
    breaks = np.flatnonzero(steps_s > max(_YEAR_S, 50 * np.median(steps_s))) + 1
    main, misdated = max(np.split(order, breaks), key=len), []
    if len(order) - len(main) < SERIES <= len(main):
        misdated, order = [paths[at] for at in np.setdiff1d(order, main)], main
        notes += [f"Left out {at.name}, whose date is far from all the others." for at in misdated]
    steps_s = np.diff(times_s[order])
    # `_0000`, `_0001` after a date is a count, though it reads as minutes up to `_0059`.
    is_counter = [_number(path.name) for path in paths[:2]] in ([0, 1], [1, 2]) and steps_s[0] <= 60
    timed = reading.certain and (steps_s > 0).all() and not is_counter
    dated = times_s[order].tolist() if timed else None
    return Listing([paths[at] for at in order], dated, notes, misdated)


def missing_before(name: str, earlier: Sequence[str]) -> int:
    """How many files are missing before this one: their numbers counted in ones, and now jump."""
    if not (earlier and 1 < _number(name) - _number(earlier[-1]) <= _MOST_MISSING):
        return 0
    numbers = [_number(each) for each in (*earlier[-REMEMBERED:], name)]
    steps = [after - before for before, after in pairwise(numbers)]
    new_hour = numbers[-2] % 100 == 59 and numbers[-1] % 100 == 0  # 1259, then 1300
    counting = SNAPSHOT_NAME.fullmatch(name) or (1 in steps[:-1] and not new_hour)
    return steps[-1] - 1 if counting else 0


def known_interval_s(paths: Sequence[Path], sample_rate_hz: float) -> float | None:
    """PRONOSTIA's interval, if these are its files."""
    named_so = SNAPSHOT_NAME.fullmatch(paths[0].name)
    return INTERVAL_S if named_so and sample_rate_hz == SAMPLE_RATE_HZ else None


def _number(name: str) -> int:
    return int(["0", *re.findall(r"\d+", name)][-1])


def _one_series(files: list[Path]) -> tuple[list[Path], list[str]]:
    """A logger names all its files alike but for the numbers, so one named otherwise is a stray."""
    series = defaultdict(list)
    for path in files:
        series[re.sub(r"\d+([ _-]?[ap]m)?", "*", in_digits(path.name))].append(path)
    numbered = sorted((form for form in series if "*" in form), key=lambda form: -len(series[form]))
    if not numbered:
        return files, []
    usual = series[numbered[0]]
    if len(numbered) > 1 and len(other := series[numbered[1]]) >= min(SERIES, max(2, len(usual))):
        pattern = re.sub(r"\d.*\d|\d", "*", usual[0].name)
        raise ValueError(
            f"{usual[0].parent} holds two series of files, such as {usual[0].name} and "
            f"{other[0].name}. If one continues the other, name them alike. {_CHOOSE} "
            f'"{usual[0].with_name(pattern)}".'
        )
    strays = [path.name for form in series if form != numbered[0] for path in series[form]]
    return usual, [f"Left out {name}, which is named unlike the snapshots." for name in strays]


def _check_one_sensor(paths: list[Path], reading: Reading | None) -> None:
    """Refuse names in which one number takes a few values while all the others repeat."""
    rests = reading.rests if reading else [path.name.lower() for path in paths]
    fields = [re.findall(r"\d+", rest) for rest in rests]
    times_s = reading.times_s if reading else np.zeros(len(paths))
    for at, label in enumerate(re.findall(r"([a-z]*)[\W_]?\d+", rests[0])):
        values = ["".join(each[at : at + 1]) for each in fields]
        count = len(set(values))
        if not 1 < count <= _MOST_SENSORS or re.fullmatch(r"d|day|week|hour|part", label):
            continue
        others = {(times_s[row], *each[:at], *each[at + 1 :]) for row, each in enumerate(fields)}
        # After a date, a number with no label counts that day's snapshots.
        is_count = reading and not label and at == len(fields[0]) - 1 and count > 4
        repeats = 2 < len(others) < 0.75 * len(paths) and (reading or count < len(others))
        if repeats and not is_count:
            other = paths[next(row for row, each in enumerate(values) if each != values[0])]
            raise ValueError(
                f"{other.parent} seems to hold several sensors' files, such as {paths[0].name} and "
                f'{other.name}. {_CHOOSE} "{other.parent / f"*{label}{values[0]}*"}".'
            )


def _written_first(paths: list[Path]) -> int | None:
    """Which file is oldest, if they were written in their order from there, round and round."""
    written = np.array([path.stat().st_mtime_ns for path in paths])
    falls = np.flatnonzero(written > np.roll(written, -1))
    return int(falls[0] + 1) % len(paths) if len(falls) == 1 else None


def _check_no_ring(paths: list[Path]) -> None:
    first = _written_first(paths) or 0
    names = [path.name for path in paths[first:] + paths[:first]]
    if 2 <= first <= len(paths) - 2 and names != sorted(names):  # copying writes in name order
        raise ValueError(
            f"{paths[0]} to {paths[first - 1].name} were written after {paths[-1].name}, as in a "
            "ring buffer, so the names do not tell the order. Put the time in each name."
        )


def _across_midnight(paths: list[Path], times_s: np.ndarray) -> np.ndarray:
    """Times of day, with those after midnight a day later. The run starts after the longest gap."""
    order = np.argsort(times_s, kind="stable")
    gaps_s = (times_s[order] - np.roll(times_s[order], 1)) % 86_400
    longest, second = np.sort(gaps_s)[:-3:-1]
    first = gaps_s.argmax() if longest > 2 * second else _written_first([paths[at] for at in order])
    if first is None:
        raise ValueError(f"Times of day such as {paths[0]} show no start; add the date to them.")
    return times_s + 86_400 * (times_s < times_s[order[first]])
