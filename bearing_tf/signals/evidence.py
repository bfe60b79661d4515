"""What an analyst would read off the envelope spectra, in shaft orders. Nothing is decided here."""

from dataclasses import dataclass, field

import numpy as np

from bearing_tf.signals.data import Recording
from bearing_tf.signals.envelope import LINES_PER_ORDER, Analysis, analyse
from bearing_tf.signals.geometry import FAULTS, FaultOrders
from bearing_tf.signals.quality import flaw

LOWEST_RPM = 100
LEAST_REVOLUTIONS = 10
HARMONICS = np.arange(1, 4)
SPEED_ERROR = 0.03  # allowed in the stated speed
SLIP = 0.015  # allowed between a fault's true and computed frequency
SPEED_SEARCH = 0.14  # how far from the stated speed the shaft's lines are sought
MAINS_HZ = (50, 60)
RINGING_HZ = 2500  # housings ring from about here up
_AGREES = SPEED_ERROR + 0.005
_FAINTEST_VOTE = 0.2  # 2 dB over the threshold, since many speeds and bands are tried
_TOP_ORDER_WITHOUT_GEOMETRY = 30


@dataclass(frozen=True)
class Family:
    """A line in the envelope spectra, with its harmonics.

    Attributes:
        order: Its frequency, in multiples of the stated shaft speed.
        depths: The modulation depth of each harmonic in its best band; 0 if lost in noise.
        strength: Their sum, in which no harmonic counts for much more than the first.
        shaft_sidebands, cage_sidebands: The depth of the weaker line of each pair of sidebands.
        shaft_multiple: Which multiple of the shaft's measured speed it lies on; 0 for none.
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
        analysis: The envelope spectra.
        speed: The shaft's speed over the stated one, by its own lines; 1 if it has none.
        shaft_detected: Whether it has any.
        faults: The strongest family near each fault's order. Empty without a geometry.
        strongest: The strongest family of all.
        unexplained: The strongest that is no multiple of the shaft's speed or of the mains.
        ringing_db: The noise floor's highest point above `RINGING_HZ`, over its level below 1 kHz.
        features: These and more as named numbers, which the classifier reads.
    """

    analysis: Analysis = field(repr=False)
    speed: float
    shaft_detected: bool
    faults: dict[str, Family]
    strongest: Family
    unexplained: Family
    ringing_db: float
    features: dict[str, float] = field(repr=False)

    @property
    def speed_agrees(self) -> bool:
        """Whether the shaft's lines lie within the allowed error of the stated speed."""
        return bool(abs(np.log(self.speed)) < _AGREES)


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
    """High enough for three harmonics of any fault."""
    if not orders:
        return _TOP_ORDER_WITHOUT_GEOMETRY
    return 1 + 3.3 * max(map(orders.impacts_per_turn, FAULTS))


def gather(recording: Recording) -> Evidence:
    """The evidence in a recording that has a `shaft_rpm`, with or without `orders`."""
    assert recording.shaft_rpm
    shaft_hz, orders = recording.shaft_rpm / 60, recording.orders
    top = min(top_order(orders), recording.sample_rate_hz / 4 / shaft_hz)
    analysis = analyse(recording.signal, recording.sample_rate_hz, shaft_hz, top)
    lines = _Lines(analysis, shaft_hz, orders.ftf if orders else 0.4)

    anywhere = np.arange(1.5, top / 2, 0.25 / LINES_PER_ORDER)
    apart = (lines.from_shaft(anywhere) > 1.5 * lines.reach) & ~lines.on_mains(
        anywhere, lines.reach / 2
    )
    strongest, unexplained = lines.family(anywhere), lines.family(anywhere[apart])
    ringing_db = _ringing_db(analysis)
    features = lines.overall() | {"ringing": ringing_db, "geometry": float(bool(orders))}
    features |= _named("strongest", lines.describe(strongest))
    features |= _named("unexplained", lines.describe(unexplained))

    faults = {}
    for fault in FAULTS:
        nominal = orders.impacts_per_turn(fault) if orders else strongest.order
        searches = {
            "stated": nominal * (1 + (SPEED_ERROR + SLIP) * np.linspace(-1, 1, 241)),
            "measured": nominal * lines.speed * (1 + SLIP * np.linspace(-1, 1, 81)),
        }
        found = {name: lines.family(candidates) for name, candidates in searches.items()}
        for name, family in found.items():
            described = lines.describe(family) | {
                "from stated": abs(np.log(family.order / nominal)),
                "from measured": min(0.06, abs(np.log(family.order / nominal / lines.speed))),
                "of strongest": family.strength / (strongest.strength + 0.05),
                "of unexplained": min(2, family.strength / (unexplained.strength + 0.05)),
            }
            features |= _named(
                f"{fault} {name}", {k: v * bool(orders) for k, v in described.items()}
            )
        if orders:
            faults[fault] = found["stated"]
    return Evidence(
        analysis, lines.speed, lines.shaft > 0, faults, strongest, unexplained, ringing_db, features
    )


