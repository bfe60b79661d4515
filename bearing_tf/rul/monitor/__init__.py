"""Follow a running bearing without seeing its future.

`signature` measures a snapshot. Then come three questions: `trust`, `ways` and `alarm`, which
`channel` asks in turn. `remaining` estimates the time left, and `monitor` joins the channels.
`examples` and `model` train it; `folder` feeds it files, and `journal` keeps its rows.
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
