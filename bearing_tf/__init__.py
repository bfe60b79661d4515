"""Transfer learning for bearing health.

Nothing is imported here, so that only the parts that need Keras pay for it. From the bottom up:
`signals` and `datasets` hold the data; `fitting`, `layers`, `rul` and `diagnosis` are the two papers;
`experiments` compares methods; and `plots`, `cli` and `course` present the results.
"""

__version__ = "0.3.0"
