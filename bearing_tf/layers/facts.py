"""What a trained model must know about its input, kept inside its `.keras` file."""

import zipfile
from pathlib import Path
from typing import Any

import keras

from bearing_tf.fitting import Tensor
from bearing_tf.storage import PathLike, atomic_path

FORMAT_VERSION = 2


@keras.saving.register_keras_serializable("bearing_tf")
class Facts(keras.layers.Layer):
    """Passes its input through, and carries facts such as the sample rate into the saved file."""

    def __init__(
        self, facts: dict[str, Any], format_version: int = FORMAT_VERSION, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.facts = facts
        self.format_version = format_version

    def call(self, inputs: Tensor) -> Tensor:
        return inputs

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"facts": self.facts, "format_version": self.format_version}


def facts_of(model: keras.Model, kind: str) -> dict[str, Any]:
    """The facts of a model, which must be of this kind and of a format that we can read."""
    for layer in model.layers:
        if isinstance(layer, Facts):
            if layer.format_version > FORMAT_VERSION:
                raise ValueError(
                    f"The model has format {layer.format_version}, but this bearing_tf reads up "
                    f"to {FORMAT_VERSION}; upgrade bearing_tf."
                )
            if layer.facts["kind"] == kind:
                return dict(layer.facts)
    raise ValueError(
        f"The model {model.name!r} is not a bearing_tf {kind}. To train a network of your own, give "
        "it as `Settings(backbone=...)`."
    )


def load_model(path: PathLike, kind: str) -> keras.Model:
    """Open a `.keras` file of this kind, in Keras's safe mode.

    Args:
        path: The file.
        kind: `fault classifier`, `monitor`, `onset detector` or `TR-CNN`.

    Example:
        >>> save_model(classifier, "rig.keras")
        >>> classes_of(load_model("rig.keras", "fault classifier"))
        ['healthy', 'inner']
    """
    path = Path(path).expanduser()
    # Keras would take other suffixes for its legacy formats, which can run code.
    if Path(path).suffix != ".keras" or not zipfile.is_zipfile(path):
        raise ValueError(f"{path} is missing, or is not a whole .keras file.")
    try:
        model = keras.saving.load_model(Path(path).absolute(), compile=False)
    except (TypeError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} cannot be loaded: {str(error).splitlines()[0][:200]}") from None
    facts_of(model, kind)
    return model


def save_model(model: keras.Model, path: PathLike) -> None:
    """Write a `.keras` file, whole or not at all.

    Args:
        model: Any Keras model.
        path: It must end in `.keras`.

    Example:
        >>> save_model(classifier, "rig.keras")
    """
    with atomic_path(path) as scratch:
        model.save(scratch)
