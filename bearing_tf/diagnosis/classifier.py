"""The elastic-net BatchNorm-LSTM of doi:10.3233/JIFS-210503, and the networks it is set against."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import keras
import numpy as np
from keras import layers

from bearing_tf.copying import Backbone, copy_layer, new_layer, seeded
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.splits import Cut, Windows
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.fitting import infer, initializers
from bearing_tf.layers import BatchNormLSTM, ElasticNet, two_lambda_elastic_net
from bearing_tf.metadata import Metadata, metadata_layer, metadata_of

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
        front_end: `spectrum`, `envelope`, `raw` or `waveform`; see `to_frames`.
        units: Size of the hidden state.
        lam: λ of eq. 7, or the pair (λ1, λ2) of eq. 4.
        learning_rate: Where Adam's rate starts.
        epochs: Passes over the training windows.
        shifts: On raw frames, shift and flip each window at random, every time that it is shown.
        backbone: In place of the recurrent layer and its penalty: a layer or model, or a function
            that makes one, from `(batch, steps, features)` to `(batch, features)`.

    Example:
        >>> from bearing_tf.diagnosis import Settings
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
    frames: np.ndarray, windows: Windows, settings: Settings, seed: int
) -> keras.Model:
    """Scaling that is fitted to these frames, a recurrent layer or a backbone, and a softmax.

    The `windows` that the frames were made of give the classes and the cut.
    """
    classes, cut = np.unique(windows.labels).tolist(), asdict(windows.cut)
    metadata = {"kind": KIND, "classes": classes, "cut": cut, "front_end": settings.front_end}
    init, penalty = initializers(seed), settings.penalty(len(frames))
    mean, variance = frames.mean(axis=(0, 1)).tolist(), frames.var(axis=(0, 1)).tolist()
    inputs = keras.Input(frames.shape[1:])
    x = Metadata(metadata)(inputs)
    x = layers.Normalization(mean=mean, variance=variance, name="scaling")(x)
    if settings.backbone:
        with seeded(seed):
            x = keras.Sequential([new_layer(settings.backbone)], name="backbone")(x)
    else:
        x = MODELS[settings.model](
            settings.units,
            kernel_initializer=next(init),
            recurrent_initializer=keras.initializers.Orthogonal(seed=seed),
            kernel_regularizer=penalty,
            recurrent_regularizer=penalty,
            name="recurrent",
        )(x)
    softmax = _softmax(len(classes), next(init), penalty)
    return keras.Model(inputs, softmax(x), name="fault_classifier")


def with_classes(model: keras.Model, classes: list[str], seed: int) -> keras.Model:
    """A copy with a new, untrained softmax for other classes."""
    old, softmax = metadata_of(model, KIND), model.get_layer("softmax")
    metadata = {name: old[name] for name in ("kind", "cut", "front_end")} | {"classes": classes}
    new_softmax = _softmax(len(classes), next(initializers(seed)), softmax.kernel_regularizer)
    replacements = {id(metadata_layer(model)): Metadata(metadata), id(softmax): new_softmax}
    return copy_layer(model, replacements)


def _softmax(classes: int, initializer: Any, penalty: Any) -> keras.Layer:
    options = {"kernel_initializer": initializer, "kernel_regularizer": penalty}
    return layers.Dense(classes, "softmax", name="softmax", **options)


def classes_of(model: keras.Model) -> list[str]:
    """The class names, in the order of the model's outputs.

    Args:
        model: A trained classifier.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import classes_of, cut_windows, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> classes_of(classifier)
        ['healthy', 'inner']
    """
    return list(metadata_of(model, KIND)["classes"])


def cut_of(model: keras.Model) -> Cut | TurnCut:
    """How windows must be cut for this model."""
    settings = metadata_of(model, KIND)["cut"]
    return TurnCut(**settings) if "turns" in settings else Cut(**settings)


def frames_for(model: keras.Model, windows: Windows) -> np.ndarray:
    """The model's input for these windows."""
    if windows.cut != cut_of(model):
        raise ValueError(f"The model needs windows with {cut_of(model)}, not {windows.cut}.")
    return to_frames(windows, metadata_of(model, KIND)["front_end"])


def class_numbers(model: keras.Model, windows: Windows) -> np.ndarray:
    """Each window's label, as the number of the model's output for it.

    Args:
        model: A trained classifier.
        windows: Labelled with its classes.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import class_numbers, cut_windows, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> class_numbers(classifier, windows)[[0, -1]].tolist()
        [0, 1]
    """
    numbers = {name: number for number, name in enumerate(classes_of(model))}
    if unknown := set(windows.labels.tolist()) - set(numbers):
        raise ValueError(f"The model has no class {unknown.pop()!r}, only {', '.join(numbers)}.")
    return np.array([numbers[label] for label in windows.labels])


def examples_for(model: keras.Model, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """Windows as Keras's `fit` takes them: their frames, and their class numbers.

    Args:
        model: A classifier.
        windows: Cut as its training windows were, and labelled with its classes.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, examples_for, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> frames, numbers = examples_for(classifier, windows)
        >>> frames.shape, numbers.shape
        ((40, 4, 255), (40,))
    """
    return frames_for(model, windows), class_numbers(model, windows)


def predict_proba(model: keras.Model, windows: Windows) -> np.ndarray:
    """Each window's probability of each of `classes_of(model)`.

    Args:
        model: A trained classifier.
        windows: Cut as its training windows were.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, predict_proba, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> predict_proba(classifier, windows).shape  # windows, classes
        (40, 2)
    """
    return infer(model, frames_for(model, windows))


def hidden_features(model: keras.Model, windows: Windows) -> np.ndarray:
    """What the softmax reads of each window: the last hidden state, or a backbone's output.

    Args:
        model: A trained classifier.
        windows: Cut as its training windows were.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, hidden_features, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> hidden_features(classifier, windows).shape  # windows, units
        (40, 32)
    """
    up_to_softmax = keras.Model(model.input, model.get_layer("softmax").input)
    return infer(up_to_softmax, frames_for(model, windows))


def evaluate(model: keras.Model, windows: Windows) -> dict[str, float]:
    """Accuracy, and the mean cross-entropy without any penalty.

    Args:
        model: A trained classifier.
        windows: Labelled with its classes.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, evaluate, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> sorted(evaluate(classifier, windows))
        ['accuracy', 'loss']
    """
    probabilities, truth = predict_proba(model, windows), class_numbers(model, windows)
    loss = -np.log(probabilities[np.arange(len(truth)), truth].clip(1e-7)).mean()
    accuracy = np.mean(probabilities.argmax(axis=1) == truth) if np.isfinite(loss) else np.nan
    return {"accuracy": float(accuracy), "loss": float(loss)}
