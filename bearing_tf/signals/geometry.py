"""How often a rolling element meets a defect."""

import math
from typing import NamedTuple


class FaultOrders(NamedTuple):
    """A bearing's fault frequencies, in multiples of the shaft speed, with the outer race fixed.

    Attributes:
        bpfo: Balls passing one point of the outer race.
        bpfi: Balls passing one point of the inner race.
        bsf: Turns of a ball about its own axis.
        ftf: Turns of the cage.
    """

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float

    @classmethod
    def from_geometry(
        cls, balls: int, ball_diameter: float, pitch_diameter: float, contact_angle_deg: float = 0
    ) -> "FaultOrders":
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
        """Impacts in one turn of the shaft. A ball's defect strikes both races, hence twice BSF."""
        orders = {"outer": self.bpfo, "inner": self.bpfi, "ball": 2 * self.bsf}
        if fault not in orders:
            raise ValueError(f"fault must be one of {', '.join(orders)}, but is {fault!r}.")
        return orders[fault]
