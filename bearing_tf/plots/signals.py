"""Waveforms, spectra and lives."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from bearing_tf.plots.style import axes_or_new, colour
from bearing_tf.signals import Run, band_levels, rms


def plot_signal(
    signal: np.ndarray, sample_rate_hz: float, title: str = "", ax: Axes | None = None
) -> Axes:
    """A short waveform.

    Args:
        signal: Shape `(samples,)`, in g.
        sample_rate_hz: Its samples a second.
        title: Above the plot.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.plots import plot_signal
        >>> recording = make_recording("outer", duration_s=2)
        >>> ax = plot_signal(recording.signal[:1000], 25_600)
    """
    ax = axes_or_new(ax)
    ax.plot(1000 * np.arange(len(signal)) / sample_rate_hz, signal, linewidth=0.6)
    ax.set(xlabel="time (ms)", ylabel="acceleration (g)", title=title)
    return ax


def plot_life(run: Run, channel: int = 0, ax: Axes | None = None) -> Axes:
    """A whole run's waveform, as the range of each snapshot.

    Args:
        run: The run.
        channel: From 0.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.plots import plot_life
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> ax = plot_life(run)
    """
    ax = axes_or_new(ax)
    signal = run.snapshots[..., channel]
    ax.fill_between(run.times_s, signal.min(axis=1), signal.max(axis=1), edgecolor="face")
    ax.set(xlabel="time (s)", ylabel="acceleration (g)", title=f"Bearing {run.name}")
    return ax


def plot_rms(run: Run, onset_s: float | None = None, ax: Axes | None = None) -> Axes:
    """Each channel's RMS over a run, with the onset if one is given.

    Args:
        run: The run.
        onset_s: In seconds.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.plots import plot_rms
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> ax = plot_rms(run, onset_s=900)
    """
    ax = axes_or_new(ax)
    for name, level in zip(("horizontal", "vertical"), rms(run.snapshots).T, strict=False):
        ax.plot(run.times_s, level, linewidth=0.8, label=name)
    if onset_s is not None:
        ax.axvline(onset_s, color="black", linestyle="--", linewidth=1, label="onset")
    ax.set(xlabel="time (s)", ylabel="RMS (g)", title=f"Bearing {run.name}")
    ax.legend(loc="upper left")
    return ax


def plot_levels(run: Run, channel: int = 0, ax: Axes | None = None) -> Axes:
    """Each band's level over a run, against its own median.

    Args:
        run: The run.
        channel: From 0.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.plots import plot_levels
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> ax = plot_levels(run)
    """
    ax = axes_or_new(ax)
    decibels = 10 / np.log(10) * band_levels(run.snapshots)[..., channel]
    centres_khz = (
        (np.arange(decibels.shape[1]) + 0.5) / decibels.shape[1] * run.sample_rate_hz / 2e3
    )
    rise = (decibels - np.median(decibels, axis=0)).T
    mesh = ax.pcolormesh(run.times_s, centres_khz, rise, vmin=-2, vmax=20, cmap="cividis")
    ax.figure.colorbar(mesh, ax=ax, label="above the median (dB)")
    ax.set(xlabel="time (s)", ylabel="frequency (kHz)", title=f"Bearing {run.name}")
    return ax


def plot_envelope(
    orders: np.ndarray,
    amplitude: np.ndarray,
    faults: Mapping[str, float],
    unit: str = "g",
    ax: Axes | None = None,
) -> Axes:
    """An envelope spectrum over shaft orders, with three harmonics of each fault's order.

    Args:
        orders, amplitude: The spectrum, each of shape `(lines,)`.
        faults: The order of each fault to mark.
        unit: Of the amplitude.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.plots import plot_envelope
        >>> from bearing_tf.signals import envelope_spectrum
        >>> recording = make_recording("outer", duration_s=2)
        >>> hertz, amplitude = envelope_spectrum(recording.signal, 25_600, (2000, 4000))
        >>> ax = plot_envelope(hertz / 30, amplitude, {"outer": 5.61})
    """
    ax = axes_or_new(ax)
    shown = orders <= 3.3 * max(faults.values(), default=np.inf)
    for at, (fault, order) in enumerate(faults.items()):
        ax.vlines(
            order * np.arange(1, 4),
            0,
            0.85,
            colour(fault),
            (0, (6 - 2 * at, 2)),
            label=f"{fault} ({order:.2f})",
            linewidth=1,
            transform=ax.get_xaxis_transform(),
        )
    ax.plot(orders[shown], amplitude[shown], color="black", linewidth=0.8)
    ax.set_ylim(0, 1.2 * amplitude[shown].max())
    ax.set(xlabel="frequency (shaft orders)", ylabel=f"envelope ({unit})")
    if faults:
        ax.legend(loc="upper right", ncols=3, fontsize=8, columnspacing=0.8, handlelength=1.5)
    return ax
