"""The check of `classes` and `kind` against the truth."""

import ast
import json
import re
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from support.oracles import compute_medians_with_numpy
from support.tables import LEVELS, set_nulls

import ordmap_polars as om
from ordmap_polars._statistics.labelled_sample import LabelledSample
from ordmap_polars.exceptions import ArgumentError

SORTED_LEVELS = sorted(LEVELS)
OPTIONS = {"truth": "y", "labels": LEVELS}
TABLES = [
    om.compare,
    om.compare_models,
    om.confusion,
    om.calibration,
    om.fit_calibrator,
    om.conformal_threshold,
    om.shares,
    om.summarize_items,
]
WRONG_ORDER = "far better in another order"


@cache
def predict_with_scikit_learn(row_count=600):
    """`p` is in the order of `classes_`, and `ordered` in scale order."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(row_count, 1))
    indices = np.digitize(features[:, 0] + rng.normal(0, 0.3, row_count), [-0.5, 0.5])
    truth = np.array(LEVELS)[indices]
    p = LogisticRegression().fit(features[:600], truth[:600]).predict_proba(features)
    return pl.DataFrame({"p": p, "ordered": p[:, [1, 2, 0]], "y": truth, "index": indices})


def compute_expected_mae(frame):
    medians = compute_medians_with_numpy(frame["ordered"].to_numpy())
    return pytest.approx(abs(medians - frame["index"].to_numpy()).mean())


def compute_maes(data, columns, **options):
    table = om.compare_models(data, columns, **OPTIONS | options)
    return table.filter(metric="mae")["estimate"].to_list()


def parse_remedies(error):
    """Return the keyword arguments that each sentence of the message shows."""
    sentences = (
        re.findall(r"(\w+)=(\[.*?\]|\{.*?\})", sentence)
        for sentence in str(error.value).split(". ")
    )
    return [{name: ast.literal_eval(text) for name, text in found} for found in sentences if found]


@pytest.mark.parametrize("table", TABLES)
def test_every_table_with_a_truth_checks_the_order_and_the_kind(table):
    frame = predict_with_scikit_learn()
    with pytest.raises(ArgumentError, match=WRONG_ORDER):
        table(frame, "p", **OPTIONS)
    with pytest.raises(ArgumentError, match=WRONG_ORDER):
        table(frame, "ordered", classes=SORTED_LEVELS, **OPTIONS)
    with pytest.raises(ArgumentError, match=r"probabilities already\. Drop `kind`"):
        table(frame, "ordered", kind="logits", **OPTIONS)


@pytest.mark.parametrize(("name", "classes"), [("p", None), ("ordered", SORTED_LEVELS)])
def test_remedies_correct_or_confirm_the_order(to_source, name, classes):
    frame = predict_with_scikit_learn()
    with pytest.raises(ArgumentError, match=WRONG_ORDER) as error:
        compute_maes(to_source(frame), name, classes=classes)
    corrected, confirmed = parse_remedies(error)
    assert compute_maes(to_source(frame), name, **corrected) == [compute_expected_mae(frame)]
    assert compute_maes(to_source(frame), name, **confirmed)[0] > 1


@pytest.mark.parametrize("classes", [None, SORTED_LEVELS])
def test_remedy_for_several_models_is_a_mapping(classes):
    frame = predict_with_scikit_learn()
    with pytest.raises(ArgumentError, match=WRONG_ORDER) as error:
        compute_maes(frame, ["ordered", "p"], classes=classes)
    maes = compute_maes(frame, ["ordered", "p"], **parse_remedies(error)[0])
    assert maes == [compute_expected_mae(frame)] * 2


def test_remedy_for_several_kinds_is_a_mapping():
    frame = predict_with_scikit_learn()
    frame = frame.with_columns(logits=np.log(frame["ordered"].to_numpy()) + 3)
    with pytest.raises(ArgumentError, match="softmax to 'ordered',") as error:
        compute_maes(frame, ["ordered", "logits"], kind="logits")
    [remedy] = parse_remedies(error)
    assert compute_maes(frame, ["ordered", "logits"], **remedy) == [compute_expected_mae(frame)] * 2


@pytest.mark.parametrize("options", [{}, {"kind": "logits", "classes": SORTED_LEVELS}], ids=str)
def test_remedies_leave_out_a_chained_expression(options):
    frame = predict_with_scikit_learn()
    models = ["p", om.Ordmap("p").probs(LEVELS, classes=SORTED_LEVELS).alias("chained")]
    with pytest.raises(ArgumentError, match=r"Pass classes=\[|Drop `kind`"):
        compute_maes(frame, models, **options)
    assert compute_maes(frame, models, classes=SORTED_LEVELS) == [compute_expected_mae(frame)] * 2


def test_classes_equal_to_labels_is_trusted():
    assert compute_maes(predict_with_scikit_learn(), "p", classes=LEVELS)[0] > 1


def test_error_needs_a_paired_z_above_4():
    def simulate_rows(z):
        """Sorted order adds `differences` to the probability of the truth."""
        differences = 0.1 * (z / 400**0.5 + np.tile([-1, 1], 200))
        p = np.column_stack([np.full(400, 0.3), 0.3 + differences, 0.4 - differences])
        return pl.DataFrame({"p": p, "y": "low"})

    assert compute_maes(simulate_rows(3.95), "p") == [1]
    with pytest.raises(ArgumentError, match=WRONG_ORDER):
        compute_maes(simulate_rows(4.05), "p")


def test_a_few_equal_rows_prove_nothing():
    frame = pl.DataFrame({"p": [[0.4, 0.25, 0.35]] * 19, "y": "medium"})
    assert compute_maes(frame, "p") == [0]


@pytest.mark.parametrize(
    ("transform", "options"),
    [
        pytest.param(lambda p: pl.Series(p).arr.to_struct(), {}, id="positional struct"),
        pytest.param(lambda p: pl.Series(map(json.dumps, p.tolist())), {}, id="text"),
        pytest.param(np.log, {"kind": "logits"}, id="logits"),
        pytest.param(lambda p: p * 7, {"kind": "counts"}, id="counts"),
        pytest.param(lambda p: p, {"labels": [*LEVELS, "n/a"], "missing": ["n/a"]}, id="missing"),
        pytest.param(
            lambda p: np.insert(p, 0, 0, axis=1),
            {"labels": [*LEVELS, "IAP"], "missing": ["IAP"]},
            id="missing label in the list",
        ),
        pytest.param(lambda p: p, {"labels": dict(enumerate(LEVELS))}, id="value labels"),
        pytest.param(
            lambda p: p, {"labels": None, "truth": pl.col("y").cast(pl.Enum(LEVELS))}, id="enum"
        ),
        pytest.param(
            lambda p: p[:, [0, 2, 1]],
            {"labels": [3, 2, 1], "truth": 3 - pl.col("index")},
            id="descending numbers",
        ),
    ],
)
def test_other_inputs_are_checked(transform, options):
    frame = predict_with_scikit_learn()
    frame = frame.with_columns(p=transform(frame["p"].to_numpy()))
    with pytest.raises(ArgumentError, match=WRONG_ORDER) as error:
        compute_maes(frame, "p", **options)
    maes = compute_maes(frame, "p", **options | parse_remedies(error)[0])
    assert maes == [compute_expected_mae(frame)]


def test_rows_that_name_their_labels_pass():
    frame = predict_with_scikit_learn()
    rows = [dict(zip(SORTED_LEVELS, row, strict=True)) for row in frame["p"].to_list()]
    pairs = [[{"token": key, "logprob": np.log(row[key])} for key in row] for row in rows]
    columns = {"struct": rows, "map text": [*map(json.dumps, rows)], "pairs": pairs}
    columns["pair text"] = [*map(json.dumps, pairs)]
    kinds = {"pairs": "logits", "pair text": "logits"}
    maes = compute_maes(frame.hstack(pl.DataFrame(columns)), list(columns), kind=kinds)
    assert maes == [compute_expected_mae(frame)] * 4


def test_logits_pass_if_any_row_is_not_a_probability_vector():
    frame = pl.DataFrame({"p": [[0.2, 0.3, 0.5], [0.0, 0.0, 2.0]], "y": "high"})
    assert compute_maes(frame, "p", kind="logits") == [0.5]


@pytest.mark.parametrize("null_period", [None, 3])
def test_sample_represents_large_sorted_data(null_period):
    """The first rows alone, all "low", favour the alphabetical order of a model that errs up."""
    p = np.array([[0.3, 0.6, 0.1], [0.05, 0.9, 0.05], [0.05, 0.15, 0.8]])
    indices = np.repeat([0, 1, 2], [300_000, 200_000, 100_000])
    frame = pl.DataFrame({"p": p[indices], "wrong": p[:, [2, 0, 1]][indices]})
    frame = frame.with_columns(y=pl.Series(LEVELS).gather(indices))
    frame = set_nulls(frame, "y", null_period) if null_period else frame
    assert compute_maes(frame, "p") == [pytest.approx(0.5, abs=1e-4)]
    with pytest.raises(ArgumentError, match=WRONG_ORDER):
        compute_maes(frame, "wrong")


def test_sample_weights_restore_each_batch():
    sample = LabelledSample(["truth"])
    batches = [pl.DataFrame({"truth": np.full(50_000, index)}) for index in range(10)]
    drawn = pl.concat(map(sample.draw_rows, batches))["truth"]
    assert len(drawn) < 30_000
    assert np.bincount(drawn, sample.weights) == pytest.approx([50_000] * 10)


def test_few_labelled_rows_among_many_are_all_checked():
    frame = predict_with_scikit_learn(100_000)
    frame = frame.with_columns(pl.when(pl.int_range(pl.len()) % 1000 == 0).then("y"))
    with pytest.raises(ArgumentError, match=WRONG_ORDER):
        om.shares(frame, "p", **OPTIONS)
