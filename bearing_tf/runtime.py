"""Process-wide settings. Commands and notebooks ask for them; importing the library never does."""

import gc
import logging
import os


def prepare_tensorflow() -> None:
    """Call this before Keras is imported. What the user has set in the environment stands."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # can slow small convolutions ninefold
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # so that kernels can share a card
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the same for JAX
    gc.set_threshold(100_000)  # importing and tracing make millions of objects that all stay alive
    # Each new model is traced once, as it must be. TensorFlow takes several for a mistake.
    logging.getLogger("tensorflow").addFilter(_is_not_about_retracing)


def _is_not_about_retracing(record: logging.LogRecord) -> bool:
    return "retracing" not in record.getMessage()


def describe_device() -> str:
    """Which backend Keras runs on, and on what. This imports Keras."""
    import keras

    backend = keras.backend.backend()
    if backend == "tensorflow":
        import tensorflow as tf

        device = "GPU" if tf.config.list_physical_devices("GPU") else "CPU"
    else:
        device = keras.distribution.list_devices()[0].partition(":")[0].upper()
    return f"{backend} on the {device}"
