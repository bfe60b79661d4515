"""Why `diagnose` gave its verdict."""

import numpy as np

from bearing_tf.diagnosis.envelope import Diagnosis
from bearing_tf.plots.signals import plot_envelope, plot_signal
from bearing_tf.plots.style import ORANGE
from bearing_tf.signals import FAULTS, Recording, band_levels


def plot_diagnosis(recording: Recording, diagnosis: Diagnosis, axes: list) -> list:
    """Three panels: the signal, the band that was chosen, and that band's envelope spectrum.

    Args:
        recording: What was diagnosed.
        diagnosis: From `diagnose`.
        axes: Three of them.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import diagnose
        >>> from bearing_tf.plots import panels, plot_diagnosis
        >>> recording = make_recording("outer", duration_s=2)
        >>> axes = plot_diagnosis(recording, diagnose(recording), panels(1, 3))
    """
    assert recording.shaft_rpm
    shaft_hz, rate_hz, band = recording.shaft_rpm / 60, recording.sample_rate_hz, diagnosis.band
    plot_signal(
        recording.signal[: int(4 * rate_hz / shaft_hz)], rate_hz, "Four revolutions", axes[0]
    )
    axes[0].set_ylabel(recording.unit or "the file's unit")

    levels = 10 / np.log(10) * band_levels(recording.signal[None, :1_000_000, None], 200).ravel()
    axes[1].plot((np.arange(200) + 0.5) * rate_hz / 400e3, levels, linewidth=0.7)
    axes[1].axvspan(*np.divide(band.band_hz, 1000), color=ORANGE, alpha=0.3)
    axes[1].set(xlabel="frequency (kHz)", ylabel="power (dB)", title="The band chosen")

    marks = {"strongest": diagnosis.order} if diagnosis.order else {}
    if recording.orders:
        marks = {fault: recording.orders.impacts_per_turn(fault) for fault in FAULTS}
    plot_envelope(band.hertz / shaft_hz, band.depth, marks, ax=axes[2])
    axes[2].set(ylabel="modulation depth", title=f"Verdict: {diagnosis.verdict}")
    axes[2].set_ylim(0, max(1, 1.3 * band.depth.max()))  # so that a faint line looks faint
    return axes
