"""HIT-SM: two rigs, each with a healthy bearing and inner and outer faults of three sizes.

From Wang, Huang, Chen, Jiang and Peng (doi:10.1088/1361-6501/ac7941). Each bearing was recorded
for 5.1 s at 51.2 kHz, at 600, 900 and 1,200 rpm. The scale differs a hundredfold between files
and gives the healthy ones away, so no method may use the level.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from bearing_tf.datasets.public.bridge import load_collection
from bearing_tf.datasets.simulator import Rig, make_recording
from bearing_tf.signals import BEARINGS, Recording
from bearing_tf.storage import PathLike, data_set_folder

RIGS = ("spectraquest", "self_built")


def load_hit_sm(
    rig: str, folder: PathLike | None = None, *, simulated: bool = False
) -> list[Recording]:
    """The 21 recordings of one rig. It never downloads.

    The authors state a 6205 for the first rig only; the second's faults show at the same orders.
    The three speeds of one fault and size are taken to be one physical bearing.

    Args:
        rig: `spectraquest` or `self_built`.
        folder: By default, `collections` in the data folder.
        simulated: Make stand-ins with the same labels, speeds and sample rate instead.

    Example:
        >>> from bearing_tf.datasets import load_hit_sm
        >>> len(load_hit_sm("self_built", simulated=True))
        21
    """
    if rig not in RIGS:
        raise ValueError(f"rig must be {' or '.join(RIGS)}, but is {rig!r}.")
    if simulated:
        return _stand_ins(rig)
    return [
        replace(each, name=name, orders=BEARINGS["6205"], bearing=name.rpartition("_")[0])
        for each in load_collection("hit_sm", f"rig == '{rig}'", folder=folder)
        for name in [each.name.partition("/")[0]]
    ]


def _stand_ins(rig: str) -> list[Recording]:
    bearings = [("healthy", 0), *product(("inner", "outer"), (2, 3, 4))]
    recordings = []
    for seed, ((fault, impact_g), rpm) in enumerate(product(bearings, (600, 900, 1200))):
        resonance_hz = 7000 + 3000 * RIGS.index(rig)
        machine = Rig(
            rpm, orders=BEARINGS["6205"], resonance_hz=resonance_hz, sample_rate_hz=51_200
        )
        made = make_recording(fault, rig=machine, impact_g=2 * impact_g, duration_s=3, seed=seed)
        bearing = f"simulated {rig}_{fault}{impact_g}"
        recordings.append(replace(made, name=f"{bearing}_{rpm}", bearing=bearing))
    return recordings


def file_contents() -> Iterator[tuple[str, bytes]]:
    """The path within `collections`, and the bytes, of each file of the converted data set."""
    root = data_set_folder("collections")
    for path in sorted((root / "hit_sm").rglob("*")):
        if path.is_file():
            yield path.relative_to(root).as_posix(), path.read_bytes()
