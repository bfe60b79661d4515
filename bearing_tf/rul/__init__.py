"""Remaining useful life, after Li et al. (2022). Only the names that need Keras import it.

`labels` and `scores` define the problem. `onset` is stage 1, which learns from `onset_examples`.
`tr_cnn` is stage 2, `schedules` draws its batches, and `training` trains it.
"""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
