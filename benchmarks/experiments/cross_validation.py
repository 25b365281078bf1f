"""Compares MAP with Ord-MAP by cross-validation on real data."""

from collections.abc import Iterator
from itertools import product

import polars as pl
from scipy.stats import wilcoxon
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

import ordmap_polars as om
from benchmarks.experiments.datasets import CES11, WINE, WVS, Dataset
from benchmarks.experiments.ordinal_regression import OrdinalRegression

FOLD_COUNT = 10
MODELS = {
    "logit": OrdinalRegression("logit"),
    "probit": OrdinalRegression("probit"),
    "forest": RandomForestClassifier(500, random_state=0),
}


def run_cross_validation() -> Iterator[dict[str, object]]:
    for dataset, (model_name, model) in product([WVS, CES11, WINE], MODELS.items()):
        scored = pl.concat(predict_folds(dataset, model))
        options = {"truth": "truth", "weights": "weight", "labels": range(len(dataset.labels))}
        overall = om.compare(scored, "p", **options)
        row: dict[str, object] = {"data": dataset.name, "model": model_name}
        for metric, title in (("mae", "MAE"), ("accuracy", "accuracy")):
            by_map, by_ordmap = overall.filter(metric=metric).select("map", "ordmap").row(0)
            row[f"{title}: MAP → Ord-MAP"] = f"{by_map:.3f} → {by_ordmap:.3f}"
        folds = om.compare(scored, "p", by="fold", **options)
        differences = folds.filter(metric="mae")["difference"].round(12)
        row["folds won, lost"] = f"{(differences < 0).sum()}, {(differences > 0).sum()}"
        row["p"] = None
        if (differences != 0).any():
            row["p"] = f"{wilcoxon(differences, alternative='less').pvalue:.3f}"
        yield row


def predict_folds(dataset: Dataset, model: BaseEstimator) -> Iterator[pl.DataFrame]:
    features, truth, weights = dataset.load()
    folds = KFold(FOLD_COUNT, shuffle=True, random_state=0).split(truth)
    for fold, (train, test) in enumerate(folds):
        p = clone(model).fit(features[train], truth[train]).predict_proba(features[test])
        yield pl.DataFrame({"fold": fold, "p": p, "truth": truth[test], "weight": weights[test]})
