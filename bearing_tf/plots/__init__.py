"""Presentation only. Each `plot_` function takes an optional `ax` and returns it."""

from bearing_tf.plots.diagnosis import plot_classes, plot_confusion, plot_domains
from bearing_tf.plots.envelope import plot_diagnosis, plot_floors
from bearing_tf.plots.history import channel_histories
from bearing_tf.plots.monitor import plot_monitor
from bearing_tf.plots.network import plot_dense_layers, plot_lstm_cell, plot_network, plot_neuron
from bearing_tf.plots.results import plot_losses, plot_scores, plot_sweep
from bearing_tf.plots.rul import plot_features, plot_rul
from bearing_tf.plots.signals import plot_envelope, plot_levels, plot_life, plot_rms, plot_signal
from bearing_tf.plots.style import colour, panels, use_style

__all__ = [
    "channel_histories",
    "colour",
    "panels",
    "plot_classes",
    "plot_confusion",
    "plot_dense_layers",
    "plot_diagnosis",
    "plot_domains",
    "plot_envelope",
    "plot_features",
    "plot_floors",
    "plot_levels",
    "plot_life",
    "plot_losses",
    "plot_lstm_cell",
    "plot_monitor",
    "plot_network",
    "plot_neuron",
    "plot_rms",
    "plot_rul",
    "plot_scores",
    "plot_signal",
    "plot_sweep",
    "use_style",
]
