"""From the names of domains to tasks: labelled source windows, and a target that is split in time."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import add
from typing import NamedTuple

import numpy as np

from bearing_tf.datasets import Entry, load_collection, load_cwru, load_hit_sm, load_mfpt
from bearing_tf.datasets.files.manifest import entries_of_source
from bearing_tf.datasets.public.hit_sm import RIGS
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.experiments.diagnosis import ten_classes
from bearing_tf.signals import Recording
from bearing_tf.signals.copies import find_copies
from bearing_tf.storage import data_set_folder

INPUTS = ("spectrum", "envelope", "raw")
TRAINING, TEST = 1200, 400  # windows of a domain, unless it has over a hundred recordings
FIRST_HALF, SECOND_HALF = (0, 0.49), (0.51, 1)
_CHANNEL = ", channel "

type Domain = str | Sequence[str]
type Notify = Callable[[str], None]


class Task(NamedTuple):
    """One transfer.

    Attributes:
        source, target: The names of the domains.
        input: One of `INPUTS`.
        train: Windows from the whole of the source's recordings.
        unlabelled, test: Windows from the first and the second half of each of the target's.

    Example:
        >>> from bearing_tf.experiments import load_tasks
        >>> (task,) = load_tasks(["cwru:0"], ["cwru:3"], simulated=True, notify=len)
        >>> task.train.samples.shape, task.test.samples.shape
        ((1200, 2048), (400, 2048))
    """

    source: str
    target: str
    input: str
    train: Windows
    unlabelled: Windows
    test: Windows

    @property
    def files(self) -> np.ndarray:
        """The recording that each test window is from. The channels of one file count as one."""
        return self.test.origin.recording.str.partition(_CHANNEL)[0].to_numpy(str)


def load_tasks(
    sources: Sequence[Domain],
    targets: Sequence[str],
    input: str = "spectrum",
    *,
    classes: Sequence[str] = (),
    healthy_share: float | None = None,
    own: Mapping[str, Sequence[Recording]] | None = None,
    defaults: Entry | None = None,
    simulated: bool = False,
    notify: Notify = warnings.warn,
) -> list[Task]:
    """A task from each source to each target but itself.

    A domain is a data set such as `cwru`, one condition of it such as `cwru:0`, the path of a
    manifest or of a folder of classes, or a name in `own`.

    Args:
        sources: Each is a domain, or a list of domains that are trained on together.
        targets: Each is a domain.
        input: `spectrum`, `envelope` or `raw`.
        classes: Keep only these classes, or these kinds of fault.
        healthy_share: Make this share of the target's windows healthy, as a real machine's are.
        own: Your own labelled recordings, by the name of their domain.
        defaults: The speed, geometry and sample rate of files that do not state them.
        simulated: Use stand-ins for CWRU and HIT-SM.
        notify: Is told of everything that is left out.

    Example:
        >>> from bearing_tf.experiments import load_tasks
        >>> loads = ["cwru:0", "cwru:1"]
        >>> [task[:2] for task in load_tasks(loads, loads, simulated=True, notify=len)]
        [('cwru:0', 'cwru:1'), ('cwru:1', 'cwru:0')]
    """
    if input not in INPUTS:
        raise ValueError(f"The input must be one of {', '.join(INPUTS)}, not {input!r}.")
    pools = [(each,) if isinstance(each, str) else tuple(each) for each in sources]
    pairs = [pair for pair in dict.fromkeys(product(pools, targets)) if pair[1] not in pair[0]]
    if not pairs:
        raise ValueError("There is no task: a target must not be among its own sources.")
    domains = {}
    for name in dict.fromkeys(name for pool, target in pairs for name in (*pool, target)):
        found = (own or {}).get(name) or _load(name, defaults or Entry(), simulated, notify)
        domains[name] = _chosen(name, found, classes, notify)
    if unknown := set(classes) - {
        n for d in domains.values() for r in d for n in (r.label, r.fault)
    }:
        raise ValueError(f"No domain has the class {unknown.pop()!r}.")
    pooled = {pool: [each for name in pool for each in domains[name]] for pool, _ in pairs}
    # The sizes of faults are classes of their own only where every source knows all the target's.
    if not all(_labels(domains[target]) <= _labels(pooled[pool]) for pool, target in pairs):
        for recordings in (*pooled.values(), *domains.values()):
            recordings[:] = [replace(each, diameter_in=None) for each in recordings]
    rate_hz = min(Cut.sample_rate_hz, *(r.sample_rate_hz for d in domains.values() for r in d))
    cut = TurnCut() if input == "envelope" else Cut(rate_hz, rate_hz / 3)
    trains = {pool: _balanced(each, cut) for pool, each in pooled.items()}
    tasks, halves, mark = [], {}, "simulated " * simulated
    for pool, target in pairs:
        source = "+".join(pool)
        kept = _scorable(source, pooled[pool], target, domains[target], notify)
        if (key := (target, *sorted(_labels(kept)))) not in halves:
            parts = (TRAINING, FIRST_HALF), (TEST, SECOND_HALF)
            halves[key] = [_windows(kept, n, part, cut, healthy_share) for n, part in parts]
        target += f" ({healthy_share:.0%} healthy)" if healthy_share else ""
        tasks.append(Task(mark + source, mark + target, input, trains[pool], *halves[key]))
    return tasks


def _load(name: str, defaults: Entry, simulated: bool, notify: Notify) -> list[Recording]:
    data_set, _, condition = name.partition(":")
    if data_set == "cwru":
        if condition not in ("", *"0123"):
            raise ValueError(f"CWRU's loads are 0, 1, 2 and 3 HP; there is no {condition!r}.")
        notify("CWRU's 0.028 in faults are left out, as in the usual task of ten classes.")
        return ten_classes(
            load_cwru(loads_hp=list(map(int, condition or "0123")), simulated=simulated)
        )
    if data_set == "hit_sm":
        rigs = [condition] if condition else RIGS
        return [each for rig in rigs for each in load_hit_sm(rig, simulated=simulated)]
    if simulated:
        raise ValueError(f"Only cwru and hit_sm have simulated stand-ins, and {name} has none.")
    if name == "mfpt":
        return load_mfpt()
    if os.path.exists(os.path.expanduser(name)):
        entries, strays = entries_of_source(name, defaults)
        if strays:
            notify(f"{name}: left out {strays} file(s) that are not recordings.")
        return [
            replace(each, name=each.name + (_CHANNEL + each.channel if each.channel else ""))
            for entry in entries
            for each in entry.read_channels()
        ]
    if data_set.isidentifier() and (data_set_folder("collections", None) / data_set).is_dir():
        return load_collection(data_set, condition or None)
    raise ValueError(
        f"{name} is no manifest, folder or data set here. The data sets are cwru, hit_sm, mfpt, and "
        "any collection that `bearing-tf download` has fetched."
    )


def _chosen(
    name: str, recordings: Sequence[Recording], classes: Sequence[str], notify: Notify
) -> list[Recording]:
    """The labelled ones of these classes, with labels in lower case and names that differ."""
    labelled = [
        replace(
            each,
            name=each.name if os.path.exists(name) else f"{name}: {each.name}",
            fault=each.fault.lower(),
        )
        for each in recordings
        if each.fault
    ]
    if len(labelled) < len(recordings):
        notify(f"{name}: left out {len(recordings) - len(labelled)} recording(s) with no label.")
    kept = [each for each in labelled if not classes or {each.fault, each.label} & {*classes}]
    if not kept:
        raise ValueError(f"{name} has no labelled recording{' of those classes' * bool(classes)}.")
    return kept


def _labels(recordings: Sequence[Recording]) -> set[str]:
    return {each.label for each in recordings}


def _scorable(
    source: str, trained: list[Recording], target: str, tested: list[Recording], notify: Notify
) -> list[Recording]:
    """The target's recordings of the classes that the source has. Refuses a task that would leak."""
    known = _labels(trained)
    if len(known) < 2:
        raise ValueError(f"{source} has only the class {known.pop()}; a source needs two or more.")
    both = [*trained, *tested]
    for first, second in map(sorted, find_copies([each.signal for each in both])):
        if first < len(trained) <= second:
            raise ValueError(f"{both[first].name} and {both[second].name} hold the same signal.")
    kept, lacking = [each for each in tested if each.label in known], _labels(tested) - known
    names = f"{', '.join(sorted(lacking))}; it has {', '.join(sorted(known))}"
    if not kept:
        raise ValueError(f"{source} has none of {target}'s classes, which are {names}.")
    if lacking:
        notify(
            f"{target}: left out {len(tested) - len(kept)} recording(s), as {source} lacks {names}."
        )
    return kept


