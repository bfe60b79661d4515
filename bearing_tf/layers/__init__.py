"""Parts for anyone's Keras model. Import this before loading a model that holds them."""

from bearing_tf.layers.adaptation import DomainAdaptation
from bearing_tf.layers.alignment import DANN, coral, reverse_gradient
from bearing_tf.layers.batchnorm_lstm import BatchNormLSTM
from bearing_tf.layers.elastic_net import ElasticNet, two_lambda_elastic_net
from bearing_tf.layers.facts import load_model, save_model
from bearing_tf.layers.mmd import MMD, mmd

__all__ = [
    "DANN",
    "MMD",
    "BatchNormLSTM",
    "DomainAdaptation",
    "ElasticNet",
    "coral",
    "load_model",
    "mmd",
    "reverse_gradient",
    "save_model",
    "two_lambda_elastic_net",
]