def _named(prefix: str, values: dict[str, float]) -> dict[str, float]:
    return {f"{prefix} {name}": float(value) for name, value in values.items()}


def _ringing_db(analysis: Analysis) -> float:
    hertz, density = analysis.hertz, analysis.density
    low = np.median(density[hertz < 1000])
    return float(
        np.clip(10 * np.log10(density[hertz > RINGING_HZ].max(initial=1e-30) / low), -60, 40)
    )


def _at(spectrum: np.ndarray, orders: np.ndarray | float) -> np.ndarray:
    return np.interp(
        np.multiply(orders, LINES_PER_ORDER), np.arange(len(spectrum)), spectrum, right=0
    )


class _Lines:
    """The spectra of all bands, reduced to a few views, and the shaft's speed as they show it."""

    def __init__(self, analysis: Analysis, shaft_hz: float, cage: float) -> None:
        self.analysis, self.shaft_hz, self.cage = analysis, shaft_hz, cage
        self.reach = max(1 / LINES_PER_ORDER, 0.7 / analysis.revolutions)  # of one line, in orders
        depth = analysis.depth
        self.best, self.flat, self.unwhitened = depth.max(axis=0), depth[-2], depth[-1]
        prominence = (analysis.power / analysis.floor).max(axis=0) / analysis.threshold
        self.prominence = np.log(prominence.clip(0.5))
        # A ball's defect and a drifting speed give broad peaks, which one line would understate.
        total = np.cumsum(analysis.power - 1.5 * analysis.floor, axis=1)
        half = LINES_PER_ORDER // 8
        humps = (total[:, 2 * half :] - total[:, : -2 * half]).max(axis=0) / 2.4
        self.broad = np.sqrt(np.pad(humps, half).clip(0))
        self.speed, self.shaft = self._shaft_speed()

    def on_mains(self, orders: np.ndarray | float, within: float) -> np.ndarray:
        """Whether each lies `within` orders of a multiple of the mains, which is 0.2% steady."""
        hertz = np.multiply(orders, self.shaft_hz)[..., None]
        away = np.abs(hertz - MAINS_HZ * np.round(hertz / MAINS_HZ).clip(1, 12))
        return np.asarray((away < 0.002 * hertz + within * self.shaft_hz).any(axis=-1))

    def from_shaft(self, orders: np.ndarray | float) -> np.ndarray:
        """The distance to the nearest multiple of the shaft's speed."""
        return np.abs(orders - self.speed * np.round(np.divide(orders, self.speed)))

    def family(self, candidates: np.ndarray) -> Family:
        """The strongest family whose first line is one of the candidates."""
        places = candidates[:, None] * HARMONICS
        depths = _at(self.best + self.flat, places)
        # Otherwise a line with no first harmonic would borrow the lines of other families.
        strengths = np.minimum(depths, 1.2 * depths[:, :1]) @ [0.25, 0.15, 0.1]
        at = (strengths + 1e-3 * _at(self.prominence, places).sum(axis=1)).argmax()
        order = candidates[at]
        return Family(
            float(order),
            tuple(_at(self.best, places[at]).tolist()),
            float(strengths[at]),
            self._sidebands(order, self.speed),
            self._sidebands(order, self.speed * self.cage),
            round(order / self.speed) if self.from_shaft(order) <= 1.5 * self.reach else 0,
            bool(self.on_mains(order, self.reach / 2)),
        )

    def describe(self, family: Family) -> dict[str, float]:
        order, places = family.order, family.order * HARMONICS
        first = family.depths[0] + 0.05
        described = {f"depth {n}": depth for n, depth in zip(HARMONICS, family.depths, strict=True)}
        return described | {
            "flat": _at(self.flat, order),
            "unwhitened": _at(self.unwhitened, order),
            "broad": _at(self.broad, order),
            "broad harmonics": _at(self.broad, places[1:]).mean(),
            "prominence": _at(self.prominence, order),
            "shaft sidebands": min(2, family.shaft_sidebands / first),
            "cage sidebands": min(2, family.cage_sidebands / first),
            "subharmonic": min(2, _at(self.best, order / HARMONICS[1:]).max() / first),
            "from shaft": min(0.1, self.from_shaft(order)),
            "mains": family.on_mains,
        }

    def overall(self) -> dict[str, float]:
        analysis, multiples = self.analysis, self.speed * np.arange(1, 9)
        cage = self.speed * self.cage * np.linspace(0.98, 1.02, 9)[:, None] * [1, 2, 3]
        # Steady noise gives the narrowest bands a variance of 1, and wider ones less.
        widths_hz = np.ptp(analysis.bands_hz, axis=1)
        unsteadiness = np.log1p((analysis.envelopes.var(axis=1) - widths_hz[0] / widths_hz).clip(0))
        apart = self.from_shaft(analysis.orders) > 3 * self.reach
        modulation = np.sqrt(np.sum(analysis.depth**2, axis=1) / 2.4)  # all a band's lines together
        density = analysis.density
        peak = np.argmax(density * np.minimum(1, analysis.hertz / 1000) ** 4)
        around = np.abs(analysis.bands_hz - analysis.hertz[peak]).max(axis=1).argmin()
        return {
            "revolutions": np.log(analysis.revolutions),
            "drift": analysis.drift,
            "shaft": np.log1p(self.shaft),
            "speed error": min(0.08, abs(np.log(self.speed))),
            "shaft depth": _at(self.best, multiples[:2]).max(),
            "shaft unwhitened": _at(self.unwhitened, multiples[:2]).max(),
            "shaft harmonics": _at(self.best, multiples[2:]).mean(),
            "cage depth": _at(self.best, cage).mean(axis=1).max(),
            "cage unwhitened": _at(self.unwhitened, cage).mean(axis=1).max(),
            "kurtosis": unsteadiness.max(),
            "kurtosis at resonance": unsteadiness[around],
            "slow fluctuation": self.broad[: LINES_PER_ORDER // 2].max(),
            "other lines": np.sqrt(np.mean(self.best[apart] ** 2)),
            "other lines unwhitened": np.sqrt(np.mean(self.unwhitened[apart] ** 2)),
            "tonal share": analysis.tonal_share,
            "resonance": np.log(density[peak] / np.quantile(density[: peak + 1], 0.1)),
            "modulation": modulation.max(),
            "modulation apart": np.sqrt(np.sum(analysis.depth[:, apart] ** 2, axis=1).max() / 2.4),
            "modulation flat": modulation[-2],
            "modulation unwhitened": modulation[-1],
            "modulation at resonance": modulation[around],
        }

    def _sidebands(self, order: float, spacing: float) -> float:
        sides = order + spacing * np.linspace(0.98, 1.02, 9)[:, None] * [-1, 1]
        return float(_at(self.best, sides).min(axis=1).max())

    def _shaft_speed(self) -> tuple[float, float]:
        """The speed whose multiples best fit the lines, and how strong those are."""
        speeds = np.exp(SPEED_SEARCH * np.linspace(-1, 1, 561))
        multiples = np.arange(1, 9)
        places = speeds[:, None] * multiples
        orders, excess = self.analysis.tones
        kept = ~self.on_mains(orders, 0.3 / self.analysis.revolutions)
        closeness = 1 - np.abs(places[..., None] - orders[kept]) / (1.5 * self.reach)
        lines = (closeness * np.log(excess[kept])).max(axis=-1, initial=0)
        modulations = _at(self.prominence.clip(0), places) * ~self.on_mains(
            places, 2.5 * self.reach
        )
        # Saturating, so that one strong line of another source cannot outvote several of the shaft.
        votes = np.sqrt(1 + lines + modulations * (multiples <= 3)) - 1
        # From the third multiple up, a lone line may be a fault's own.
        support = votes @ multiples**-0.5 * (votes[:, :2].max(axis=1) > _FAINTEST_VOTE)
        # The stated speed stands unless another is much better supported.
        merit = np.where(np.abs(np.log(speeds)) < _AGREES, support, support / 2 - 0.5)
        at = merit.argmax()
        return (float(speeds[at]), float(support[at])) if merit[at] > 0 else (1.0, 0.0)
