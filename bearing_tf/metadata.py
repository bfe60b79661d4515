"""What a trained model must know about its input, kept inside its `.keras` file."""

from typing import Any

import keras

FORMAT_VERSION = 2


# Stored files call this layer `Facts`, and its dictionary `facts`.
@keras.saving.register_keras_serializable("bearing_tf", "Facts")
class Metadata(keras.layers.Identity):
    """Passes its input through, and carries metadata such as the sample rate into the saved file."""

    def __init__(self, facts: dict, format_version: int = FORMAT_VERSION, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.metadata, self.format_version = facts, format_version

    def get_config(self) -> dict[str, Any]:
        own = {"facts": self.metadata, "format_version": self.format_version}
        return super().get_config() | own


def metadata_layer(model: keras.Model) -> Metadata | None:
    """The layer that holds a model's metadata, or `None` for a plain Keras model."""
    return next((layer for layer in model.layers if isinstance(layer, Metadata)), None)


def metadata_of(model: keras.Model, kind: str) -> dict[str, Any]:
    """The metadata of a model, which must be of this kind and of a format that we can read."""
    layer = metadata_layer(model)
    if layer and layer.format_version > FORMAT_VERSION:
        raise ValueError(
            f"The model has format {layer.format_version}, but this bearing_tf reads up to "
            f"{FORMAT_VERSION}; upgrade bearing_tf."
        )
    if layer and layer.metadata["kind"] != kind:
        raise ValueError(f"The model is a bearing_tf {layer.metadata['kind']}, and not a {kind}.")
    if not layer:
        raise ValueError(
            f"The model {model.name!r} is not a bearing_tf {kind}. To train a network of your own, "
            "give it as `Settings(backbone=...)`."
        )
    return dict(layer.metadata)
