"""Parts for anyone's Keras model. Import this before loading a model that holds them."""

from bearing_tf.layers.adaptation import DANN, DomainAdaptation, coral, reverse_gradient
from bearing_tf.layers.batchnorm_lstm import BatchNormLSTM
from bearing_tf.layers.elastic_net import ElasticNet, two_lambda_elastic_net
from bearing_tf.layers.facts import Facts
from bearing_tf.layers.mmd import MMD, mmd

__all__ = [
    "DANN",
    "MMD",
    "BatchNormLSTM",
    "DomainAdaptation",
    "ElasticNet",
    "Facts",
    "coral",
    "mmd",
    "reverse_gradient",
    "two_lambda_elastic_net",
]
