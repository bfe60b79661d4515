"""What an analyst would read off the envelope spectra, at the measured speed. Nothing is decided here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bearing_tf.signals.data import Recording
from bearing_tf.signals.envelope import LINES_PER_ORDER, Analysis, analyse
from bearing_tf.signals.geometry import FAULTS, FaultOrders
from bearing_tf.signals.indicators import OTHER, Indicators, line_level, noise_floor
from bearing_tf.signals.lines import HARMONICS, SLIP, Lines, value_at
from bearing_tf.signals.quality import flaw
from bearing_tf.signals.speed import Speed, measure_speed

LOWEST_RPM = 100
LEAST_REVOLUTIONS = 10
_TOP_ORDER_WITHOUT_GEOMETRY = 30


@dataclass(frozen=True)
class Family:
    """A line in the envelope spectra, with its harmonics.

    Attributes:
        order: Its frequency, in multiples of the measured shaft speed.
        depths: The modulation depth of each harmonic in its best band; 0 if lost in noise.
        strength: Their sum, in which no harmonic counts for much more than the first.
        shaft_sidebands, cage_sidebands: The depth of the weaker line of each pair of sidebands.
        shaft_multiple: Which multiple of the shaft's speed it lies on; 0 for none.
        on_mains: Whether it lies on a multiple of 50 or 60 Hz.
    """

    order: float
    depths: tuple[float, ...]
    strength: float
    shaft_sidebands: float
    cage_sidebands: float
    shaft_multiple: int
    on_mains: bool

    @property
    def harmonics(self) -> int:
        return int(np.count_nonzero(self.depths))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of one stretch of a recording.

    Attributes:
        analysis: The envelope spectra, over orders of the stated speed.
        speed: The measured speed.
        shaft_rpm: The same, in revolutions per minute.
        faults: The strongest family near each fault's order. Empty without a geometry.
        strongest: The strongest family of all.
        unexplained: The strongest that is no multiple of the shaft's speed or of the mains.
        indicators: The levels by which it is compared with a baseline.
        features: These and more as named numbers, which the classifier reads.
    """

    analysis: Analysis = field(repr=False)
    speed: Speed
    shaft_rpm: float
    faults: dict[str, Family]
    strongest: Family
    unexplained: Family
    indicators: Indicators = field(repr=False)
    features: dict[str, float] = field(repr=False)


def check_analysable(recording: Recording) -> None:
    """Refuse a recording that cannot be analysed."""
    name, rpm = recording.name, recording.shaft_rpm
    if not rpm:
        raise ValueError(f"{name} needs a shaft speed")
    if not rpm > LOWEST_RPM:
        raise ValueError(
            f"{name} is given {rpm:g} rpm, which looks like a speed in Hz: {60 * rpm:g} rpm? "
            f"Shafts must turn at over {LOWEST_RPM} rpm"
        )
    if why := flaw(recording.signal):
        raise ValueError(f"{name} {why}")
    if recording.turns < LEAST_REVOLUTIONS:
        raise ValueError(
            f"{name} is too short: {recording.turns:.1f} revolutions of the shaft, and "
            f"{LEAST_REVOLUTIONS} are needed"
        )
    fastest_hz = max(recording.fault_frequencies_hz.values()) if recording.orders else rpm / 10
    if recording.sample_rate_hz < 10 * fastest_hz:
        raise ValueError(f"{name} is sampled too slowly for faults at {rpm:g} rpm")


def top_order(orders: FaultOrders | None) -> float:
    """High enough for three harmonics of any fault, even if the shaft turns faster than stated."""
    if not orders:
        return _TOP_ORDER_WITHOUT_GEOMETRY
    return 1 + 3.5 * max(map(orders.impacts_per_turn, FAULTS))


def gather(recording: Recording) -> Evidence:
    """The evidence in a recording that has a `shaft_rpm`, with or without `orders`."""
    return gather_together([recording])[0]


