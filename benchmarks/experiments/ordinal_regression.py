"""statsmodels' ordinal regression as a scikit-learn classifier."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from statsmodels.miscmodels.ordinal_model import OrderedModel


class OrdinalRegression(ClassifierMixin, BaseEstimator):
    def __init__(self, link: str = "logit") -> None:
        self.link = link

    def fit(self, features: np.ndarray, truth: np.ndarray) -> Self:
        self.classes_ = np.unique(truth)
        # OrderedModel refuses a constant column, which a rare category can give in a sample.
        self.is_varying_ = np.ptp(features, axis=0) > 0
        model = OrderedModel(truth, features[:, self.is_varying_], distr=self.link)
        self.result_ = model.fit(method="bfgs", maxiter=500, disp=False, skip_hessian=True)
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.result_.predict(features[:, self.is_varying_])

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(features).argmax(axis=1)]


class SharpenedRegression(OrdinalRegression):
    """Its rows are as peaked as an LLM's, and temperature scaling undoes that exactly."""

    EXPONENT = 20

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        """Without this, scikit-learn's temperature scaling would floor the probabilities."""
        return self.EXPONENT * np.log(super().predict_proba(features).clip(1e-15))

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.decision_function(features), axis=1)
