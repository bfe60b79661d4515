"""Which files of a folder are recordings, and in what order they were made."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bearing_tf.datasets import pronostia
from bearing_tf.datasets.reader import Choice, NeedsOption, read_channels
from bearing_tf.datasets.snapshots import SNAPSHOT_NAME
from bearing_tf.signals import Run
from bearing_tf.storage import PathLike

_SUFFIX = re.compile(r"(\.(csv|tsv|txt|dat|asc|lvm|mat|wav|npy|\d[\d_-]*))?", re.IGNORECASE)
_STRAY = re.compile(
    r"[.~].*|temp_\d+\.csv|(readme|licen[cs]e|manifest|notes?)(\..*)?", re.IGNORECASE
)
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


def list_recordings(folder: PathLike, *, numbered: bool = False) -> tuple[list[Path], int]:
    """A folder's recordings with `2` before `10`, and how many stray files were left out.

    With `numbered`, a file with no digit in its name is a stray too, if others have one.
    """
    if not Path(folder).is_dir():
        raise FileNotFoundError(f"{folder} is not a folder.")
    names = [entry.name for entry in os.scandir(folder) if entry.is_file()]
    kept = [
        n for n in names if _SUFFIX.fullmatch(os.path.splitext(n)[1]) and not _STRAY.fullmatch(n)
    ]
    if numbered:
        kept = [name for name in kept if re.search(r"\d", name)] or kept
    return [Path(folder, name) for name in sorted(kept, key=_natural)], len(names) - len(kept)


def list_snapshots(folder: PathLike) -> tuple[list[Path], list[float] | None, int]:
    """A run's files in order, their times in seconds if their names tell, and the stray count."""
    paths, strays = list_recordings(folder, numbered=True)
    readings = [times for date in _DATES if paths and (times := _times_s(paths, date))]
    if not readings:
        return paths, None, strays
    # Day first or month first? A run's dates lie close together on the right reading.
    readings.sort(key=np.ptp)
    order = np.argsort(readings[0], kind="stable")
    if any(
        (np.diff(np.array(other)[order]) < 0).any() and np.ptp(other) < 3 * np.ptp(readings[0])
        for other in readings[1:]
    ):
        raise ValueError(
            f"The dates in {folder}, such as {paths[0].name}, could be day first or month first; "
            "rename the files with the year first."
        )
    times_s = [readings[0][at] for at in order]
    return [paths[at] for at in order], times_s if all(np.diff(times_s) > 0) else None, strays


def expand(arguments: Iterable[PathLike]) -> tuple[list[Path], int]:
    """Files, folders and patterns such as `*.csv` as a list of files, and the stray count."""
    paths, strays = [], 0
    for argument in map(str, arguments):
        matches = [] if os.path.exists(argument) else sorted(glob.glob(argument), key=_natural)
        for path in map(Path, matches or [argument]):
            found, left_out = list_recordings(path) if path.is_dir() else ([path], 0)
            paths += found
            strays += left_out
    return paths, strays


def file_number(path: Path) -> int | None:
    """The last number in a file's name."""
    numbers = re.findall(r"\d+", path.name)
    return int(numbers[-1]) if numbers else None


def known_interval_s(paths: Sequence[Path], sample_rate_hz: float) -> float | None:
    """PRONOSTIA's interval, if these are its files."""
    is_pronostia = (
        SNAPSHOT_NAME.fullmatch(paths[0].name) and sample_rate_hz == pronostia.SAMPLE_RATE_HZ
    )
    return pronostia.INTERVAL_S if is_pronostia else None


def load_run(
    folder: PathLike,
    *,
    columns: Choice = None,
    sample_rate_hz: float | None = None,
    interval_s: float | None = None,
) -> Run:
    """A folder of snapshots as a run. A bad file leaves a gap, and is named in `problems`."""
    paths, times_s, _ = list_snapshots(folder)
    read, problems = {}, []
    for at, path in enumerate(paths):
        try:
            read[at], sample_rate_hz = read_channels(
                path, columns=columns, sample_rate_hz=sample_rate_hz
            )
        except NeedsOption:
            raise
        except (ValueError, OSError) as error:
            problems.append(str(error))
    if not read or not sample_rate_hz:
        raise ValueError(f"{folder} holds no readable recording. {' '.join(problems[:1])}")
    if times_s is None:
        interval_s = interval_s or known_interval_s(paths, sample_rate_hz)
        if not interval_s:
            raise ValueError(f"The names in {folder} tell no times; give --interval in seconds.")
        numbers = np.array([file_number(path) or 0 for path in paths])
        counted = len(paths) > 1 and np.diff(numbers).min() == 1  # then a missing number is a gap
        times_s = list((numbers if counted else np.arange(len(paths))) * interval_s)
    usual = int(np.median([len(snapshot) for snapshot in read.values()]))
    whole = [at for at in read if len(read[at]) >= usual]
    problems += [f"{paths[at]} is short" for at in read if len(read[at]) < usual]
    since_s = np.array(times_s, float) - times_s[0]
    snapshots = np.stack([read[at][:usual] for at in whole])
    return Run(str(folder), snapshots, since_s[whole], sample_rate_hz, since_s[-1], tuple(problems))


def _natural(name: str) -> list[str | int]:
    return [
        int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name.casefold()))
    ]


def _times_s(paths: Sequence[Path], date: re.Pattern[str]) -> list[float] | None:
    """Every name's time on this reading, or `None` if one has none."""
    times_s = []
    with suppress(ValueError):
        for path in paths:
            name = re.sub(
                rf"[\W_]?(?<![a-z])({'|'.join(_MONTHS)})(?![a-z])[\W_]?",
                lambda month: f"-{_MONTHS.index(month[1]) + 1:02d}-",
                path.name.lower(),
            )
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
