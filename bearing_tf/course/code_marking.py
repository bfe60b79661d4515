"""Compare a student's function with the worked solution, on seeded random inputs."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from bearing_tf.course.code_key import Code

RIGHT = "Right."
TRIALS = 30


def mark_code(function: Any, key: Code, solution: Callable) -> str:
    """`RIGHT`; or the first input that goes wrong, with the expected and the found result."""
    if not callable(function):
        return f"Give the function itself, `{key.name}`, with no brackets after it."
    rng = np.random.default_rng(0)
    inputs = [key.inputs(rng) for _ in range(TRIALS)]
    results = [_attempt(function, each) for each in inputs]
    if all(result is None for result in results):
        return "Not answered yet: make the function return its result, and run this cell again."

    def does_the_same(slip: Callable) -> bool:
        return all(
            _same(got, slip(*given), key) for given, got in zip(inputs, results, strict=True)
        )

    for arguments, result in zip(inputs, results, strict=True):
        if not _same(result, expected := solution(*arguments), key):
            slips = (hint for hint, slip in key.slips.items() if does_the_same(slip))
            return (
                f"Not yet. {next(slips, key.hint)}\n"
                f"  input:    {key.name}({', '.join(map(_shown, arguments))})\n"
                f"  expected: {_shown(expected)}\n"
                f"  found:    {_shown(result)}"
            )
    return _mark_in_training(function) if key.in_training else RIGHT


def _attempt(function: Callable, arguments: tuple) -> Any:
    try:
        return function(*copy.deepcopy(arguments))
    except Exception as error:  # whatever a student's code raises is a result to show
        return error


def _mark_in_training(loss: Callable) -> str:
    """Keras calls a loss on tensors that hold no numbers yet, so NumPy cannot compute with them."""
    import keras

    from bearing_tf.layers import DomainAdaptation

    inputs = keras.Input((2,))
    features = keras.layers.Dense(2)(inputs)
    outputs = {"features": features, "predictions": keras.layers.Softmax()(features)}

    def train() -> None:
        trainer = DomainAdaptation(keras.Model(inputs, outputs), loss)
        trainer.compile("sgd")
        trainer.fit((np.eye(2), np.ones((2, 2))), np.arange(2), verbose=0)

    if isinstance(error := _attempt(train, ()), Exception):
        return (
            "Not yet. The numbers are right, but the function fails inside a training, with "
            f"{type(error).__name__}. There it is given Keras tensors, so write every step with `ops`, "
            "such as `ops.mean(source, axis=0)`, and none with NumPy."
        )
    return RIGHT


def _same(result: Any, expected: Any, key: Code) -> bool:
    try:
        return _equal(key.tidy(result), key.tidy(expected))
    except ValueError, TypeError:
        return False


def _equal(result: Any, expected: Any) -> bool:
    if isinstance(expected, tuple):
        return all(map(_equal, result, expected, strict=True))
    if expected is None or isinstance(expected, str):
        return bool(result == expected)
    values, expected = np.asarray(result, float), np.asarray(expected, float)
    return values.shape == expected.shape and np.allclose(values, expected, rtol=1e-3, atol=1e-3)


def _shown(value: Any) -> str:
    if isinstance(value, Exception):
        return f"it stopped with {type(value).__name__}: {value}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if hasattr(value, "__array__") or isinstance(value, float):
        array = np.asarray(value)
        return repr((array.astype(float).round(4) if array.dtype.kind == "f" else array).tolist())
    return repr(value)
