"""Real and simulated bearings, as `Run`s and `Recording`s. No Keras."""

from bearing_tf.datasets.files.manifest import Entry, read_manifest
from bearing_tf.datasets.files.own_runs import load_run
from bearing_tf.datasets.files.reader import read_channels, read_recording, read_recordings
from bearing_tf.datasets.machines import make_machine
from bearing_tf.datasets.public.benchmark import load_benchmark_run, load_onsets
from bearing_tf.datasets.public.bridge import (
    fetch_collection,
    load_collection,
    load_collection_runs,
)
from bearing_tf.datasets.public.by_name import fetch
from bearing_tf.datasets.public.cwru import fetch_cwru, load_cwru
from bearing_tf.datasets.public.hit_sm import load_hit_sm
from bearing_tf.datasets.public.mfpt import fetch_mfpt, load_mfpt
from bearing_tf.datasets.public.pronostia import CONDITIONS, fetch_pronostia, load_pronostia
from bearing_tf.datasets.simulator import Rig, make_assorted_faults, make_recording, make_run

__all__ = [
    "CONDITIONS",
    "Entry",
    "Rig",
    "fetch",
    "fetch_collection",
    "fetch_cwru",
    "fetch_mfpt",
    "fetch_pronostia",
    "load_benchmark_run",
    "load_collection",
    "load_collection_runs",
    "load_cwru",
    "load_hit_sm",
    "load_mfpt",
    "load_onsets",
    "load_pronostia",
    "load_run",
    "make_assorted_faults",
    "make_machine",
    "make_recording",
    "make_run",
    "read_channels",
    "read_manifest",
    "read_recording",
    "read_recordings",
]
