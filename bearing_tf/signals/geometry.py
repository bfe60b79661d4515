"""How often a rolling element meets a defect."""

import math
from typing import NamedTuple

FAULTS = ("outer", "inner", "ball")


class FaultOrders(NamedTuple):
    """A bearing's fault frequencies, in multiples of the shaft speed, with the outer race fixed.

    Attributes:
        bpfo: Balls passing one point of the outer race.
        bpfi: Balls passing one point of the inner race.
        bsf: Revolutions of a ball about its own axis.
        ftf: Revolutions of the cage.

    Example:
        >>> from bearing_tf.signals import FaultOrders
        >>> round(FaultOrders.from_geometry(9, 7.94, 39.04).bpfo, 2)
        3.58
    """

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float

    @classmethod
    def from_geometry(
        cls, balls: int, ball_diameter: float, pitch_diameter: float, contact_angle_deg: float = 0
    ) -> FaultOrders:
        """Compute the orders for pure rolling. The diameters share any one unit."""
        if balls < 1 or not 0 < ball_diameter < pitch_diameter:
            raise ValueError(
                "A bearing needs balls that are smaller than its pitch diameter, but got "
                f"balls={balls}, ball_diameter={ball_diameter}, pitch_diameter={pitch_diameter}."
            )
        ratio = ball_diameter / pitch_diameter * math.cos(math.radians(contact_angle_deg))
        return cls(
            bpfo=balls * (1 - ratio) / 2,
            bpfi=balls * (1 + ratio) / 2,
            bsf=pitch_diameter / ball_diameter * (1 - ratio**2) / 2,
            ftf=(1 - ratio) / 2,
        )

    def impacts_per_turn(self, fault: str) -> float:
        """Impacts in one revolution of the shaft. A ball's defect strikes both races, hence twice BSF."""
        orders = {"outer": self.bpfo, "inner": self.bpfi, "ball": 2 * self.bsf}
        if fault not in orders:
            raise ValueError(f"fault must be one of {', '.join(orders)}, but is {fault!r}.")
        return orders[fault]


# Makers differ in the balls that they fit under one number; where they do, give the geometry.
BEARINGS = {
    "6203": FaultOrders(3.0530, 4.9469, 1.9937, 0.3817),  # CWRU's fan end
    "6205": FaultOrders(3.5848, 5.4152, 2.3568, 0.39828),  # CWRU's drive end
    "pronostia": FaultOrders.from_geometry(balls=13, ball_diameter=3.5, pitch_diameter=25.6),
}
