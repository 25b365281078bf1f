"""Probabilities from real models, and through real files."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from statsmodels.miscmodels.ordinal_model import OrderedModel
from support import oracles
from support.engines import DuckDBEngine

LEVELS = ["none", "mild", "moderate", "severe"]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
GRADES = np.digitize(X.sum(1) + RNG.logistic(size=400), [-1, 0, 1])
Y = np.array(LEVELS)[GRADES]


def to_labels(indices):
    return [LEVELS[index] for index in indices]


def predict_in_scale_order(model):
    return model.predict_proba(X)[:, [list(model.classes_).index(label) for label in LEVELS]]


def test_scikit_learn_classes_are_mapped_to_the_scale(engine):
    model = LogisticRegression().fit(X, Y)
    column = pl.Series(model.predict_proba(X))
    assert engine("mode", column, LEVELS, classes=model.classes_) == model.predict(X).tolist()
    expected = to_labels(oracles.compute_medians_with_numpy(predict_in_scale_order(model)))
    assert engine("decide", column, LEVELS, classes=model.classes_) == expected
    wide = pl.DataFrame(model.predict_proba(X), model.classes_.tolist()).to_struct()
    assert engine("decide", wide, LEVELS) == expected


def test_scikit_learn_class_order_is_not_a_scale(engine):
    model = LogisticRegression().fit(X, Y)
    wide = pl.DataFrame(model.predict_proba(X), model.classes_.tolist()).to_struct()
    with engine.raises("look sorted"):
        engine("decide", wide)


@pytest.mark.parametrize("ties", ["upper", "lower"])
def test_random_forest_votes_respect_ties(engine, ties):
    model = RandomForestClassifier(10, random_state=0).fit(X[:200], Y[:200])
    votes = np.rint(predict_in_scale_order(model) * 10).astype(int).tolist()
    assert (
        sum(oracles.compute_median(row) != oracles.compute_median(row, "lower") for row in votes)
        > 10
    )
    actual = engine(
        "decide", pl.Series(model.predict_proba(X)), LEVELS, classes=model.classes_, ties=ties
    )
    assert actual == to_labels(oracles.compute_median(row, ties) for row in votes)


def test_ordered_model_median_is_the_latent_interval(engine):
    fit = OrderedModel(GRADES, X, distr="logit").fit(method="bfgs", disp=False)
    intervals = np.digitize(
        X @ fit.params[:2], fit.model.transform_threshold_params(fit.params)[1:-1]
    )
    assert engine("decide", pl.Series(fit.predict(X)), LEVELS) == to_labels(intervals)
    cumulative = pl.Series(fit.predict(X, which="cumprob"))
    assert engine("decide", cumulative, LEVELS, kind="cumulative") == to_labels(intervals)


@pytest.mark.parametrize("convert_row", [np.array, list, np.ndarray.tolist])
@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_files_written_by_pandas_are_read(engine, tmp_path, convert_row, file_format):
    counts, path = oracles.generate_counts(200, 13), tmp_path / f"scores.{file_format}"
    cells = [convert_row(row / row.sum()) for row in counts]
    getattr(pd.DataFrame({"id": range(201), "p": [*cells, None]}), f"to_{file_format}")(
        path, index=False
    )
    if isinstance(engine, DuckDBEngine):
        frame = getattr(engine.connection, f"read_{file_format}")(str(path)).pl()
    else:
        frame = getattr(pl, f"read_{file_format}")(path)
    assert engine("decide", frame["p"]) == [*oracles.compute_medians_with_numpy(counts), None]
