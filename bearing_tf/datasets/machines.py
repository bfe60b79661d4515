"""Random simulated machines, as untidy as real ones, to fit and test a diagnosis on.

Any machine may have shaft harmonics, blades, a gearbox, mains hum, an inverter, a drifting speed,
isolated impacts, and faint lines at its bearing's fault frequencies. Levels are power ratios to the
machine's broadband noise.
"""

import numpy as np
import scipy.fft

from bearing_tf.signals import BEARINGS, FAULTS, FaultOrders, Recording

CONDITIONS = ("healthy", *FAULTS, "rough", "mimic", "stopped")
FAINT = (0.04, 0.45)  # a healthy bearing's impacts over the noise, in the band that they ring
DEFECT = (1.0, 300.0)  # the same for a defect's
SMOOTH = (0.01, 0.5)  # a healthy bearing's rolling noise
ROUGH = (10.0, 1000.0)  # a worn one's
_RATES_HZ = (8000, 10_000, 12_000, 12_000, 16_000, 20_000, 25_600, 25_600, 48_000, 51_200)
_MOST_SAMPLES = 150_000


def make_machine(
    condition: str = "healthy", seed: int = 0, second_fault: str | None = None
) -> Recording:
    """Simulate one recording of a random machine.

    Args:
        condition: `healthy`; an `inner`, `outer` or `ball` defect; `rough`, for damage that is
            spread out and has no clear periodicity; `mimic`, for a healthy bearing beside blades,
            a loose part or a second shaft, which cause impacts at nearly a fault's frequency; or
            `stopped`, for only hum and the sensor's own noise.
        seed: The same seed gives the same recording.
        second_fault: A further defect of a bearing that has one, about as strong as the first.

    Example:
        >>> from bearing_tf.datasets import make_machine
        >>> make_machine("inner", seed=3).fault
        'inner'
    """
    if condition not in CONDITIONS:
        raise ValueError(f"condition must be one of {', '.join(CONDITIONS)}, not {condition!r}.")
    machine = _Machine(np.random.default_rng([seed, CONDITIONS.index(condition)]))
    rng = machine.rng
    if condition != "stopped":
        machine.excite_housing()
    spectrum = machine.noise() + machine.hum()
    if condition != "stopped":
        spectrum += machine.shaft_tones() + machine.beats() + machine.inverter()
        spectrum += machine.isolated_impacts() + machine.neighbours()
        spectrum += machine.roughness(machine.draw(*SMOOTH))
        if rng.random() < 0.2:
            spectrum += machine.second_shaft(machine.draw(0.2, 4), machine.draw(0.05, 1))
        for fault in FAULTS:
            spectrum += machine.defect(fault, machine.draw(*FAINT)) if rng.random() < 0.35 else 0
    machine.background = np.abs(spectrum) ** 2  # damage must stand out over all of the above
    if condition in FAULTS:
        level = machine.draw(*DEFECT)
        spectrum += machine.defect(condition, level)
        if second_fault:
            spectrum += machine.defect(second_fault, max(DEFECT[0], level * machine.draw(0.4, 2.5)))
        if rng.random() < 0.5:  # a bearing with one defect is seldom perfect elsewhere
            spectrum += machine.roughness(level * machine.draw(0.05, 0.7))
    if condition == "rough":
        spectrum += machine.roughness(machine.draw(*ROUGH))
    if condition == "mimic":
        spectrum += machine.mimic(machine.draw(0.5, 100))
    signal = scipy.fft.irfft(spectrum).astype(np.float32)
    return Recording(
        f"simulated {condition} {seed}",
        signal / signal.std(),
        machine.rate_hz,
        60 * machine.shaft_hz,
        condition,
        orders=machine.orders,
    )


