"""Real and simulated bearings, as `Run`s and `Recording`s. No Keras."""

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
from bearing_tf.datasets.public.pronostia import fetch_pronostia, load_pronostia
from bearing_tf.datasets.simulator import Rig, make_recording, make_run

__all__ = [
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
    "make_machine",
    "make_recording",
    "make_run",
    "read_channels",
    "read_recording",
    "read_recordings",
]
