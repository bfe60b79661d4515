"""`bearing-tf check-gpu`."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from bearing_tf.cli.common import Commands, add_command, count, note, show
from bearing_tf.cli.doctor import probe_device, why_no_gpu, why_no_tensorflow

if TYPE_CHECKING:
    import pandas as pd

# Each experiment of `reproduce`, its score, and the share of the larger by which two devices'
# medians may differ. A GPU rounds otherwise, which moves a result about as far as another seed does.
TRAININGS = [
    ("rul --case 1 --method tr-cnn,tr-cnn-raw", "mse_degradation", 0.6),
    # Keras's own LSTM runs through cuDNN on a GPU, which ours never does.
    ("diagnosis --front-end raw --method elastic-net-lstm,lstm", "accuracy", 0.03),
]
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": "cpu"}


def register(commands: Commands) -> None:
    parser = add_command(commands, "check-gpu", check_gpu)
    parser.add_argument("--seeds", type=count, default=3, help="how many (3)")
    parser.add_argument("--simulated", action="store_true", help="use simulated stand-ins")


def check_gpu(args: Namespace) -> int:
    """Train both papers' networks on the GPU and on the CPU, and compare scores and times."""
    import numpy as np
    import pandas as pd

    if (probe := probe_device()).returncode:
        raise ValueError(f"Keras does not start: {why_no_tensorflow(probe)}.")
    device = probe.stdout.strip()
    if not device.endswith("GPU"):
        raise ValueError(f"No GPU is in use: {why_no_gpu(device)}.")
    tables = []
    for experiment, score, margin in TRAININGS:
        note(f"Running `reproduce {experiment}` on each device")
        cpu, gpu = (_medians(args, experiment, settings) for settings in (NO_GPU, {}))
        agree = (cpu[score] - gpu[score]).abs() <= margin * np.maximum(cpu[score], gpu[score])
        scores = {"score": score, "cpu": cpu[score], "gpu": gpu[score], "agree": agree}
        times = {"cpu_s": cpu.seconds, "gpu_s": gpu.seconds, "speed_up": cpu.seconds / gpu.seconds}
        tables.append(pd.DataFrame(scores | times))
    table = pd.concat(tables).reset_index().assign(data="simulated" if args.simulated else "real")
    show(args, table, table.round(4))
    return int(not table.agree.all())


def _medians(args: Namespace, experiment: str, settings: dict[str, str]) -> pd.DataFrame:
    """In a process of its own, since TensorFlow chooses its devices once."""
    import pandas as pd

    line = [sys.executable, "-m", "bearing_tf", "reproduce", *experiment.split(), "--json"]
    line += ["--seeds", str(args.seeds), *["--simulated"] * args.simulated]
    done = subprocess.run(line, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr.strip().rpartition("\n")[2].removeprefix("bearing-tf: "))
    rows = pd.DataFrame(json.loads(done.stdout)).set_index("method")
    return rows.select_dtypes("number").groupby("method").agg(pd.Series.median, skipna=False)
