"""How each exercise is marked. `answers.toml` holds the numbers and choices, and explains their fields."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bearing_tf.course.code_key import CODE, Code


class Number(NamedTuple):
    """An exercise that asks for a number."""

    value: float
    hint: str
    slips: dict[str, str]
    share: bool = False
    also: Sequence[float] = ()


class Choice(NamedTuple):
    """The letter of the `right` answer, and a hint for each of the others."""

    right: str
    slips: dict[str, str]


_WRITTEN = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
_ANSWERS = {
    name: (Choice if "right" in each else Number)(**each) for name, each in _WRITTEN.items()
}
KEY: dict[str, Number | Choice | Code] = dict(sorted({**_ANSWERS, **CODE}.items()))
