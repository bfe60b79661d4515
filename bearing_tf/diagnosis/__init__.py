"""Which fault a bearing has. Only the modules that hold a network import Keras.

`splits` cuts recordings into windows without leaks, `frames` turns a window into a sequence,
`classifier` is the elastic-net LSTM with its Algorithm 1, `adaptation` transfers it without target
labels, and `rivals` is the plain baseline.
"""
