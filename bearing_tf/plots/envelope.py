"""Why `diagnose` gave its verdict."""

import numpy as np
from matplotlib.axes import Axes

from bearing_tf.diagnosis.envelope import Diagnosis
from bearing_tf.plots.signals import plot_envelope, plot_signal
from bearing_tf.plots.style import BLUE, GREY, ORANGE, RED, axes_or_new
from bearing_tf.signals import FAULTS, Recording, band_levels
from bearing_tf.signals.indicators import BAND_HZ, LOWEST_HZ, noise_floor
from bearing_tf.signals.severity import unit_ratio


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
    shaft_hz = (diagnosis.measured_rpm or recording.shaft_rpm) / 60
    rate_hz, band = recording.sample_rate_hz, diagnosis.band
    start = recording.signal[: int(4 * rate_hz / shaft_hz)]
    plot_signal(start, rate_hz, "Four revolutions", axes[0])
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


def plot_floors(recording: Recording, baseline: Recording, ax: Axes | None = None) -> Axes:
    """The noise floors of a recording and its baseline. The bands that are not compared are grey.

    Args:
        recording: It is drawn in the baseline's unit, if both state one.
        baseline: An earlier recording from the same sensor.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.plots import plot_floors
        >>> ax = plot_floors(make_recording("outer"), make_recording("healthy"))
    """
    ax = axes_or_new(ax)
    for each, name, style, shade in (
        (baseline, "baseline", "--", BLUE),
        (recording, "now", "-", RED),
    ):
        gain_db = 20 * np.log10(unit_ratio(each.unit, baseline.unit) or 1)
        floor_db = noise_floor(each.signal, each.sample_rate_hz) + gain_db
        band_khz = (np.arange(len(floor_db)) + 0.5) * BAND_HZ / 1000
        ax.plot(band_khz, floor_db, style, color=shade, label=name)
    ax.axvspan(0, LOWEST_HZ / 1000, color=GREY, alpha=0.2, linewidth=0)
    ax.set(xlabel="frequency (kHz)", ylabel="noise floor (dB)", xlim=(0, None))
    ax.legend()
    return ax
