"""Time every job in `jobs.py`, or those named: `python benchmarks/run.py [JOB ...]`.

It needs Linux or macOS, the unpacked recordings, and an otherwise idle machine.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from bearing_tf.runtime import prepare_tensorflow
from bearing_tf.storage import data_folder

prepare_tensorflow()


def measure(name, size):
    """Runs in a process of its own, so that the peak memory is this job's."""
    from jobs import JOBS

    ours, baseline = JOBS[name][0](int(size))
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(json.dumps([ours, baseline, peak / (1e9 if sys.platform == "darwin" else 1e6)]))


def main(names):
    from jobs import JOBS

    print("| job | input | ours (s) | peak (GB) | baseline | its time (s) | its time over ours |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name in names or JOBS:
        _, usual, baseline_name, sizes = JOBS[name]
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                folders = {
                    "BEARING_TF_CACHE": f"{scratch}/cache",
                    "BEARING_TF_DATA": str(data_folder().resolve()),
                }
                line = [sys.executable, Path(__file__).resolve(), "--measure", name, str(size)]
                output = subprocess.check_output(
                    line, cwd=scratch, env=os.environ | folders, text=True
                )
            ours, baseline, peak = json.loads(output.splitlines()[-1])
            against = (
                f"{baseline_name} | {baseline:.3g} | {baseline / ours:.1f}" if baseline else " | | "
            )
            given = usual if size == 1 else "ten times that"
            print(f"| {name} | {given} | {ours:.3g} | {peak:.1f} | {against} |")


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["--measure"] else main(sys.argv[1:])
