"""The elastic-net BatchNorm-LSTM of doi:10.3233/JIFS-210503, and the networks it is set against."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import keras
import numpy as np
from keras import layers

from bearing_tf.diagnosis.familiarity import Known
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.splits import Cut, Windows
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.fitting import Backbone, afresh, infer, initializers, seed_keras
from bearing_tf.layers import BatchNormLSTM, ElasticNet, Facts, two_lambda_elastic_net
from bearing_tf.layers.facts import FORMAT_VERSION, facts_of

KIND = "fault classifier"

# The recurrent layer of each model. Only the paper's own is given the elastic net.
MODELS: dict[str, Any] = {
    "elastic-net-lstm": BatchNormLSTM,
    "bn-lstm": BatchNormLSTM,
    "lstm": layers.LSTM,
    "gru": layers.GRU,
    "bi-lstm": lambda units, name, **options: layers.Bidirectional(
        layers.LSTM(units, **options), name=name
    ),
}


@dataclass(frozen=True)
class Settings:
    """What is trained, and how.

    Attributes:
        model: A name in `MODELS`.
        front_end: `spectrum`, `envelope` or `raw`.
        units: Size of the hidden state.
        lam: λ of eq. 7, or the pair (λ1, λ2) of eq. 4.
        learning_rate: Where Adam's rate starts.
        epochs: Passes over the training windows.
        shifts: On raw frames, shift and flip each window at random, every time that it is shown.
        backbone: In place of the recurrent layer and its penalty: a layer or model, or a function
            that makes one, from `(batch, steps, features)` to `(batch, features)`.

    Example:
        >>> Settings("gru", "raw", epochs=30).units
        32
    """

    model: str = "elastic-net-lstm"
    front_end: str = "spectrum"
    units: int = 32
    lam: float | Sequence[float] = 0.5
    learning_rate: float = 0.01
    epochs: int = 10
    shifts: bool = True
    backbone: Backbone | None = None

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise ValueError(f"model must be one of {', '.join(MODELS)}, but is {self.model!r}.")

    def penalty(self, examples: int) -> keras.Regularizer | None:
        """The paper's loss is read as a sum over the examples, so our mean takes 1 / examples."""
        if self.model != "elastic-net-lstm" or self.backbone:
            return None
        if isinstance(self.lam, Sequence):
            return two_lambda_elastic_net(*self.lam, scale=1 / examples)
        return ElasticNet(self.lam, scale=1 / examples)


def build_classifier(
    frames: np.ndarray,
    classes: Sequence[str],
    cut: Cut | TurnCut,
    settings: Settings,
    seed: int = 0,
) -> keras.Model:
    """An untrained classifier, whose input scaling is fitted to these training frames."""
    init, penalty = initializers(seed), settings.penalty(len(frames))
    facts = {"classes": list(classes), "cut": asdict(cut), "front_end": settings.front_end}
    mean, variance = frames.mean(axis=(0, 1)).tolist(), frames.var(axis=(0, 1)).tolist()
    recurrent = MODELS[settings.model](
        settings.units,
        kernel_initializer=next(init),
        recurrent_initializer=keras.initializers.Orthogonal(seed=seed),
        kernel_regularizer=penalty,
        recurrent_regularizer=penalty,
        name="recurrent",
    )
    if settings.backbone:
        seed_keras(seed)
        recurrent = keras.Sequential([afresh(settings.backbone)], name="backbone")
    softmax = layers.Dense(
        len(classes),
        "softmax",
        kernel_initializer=next(init),
        kernel_regularizer=penalty,
        name="softmax",
    )
    inputs = keras.Input(frames.shape[1:])
    x = Facts({"kind": KIND, **facts}, name="facts")(inputs)
    x = layers.Normalization(mean=mean, variance=variance, name="scaling")(x)
    return keras.Model(inputs, softmax(recurrent(x)), name="fault_classifier")


def classes_of(model: keras.Model) -> list[str]:
    """The class names, in the order of the model's outputs.

    Args:
        model: A trained classifier.

    Example:
        >>> classes_of(classifier)
        ['healthy', 'inner']
    """
    return list(facts_of(model, KIND)["classes"])


def cut_of(model: keras.Model) -> Cut | TurnCut:
    """How windows must be cut for this model."""
    settings = facts_of(model, KIND)["cut"]
    return TurnCut(**settings) if "turns" in settings else Cut(**settings)


def known_of(model: keras.Model) -> list[Known]:
    """The recordings that the model learned from. A model of format 1 kept none."""
    rows = facts_of(model, KIND).get("known", [])
    return [Known(label, tuple(profile), verdict) for label, profile, verdict in rows]


def remember(model: keras.Model, known: Sequence[Known]) -> None:
    """Add to the recordings that the model has learned from."""
    layer = model.get_layer("facts")
    rows = dict.fromkeys([*known_of(model), *known])
    layer.facts = {**layer.facts, "known": [[a, list(b), c] for a, b, c in rows]}
    layer.format_version = FORMAT_VERSION


def frames_for(model: keras.Model, windows: Windows) -> np.ndarray:
    """The model's input for these windows."""
    if windows.cut != cut_of(model):
        raise ValueError(f"The model needs windows with {cut_of(model)}, not {windows.cut}.")
    return to_frames(windows, facts_of(model, KIND)["front_end"])


def class_numbers(model: keras.Model, windows: Windows) -> np.ndarray:
    """Each window's label, as the number of the model's output for it."""
    numbers = {name: number for number, name in enumerate(classes_of(model))}
    if unknown := set(windows.labels.tolist()) - set(numbers):
        raise ValueError(f"The model has no class {unknown.pop()!r}, only {', '.join(numbers)}.")
    return np.array([numbers[label] for label in windows.labels])


def predict_proba(model: keras.Model, windows: Windows) -> np.ndarray:
    """Each window's probability of each of `classes_of(model)`.

    Args:
        model: A trained classifier.
        windows: Cut as its training windows were.

    Example:
        >>> predict_proba(classifier, windows).shape  # windows, classes
        (240, 2)
    """
    return infer(model, frames_for(model, windows))


def evaluate(model: keras.Model, windows: Windows) -> dict[str, float]:
    """Accuracy, and the mean cross-entropy without any penalty. NaN if training diverged.

    Args:
        model: A trained classifier.
        windows: Labelled with its classes.

    Example:
        >>> sorted(evaluate(classifier, windows))
        ['accuracy', 'loss']
    """
    probabilities, truth = predict_proba(model, windows), class_numbers(model, windows)
    loss = -np.log(probabilities[np.arange(len(truth)), truth].clip(1e-7)).mean()
    accuracy = np.mean(probabilities.argmax(axis=1) == truth) if np.isfinite(loss) else np.nan
    return {"accuracy": float(accuracy), "loss": float(loss)}