def gather_together(channels: Sequence[Recording]) -> list[Evidence]:
    """The evidence in each of several channels of one shaft, whose speed all of them measure."""
    spectra = [_lines_of(each) for each in channels]
    speed = measure_speed(spectra, channels[0].orders)
    return [
        _Reader(lines, speed, each.orders).evidence(noise_floor(each.signal, each.sample_rate_hz))
        for each, lines in zip(channels, spectra, strict=True)
    ]


def _lines_of(recording: Recording) -> Lines:
    assert recording.shaft_rpm
    shaft_hz, rate_hz = recording.shaft_rpm / 60, recording.sample_rate_hz
    top = min(top_order(recording.orders), rate_hz / 4 / shaft_hz)
    return Lines(analyse(recording.signal, rate_hz, shaft_hz, top), shaft_hz)


def _named(prefix: str, values: dict[str, float]) -> dict[str, float]:
    return {f"{prefix} {name}": float(value) for name, value in values.items()}


class _Reader:
    """Looks up lines by their order of the measured speed."""

    def __init__(self, lines: Lines, speed: Speed, orders: FaultOrders | None) -> None:
        self.lines, self.speed, self.orders = lines, speed, orders
        self.cage = orders.ftf if orders else 0.4

    def evidence(self, floor_db: np.ndarray) -> Evidence:
        lines, orders = self.lines, self.orders
        anywhere = np.arange(1.5, lines.analysis.orders[-1] / 2, 0.25 / LINES_PER_ORDER)
        apart = anywhere[~self._explained(anywhere)]
        strongest, unexplained = self._family(anywhere), self._family(apart)
        features = _named("machine", self._overall() | {"geometry": bool(orders)})
        features |= _named("unexplained", self._sizes(unexplained))

        faults, levels_db = {}, {OTHER: self._level_db(apart)}
        for fault in FAULTS:
            nominal = orders.impacts_per_turn(fault) if orders else strongest.order
            candidates = nominal * (1 + 1.3 * SLIP * np.linspace(-1, 1, 105))
            family = self._family(candidates, synchronous_share=0.5)
            described = self._describe(family) | {
                "slip": abs(np.log(family.order / nominal)),
                "of strongest": family.strength / (strongest.strength + 0.05),
            }
            features |= _named(
                fault, {name: each * bool(orders) for name, each in described.items()}
            )
            if orders:
                faults[fault], levels_db[fault] = family, self._level_db(candidates)
        return Evidence(
            lines.analysis,
            self.speed,
            60 * lines.shaft_hz * self.speed.ratio,
            faults,
            strongest,
            unexplained,
            Indicators(floor_db, levels_db),
            features,
        )

    def _at(self, spectrum: np.ndarray, orders: np.ndarray | float) -> np.ndarray:
        return value_at(spectrum, np.multiply(orders, self.speed.ratio))

    def _synchronous(self, orders: np.ndarray | float, reaches: float = 1.5) -> np.ndarray:
        return np.abs(orders - np.round(orders)) <= reaches * self.lines.reach

    def _on_mains(self, orders: np.ndarray | float) -> np.ndarray:
        return self.lines.on_mains(np.multiply(orders, self.speed.ratio), self.lines.reach / 2)

    def _explained(self, orders: np.ndarray) -> np.ndarray:
        """Whether the shaft or the mains would cause a line at each."""
        return self._synchronous(orders) | self._on_mains(orders)

    def _level_db(self, candidates: np.ndarray) -> float:
        places = candidates[:, None] * HARMONICS
        return line_level(self.lines.analysis, places * self.speed.ratio, self._explained(places))

    def _family(self, candidates: np.ndarray, synchronous_share: float = 1) -> Family:
        """The strongest family whose first line is one of the candidates.

        A family on a multiple of the shaft's speed counts only with `synchronous_share` of its
        strength, so that it does not hide a fault's family close beside it.
        """
        lines, places = self.lines, candidates[:, None] * HARMONICS
        depths = self._at(lines.best + lines.flat, places)
        # Otherwise a line with no first harmonic would borrow the lines of other families.
        strengths = np.minimum(depths, 1.2 * depths[:, :1]) @ [0.25, 0.15, 0.1]
        merit = strengths + 1e-3 * (self._at(lines.prominence, places).sum(axis=1) + 3)
        padded = np.pad(merit, 1)
        peaks = (merit >= padded[:-2]) & (merit >= padded[2:])
        at = (
            merit * peaks * np.where(self._synchronous(candidates, 1), synchronous_share, 1)
        ).argmax()
        order = float(candidates[at])
        return Family(
            order,
            tuple(self._at(lines.best, places[at]).tolist()),
            float(strengths[at]),
            self._sidebands(order, 1),
            self._sidebands(order, self.cage),
            round(order) if self._synchronous(order) else 0,
            bool(self._on_mains(order)),
        )

    def _sidebands(self, order: float, spacing: float) -> float:
        sides = order + spacing * np.linspace(0.98, 1.02, 9)[:, None] * [-1, 1]
        return float(self._at(self.lines.best, sides).min(axis=1).max())

    def _describe(self, family: Family) -> dict[str, float]:
        lines, order = self.lines, family.order
        first = family.depths[0] + 0.05
        # A line may be one of many harmonics of a slower shaft than this bearing's.
        spacings = order / np.arange(3, 9)
        spacings = spacings[np.abs(spacings - 1) > 0.03, None]
        series = self._at(lines.best, np.hstack([spacings, order - spacings, order + spacings]))
        return self._sizes(family) | {
            "flat": float(self._at(lines.flat, order)),
            "broad": float(self._at(lines.broad, order)),
            "broad harmonics": self._at(lines.broad, order * HARMONICS[1:]).mean(),
            "shaft sidebands": min(2, family.shaft_sidebands / first),
            "cage sidebands": min(2, family.cage_sidebands / first),
            "series": min(2, series.min(axis=1).max() / first),
            "from shaft": min(0.1, abs(order - round(order))),
            "mains": family.on_mains,
        }

    def _sizes(self, family: Family) -> dict[str, float]:
        return {
            "depth": family.depths[0],
            "unwhitened": float(self._at(self.lines.unwhitened, family.order)),
            "prominence": float(self._at(self.lines.prominence, family.order)),
        }

    def _overall(self) -> dict[str, float]:
        lines, analysis = self.lines, self.lines.analysis
        cage = self.cage * np.linspace(0.98, 1.02, 9)[:, None] * HARMONICS
        # Steady noise gives the narrowest bands a variance of 1, and wider ones less.
        widths_hz = np.ptp(analysis.bands_hz, axis=1)
        unsteadiness = (analysis.envelopes.var(axis=1) - widths_hz[0] / widths_hz).clip(0)
        density = analysis.density
        peak = np.argmax(density * np.minimum(1, analysis.hertz / 1000) ** 4)
        return {
            "speed votes": self.speed.shaft_votes,
            "speed votes elsewhere": self.speed.votes_elsewhere,
            "shaft depth": self._at(lines.best, np.arange(1, 3)).max(),
            "shaft unwhitened": self._at(lines.unwhitened, np.arange(1, 3)).max(),
            "shaft harmonics": self._at(lines.best, np.arange(3, 9)).mean(),
            "cage depth": self._at(lines.best, cage).mean(axis=1).max(),
            "cage unwhitened": self._at(lines.unwhitened, cage).mean(axis=1).max(),
            "kurtosis": np.log1p(unsteadiness.max()),
            "slow fluctuation": lines.broad[: LINES_PER_ORDER // 2].max(),
            "resonance": np.log(density[peak] / np.quantile(density[: peak + 1], 0.1)),
        }
