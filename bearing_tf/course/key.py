"""The answer to each exercise, and the usual slips. `solutions.md` must arrive at the same."""

import math
from typing import Any, NamedTuple

import numpy as np


class Number(NamedTuple):
    """An `int` is a count, and must be exact. A `share` may be given in percent."""

    value: float
    hint: str
    slips: dict[float, str]
    share: bool = False


class Word(NamedTuple):
    """The answer must hold `word`, and none of the `slips`."""

    word: str
    hint: str
    slips: dict[str, str]


class Code(NamedTuple):
    """`cases` pairs arguments with results. `slips` pairs wrong results of the first with hints."""

    name: str
    cases: list[tuple[tuple, Any]]
    hint: str
    slips: list[tuple[Any, str]]


def _floats(*values: Any) -> np.ndarray:
    return np.array(values, float)


KEY: dict[str, Number | Word | Code] = {
    "primer.1": Number(
        -math.log(0.2),
        "Only the probability of the true class counts.",
        {
            math.log(0.2): "A loss is positive: mind the minus.",
            0.699: "Use the natural logarithm.",
            0.357: "That is the class that the network prefers, not the true one.",
        },
    ),
    "primer.2": Code(
        "softmax",
        [((_floats(1, 2, 3),), [0.090, 0.245, 0.665]), ((_floats(-1, -1),), [0.5, 0.5])],
        "Take `np.exp` of each score, then divide by their sum.",
        [
            ([1 / 6, 2 / 6, 3 / 6], "Take the exponential first."),
            ([2.718, 7.389, 20.086], "They must add up to 1."),
        ],
    ),
    "00.1": Number(
        0.7,
        "It is the time left, over the whole time from onset to failure.",
        {
            0.3: "That is the share used up, not the share left.",
            0.194: "Count from the onset, not from 0 s.",
            483: "Those are the seconds left; the relative RUL is a share.",
        },
        share=True,
    ),
    "00.2": Code(
        "mse",
        [((_floats(1, 0.5, 0.2), _floats(0.5, 1, 0)), 0.18), ((_floats(0, 0), _floats(0, 1)), 0.5)],
        "Subtract, square, and take the mean.",
        [
            (0.54, "That is the sum; take the mean."),
            (0.4, "Square the errors."),
            (0.4243, "Leave out the square root."),
            (0.0044, "Square each error before the mean."),
        ],
    ),
    "01.1": Number(
        154.31,
        "Multiply strikes a turn by turns a second.",
        {
            9258.7: "That is for a minute.",
            5.611: "That is for one turn of the shaft.",
            203.19: "That is the inner race.",
        },
    ),
    "01.2": Number(
        158 / 6687,
        "Add up the four sources' degrading snapshots, and divide by all of theirs.",
        {
            158: "That is the count; divide by all the snapshots.",
            1 - 158 / 6687: "That is the healthy share.",
            243 / 9230: "Leave out the two targets.",
        },
        share=True,
    ),
    "01.3": Code(
        "my_rms",
        [((_floats(13, 7, 11, 9),), 2.236), ((_floats(2, -2),), 2.0)],
        "Subtract the mean, square, take the mean, then the root.",
        [
            (10.247, "The sensor's offset is still in it: subtract the mean."),
            (5.0, "Take the square root last."),
            (2.0, "That is the mean size; square before the mean."),
        ],
    ),
    "02.1": Number(
        2 / 9,
        "Put the three times into eq. 7.",
        {
            7 / 9: "That is the share used up; the label is 1 less that.",
            0.0115: "Count from the onset, not from 0 s.",
        },
        share=True,
    ),
    "02.2": Code(
        "first_lasting",
        [((np.array([0, 1, 0, 1, 1, 0, 1, 1, 1, 1]), 3), 6), ((np.array([0, 1, 0, 1, 1]), 2), 3)],
        "For each start, look at the slice `flags[start : start + length]`. Do not skip the last start.",
        [
            (1, "That one is a spike: it does not last."),
            (8, "Give the start of the stretch, not its end."),
            (7, "Count from 0."),
        ],
    ),
    "03.1": Number(
        2 - 2 / math.e,
        "Write out the three averages. Each has a single pair.",
        {
            2 - 1 / math.e: "The term across counts twice.",
            1 / math.e: "That is the kernel alone.",
            -2 / math.e: "Each point is also compared with itself.",
            1.1244: "The question asks for the square.",
        },
    ),
    "03.2": Code(
        "laplacian",
        [((_floats(0, 0), _floats(3, 4), 10), 0.6065), ((_floats(1, 2), _floats(1, 2), 1), 1.0)],
        "`np.linalg.norm(x - y)` is the distance.",
        [
            (0.0821, "That is the Gaussian kernel; do not square the distance."),
            (1.6487, "Mind the minus."),
            (0.4966, "Use the straight-line distance."),
        ],
    ),
    "04.1": Number(
        0.012335,
        "Only 32 snapshots have an error, but the mean is over all 906.",
        {
            0.3491: "That is the mean over the degradation stage alone.",
            0.01821: "Square the errors.",
            0.0353: "The errors grow from 1/32 to 1.",
        },
    ),
    "04.2": Code(
        "classification_term",
        [
            ((_floats(1, 0.5, 0), _floats(0.2, 0.9, 0.5)), 0.3406),
            ((_floats(1, 1), _floats(0.5, 0.5)), 0.6931),
        ],
        "`np.where(rul < 1, fault, 1 - fault)` is the probability given to the truth.",
        [
            (-0.3406, "Mind the minus."),
            (1.0217, "That is the sum; take the mean."),
            (1.535, "A bearing is faulty where its RUL is below 1."),
        ],
    ),
    "05.1": Number(
        6,
        "Compare the two columns of `medians`, row by row.",
        {7: "Lower is better.", 8: "Lower is better, and the row `mean` is no bearing."},
    ),
    "05.2": Code(
        "by_rank",
        [((_floats(2, 5, 3, 4),), [0.75, 0, 0.5, 0.25]), ((_floats(9, 1),), [0, 0.5])],
        "`scipy.stats.rankdata` gives each value its place, from 1.",
        [
            ([0.25, 1, 0.5, 0.75], "The loudest has the least life left."),
            ([1, 0.25, 0.75, 0.5], "Count the places from 1."),
            ([0.75, 0.25, 0, 0.5], "One `argsort` gives the order, not each value's place."),
        ],
    ),
    "06.1": Number(
        6.6,
        "Work out the two sums of eq. 7 apart.",
        {
            6.2: "The first sum takes absolute values.",
            12.85: "The second term has λ / 2.",
            9.75: "The first term has (1 − λ) / 10.",
        },
    ),
    "06.2": Code(
        "batch_norm",
        [
            ((_floats([1, 10], [3, 30]),), [[-1, -1], [1, 1]]),
            ((_floats([0], [0], [3]),), [[-0.707], [-0.707], [1.414]]),
        ],
        "Use `z.mean(axis=0)` and `z.std(axis=0)`.",
        [
            ([[-1, 1], [-1, 1]], "Measure down the batch, `axis=0`, not along each example."),
            ([[-1, -0.1], [1, 0.1]], "Divide by the standard deviation, not the variance."),
        ],
    ),
    "07.1": Number(
        330,
        "Only the last layer can change. It joins 32 numbers to 10 classes.",
        {320: "Each class has a bias too.", 2: "Those are two arrays; count the numbers in them."},
    ),
    "07.2": Code(
        "mean_gap",
        [
            ((_floats([0, 0], [2, 2]), _floats([4, 5], [4, 5])), 25.0),
            ((_floats([1], [3]), _floats([2])), 0.0),
        ],
        "`ops.mean(source, axis=0)` is the mean example.",
        [
            (5.0, "Leave the distance squared."),
            (12.5, "Sum over the features."),
            (12.25, "Take the means with `axis=0`."),
        ],
    ),
    "08.1": Number(
        25 / 27,
        "Take the mean of nine accuracies, one for each bearing.",
        {
            8 / 9: "A guess is right one time in three.",
            17 / 18: "There are three classes to guess from.",
        },
        share=True,
    ),
    "08.2": Code(
        "split",
        [
            ((np.array([*"ABCABC"]), ["B"]), ([0, 2, 3, 5], [1, 4])),
            ((np.array([*"AABC"]), ["A", "C"]), ([2], [0, 1, 3])),
        ],
        "`np.isin` marks the held-out rows, and `np.flatnonzero` turns marks into row numbers.",
        [
            (([1, 4], [0, 2, 3, 5]), "The training rows come first."),
            (([0, 1, 2, 3, 4, 5], [1, 4]), "That leaks: the test rows are trained on too."),
        ],
    ),
    "09.1": Number(
        1 / 16,
        "For a prediction that is too long, the score halves every 5%.",
        {
            0.5: "The score is not symmetric: too long is punished harder.",
            0.0992: "The error is a share of the true 100 s.",
        },
        share=True,
    ),
    "09.2": Code(
        "cusum",
        [((_floats(0, 5, 1, -9, 4), 2), [0, 3, 2, 0, 2]), ((_floats(3, 3), 1), [2, 4])],
        "In a loop, `total = max(0, total + value - slack)`; keep every total.",
        [
            ([-2, 1, 0, -11, -9], "The sum never falls below 0."),
            ([0, 3, 0, 0, 2], "Carry the sum from one snapshot to the next."),
            ([0, 1, 0, 0, 0], "Floor the sum at every step, not once at the end."),
            ([0, 5, 6, 0, 4], "Subtract the slack."),
        ],
    ),
    "10.1": Number(
        5.0,
        "How many turns are there in a second?",
        {
            1 / 12: "That is in minutes.",
            0.2: "That is one turn.",
            12: "Divide the turns by the speed.",
        },
    ),
    "10.2": Word(
        "outer",
        'Divide 89.6 Hz by the turns a second, and compare with `BEARINGS["6205"]`.',
        {
            "inner": "The inner race would be struck 5.4 times a turn.",
            "ball": "A ball would strike 4.7 times a turn.",
            "healthy": "Three harmonics of a frequency that is no multiple of the shaft's are not health.",
        },
    ),
    "10.3": Code(
        "to_orders",
        [((_floats(50, 100), 1500), [2, 4]), ((_floats(30), 600), [3])],
        "An order is a frequency over the shaft's frequency.",
        [
            ([1 / 30, 2 / 30], "The speed is in turns a minute, and hertz are per second."),
            ([1250, 2500], "Divide by the shaft's frequency."),
        ],
    ),
    "11.1": Number(
        35.85,
        "The order is 3.585, whatever the speed.",
        {
            107.4: "That is at CWRU's speed.",
            2151: "That is for a minute.",
            54.15: "That is the inner race.",
        },
    ),
    "11.2": Code(
        "decide",
        [
            ((_floats(0.5, 0.3, 0.2), ["healthy", "inner", "outer"], 0.7), "unsure"),
            ((_floats(0.1, 0.9), ["healthy", "inner"], 0.7), "inner"),
        ],
        "`np.argmax` gives the place of the likeliest class; return that class's name.",
        [("healthy", "Doubt is never `healthy`: the likeliest class is below the threshold.")],
    ),
    "12.1": Number(
        13,
        "What is it that you hope the result will carry over to?",
        {
            65: "Another seed is not another bearing.",
            5: "Seeds show how steady the training is, not how general.",
        },
    ),
    "12.2": Code(
        "standard_error",
        [
            ((_floats(10, 20, 30, 40), _floats(9, 18, 27, 34)), 1.0801),
            ((_floats(1, 5), _floats(0, 4)), 0.0),
        ],
        "Take the differences first, then `np.std(..., ddof=1)` over the root of their count.",
        [
            (0.9354, "Use `ddof=1`."),
            (2.1602, "Divide by the root of the count."),
            (8.438, "Pair them: subtract first."),
        ],
    ),
}
