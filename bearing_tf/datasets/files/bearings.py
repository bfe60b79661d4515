"""A bearing's fault orders: from numbers as typed, or by its designation in a table."""

import re
from functools import lru_cache
from pathlib import Path
from textwrap import shorten

from bearing_tf.datasets.files.sheets import numbers_in, read_sheet
from bearing_tf.signals import BEARINGS, FaultOrders

BEARING_HEADING = r"(bearing_)?(number|no|type|model|designation|code)|part_(number|no)"
_MAKER = re.compile(r"^(skf|fag|ina|nsk|ntn|koyo|nachi|snr|timken|zkl|nke) ")
_GEOMETRY = {
    "balls": r"(number_of_|no_of_|n_)?(balls?|rollers?|(rolling_)?elements?)(_count)?",
    "ball_diameter": r"(ball|roller|element)_dia(meter)?(_mm)?",
    "pitch_diameter": r"pitch_dia(meter)?(_mm)?",
    "contact_angle": r"((contact_?)?angle|alpha|α)(_(α|deg\w*))*",
}
_ORDERS = {name: rf"{name}_(orders?|x|x_rpm)" for name in FaultOrders._fields}


def orders_from(orders: str | None, geometry: str | None) -> FaultOrders:
    """From four orders if they are given, or else from a ball count, two diameters and any angle."""
    if not orders:
        balls, *sizes = numbers_in("geometry", geometry or "", 3, 4)
        return FaultOrders.from_geometry(round(balls), *sizes)
    found = FaultOrders(*numbers_in("orders", orders, 4))
    if not (0 < found.ftf < 1 < found.bpfo < found.bpfi < 60 and found.bsf > 0):
        raise ValueError(f"BPFO,BPFI,BSF,FTF must be multiples of shaft speed, not {orders}")
    return found


def orders_of(bearing: str, own: dict[str, FaultOrders]) -> FaultOrders:
    """A maker's name may go before the number, and seals after; NU6205 is a roller bearing."""
    # Where the user's table has only `SKF 6205`, `6205` must not quietly take our orders.
    known = {name: BEARINGS[name] for name in BEARINGS.keys() - " ".join(own).split()} | own
    for words in (_words(bearing), _MAKER.sub("", _words(bearing))):
        if matches := [name for name in known if f"{words} ".startswith(f"{name} ")]:
            return known[max(matches, key=len)]
    raise ValueError(
        f"bearing {bearing!r} is not one of {shorten(', '.join(sorted(known)), 100)}; give its "
        "orders or geometry from the maker's data sheet, or list it in a --bearing-table"
    )


@lru_cache(maxsize=8)
def read_bearings(path: Path, modified_ns: int) -> dict[str, FaultOrders]:
    """The orders for each designation. `modified_ns` makes an edited table be read again."""
    table: dict[str, FaultOrders] = {}
    for row in read_sheet(path, {"bearing": BEARING_HEADING} | _ORDERS | _GEOMETRY):
        orders = " ".join(row[name] for name in _ORDERS if name in row)
        geometry = " ".join(row.get(name, "") for name in _GEOMETRY)
        try:
            if not orders and list(_GEOMETRY)[:3] - row.keys():
                raise ValueError(f"fill the columns {','.join(_ORDERS)} or {','.join(_GEOMETRY)}")
            found = orders_from(orders, geometry)
            if table.setdefault(_words(row["bearing"]), found) != found:
                raise ValueError("it is listed twice, with different values")
        except ValueError as error:
            raise ValueError(f"{path}, bearing {row['bearing']}: {error}") from None
    return table


def _words(designation: str) -> str:
    """`SKF6205-2RS` becomes `skf 6205 2 rs`."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", designation.lower()))
