"""Each notebook's settings: the value that its text describes, and the values that it can take."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from bearing_tf.course import claims
from bearing_tf.course.opening import CannotRun
from bearing_tf.course.simulated_files import DURATION_S, RATE_HZ
from bearing_tf.datasets import Entry, Rig, load_onsets, make_recording, read_manifest
from bearing_tf.datasets.public.benchmark import SOURCES
from bearing_tf.diagnosis.splits import cut_windows
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.signals import Recording
from bearing_tf.signals.copies import find_copies
from bearing_tf.signals.evidence import check_analysable

BEARINGS = tuple(load_onsets().index)
TARGETS = tuple(name for name in BEARINGS if name not in SOURCES)
SIZES = ("0.007", "0.014", "0.021")


class Setting(NamedTuple):
    """A default, a test of any other value, and that test in words."""

    default: Any
    allows: Callable[[Any], bool]
    allowed: str


def one_of(default: str, choices: Collection[str], why: str = "") -> Setting:
    words = f"one of {', '.join(map(repr, choices))}{why}"
    return Setting(default, lambda value: isinstance(value, str) and value in choices, words)


def number(default: float, least: float, most: float, whole: bool = False) -> Setting:
    def allows(value: Any) -> bool:
        return isinstance(value, Integral if whole else Real) and least <= float(value) <= most

    return Setting(default, allows, f"a {'whole ' * whole}number from {least:,} to {most:,}")


def several(default: list, each: Setting, least: int, most: int) -> Setting:
    def allows(values: Any) -> bool:
        is_list = isinstance(values, list) and all(map(each.allows, values))
        return is_list and least <= len(set(values)) == len(values) <= most

    count = least if least == most else f"{least} to {most}"
    return Setting(default, allows, f"a list of {count} different values, each {each.allowed}")


def target(default: str) -> Setting:
    return one_of(default, TARGETS, f". The bearings {', '.join(SOURCES)} are the sources")


def load(default: int) -> Setting:
    return number(default, 0, 3, whole=True)


def optional(allows: Callable[[Any], bool], allowed: str) -> Setting:
    return Setting(None, lambda value: value is None or allows(value), f"None or {allowed}")


PATH = optional(lambda value: isinstance(value, str | Path) and value != "", "a path in quotes")
SEED = number(0, 0, 1_000_000, whole=True)
SETTINGS: dict[str, dict[str, Setting]] = {
    "primer": {
        "seed": SEED,
        "learning_rate": number(0.5, 0.0001, 1000),
        "few": number(12, 3, 399, whole=True),
    },
    "00": {
        "seed": SEED,
        "true_onset_s": number(1800, 500, 2400),
        "target_rpm": number(1500, 600, 3600),
    },
    "01": {"bearing": one_of("1_2", BEARINGS)},
    "02": {"seed": SEED, "bearing": one_of("1_6", SOURCES)},
    "03": {"seed": SEED, "bearings": several(["1_4", "3_2"], one_of("", BEARINGS), 2, 2)},
    "04": {
        "seed": SEED,
        "bearing": target("2_1"),
        "lambda_classification": number(0.03, 0, 100),
        "lambda_adaptation": number(1.0, 0, 100),
        "lambda_regularization": number(0.001, 0, 100),
    },
    "05": {"seed": SEED, "bearing": target("3_2")},
    "06": {"seed": SEED, "load_hp": load(1), "lam": number(0.5, 0, 1)},
    "07": {
        "seed": SEED,
        "source_hp": load(1),
        "target_hp": load(2),
        "shots": number(10, 1, 120, whole=True),
    },
    "08": {"seed": SEED, "held_out_hp": load(3), "held_out_size": one_of("0.021", SIZES)},
    "09": {"seed": SEED, "bearing": one_of("2_1", BEARINGS)},
    "10": {
        "path": PATH,
        "baseline": PATH,
        "manifest": PATH,
        "shaft_rpm": number(1772, 101, 100_000),
        "bearing": Setting(
            "6205",
            lambda value: isinstance(value, str | int | tuple | list) and bool(value),
            "a bearing number in quotes, or a tuple of four orders",
        ),
        "column": optional(lambda value: isinstance(value, str | int), "one name or number"),
        "sample_rate_hz": optional(*number(0, 100, 10_000_000)[1:]),
        "model_path": optional(
            lambda value: PATH.allows(value) and Path(value).suffix == ".keras",
            "a path that ends in .keras",
        ),
        "seed": SEED,
    },
    "11": {"seed": SEED, "rig": one_of("spectraquest", ("spectraquest", "self_built"))},
    "12": {
        "seeds": several([0], SEED, 1, 100),
        "bearings": several(["2_2", "2_6", "3_1"], one_of("", BEARINGS), 2, 17),
        "source_hp": load(0),
        "lambda_adaptation": number(1.0, 0, 100),
    },
}


def check_settings(notebook: str, variables: Mapping[str, Any]) -> None:
    """Stop with one sentence if a setting is out of range, and say if any is not the default.

    Args:
        notebook: Its number, such as `"04"`, or `"primer"`.
        variables: The notebook's own, from `globals()`.
    """
    settings = SETTINGS[notebook]
    for name, setting in settings.items():
        if not setting.allows(value := variables.get(name)):
            raise CannotRun(f"`{name}` is {value!r}, but it must be {setting.allowed}.")
    if "target_hp" in settings and variables["source_hp"] == variables["target_hp"]:
        raise CannotRun("`source_hp` and `target_hp` must be different loads.")
    if notebook == "10":
        _check_own_files(variables)
    changed = [name for name, setting in settings.items() if variables[name] != setting.default]
    claims.on_default_settings = not changed
    if changed:
        defaults = ", ".join(f"{name} = {settings[name].default!r}" for name in changed)
        print(
            f"The text describes the default settings ({defaults}), so it may not fit your results.\n"
            "The figures, and the sentences that the code prints, are computed from your run."
        )


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Turn the library's own message into a sentence about this setting."""
    try:
        yield
    except (ValueError, OSError) as error:
        why = str(error)
        if isinstance(error, OSError) and error.filename:
            why = f"{error.filename}: {error.strerror}"
        raise CannotRun(f"`{name}` cannot be used: {why.rstrip('.')}.") from None


