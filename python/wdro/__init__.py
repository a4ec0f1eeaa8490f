"""Wasserstein-robust linear models with a learned transport cost, and conformal prediction.

>>> from sklearn.datasets import load_breast_cancer
>>> model = DROClassifier().fit(*load_breast_cancer(return_X_y=True))
>>> model.certificate_.gap < 1e-8
True
"""

from ._adversary import Stress, WorstCase, stress, worst_case
from ._base import Certificate, CurvePoint
from ._conformal import Conformal, Stratum, Threshold, refit_sets
from ._core import Cost, __version__, get_num_threads, set_num_threads
from ._estimators import DROClassifier, DRORegressor, load
from ._experiment import compare, reproduce
from ._metric import MetricLearner

__all__ = [
    "Certificate",
    "Conformal",
    "Cost",
    "CurvePoint",
    "DROClassifier",
    "DRORegressor",
    "MetricLearner",
    "Stratum",
    "Stress",
    "Threshold",
    "WorstCase",
    "__version__",
    "compare",
    "get_num_threads",
    "load",
    "refit_sets",
    "reproduce",
    "set_num_threads",
    "stress",
    "worst_case",
]
