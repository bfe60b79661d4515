"""PRONOSTIA: 17 bearings run to failure at FEMTO-ST, for the IEEE PHM 2012 challenge.

Every 10 s the rig recorded 0.1 s of horizontal and vertical acceleration, in g, at 25.6 kHz.
Run `2_1` is the first bearing under operating condition 2. Please cite Nectoux et al.,
"PRONOSTIA: An Experimental Platform for Bearings Accelerated Life Test", IEEE PHM 2012.
"""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from bearing_tf.datasets.public import cache, pronostia_files
from bearing_tf.datasets.public.download import download
from bearing_tf.datasets.public.snapshots import INTERVAL_S, SAMPLE_RATE_HZ, Reader, read_snapshots
from bearing_tf.signals import Run
from bearing_tf.storage import PathLike, data_set_folder

URL = "https://phm-datasets.s3.amazonaws.com/NASA/10.+FEMTO+Bearing.zip"
ZIP_BYTES = 1_157_035_288
ZIP_SHA256 = "e21bb22bd8d54fd18ebe98b4b4e094c0c40469bda19811a2a642d5cc84ebd81f"

CONDITIONS = {"1": (1800, 4000), "2": (1650, 4200), "3": (1500, 5000)}  # rpm, radial load in N
# fmt: off
SNAPSHOTS = {
    "1_1": 2803, "1_2": 871, "1_3": 2375, "1_4": 1428, "1_5": 2463, "1_6": 2448, "1_7": 2259,
    "2_1": 911, "2_2": 797, "2_3": 1955, "2_4": 751, "2_5": 2311, "2_6": 701, "2_7": 230,
    "3_1": 515, "3_2": 1637, "3_3": 434,
}
# fmt: on

Arrays = dict[str, Any]


def fetch_pronostia(folder: PathLike | None = None) -> Path:
    """Download the 1.2 GB zip into `folder`, unless that has every run. Returns where they are.

    Args:
        folder: By default its own, within `BEARING_TF_DATA`.

    Example:
        >>> from bearing_tf.datasets import fetch_pronostia
        >>> fetch_pronostia()  # doctest: +SKIP
    """
    root = data_set_folder("pronostia", folder)
    if bearings_present(root) == list(SNAPSHOTS):
        return root
    return download(URL, root / "femto-bearing.zip", size=ZIP_BYTES, sha256=ZIP_SHA256)


def load_pronostia(bearing: str, folder: PathLike | None = None) -> Run:
    """Load one whole run. It never downloads, and never writes to `folder`.

    Time comes from the file number, since the files' own clock is wrong in places. A missing or
    damaged snapshot leaves a gap in `times_s`, and is named in a warning and in `problems`.

    Args:
        bearing: One of the 17 names, such as `"1_2"`.
        folder: Any folder or zip with the runs somewhere inside. By default, `pronostia` in the
            data folder.

    Example:
        >>> from bearing_tf.datasets import load_pronostia
        >>> load_pronostia("1_2").snapshots.shape  # doctest: +SKIP
        (871, 2560, 2)
    """
    bearing = bearing.lower().removeprefix("bearing")
    if bearing not in SNAPSHOTS:
        raise ValueError(f"bearing must be one of {', '.join(SNAPSHOTS)}, but is {bearing!r}.")
    root = data_set_folder("pronostia", folder)
    arrays = _find(root, bearing)
    if arrays is None:
        raise FileNotFoundError(
            f"No Bearing{bearing} in {root}. Run `bearing-tf download pronostia`, or save {URL} "
            "in that folder, or set BEARING_TF_DATA to the folder that holds your `pronostia`."
        )
    problems = tuple(arrays["problems"].tolist())
    summary = "; ".join(problems[:10]) + ("; and more" if len(problems) > 10 else "")
    if not len(arrays["numbers"]):
        raise ValueError(f"Bearing{bearing} in {root} has no readable snapshot: {summary}.")
    if problems:
        warnings.warn(f"Bearing{bearing} has gaps: {summary}.", stacklevel=2)
    times_s = (arrays["numbers"] - 1) * INTERVAL_S
    end_s = max(times_s[-1], (SNAPSHOTS[bearing] - 1) * INTERVAL_S)
    return Run(bearing, arrays["snapshots"], times_s, SAMPLE_RATE_HZ, end_s, problems)


