"""Follow a running bearing without seeing its future.

Each snapshot goes through four steps, which `channel` takes in turn. `quality` checks and measures
it, `baseline` compares it, the network of `detector` scores it, and `alarm` accumulates the scores.
`remaining` estimates the time left, and `monitor` joins the channels.
`folder` feeds it the files that `scanner` finds and `feed` reads, and `journal` keeps its rows.
`training` makes a model from `examples`, and is the only part that needs Keras.
"""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
