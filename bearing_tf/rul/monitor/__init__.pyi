from .examples import Life as Life
from .folder import FolderMonitor as FolderMonitor
from .monitor import Monitor as Monitor
from .monitor import Report as Report
from .training import label_lives as label_lives
from .training import load_monitor_model as load_monitor_model
from .training import train_monitor_model as train_monitor_model