class _Machine:
    """Draws a machine. Each source of vibration is a method that returns a spectrum."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.rate_hz = float(rng.choice(_RATES_HZ))
        self.orders = self._bearing()
        faults = map(self.orders.impacts_per_turn, FAULTS)
        self.nearest_whole_order = min(faults, key=lambda order: abs(round(order) / order - 1))
        self.mains_hz = rng.choice([50, 60]) + rng.normal(0, 0.02)
        # A drive with speed control is often set to a round speed, which the mains may share.
        chosen_hz = (
            rng.choice([10, 20, 25, 30, 50, 60]) if rng.random() < 0.15 else self.draw(7, 60)
        )
        self.shaft_hz = float(min(chosen_hz, self.rate_hz / (15 * self.orders.bpfi)))
        wanted = self.draw(40, 400) * self.rate_hz / self.shaft_hz
        longest = max(_MOST_SAMPLES, 30 * self.rate_hz / self.shaft_hz)
        self.samples = 2 * scipy.fft.next_fast_len(int(min(wanted, longest)) // 2, real=True)
        self.times_s = np.arange(self.samples) / self.rate_hz
        self.hertz = scipy.fft.rfftfreq(self.samples, 1 / self.rate_hz).astype(np.float32)
        drift = self.draw(0.005, 0.05) if rng.random() < 0.25 else self.draw(0.0001, 0.003)
        wave = np.sin(
            2 * np.pi * (np.linspace(0, self.draw(0.1, 1.5), self.samples) + rng.random())
        )
        speed = 1 + drift * (wave - wave.mean()) / np.ptp(wave)
        self.revolutions = np.cumsum(speed) * self.shaft_hz / self.rate_hz
        self.colour = (1 + self.hertz / self.draw(300, 3000)) ** -rng.uniform(0, 1.5)
        self.background = self.samples * self.colour**2

    def excite_housing(self) -> None:
        """A machine that runs rings the resonances of its housing, which shape all that follows."""
        count = self.rng.integers(1, 9)
        self.colour *= 1 + sum(self.draw(0.3, 8) * self._resonance() for _ in range(count))
        self.background = self.samples * self.colour**2

    def draw(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def noise(self) -> np.ndarray:
        return self.colour * self._spectrum(self._white())

    def shaft_tones(self) -> np.ndarray:
        """Unbalance, misalignment, blade passing and a gear mesh with its sidebands."""
        rng, highest = self.rng, int(0.45 * self.rate_hz / self.shaft_hz)
        multiples = np.arange(highest, dtype=float).clip(1)
        levels = (
            self.draw(0.1, 30) * rng.lognormal(0, 1, highest) / multiples ** rng.uniform(0.5, 2)
        )
        if rng.random() < 0.4:
            blades = rng.integers(3, 13)
            levels[blades : 5 * blades : blades] += self.draw(1, 50) * rng.lognormal(0, 0.7)
        if rng.random() < 0.3:
            teeth = rng.integers(15, 90)
            from_mesh = np.abs(multiples - teeth * np.round(multiples / teeth).clip(1, 3))
            levels += self.draw(2, 60) * rng.lognormal(0, 0.7, highest) * 0.4**from_mesh
        levels[0] = 0
        levels *= np.sqrt(self.shaft_hz / self.rate_hz)  # 1 is the noise's power in one order
        one_revolution = scipy.fft.irfft(
            levels * np.exp(2j * np.pi * rng.random(highest)), 1 << 16, norm="forward"
        )
        angle = (self.revolutions % 1) * len(one_revolution)
        tones = np.interp(
            angle, np.arange(len(one_revolution) + 1), np.append(one_revolution, one_revolution[0])
        )
        return self.colour * scipy.fft.rfft(tones.astype(np.float32))

    def beats(self) -> np.ndarray | float:
        """Noise whose amplitude follows the shaft, its blades, or both: flow, rubbing, a coupling."""
        rng, total = self.rng, 0.0
        if rng.random() < 0.5:
            total += self._modulated(rng.choice([1, 1, 2]) * self.revolutions, self.draw(0.05, 3))
        count = int(rng.integers(2, 13))
        if rng.random() < 0.35 and count != round(self.nearest_whole_order):
            total += self.blades(count, self.draw(0.1, 10))
        return total

    def blades(self, count: int, level: float) -> np.ndarray:
        unbalance = 1 + self.rng.uniform(0, 0.6) * self.rng.integers(2) * _cosine(self.revolutions)
        return self._modulated(count * self.revolutions, level, unbalance)

    def second_shaft(self, ratio: float, level: float) -> np.ndarray:
        """The other shaft of a gearbox: its tones, and noise that follows it or one of its teeth."""
        cycles = ratio * self.revolutions
        tones = sum(
            self.draw(0.05, 1) * _cosine(multiple * cycles + self.rng.random())
            for multiple in (1, 2, 3, 4)
        )
        modulated = self._modulated(cycles, level, sharpest=100)
        return modulated + self.colour * scipy.fft.rfft(self.draw(0.1, 3) * tones)

    def mimic(self, level: float) -> np.ndarray:
        """Strong impacts that are no bearing defect, with a harmonic near a fault's frequency."""
        rng = self.rng
        cause = rng.choice(["blades", "loose part", "second shaft"])
        if cause == "blades":
            return self.blades(round(self.nearest_whole_order), level)
        if cause == "loose part":  # it strikes at a few fixed angles of the shaft
            angles = rng.random(rng.integers(1, 5))
            pulses = sum(
                self.draw(0.3, 1) * self._pulses(self.revolutions + angle, 30, 1000)
                for angle in angles
            )
            return self._ring(pulses * self._white(), level)
        fault = str(rng.choice(FAULTS))
        order = self.orders.impacts_per_turn(fault) * rng.uniform(0.98, 1.02)
        # Steady impacts at exactly a race's order cannot be told from that race's defect.
        return self.second_shaft(order / rng.integers(1 if fault == "ball" else 2, 9), level)

    def hum(self) -> np.ndarray | float:
        """The mains, as tones and as buzzing."""
        rng, cycles, total = self.rng, self.mains_hz * self.times_s, 0.0
        if rng.random() < 0.6:
            tones = sum(self.draw(0.02, 1) * _cosine(multiple * cycles) for multiple in range(1, 7))
            total += self.colour * scipy.fft.rfft(self.draw(0.02, 10) * tones)
        if rng.random() < 0.3:
            total += self._modulated(rng.choice([1, 2, 2, 6]) * cycles, self.draw(0.05, 2))
        return total

    def inverter(self) -> np.ndarray | float:
        """A whine with sidebands, and torque ripple, at a supply that the motor slips behind."""
        rng = self.rng
        if rng.random() > 0.4:
            return 0.0
        carrier = self.rate_hz * rng.uniform(0.1, 0.4) * self.times_s
        supply = self.shaft_hz * rng.integers(1, 4) * rng.uniform(1.003, 1.05) * self.times_s
        tones = sum(
            self.draw(0.1, 1) * _cosine(carrier + side * supply + rng.random())
            for side in (-8, -4, -2, -1, 1, 2, 4, 8)
        )
        ripple = self._modulated(rng.choice([2, 6]) * supply, self.draw(0.05, 2))
        return ripple + self.colour * scipy.fft.rfft(self.draw(0.05, 10) * tones)

    def neighbours(self) -> np.ndarray | float:
        """Pumps, fans and drives nearby, each at a steady speed of its own."""
        total = 0.0
        for _ in range(self.rng.integers(3)):
            cycles = self.draw(8, 60) * self.times_s
            tones = sum(self.draw(0.01, 1) * _cosine(multiple * cycles) for multiple in (1, 2, 3))
            total += self.colour * scipy.fft.rfft(self.draw(0.03, 1) * tones)
            total += self._modulated(self.rng.integers(2, 9) * cycles, self.draw(0.05, 0.6))
        return total

    def isolated_impacts(self) -> np.ndarray | float:
        if self.rng.random() > 0.25:
            return 0.0
        at = self.rng.integers(self.samples, size=self.rng.integers(1, 12))
        strikes = np.bincount(at, self.rng.lognormal(0, 0.5, len(at)), self.samples)
        return self._ring(strikes, self.draw(0.003, 0.1))

    def defect(self, fault: str, level: float) -> np.ndarray:
        """Impacts with slip, whose strength follows the load on the defect."""
        rng = self.rng
        slip = rng.normal(0, 0.01 if fault == "ball" else 0.004)  # a ball's spin is erratic
        order = self.orders.impacts_per_turn(fault) * (1 + (-slip if fault == "inner" else slip))
        count = int(1.2 * order * self.revolutions[-1]) + 2
        wander = self.draw(0.003, 0.2) if fault == "ball" else self.draw(0.002, 0.02)
        revolutions = np.cumsum(1 + wander * rng.standard_normal(count)) / order
        revolutions += self.draw(0.002, 0.03) * rng.standard_normal(count) / order
        strength = rng.lognormal(0, rng.uniform(0.05, 0.6), count)
        if fault == "outer":  # only an unbalance varies the load on a fixed race
            strength *= self._load(revolutions, rng.uniform(0, 1) if rng.random() < 0.4 else 0)
        elif fault == "inner":
            strength *= self._load(revolutions, self.draw(0.25, 4))
        else:  # a ball's defect strikes the two races unequally, and often misses both
            strength *= self._load(revolutions * self.orders.ftf, self.draw(0.15, 3))
            strength[::2] *= rng.uniform(0.4, 1)
            spells = rng.standard_normal(int(revolutions[-1] / self.draw(1, 20)) + 2)
            in_contact = np.interp(
                revolutions, np.linspace(0, revolutions[-1], len(spells)), spells
            )
            strength *= np.exp(rng.uniform(0, 1.3) * in_contact)
        at = np.searchsorted(self.revolutions, revolutions)
        strikes = np.bincount(at, strength, self.samples + 1)[: self.samples]
        if rng.random() < 0.5:  # a wide defect rattles for a while
            width = rng.uniform(0.02, 0.3) * self.rate_hz / (self.shaft_hz * order)
            rattle = scipy.fft.rfft(np.exp(-np.arange(self.samples) / width).astype(np.float32))
            power = scipy.fft.irfft(scipy.fft.rfft(strikes**2) * rattle)
            strikes = np.sqrt(power.clip(0)) * self._white()
        return self._ring(strikes, level)

    def roughness(self, level: float) -> np.ndarray:
        """Rolling noise, slightly modulated at many sums of the shaft's and cage's speeds."""
        rng, cage = self.rng, self.orders.ftf
        sums = rng.integers(0, 7, 12) + cage * rng.integers(-3, 4, 12)
        amplitude, deepest = np.ones(self.samples, np.float32), self.draw(0.12, 0.35)
        for order in (1, 2, cage, *map(self.orders.impacts_per_turn, FAULTS), *sums):
            amplitude += (
                deepest * self.draw(0.1, 1) * _cosine(order * self.revolutions + rng.random())
            )
        return self._ring(amplitude * self._white(), level)

    def _bearing(self) -> FaultOrders:
        if self.rng.random() < 0.3:
            return list(BEARINGS.values())[self.rng.integers(len(BEARINGS))]
        balls = round(self.draw(7, 20))
        return FaultOrders.from_geometry(balls, self.rng.uniform(1.5, 2.2) / balls, 1)

    def _load(self, cycles: np.ndarray, depth: float) -> np.ndarray:
        """The load on something that circles; from a depth of 1 up it leaves the load zone."""
        return (1 + depth * _cosine(cycles + self.rng.random())).clip(0.03)

    def _modulated(
        self,
        cycles: np.ndarray,
        level: float,
        strength: np.ndarray | float = 1.0,
        sharpest: float = 8,
    ) -> np.ndarray:
        pulses = self._pulses(cycles + self.rng.random(), 0.3, sharpest)
        return self._ring(strength * pulses * self._white(), level)

    def _pulses(self, cycles: np.ndarray, bluntest: float, sharpest: float) -> np.ndarray:
        """One in each cycle. A sharpness of 100 makes it last a twenty-fifth of the cycle."""
        return np.exp(self.draw(bluntest, sharpest) * (_cosine(cycles) - 1))

    def _ring(self, excitation: np.ndarray, level: float) -> np.ndarray:
        """Through a few resonances, at `level` times the noise where it stands out most."""
        path = sum(
            self.draw(0.2, 1) * self._resonance() for _ in range(self.rng.integers(1, 4))
        ) * self.colour ** self.rng.uniform(0, 1)
        lines = max(1, int(600 / self.hertz[1]))
        own, other = (
            power[: len(path) // lines * lines].reshape(-1, lines)
            for power in (self.samples * path**2, self.background)
        )
        ratio = own.mean(axis=1) / np.median(other, axis=1)
        return np.sqrt(level / ratio.max()) * path * self._spectrum(excitation)

    def _resonance(self) -> np.ndarray:
        """The gain around one natural frequency, with a peak of 1."""
        natural_hz = self.draw(700, 0.45 * self.rate_hz)
        # Ringing that outlasts the gap between two impacts would hide their periodicity.
        damping = max(self.draw(0.02, 0.2), 0.5 * self.shaft_hz * self.orders.bpfi / natural_hz)
        ratio = self.hertz / natural_hz
        return 2 * damping * ratio / np.hypot(1 - ratio**2, 2 * damping * ratio)

    def _white(self) -> np.ndarray:
        return self.rng.standard_normal(self.samples, dtype=np.float32)

    def _spectrum(self, signal: np.ndarray) -> np.ndarray:
        return scipy.fft.rfft((signal / signal.std()).astype(np.float32))


def _cosine(cycles: np.ndarray) -> np.ndarray:
    return np.cos((cycles - np.floor(cycles)).astype(np.float32) * np.float32(2 * np.pi))
