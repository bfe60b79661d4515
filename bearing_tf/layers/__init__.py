"""Parts for anyone's Keras model. Import this before loading a model that holds them."""

from .adaptation import DomainAdaptation as DomainAdaptation
from .alignment import DANN as DANN
from .alignment import coral as coral
from .alignment import reverse_gradient as reverse_gradient
from .batchnorm_lstm import BatchNormLSTM as BatchNormLSTM
from .elastic_net import ElasticNet as ElasticNet
from .elastic_net import two_lambda_elastic_net as two_lambda_elastic_net
from .facts import load_model as load_model
from .facts import save_model as save_model
from .mmd import MMD as MMD
from .mmd import mmd as mmd
