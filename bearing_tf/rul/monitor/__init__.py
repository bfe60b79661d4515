"""Follow a running bearing without seeing its future.

Each snapshot goes through four steps, which `channel` takes in turn. `quality` checks and measures
it, `baseline` compares it, the network of `model` scores it, and `alarm` accumulates the scores.
`remaining` estimates the time left, and `monitor` joins the channels.
`folder` feeds it the files that `scanner` finds and `feed` reads, and `journal` keeps its rows.
"""

from bearing_tf.rul.monitor.examples import Life
from bearing_tf.rul.monitor.folder import FolderMonitor
from bearing_tf.rul.monitor.model import label_lives, load_monitor_model, train_monitor_model
from bearing_tf.rul.monitor.monitor import Monitor, Report

__all__ = [
    "FolderMonitor",
    "Life",
    "Monitor",
    "Report",
    "label_lives",
    "load_monitor_model",
    "train_monitor_model",
]