def bearings_present(root: Path) -> list[str]:
    """The runs that lie under `root`. A run's folder is not read, but a zip must be."""
    return [
        bearing
        for bearing in SNAPSHOTS
        if any(
            s.is_dir() or _from_zip(s, bearing) for s in pronostia_files.find_sources(root, bearing)
        )
    ]


def file_contents() -> Iterator[tuple[str, bytes]]:
    """The name and bytes, for a zip from `bearing-tf pack`, of each run that the data folder holds."""

    def packed(bearing: str) -> tuple[str, bytes]:
        np.savez_compressed(content := io.BytesIO(), **_find(root, bearing) or {})
        return _packed_name(bearing), content.getvalue()

    root = data_set_folder("pronostia")
    with ThreadPoolExecutor(4) as pool:  # compressing takes most of the time
        yield from pool.map(packed, bearings_present(root))


def _packed_name(bearing: str) -> str:
    return f"packed-1/Bearing{bearing}.npz"  # 1 is the format


def _find(root: Path, bearing: str) -> Arrays | None:
    """The fullest copy of a run under `root`."""
    sources = pronostia_files.find_sources(root, bearing)
    copies = [(_from_folder if s.is_dir() else _from_zip)(s, bearing) for s in sources]
    return max(filter(None, copies), key=lambda arrays: len(arrays["numbers"]), default=None)


def _from_folder(folder: Path, bearing: str) -> Arrays:
    entries = pronostia_files.snapshot_entries(folder)
    stamp = cache.fingerprint(entries)
    arrays = cache.recall(str(folder), stamp)
    if arrays is None:
        arrays = _parse(bearing, pronostia_files.folder_readers(entries))
        if not arrays["problems"].size:  # a failed read may succeed next time
            cache.remember(str(folder), stamp, arrays)
    return arrays


def _from_zip(path: Path, bearing: str) -> Arrays | None:
    """Reaching any run of the published zip inflates all of it, so all are cached at once."""
    stamp = cache.fingerprint([path])
    contents = cache.recall(str(path), stamp)
    if contents and bearing not in contents["bearings"]:
        return None
    if wanted := cache.recall(f"{path}/{bearing}", stamp):
        return wanted
    found = []
    try:
        with zipfile.ZipFile(path) as archive:
            if _packed_name(bearing) in archive.namelist():
                wanted = dict(np.load(io.BytesIO(archive.read(_packed_name(bearing)))))
                cache.remember(f"{path}/{bearing}", stamp, wanted)
                return wanted
        runs = pronostia_files.runs_in_zip(path)
        for name, readers in tqdm(runs, f"Reading {path.name}", unit=" runs", delay=2):
            if name in SNAPSHOTS:
                arrays = _parse(name, readers)
                cache.remember(f"{path}/{name}", stamp, arrays)
                found.append(name)
                wanted = arrays if name == bearing else wanted
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is not a whole zip ({error}); remove or replace it.") from None
    if found:
        cache.remember(str(path), stamp, {"bearings": np.array(found, str)})
    return wanted


def _parse(bearing: str, readers: dict[int, Reader]) -> Arrays:
    snapshots, numbers, damaged = read_snapshots(readers)
    problems = [f"{_name(number)} {why}" for number, why in sorted(damaged.items())]
    for present, group in groupby(range(1, SNAPSHOTS[bearing] + 1), readers.__contains__):
        if not present:
            first, *rest = map(_name, group)
            problems.append(f"{first} to {rest[-1]} are missing" if rest else f"{first} is missing")
    return {"snapshots": snapshots, "numbers": numbers, "problems": np.array(problems, str)}


def _name(number: int) -> str:
    return f"acc_{number:05d}.csv"
