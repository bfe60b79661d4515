"""Any public data set, by the name that `bearing-tf download` takes."""

from pathlib import Path

from bearing_tf.datasets.public.bridge import fetch_collection
from bearing_tf.datasets.public.cwru import fetch_cwru
from bearing_tf.datasets.public.mfpt import fetch_mfpt
from bearing_tf.datasets.public.pronostia import fetch_pronostia


def fetch(name: str) -> Path:
    """Download what the data folder lacks of it. Returns where it is."""
    own = {"pronostia": fetch_pronostia, "cwru": fetch_cwru, "mfpt": fetch_mfpt}
    return own[name]() if name in own else fetch_collection(name)
