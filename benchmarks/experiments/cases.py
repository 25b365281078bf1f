"""The models that several experiments share, each fitted to random splits of real data."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from benchmarks.experiments import datasets
from benchmarks.experiments.ordinal_regression import OrdinalRegression, SharpenedRegression

DATASETS = [
    datasets.WVS,
    datasets.HAPPINESS,
    datasets.IDEOLOGY,
    datasets.HEALTH,
    datasets.LECTURES,
    datasets.DIAMONDS,
    datasets.LOANS,
    datasets.JOBS,
]
MODELS = {
    "logit": OrdinalRegression(),
    "forest": RandomForestClassifier(100, min_samples_leaf=5, random_state=0),
    "Bayes": GaussianNB(var_smoothing=1e-2),
    "balanced": LogisticRegression(class_weight="balanced", max_iter=1000),
    "overfitted": HistGradientBoostingClassifier(
        learning_rate=0.5, max_iter=40, min_samples_leaf=5, l2_regularization=0.1
    ),
    "sharpened": SharpenedRegression(),
}
TRAIN_ROW_COUNT = 1000
CALIBRATION_ROW_COUNT = 2000
MAX_TEST_ROW_COUNT = 5000
SPLIT_COUNT = 5

#: Features and label indices.
type Sample = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Case:
    dataset_name: str
    model_name: str
    seed: int
    model: BaseEstimator
    train: Sample
    calibration: Sample
    test: Sample

    @property
    def options(self) -> dict[str, object]:
        """The arguments with which a table reads the result of `predict_rows`."""
        return {"truth": "truth", "labels": self.model.classes_}

    def predict_rows(self, sample: Sample) -> pl.DataFrame:
        features, truth = sample
        return pl.DataFrame({"p": self.model.predict_proba(features), "truth": truth})


@cache
def fit_cases(model_name: str) -> list[Case]:
    """Return a case for each data set and split."""
    cases = []
    for dataset, seed in tqdm([*product(DATASETS, range(SPLIT_COUNT))], model_name, unit="split"):
        samples = split_dataset(dataset, seed)
        model = clone(MODELS[model_name]).fit(*samples[0])
        cases.append(Case(dataset.name, model_name, seed, model, *samples))
    return cases


@cache
def split_dataset(dataset: datasets.Dataset, seed: int) -> list[Sample]:
    """Return disjoint random training, calibration and test samples."""
    features, truth, _ = dataset.load()
    ends = np.cumsum([TRAIN_ROW_COUNT, CALIBRATION_ROW_COUNT, MAX_TEST_ROW_COUNT])
    parts = np.split(np.random.default_rng(seed).permutation(len(truth)), ends)[:3]
    scaler = StandardScaler().fit(features[parts[0]])
    return [(scaler.transform(features[part]), truth[part]) for part in parts]
