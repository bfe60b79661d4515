"""Check a student's answer, give a hint, or show the worked solution."""

import re
import sys
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from bearing_tf.course.claims import under_nbval
from bearing_tf.course.code_key import Code
from bearing_tf.course.code_marking import RIGHT, mark_code
from bearing_tf.course.key import KEY, Choice, Number


def check(answer: Any, exercise: str) -> None:
    """Say whether an answer is right, or else give a hint. It never raises for a wrong one.

    Under nbval, the worked solution is run among the notebook's variables, and must be right.

    Args:
        answer: A number, text such as `"2.4%"`, the letter of a choice, or the student's function.
        exercise: Its number, such as `"04.1"`.
    """
    if under_nbval():
        worked = mark(run_solution(exercise, sys._getframe(1).f_globals), exercise)
        if worked != RIGHT:
            raise AssertionError(f"The solution of {exercise} is wrong: {worked}")
    said = mark(answer, exercise)
    print(
        said if said == RIGHT else f'{said}\nTo see it worked, run course.solution("{exercise}").'
    )


def solution(exercise: str) -> None:
    """Show an exercise's worked solution."""
    from IPython.display import Markdown, display

    display(Markdown(_worked(exercise)))


def run_solution(exercise: str, variables: dict[str, Any]) -> Any:
    """The `answer` that the worked solution arrives at. The variables are left as they were."""
    scope = dict(variables)
    exec(_worked(exercise).split("```")[1].removeprefix("python"), scope)
    return scope[getattr(KEY[exercise], "name", "answer")]


def _worked(exercise: str) -> str:
    if exercise not in KEY:
        raise ValueError(
            f'There is no exercise {exercise!r}; give its number as text, like "04.1".'
        )
    text = Path(__file__).with_name("solutions.md").read_text(encoding="utf-8")
    return text.partition(f"## {exercise}\n")[2].partition("\n## ")[0]


def mark(answer: Any, exercise: str) -> str:
    """`RIGHT`, or what to tell the student."""
    key = KEY[exercise]
    if answer is None or answer is Ellipsis:
        return "Not answered yet: replace None, and run this cell again."
    if isinstance(key, Code):
        return mark_code(answer, key, run_solution(exercise, _modules(key)))
    if isinstance(key, Choice):
        letter = str(answer).lower().strip("(). ")
        if letter == key.right:
            return RIGHT
        if letter in key.slips:
            return f"Not yet. {key.slips[letter]}"
        return 'Answer with the letter of one choice, in quotes, such as "a".'
    return _mark_number(answer, key)


def _mark_number(answer: Any, key: Number) -> str:
    try:
        readings = _readings(answer, key.share)
    except ValueError, TypeError, ArithmeticError:
        return 'This needs one number, such as 0.25, "25%" or "1/4".'

    def matches(value: float, exactly: bool) -> bool:
        rooms = (1e-9 if exactly else max(room, 1e-3 * abs(value)) for _, room in readings)
        return any(abs(a - value) <= room for (a, _), room in zip(readings, rooms, strict=True))

    if any(matches(each, isinstance(each, int)) for each in (key.value, *key.also)):
        return RIGHT
    for value, hint in key.slips.items():
        if matches(float(value), False):
            return f"Not yet. {hint}"
    if not isinstance(key.value, int) and float(f"{key.value:.1g}") in dict(readings):
        return "Close. Give at least two significant digits."
    return f"Not yet. {key.hint}"


def _readings(answer: Any, share: bool) -> list[tuple[float, float]]:
    """What the answer may mean, each with the error that its rounding allows."""
    text = str(answer if isinstance(answer, str) else float(np.asarray(answer).item())).strip()
    found = re.fullmatch(r"([-+]?[\d.,/]+(?:e[-+]?\d+)?)\s*(%|[a-z ]*)", text.lower())
    if not found:
        raise ValueError(text)
    digits = found[1].replace(",", ".")
    if "/" in digits:
        value, room = float(Fraction(digits)), 0.0
    else:
        written = Decimal(digits).normalize()
        # An answer counts as rounded to two digits or more.
        last_place = min(int(written.as_tuple().exponent), written.adjusted() - 1)
        value, room = float(written), 0.5001 * 10.0**last_place if written else 0.0
    if found[2].startswith(("%", "per")):
        return [(value / 100, room / 100)]
    return [(value, room)] + [(value / 100, room / 100)] * (share and value > 1)


def _modules(key: Code) -> dict[str, Any]:
    """What the worked solutions use. A notebook must import the same, for its student."""
    return {"np": np, "scipy": scipy} | (
        {"ops": import_module("keras").ops} if key.in_training else {}
    )