def _balanced(recordings: list[Recording], cut: Cut | TurnCut) -> Windows:
    """Equally many windows of each class. Otherwise whatever shows no fault, which a faint fault does
    too, would go to the class with the most recordings."""
    classes = [
        [each for each in recordings if each.label == name] for name in sorted(_labels(recordings))
    ]
    return reduce(add, (_windows(each, TRAINING // len(classes), (0, 1), cut) for each in classes))


def _windows(
    recordings: list[Recording],
    total: int,
    part: tuple[float, float],
    cut: Cut | TurnCut,
    healthy_share: float | None = None,
) -> Windows:
    """About `total` windows, equally many from each recording."""
    if not healthy_share:
        return cut_windows(recordings, max(4, total // len(recordings)), part=part, cut=cut)
    healthy = [each for each in recordings if each.fault == "healthy"]
    faulty = [each for each in recordings if each.fault != "healthy"]
    if not (healthy and faulty and 0 < healthy_share < 1):
        raise ValueError(
            "A healthy share lies between 0 and 1, and needs healthy and faulty recordings."
        )
    few = _windows(faulty, round(total * (1 - healthy_share)), part, cut)
    return (
        _windows(healthy, round(len(few.samples) * healthy_share / (1 - healthy_share)), part, cut)
        + few
    )
