"""How each coding exercise is checked: its random inputs, and the usual slips.

The expected result is whatever the worked solution in `solutions.md` gives for those inputs.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator


class Code(NamedTuple):
    """An exercise that asks for a function.

    Attributes:
        name: What the function is called.
        inputs: Draws its arguments. They are few and round, so that a student can check by hand.
        hint: For a wrong result that is none of the slips.
        slips: Functions that are wrong in a usual way, each under its own hint.
        tidy: Removes from a result what the exercise leaves open, such as an order.
        in_training: The function is a loss, and so must also run inside Keras's `fit`.
    """

    name: str
    inputs: Callable[[Generator], tuple]
    hint: str
    slips: dict[str, Callable]
    tidy: Callable[[Any], Any] = lambda result: result
    in_training: bool = False


def _values(rng: Generator, low: float, high: float, *shape: int) -> np.ndarray:
    """With one decimal; by default three to five of them."""
    return rng.uniform(low, high, shape or rng.integers(3, 6)).round(1)


def _pair(rng: Generator, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    first = _values(rng, low, high)
    return first, _values(rng, low, high, len(first))


def _flags(rng: Generator) -> tuple[np.ndarray, int]:
    """Shorter stretches of ones, then one that is long enough. It may end the array."""
    length = int(rng.integers(2, 5))
    stretches = [[1] * rng.integers(length) + [0] for _ in range(rng.integers(4))]
    endings: list[list[int]] = [[], [], [1, 1], [0], [0] + [1] * length]
    ending = endings[rng.integers(len(endings))]
    return np.concatenate([*stretches, [1] * length + ending]), length


def _labels_and_probabilities(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    return rng.permutation([1, 1, 0, *_values(rng, 0.1, 0.9, 2)]), _values(rng, 0.1, 0.9, 5)


def _bearings(rng: Generator) -> tuple[np.ndarray, list[str]]:
    return rng.permutation([*"AABBCD"]), rng.permutation([*"ABCD"])[: rng.integers(1, 3)].tolist()


def _decision(rng: Generator) -> tuple[np.ndarray, list[str], float]:
    top = int(rng.integers(5, 10))
    probabilities = rng.permutation([top, 9.5 - top, 0.5]) / 10
    classes = rng.permutation(["healthy", "inner", "outer"]).tolist()
    return probabilities, classes, float(rng.choice([0.55, 0.65, 0.85]))


def _truth(rul: np.ndarray, fault: np.ndarray) -> np.ndarray:
    return np.where(rul < 1, fault, 1 - fault)


def _places(levels: np.ndarray) -> np.ndarray:
    return levels.argsort().argsort()


def _first(flags: np.ndarray, length: int, starts: int) -> int | None:
    return next((at for at in range(starts) if flags[at : at + length].sum() == length), None)


def _rows(bearings: np.ndarray, held_out: list[str], invert: bool = False) -> np.ndarray:
    return np.flatnonzero(np.isin(bearings, held_out, invert=invert))


CODE: dict[str, Code] = {
    "primer.2": Code(
        "softmax",
        lambda rng: (_values(rng, -2, 3),),
        "Take `np.exp` of each score, then divide by their sum.",
        {
            "Take the exponential first.": lambda z: z / z.sum(),
            "The probabilities must add up to 1.": np.exp,
            "That is the sigmoid of each score by itself.": lambda z: 1 / (1 + np.exp(-z)),
        },
    ),
    "00.2": Code(
        "mse",
        lambda rng: _pair(rng, 0, 1),
        "Subtract, square, and take the mean.",
        {
            "That is the sum; take the mean.": lambda a, b: np.sum((a - b) ** 2),
            "Square the errors.": lambda a, b: np.abs(a - b).mean(),
            "Leave out the square root.": lambda a, b: np.mean((a - b) ** 2) ** 0.5,
            "Square each error before you take the mean.": lambda a, b: np.mean(a - b) ** 2,
        },
    ),
    "01.3": Code(
        "my_rms",
        lambda rng: (_values(rng, 5, 15),),
        "Subtract the mean, square, take the mean, and then take the root.",
        {
            "The sensor's offset is still in it: subtract the mean.": lambda x: (
                np.mean(x**2) ** 0.5
            ),
            "Take the square root last.": np.var,
            "Square the values before you take the mean.": lambda x: np.abs(x - x.mean()).mean(),
        },
    ),
    "02.2": Code(
        "first_lasting",
        _flags,
        "For each start, look at the slice `flags[start : start + length]`.",
        {
            "You skip the last start that fits.": lambda f, n: _first(f, n, len(f) - n),
            "That stretch of ones is too short.": lambda f, n: f.argmax(),
            "Give the start of the stretch, counted from 0.": lambda f, n: np.add(
                _first(f, n, len(f)) or 0, 1
            ),
        },
    ),
    "03.2": Code(
        "laplacian",
        lambda rng: (*_pair(rng, -2, 2), int(rng.integers(2, 9))),
        "`np.linalg.norm(x - y)` is the distance.",
        {
            "Do not square the distance.": lambda x, y, w: np.exp(-np.sum((x - y) ** 2) / w),
            "The exponent has a minus.": lambda x, y, w: np.exp(np.linalg.norm(x - y) / w),
            "Use the straight-line distance.": lambda x, y, w: np.exp(-np.abs(x - y).sum() / w),
        },
    ),
    "04.2": Code(
        "classification_term",
        _labels_and_probabilities,
        "`np.where(rul < 1, fault, 1 - fault)` is the probability given to the true class.",
        {
            "The cross-entropy has a minus.": lambda r, f: np.log(_truth(r, f)).mean(),
            "That is the sum; take the mean.": lambda r, f: -np.log(_truth(r, f)).sum(),
            "A bearing is faulty where its RUL is below 1.": lambda r, f: (
                -np.log(1 - _truth(r, f)).mean()
            ),
        },
    ),
    "05.2": Code(
        "by_rank",
        lambda rng: (rng.permutation(np.arange(1.0, 10))[: rng.integers(4, 7)],),
        "`scipy.stats.rankdata` gives each value its place, from 1.",
        {
            "The highest level has the least life left.": lambda x: (_places(x) + 1) / len(x),
            "Count the places from 1.": lambda x: 1 - _places(x) / len(x),
            "`argsort` gives the order, not each value's place.": lambda x: (
                1 - (x.argsort() + 1) / len(x)
            ),
        },
    ),
    "06.2": Code(
        "batch_norm",
        lambda rng: (rng.permutation(np.arange(0.0, 60, 3))[:6].reshape(3, 2),),
        "Use `z.mean(axis=0)` and `z.std(axis=0)`.",
        {
            "Measure each column apart, with `axis=0`.": lambda z: (z - z.mean()) / z.std(),
            "Divide by the standard deviation, not the variance.": lambda z: (
                (z - z.mean(0)) / z.var(0)
            ),
            "Subtract each column's mean first.": lambda z: z / z.std(0),
        },
    ),
    "07.2": Code(
        "mean_gap",
        lambda rng: (_values(rng, 0, 3, 2, 2), _values(rng, 2, 6, int(rng.integers(2, 4)), 2)),
        "`ops.mean(source, axis=0)` is the mean example.",
        {
            "Leave the distance squared.": lambda s, t: np.linalg.norm(s.mean(0) - t.mean(0)),
            "Sum over the features.": lambda s, t: np.mean((s.mean(0) - t.mean(0)) ** 2),
            "Take the means with `axis=0`.": lambda s, t: (s.mean() - t.mean()) ** 2,
        },
        in_training=True,
    ),
    "08.2": Code(
        "split",
        _bearings,
        "`np.isin` marks the held-out rows, and `np.flatnonzero` turns the marks into row numbers.",
        {
            "The training rows come first.": lambda b, h: (_rows(b, h), _rows(b, h, True)),
            "That leaks: the test rows are trained on too.": lambda b, h: (
                range(len(b)),
                _rows(b, h),
            ),
            "Hold out every bearing in the list.": lambda b, h: (
                _rows(b, h[:1], True),
                _rows(b, h[:1]),
            ),
        },
        tidy=lambda parts: tuple(map(np.sort, parts)),
    ),
    "09.2": Code(
        "cusum",
        lambda rng: (rng.integers(-6, 8, 6).astype(float), int(rng.integers(1, 4))),
        "In a loop, set `total = max(0, total + value - allowance)`, and keep every total.",
        {
            "The sum never falls below 0.": lambda z, k: np.cumsum(z - k),
            "Carry the sum from one snapshot to the next.": lambda z, k: (z - k).clip(0),
            "Stop the sum at 0 in every step, not once at the end.": lambda z, k: np.cumsum(
                z - k
            ).clip(0),
        },
    ),
    "10.3": Code(
        "to_orders",
        lambda rng: (_values(rng, 20, 300), int(rng.integers(61, 360)) * 10),
        "An order is a frequency divided by the shaft's frequency.",
        {
            "The speed is per minute, and hertz are per second.": lambda hz, rpm: hz / rpm,
            "Divide by the shaft's frequency.": lambda hz, rpm: hz * rpm / 60,
            "An order need not be whole: divide with `/`.": lambda hz, rpm: hz // (rpm / 60),
        },
    ),
    "11.2": Code(
        "decide",
        _decision,
        "`np.argmax` gives the place of the likeliest class; return that class's name.",
        {
            "Below the threshold, the answer is `unsure`.": lambda p, c, t: c[p.argmax()],
            "The likeliest class can be in any place.": lambda p, c, t: (
                c[-1] if p.max() > t else "unsure"
            ),
            "Return the name of the class, not its place.": lambda p, c, t: (
                p.argmax() if p.max() > t else "unsure"
            ),
        },
    ),
    "12.2": Code(
        "standard_error",
        lambda rng: _pair(rng, 0, 9),
        "Take the differences first. Then divide `np.std(..., ddof=1)` by the root of their count.",
        {
            "Use `ddof=1`.": lambda a, b: np.std(a - b) / len(a) ** 0.5,
            "Divide by the root of the count.": lambda a, b: np.std(a - b, ddof=1),
            "Keep the signs of the differences.": lambda a, b: (
                np.std(abs(a - b), ddof=1) / len(a) ** 0.5
            ),
        },
    ),
}
