"""Repeat a task over a grid through joblib, and keep what has finished."""

import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import keras
import pandas as pd
from tqdm import tqdm

from bearing_tf.diagnosis.splits import Windows
from bearing_tf.fitting import DivergenceError
from bearing_tf.runtime import describe_device
from bearing_tf.storage import atomic_path, cache_folder

type Row = dict[str, Any]
_COMPUTING_PARTS = ("signals", "datasets", "layers", "rul", "diagnosis", "experiments")


def unless_diverged[Result](train: Callable[[], Result], method: str) -> Result | None:
    """What `train()` returns; or `None`, with a warning, so that a comparison can keep its row."""
    try:
        return train()
    except DivergenceError as error:
        warnings.warn(f"{method}: {error}", stacklevel=2)
        return None


def sweep(
    task: Callable[..., list[Row]], data: Any, grid: Iterable[Row], *, resume: bool = False
) -> pd.DataFrame:
    """Stack the rows of `task(data, **settings)` for each settings of the grid, in its order.

    `joblib.parallel_config` says where the tasks run.

    Args:
        task: Returns rows of plain values. A NaN is a result like any other, and is kept.
        data: What all tasks share.
        grid: The settings of each task, such as scikit-learn's `ParameterGrid`.
        resume: Keep each finished task, and reuse it while the data, its settings, this library's
            code, the versions beneath, the device and the precision are the same. Nothing is kept of
            a task that involves a function of your own, since we could not tell when it changes.

    Example:
        >>> from sklearn.model_selection import ParameterGrid
        >>> from bearing_tf.experiments.sweep import sweep
        >>> grid = ParameterGrid({"seed": [0, 1]})
        >>> sweep(lambda data, seed: [{"sum": data + seed}], 10, grid)["sum"].tolist()
        [10, 11]
    """
    grid = list(grid)
    paths = _paths(task, data, grid) if resume else [None] * len(grid)
    results = {at: json.loads(p.read_text()) for at, p in enumerate(paths) if p and p.exists()}
    pending = [at for at in range(len(grid)) if at not in results]
    finished = joblib.Parallel(return_as="generator_unordered")(
        joblib.delayed(_numbered)(at, task, data, grid[at]) for at in pending
    )
    hidden = False if resume else None  # None: shown on a terminal only
    progress = tqdm(finished, total=len(grid), initial=len(results), disable=hidden, leave=False)
    for at, rows in progress:
        results[at] = rows
        if path := paths[at]:
            with suppress(OSError), atomic_path(path) as scratch:
                scratch.write_text(json.dumps(rows, default=lambda number: number.item()))
    return pd.DataFrame([row for at in range(len(grid)) for row in results[at]])


def _numbered(at: int, task: Callable, data: Any, settings: Row) -> tuple[int, list[Row]]:
    return at, task(data, **settings)


def _paths(task: Callable, data: Any, grid: Sequence[Row]) -> list[Path | None]:
    arithmetic = describe_device(), keras.config.dtype_policy().name
    shared = (_code_stamp(), arithmetic, joblib.hash(data, coerce_mmap=True))

    digest = cache(joblib.hash)  # many tasks share their windows

    def describe(value: Any) -> str | None:
        return digest(value) if isinstance(value, Windows) else _own_function(value)

    def path(settings: Row) -> Path | None:
        try:
            described = json.dumps([task, settings], sort_keys=True, default=describe)
        except TypeError:
            return None
        return cache_folder() / "sweeps" / f"{joblib.hash((shared, described))}.json"

    return [path(settings) for settings in grid]


def _own_function(value: Any) -> str:
    """The name of a function at the top of one of our modules, which the code stamp covers."""
    name = f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', '<')}"
    if not name.startswith("bearing_tf.") or "<" in name or hasattr(value, "__wrapped__"):
        raise TypeError(name)
    return name


@cache
def _code_stamp() -> str:
    package = Path(__file__).parents[1]
    files = sorted(file for part in _COMPUTING_PARTS for file in (package / part).rglob("*.py"))
    files += sorted(package.glob("*.py"))
    libraries = (keras.backend.backend(), "keras", "numpy", "scipy", "scikit-learn")
    versions = list(map(metadata.version, libraries))
    return joblib.hash((versions, [file.read_bytes() for file in files]))
