"""Which fault a bearing has. Only the names that need Keras import it.

`splits` cuts recordings into windows without leaks, and `frames` turns a window into a sequence.
`classifier` is the elastic-net LSTM, `training` is its Algorithm 1, and `adaptation` transfers it
without target labels. The packages `envelope` and `own_data` are tools for a user's own recordings.
"""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
