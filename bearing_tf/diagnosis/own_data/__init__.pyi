from .abstention import classify as classify
from .abstention import with_abstention as with_abstention
from .baseline import plain_accuracy as plain_accuracy
from .scikit import sklearn_classifier as sklearn_classifier
from .training import train_on as train_on
