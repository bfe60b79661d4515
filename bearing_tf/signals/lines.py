"""The envelope spectra of all bands, reduced to a few spectra in which a line can be looked up."""

import numpy as np

from bearing_tf.signals.envelope import LINES_PER_ORDER, Analysis
from bearing_tf.signals.spectra import vertices

HARMONICS = np.arange(1, 4)
SLIP = 0.015  # allowed between a fault's true and computed frequency
MAINS_HZ = (50, 60)


def value_at(spectrum: np.ndarray, orders: np.ndarray | float) -> np.ndarray:
    """The spectrum at these orders, and 0 past its end."""
    return np.interp(
        np.multiply(orders, LINES_PER_ORDER), np.arange(len(spectrum)), spectrum, right=0
    )


class Lines:
    """Spectra over orders of the speed that the analysis was given.

    Attributes:
        best: The modulation depth in whichever band shows it best.
        flat: The depth over the whole signal, with all frequencies weighed alike.
        unwhitened: The same, with each frequency weighed by its power.
        broad: The depth of everything within an eighth of an order. A ball's defect gives broad
            peaks, which one line would understate.
        prominence: The logarithm of the power over the threshold of significance, in the best band.
        reach: How far one line extends to each side, in orders.
    """

    def __init__(self, analysis: Analysis, shaft_hz: float) -> None:
        self.analysis, self.shaft_hz = analysis, shaft_hz
        self.reach = max(1 / LINES_PER_ORDER, 0.7 / analysis.revolutions)
        depth = analysis.depth
        self.best, self.flat, self.unwhitened = depth.max(axis=0), depth[-2], depth[-1]
        prominence = (analysis.power / analysis.floor).max(axis=0) / analysis.threshold
        self.prominence = np.log(prominence.clip(0.5))
        total = np.cumsum(analysis.power - 1.5 * analysis.floor, axis=1)
        half = LINES_PER_ORDER // 8
        humps = (total[:, 2 * half :] - total[:, : -2 * half]).max(axis=0) / 2.4
        self.broad = np.sqrt(np.pad(humps, half).clip(0))

    def peaks(self) -> np.ndarray:
        """The order of each significant line, between the spectrum's own steps."""
        here = self.best[1:-1]
        peaks = 1 + np.flatnonzero((here > self.best[:-2]) & (here >= self.best[2:]))
        return vertices(self.best, peaks) / LINES_PER_ORDER

    def on_mains(self, orders: np.ndarray | float, within: float) -> np.ndarray:
        """Whether each lies `within` orders of a multiple of the mains, which is 0.2% steady."""
        hertz = np.multiply(orders, self.shaft_hz)[..., None]
        away = np.abs(hertz - MAINS_HZ * np.round(hertz / MAINS_HZ).clip(1, 12))
        return np.asarray((away < 0.002 * hertz + within * self.shaft_hz).any(axis=-1))
