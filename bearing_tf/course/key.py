"""The answer to each exercise, and the usual slips. `solutions.md` must arrive at the same."""

import math
from typing import NamedTuple

from bearing_tf.course.code_key import CODE, Code


class Number(NamedTuple):
    """An `int` is a count, and must be exact. A `share` may be given in percent.

    `also` holds what a sound approximation gives, which is right too.
    """

    value: float
    hint: str
    slips: dict[float, str]
    share: bool = False
    also: tuple[float, ...] = ()


class Choice(NamedTuple):
    """The letter of the `right` answer, and a hint for each of the others."""

    right: str
    slips: dict[str, str]


_ANSWERS: dict[str, Number | Choice] = {
    "primer.1": Number(
        -math.log(0.2),
        "Only the probability of the true class counts.",
        {
            math.log(0.2): "A loss is positive: mind the minus.",
            0.699: "Use the natural logarithm.",
            0.357: "That is the class that the network prefers, not the true one.",
        },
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
    "01.1": Number(
        154.31,
        "Multiply the impacts per revolution by the revolutions per second.",
        {
            9258.7: "That is for a minute.",
            5.611: "That is for one revolution of the shaft.",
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
    "02.1": Number(
        2 / 9,
        "Put the three times into eq. 7.",
        {
            7 / 9: "That is the share used up; the label is 1 minus that.",
            0.0115: "Count from the onset, not from 0 s.",
        },
        share=True,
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
    "04.1": Number(
        0.012335,
        "Only 32 snapshots have an error, but the mean is over all 906.",
        {
            0.3491: "That is the mean over the degradation stage alone.",
            0.01821: "Square the errors.",
            0.0353: "The errors grow from 1/32 to 1.",
        },
        also=(32 / 906 / 3,),  # a straight line from 0 to 1 has a mean square of 1/3
    ),
    "05.1": Number(
        6,
        "Compare the two columns of `medians`, row by row.",
        {7: "Lower is better.", 8: "Lower is better, and the row `mean` is no bearing."},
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
    "07.1": Number(
        330,
        "Only the last layer can change. It joins 32 numbers to 10 classes.",
        {320: "Each class has a bias too.", 2: "Those are two arrays; count the numbers in them."},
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
    "09.1": Number(
        1 / 16,
        "For a prediction that is too long, the score halves every 5%.",
        {
            0.5: "The score is not symmetric: too long is punished harder.",
            0.0992: "The error is a share of the true 100 s.",
        },
        share=True,
    ),
    "10.1": Number(
        5.0,
        "How many revolutions are there in a second?",
        {
            1 / 12: "That is in minutes.",
            0.2: "That is the time of one revolution.",
            12: "Divide the revolutions by the speed.",
        },
    ),
    "10.2": Choice(
        "b",
        {
            "a": "The inner race would be struck 5.4 times per revolution.",
            "c": "A defect on a ball would strike 4.7 times per revolution.",
            "d": "Divide 89.6 Hz by the revolutions per second. Is the result a whole number?",
        },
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
    "12.1": Number(
        13,
        "What is it that you hope the result will carry over to?",
        {
            65: "Another seed is not another bearing.",
            5: "Seeds show how steady the training is, not how general.",
        },
    ),
}
KEY: dict[str, Number | Choice | Code] = dict(sorted((_ANSWERS | CODE).items()))
