"""From the name of a domain to its labelled recordings."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from bearing_tf.datasets import Entry, load_collection, load_cwru, load_hit_sm, load_mfpt
from bearing_tf.datasets.files.manifest import entries_of_source
from bearing_tf.datasets.public.hit_sm import RIGS
from bearing_tf.experiments.diagnosis import ten_classes
from bearing_tf.signals import Recording
from bearing_tf.storage import data_set_folder

CHANNEL = ", channel "  # in a recording's name, between its file and its channel

type Notify = Callable[[str], None]


def load_domain(name: str, defaults: Entry, simulated: bool, notify: Notify) -> list[Recording]:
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
    if data_set == "mfpt":
        if condition:
            raise ValueError("MFPT has no conditions to choose from; name it as mfpt.")
        return load_mfpt()
    if os.path.exists(os.path.expanduser(name)):
        entries, strays = entries_of_source(name, defaults)
        if strays:
            notify(f"{name}: left out {strays} file(s) that are no recordings of a class.")
        return [
            replace(each, name=each.name + (CHANNEL + each.channel if each.channel else ""))
            for entry in entries
            for each in entry.read_channels()
        ]
    if data_set.isidentifier() and (data_set_folder("collections", None) / data_set).is_dir():
        found = load_collection(data_set, condition or None)
        return [replace(each, name=CHANNEL.join(each.name.rsplit("/", 1))) for each in found]
    raise ValueError(
        f"{name} is no manifest, folder or data set here. The data sets are cwru, hit_sm, mfpt, and "
        "any collection that `bearing-tf download` has fetched."
    )


def labelled(
    name: str, recordings: Sequence[Recording], classes: Collection[str], notify: Notify
) -> list[Recording]:
    """Those of these classes, with labels in lower case, and with names that tell their domain."""
    prefix = "" if os.path.exists(name) else f"{name}: "
    named = [replace(r, name=prefix + r.name, fault=r.fault.lower()) for r in recordings if r.fault]
    if len(named) < len(recordings):
        notify(f"{name}: left out {len(recordings) - len(named)} recording(s) with no label.")
    kept = [each for each in named if not classes or {each.fault, each.label} & {*classes}]
    if not kept:
        raise ValueError(f"{name} has no labelled recording{' of those classes' * bool(classes)}.")
    ((commonest, count),) = Counter(each.name for each in kept).most_common(1)
    if count > 1:
        raise ValueError(f"{name} lists {commonest} {count} times.")
    return kept
