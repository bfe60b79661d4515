"""Remaining useful life, after Li et al. (2022). Only modules that hold a network import Keras.

`labels` and `scores` define the problem, `onset` is stage 1, `tr_cnn` is stage 2, `training` feeds
it, and `rivals` are what it has to beat.
"""
