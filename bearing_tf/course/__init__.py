"""What the notebooks share: their opening, settings, claims, sliders, audio and exercises."""

from bearing_tf.course.claims import claim
from bearing_tf.course.example_files import example_files
from bearing_tf.course.exercises import check, solution
from bearing_tf.course.opening import start
from bearing_tf.course.settings import check_settings
from bearing_tf.course.widgets import explore, listen

__all__ = [
    "check",
    "check_settings",
    "claim",
    "example_files",
    "explore",
    "listen",
    "solution",
    "start",
]
