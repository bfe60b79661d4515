"""Train on a user's few labelled recordings, score that honestly, and label new ones.

These wrap the paper's classifier from outside. `training` scores it on held-out bearings beside the
`baseline` method, `abstention` decides when it may answer, and `scikit` lends it to scikit-learn.
"""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
