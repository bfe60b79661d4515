"""Transfer learning for bearing health.

Nothing is imported here, so that only the parts that need Keras pay for it. From the bottom up:
`signals`, `datasets`, `fitting`, `layers`, `rul`, `diagnosis`, `experiments`, `plots`, `cli`.
"""

__version__ = "0.2.0"
