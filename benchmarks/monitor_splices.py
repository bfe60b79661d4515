"""Score `bearing-tf monitor` on spliced runs: python benchmarks/monitor_splices.py [ADI_MANIFEST]

A splice is 30 snapshots of a healthy recording and then 30 of another from the same rig and speed.
The snapshots are random excerpts, which overlap, so they scatter less than a real machine's would.
HIT-SM's files differ a hundredfold in scale, so there the second part is scaled to lie 6 dB higher.
"""

import contextlib
import io
import json
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import scipy.signal

from bearing_tf.cli import main
from bearing_tf.datasets import load_cwru, load_hit_sm
from bearing_tf.signals import FaultOrders

SNAPSHOTS, REVOLUTIONS = 30, 20
KINDS = {"inner": "race fault", "outer": "race fault", "ball": "ball fault", "healthy": "sound"}
Splice = namedtuple("Splice", "rig name kind before after rate_hz rpm orders")


def public_splices():
    cwru = load_cwru()
    for each in cwru:
        # A healthy recording follows the one at the next load.
        others = [other for other in cwru if other.fault == "healthy" and other is not each]
        first = min(others, key=lambda other: abs(other.shaft_rpm - each.shaft_rpm))
        before, after = (
            scipy.signal.resample_poly(part.signal, 12_000, int(part.sample_rate_hz))
            for part in (first, each)
        )
        yield Splice(
            "CWRU", each.name, KINDS[each.fault], before, after, 12_000, each.shaft_rpm, each.orders
        )
    for rig in map(load_hit_sm, ("spectraquest", "self_built")):
        healthy = {each.shaft_rpm: each.signal for each in rig if each.fault == "healthy"}
        for each in (each for each in rig if each.fault != "healthy"):
            before = healthy[each.shaft_rpm]
            after = each.signal * 2 * before.std() / each.signal.std()
            machine = each.sample_rate_hz, each.shaft_rpm, each.orders
            yield Splice("HIT-SM", each.name, "race fault", before, after, *machine)


def adi_splices(path):
    """Each recording follows the plain good bearing at its speed and the other load."""
    manifest = pd.read_csv(path)
    plain = manifest.query("label == 'healthy' and other_fault == 'none'")
    for row in manifest.itertuples():
        first = plain[(plain.rpm == row.rpm) & (plain.load_lb != row.load_lb)].file.item()
        kind = KINDS[row.label] if row.other_fault == "none" else "another fault of the machine"
        before, after = (np.load(Path(path).parent / name) for name in (first, row.file))
        orders = FaultOrders(*map(float, row.orders.split()))
        yield Splice("ADI", row.file, kind, before, after, row.sample_rate, row.rpm, orders)


def snapshots_of(splice):
    length = round(REVOLUTIONS * 60 / splice.rpm * splice.rate_hz)
    rng = np.random.default_rng(0)
    return [
        signal.reshape(len(signal), -1)[at : at + length]
        for signal in (splice.before, splice.after)
        for at in rng.choice(len(signal) - length, SNAPSHOTS, replace=False)
    ]


def monitored(splice):
    """A row for the last state without the speed and geometry, and one with them."""
    snapshots, rows = snapshots_of(splice), []
    rise_db = 20 * np.log10(splice.after.std(axis=0) / splice.before.std(axis=0)).max()
    with tempfile.TemporaryDirectory() as folder:
        for at, snapshot in enumerate(snapshots):
            np.save(Path(folder) / f"{at}.npy", snapshot)
        columns = ",".join(map(str, range(snapshots[0].shape[1])))
        line = ["monitor", folder, "--json", "--sample-rate", splice.rate_hz, "--columns", columns]
        for machine in ([], ["--rpm", splice.rpm, "--orders", ",".join(map(str, splice.orders))]):
            with contextlib.redirect_stdout(io.StringIO()) as output:
                assert not main(list(map(str, line + machine)))
            state = json.loads(output.getvalue())[-1]["state"]
            rows.append((bool(machine), splice.kind, splice.rig, rise_db > 5.99, state))
    return rows


if __name__ == "__main__":
    splices = [*public_splices(), *(adi_splices(sys.argv[1]) if sys.argv[1:] else ())]
    found = joblib.Parallel(-1)(map(joblib.delayed(monitored), splices))
    names = ["geometry", "second part", "rig", "6 dB or more", "state"]
    table = pd.DataFrame([row for rows in found for row in rows], columns=names)
    for by in ("rig", "6 dB or more"):
        groups = [table.geometry, table["second part"], table[by]]
        print(pd.crosstab(groups, table.state).to_string(), end="\n\n")
