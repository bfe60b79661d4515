"""Score `bearing-tf diagnose` on Analog Devices' motor data: python benchmarks/adi_accuracy.py MANIFEST

The manifest is the one that `docs/envelope-classifier.md` describes. No weight or threshold is fitted
on these recordings. A recording's three axes count together, as in the report: its status is their
worst; its verdict is the likeliest fault that any of them names, or `healthy` if all of them are.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from bearing_tf.diagnosis.envelope.status import STATUSES
from bearing_tf.signals import FAULTS


def diagnosed(manifest):
    """The manifest's rows, with the verdict and the status that the command gives each."""
    with tempfile.TemporaryDirectory() as folder:
        manifest.to_csv(Path(folder) / "manifest.csv", index=False)
        line = [sys.executable, "-m", "bearing_tf", "diagnose", "--json", "--manifest"]
        output = subprocess.check_output([*line, Path(folder) / "manifest.csv"])
    axes = pd.DataFrame(json.loads(output))
    axes["right"] = axes.verdict == axes.file.map(manifest.set_index("file").label)
    return manifest.join(axes.groupby("file").apply(together), on="file")


def together(axes):
    named = axes[axes.verdict.isin(FAULTS)].sort_values("probability").verdict
    otherwise = "healthy" if (axes.verdict == "healthy").all() else "unsure"
    return pd.Series(
        {
            "verdict": named.iloc[-1] if len(named) else otherwise,
            "status": min(axes.status, key=STATUSES.index),
            "axes_right": axes.right.sum(),
            "axes_wrong": (~axes.right & (axes.verdict != "unsure")).sum(),
        }
    )


def load(path):
    """With absolute paths, and each recording's `group`."""
    manifest = pd.read_csv(path)
    manifest["file"] = [str(Path(path).resolve().parent / name) for name in manifest.file]
    faint = (manifest.bearing_id == "LBF") | (
        (manifest.bearing_id == "LOR") & (manifest.load_lb == 0)
    )
    manifest["group"] = manifest.other_fault.str.replace(".* unbalance", "unbalance", regex=True)
    manifest["group"] = "good bearing, " + manifest.group.replace("none", "no other fault")
    manifest.loc[manifest.label != "healthy", "group"] = "bearing faults that show"
    manifest.loc[faint, "group"] = "bearing faults that hardly show"
    return manifest


def with_baselines(manifest):
    """Each recording's baseline is the plain good bearing at the same speed and the other load."""
    plain = manifest.query("label == 'healthy' and other_fault == 'none'")
    files = plain.set_index(["rpm", "load_lb"]).file
    other_load = manifest.load_lb.max() - manifest.load_lb
    return manifest.assign(baseline=files[list(zip(manifest.rpm, other_load, strict=True))].values)


def verdict_counts(rows):
    right, unsure = rows.verdict == rows.label, rows.verdict == "unsure"
    counts = {"right": right, "wrong": ~right & ~unsure, "unsure": unsure}
    return pd.DataFrame(counts).join(rows[["axes_right", "axes_wrong"]]).groupby(rows.group).sum()


def status_counts(rows):
    return pd.crosstab(rows.group, rows.status).reindex(columns=STATUSES, fill_value=0)


if __name__ == "__main__":
    listed = load(sys.argv[1])
    alone = diagnosed(listed)
    tables = {
        "No baseline": verdict_counts(alone).join(status_counts(alone)),
        "With a baseline": status_counts(diagnosed(with_baselines(listed))),
    }
    for error in (-0.08, 0.08):
        misinformed = diagnosed(listed.assign(rpm=listed.rpm * (1 + error)))
        tables[f"Speed stated {error:+.0%} off"] = verdict_counts(misinformed).sum().to_frame().T
    for title, table in tables.items():
        print(title, table.to_string(), "", sep="\n")