def _check_own_files(given: Mapping[str, Any]) -> None:
    """Read all that notebook 10 will read, so that nothing stops it halfway."""
    bearing, column, rate_hz = given["bearing"], given["column"], given["sample_rate_hz"]
    has_orders = isinstance(bearing, tuple | list)
    defaults = Entry(
        rpm=str(given["shaft_rpm"]),
        bearing=None if has_orders else str(bearing),
        orders=" ".join(map(str, bearing)) if has_orders else None,
        columns=None if column is None else str(column),
        sample_rate=None if rate_hz is None else str(rate_hz),
    )
    with _blaming("bearing"):
        orders = defaults.fault_orders()
    if given["baseline"] and not given["path"]:
        raise CannotRun("`baseline` needs a `path`: the later recording to compare with it.")
    for name in ("path", "baseline"):
        if given[name]:
            with _blaming(name):
                check_analysable(replace(defaults, file=str(given[name])).read())
    if given["manifest"]:
        with _blaming("manifest"):
            _check_manifest(read_manifest(given["manifest"], defaults))
    elif not given["path"]:
        if column is not None or rate_hz:
            raise CannotRun("`column` and `sample_rate_hz` need a `path` or a `manifest` of yours.")
        example = make_recording(rig=Rig(sample_rate_hz=RATE_HZ), duration_s=DURATION_S).signal
        with _blaming("shaft_rpm"):
            rpm = given["shaft_rpm"]
            check_analysable(Recording("the example file", example, RATE_HZ, rpm, orders=orders))
    if given["model_path"]:
        with _blaming("model_path"):
            _check_new_file(Path(given["model_path"]).expanduser())


def _check_manifest(entries: list[Entry]) -> None:
    if not entries:
        raise ValueError("it lists no files")
    labelled = []
    for entry in entries:
        channels = [entry.read()] if entry.label else entry.read_channels()
        for each in channels:
            check_analysable(each)
        if entry.baseline:
            Path(entry.baseline).stat()
        labelled += channels if entry.label else []
    if not labelled:
        return
    if any(each.label.lower() == "unsure" for each in labelled):
        raise ValueError("`unsure` is no label; leave that cell empty")
    for a, b in find_copies([each.signal for each in labelled]):  # or a test would leak
        raise ValueError(f"{labelled[a].name} and {labelled[b].name} hold the same signal")
    cut_windows(labelled, 1, cut=TurnCut())


def _check_new_file(path: Path) -> None:
    if path.exists():
        raise ValueError(f"{path} exists already; delete it, or choose another name")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ValueError(f"nothing can be written in {path.parent} ({error.strerror})") from None
