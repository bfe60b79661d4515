"""From the names of domains to tasks: labelled source windows, and a target that is split in time."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import chain, product
from operator import add
from typing import NamedTuple

import numpy as np

from bearing_tf.datasets import Entry
from bearing_tf.diagnosis.adaptation import HEALTHY
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.experiments.transfer_benchmark.domains import CHANNEL, Notify, labelled, load_domain
from bearing_tf.signals import Recording
from bearing_tf.signals.copies import find_copies

INPUTS = ("spectrum", "envelope", "raw")
TRAINING, TEST = 1200, 400  # windows of a domain, unless it has over a hundred recordings
_HALVES = (TRAINING, (0, 0.49)), (TEST, (0.51, 1))

type Domain = str | Sequence[str]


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
        return self.test.origin.recording.str.partition(CHANNEL)[0].to_numpy(str)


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
        >>> [task.target for task in load_tasks(loads, loads, simulated=True, notify=len)]
        ['simulated cwru:1', 'simulated cwru:0']
    """
    if input not in INPUTS:
        raise ValueError(f"The input must be one of {', '.join(INPUTS)}, not {input!r}.")
    notify = cache(notify)  # each message once
    pools = [(each,) if isinstance(each, str) else tuple(each) for each in sources]
    pairs = [pair for pair in dict.fromkeys(product(pools, targets)) if pair[1] not in pair[0]]
    if not pairs:
        raise ValueError("There is no task: a target must not be among its own sources.")
    domains, wanted = {}, {each.lower() for each in classes}
    for name in dict.fromkeys(name for pool, target in pairs for name in (*pool, target)):
        found = (own or {}).get(name) or load_domain(name, defaults or Entry(), simulated, notify)
        domains[name] = labelled(name, found, wanted, notify)
    everything = list(chain(*domains.values()))
    if unknown := wanted - _labels(everything) - {each.fault for each in everything}:
        raise ValueError(f"No domain has the class {unknown.pop()!r}.")
    # The sizes of faults are classes of their own only if every domain has the same ones.
    if len({frozenset(_labels(each)) for each in domains.values()}) > 1:
        if any(each.diameter_in for each in everything):
            notify("The domains differ in their sizes of fault, so all sizes count as one class.")
        domains = {
            name: [replace(r, diameter_in=None) for r in each] for name, each in domains.items()
        }
    pooled = {pool: [each for name in pool for each in domains[name]] for pool, _ in pairs}
    scored = [
        _scorable("+".join(pool), pooled[pool], target, domains[target], notify)
        for pool, target in pairs
    ]
    cut = TurnCut() if input == "envelope" else _cut(list(chain(*pooled.values(), *scored)), notify)
    trains = {pool: _balanced(each, cut) for pool, each in pooled.items()}
    tasks, halves, mark = [], {}, "simulated " * simulated
    for (pool, target), kept in zip(pairs, scored, strict=True):
        if healthy_share and not (
            0 < healthy_share < 1 and {True, False} == {each.fault in HEALTHY for each in kept}
        ):
            raise ValueError(
                "A healthy share lies between 0 and 1, and needs faults and a class called healthy."
            )
        if (key := (target, *sorted(_labels(kept)))) not in halves:
            halves[key] = _halves(kept, cut, healthy_share)
        target += f" ({100 * healthy_share:g}% healthy)" if healthy_share else ""
        tasks.append(Task(mark + "+".join(pool), mark + target, input, trains[pool], *halves[key]))
    return tasks


def _cut(recordings: list[Recording], notify: Notify) -> Cut:
    slowest = min(recordings, key=lambda each: each.sample_rate_hz)
    if (rate_hz := slowest.sample_rate_hz) >= Cut.sample_rate_hz:
        return Cut()
    notify(
        f"{slowest.name} is sampled at {rate_hz:g} Hz, so all are read up to {rate_hz / 3:.0f} Hz."
    )
    return Cut(rate_hz, rate_hz / 3)


def _halves(recordings: list[Recording], cut: Cut | TurnCut, share: float | None) -> list[Windows]:
    try:
        return [_windows(recordings, count, part, cut, share) for count, part in _HALVES]
    except ValueError as error:
        raise ValueError(f"{error} A target's recordings are cut in half first.") from None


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
        if first >= len(trained):
            notify(f"Some of {target}'s recordings overlap, which flatters `few-labels`.")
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
    healthy = [each for each in recordings if each.fault in HEALTHY]
    faulty = [each for each in recordings if each.fault not in HEALTHY]
    few = _windows(faulty, round(total * (1 - healthy_share)), part, cut)
    return (
        _windows(healthy, round(len(few.samples) * healthy_share / (1 - healthy_share)), part, cut)
        + few
    )
