"""What a notebook says of a result that it has just computed."""

import os

on_stand_ins = False  # set by `start`


def under_nbval() -> bool:
    """Whether pytest started this kernel to check a notebook. It names the test that it is in."""
    return ".ipynb::" in os.environ.get("PYTEST_CURRENT_TEST", "")


def claim(holds: object, sentence: str, *, real_only: bool = False) -> None:
    """State a finding, or say calmly that this run differs. Under nbval, that fails the run.

    Args:
        holds: Whether it is true of this run.
        sentence: The finding.
        real_only: The simulated stand-ins need not show it.
    """
    if holds:
        print(f"✓ {sentence}")
    elif under_nbval() and not (real_only and on_stand_ins):
        raise AssertionError(f"This no longer holds: {sentence}")
    else:
        print(
            "This run differs from the text, as other settings or data can. The text expects:\n"
            f"  {sentence}"
        )
