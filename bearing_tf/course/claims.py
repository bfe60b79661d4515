"""What a notebook says of a result that it has just computed."""

import os
from typing import SupportsFloat

type Bound = SupportsFloat | tuple[str, SupportsFloat]

on_stand_ins = False  # set by `start`
on_default_settings = True  # set by `check_settings`


def under_nbval() -> bool:
    """Whether pytest started this kernel to check a notebook. It names the test that it is in."""
    return ".ipynb::" in os.environ.get("PYTEST_CURRENT_TEST", "")


def claim(
    what: str,
    value: SupportsFloat,
    *,
    below: Bound | None = None,
    above: Bound | None = None,
    unit: str = "",
) -> None:
    """Print a result, and compare it with what the text says of it.

    The sentence is made from the numbers that are compared, so the two cannot disagree. The text
    describes the default settings on the real recordings. Only there is a fixed number compared, a
    tick shown, or a false claim an error under nbval.

    Args:
        what: The subject of the sentence, such as `The TR-CNN's error`.
        value: What this run gave.
        below, above: Give one. It is a fixed number, or another result of this run with its name,
            such as `("the plain CNN's", 0.046)`.
        unit: Of both numbers. `%` shows shares from 0 to 1 as percentages.

    Example:
        >>> from bearing_tf.course import claim
        >>> claim("The accuracy", 0.982, above=0.95, unit="%")
        ✓ The accuracy is 98.2%, which is above 95%.
    """
    bound = above if below is None else below
    if bound is None or (below is not None and above is not None):
        raise TypeError("Give either `below` or `above`.")
    name, limit = bound if isinstance(bound, tuple) else ("", bound)
    found, limit = float(value), float(limit)
    relation = "below" if found < limit else "above" if found > limit else "equal to"
    digits = next((n for n in range(3, 9) if f"{found:.{n}g}" != f"{limit:.{n}g}"), 3)
    result, other = f"{what} is {_shown(found, unit, digits)}", _shown(limit, unit, digits)
    compared = f"{result}, which is {relation} {f'{name}, {other}' if name else other}."
    if found != found or limit != limit:  # NaN lies on neither side
        relation, compared = "", f"{result}, which cannot be compared with {name or other}."

    expected = "above" if below is None else "below"
    if on_stand_ins or not on_default_settings:
        print(compared if name else f"{result}.")
    elif relation == expected:
        print(f"✓ {compared}")
    elif under_nbval():
        raise AssertionError(f"{compared} The text says {expected}.")
    else:
        print(
            f"{compared} The text expects it to be {expected}, so this run differs from the text."
        )


def _shown(number: float, unit: str, digits: int) -> str:
    number *= 100 if unit == "%" else 1
    text = f"{number:,.0f}" if abs(number) >= 10**digits else f"{number:.{digits}g}"
    return f"{text}{unit}" if unit in ("", "%") else f"{text} {unit}"
