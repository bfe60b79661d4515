"""Write a model's `.keras` file, and open one safely."""

from pathlib import Path

import keras

from bearing_tf.metadata import metadata_of
from bearing_tf.storage import PathLike, atomic_path, is_whole_zip


def load_model(path: PathLike, kind: str) -> keras.Model:
    """Open a `.keras` file of this kind, in Keras's safe mode.

    Args:
        path: The file.
        kind: `fault classifier`, `monitor`, `onset detector` or `TR-CNN`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import classes_of, cut_windows, train_classifier
        >>> from bearing_tf.layers import load_model, save_model
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> save_model(classifier, "rig.keras")
        >>> classes_of(load_model("rig.keras", "fault classifier"))
        ['healthy', 'inner']
    """
    path = Path(path).expanduser()
    # Keras would take other suffixes for its legacy formats, which can run code.
    if path.suffix != ".keras" or not is_whole_zip(path):  # Keras checks no checksum
        raise ValueError(f"{path} is missing or damaged, or is not a .keras file.")
    try:
        model = keras.saving.load_model(path.absolute(), compile=False)
        metadata_of(model, kind)
    except (TypeError, KeyError, ValueError, OSError) as error:
        raise ValueError(f"{path} cannot be loaded: {str(error).splitlines()[0][:200]}") from None
    return model


def save_model(model: keras.Model, path: PathLike) -> None:
    """Write a `.keras` file, whole or not at all.

    Args:
        model: Any Keras model.
        path: It must end in `.keras`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, train_classifier
        >>> from bearing_tf.layers import save_model
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> save_model(classifier, "rig.keras")
    """
    with atomic_path(path) as scratch:
        model.save(scratch)
