"""Spark's workers run the recipe in `docs/spark.md`."""

import os
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import oracles
from support.pages import ROOT, run_page

# PySpark leaves sockets open.
pytestmark = [pytest.mark.external, pytest.mark.filterwarnings("default")]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """The page's variables."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
        monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        monkeypatch.chdir(tmp_path_factory.mktemp("spark"))
        variables, _ = run_page(ROOT / "docs" / "spark.md")
        with variables["spark"]:
            yield variables


@pytest.fixture(scope="module")
def decided(recipe):
    return pl.from_arrow(recipe["decided"].toArrow())


@pytest.fixture(scope="module")
def expected_probabilities(recipe):
    """In scale order, by the class index that Spark gave each training row's label."""
    class_indices = dict(recipe["train"].select("grade", "label").distinct().collect())
    probabilities = np.array(recipe["scored"].toArrow()["p"].to_pylist())
    return probabilities[:, [int(class_indices[label]) for label in recipe["levels"]]]


def evaluate_columns(recipe, frame):
    return frame.select(recipe["columns"]).cast({"grade": pl.String})


def test_a_list_column_is_returned_in_scale_order(decided, expected_probabilities):
    np.testing.assert_allclose(decided["probs"].to_list(), expected_probabilities)


def test_indexed_classes_are_mapped_to_the_scale(recipe, decided, expected_probabilities):
    indices = oracles.compute_medians_with_numpy(expected_probabilities)
    assert len(set(indices)) > 1
    assert decided["grade"].to_list() == [recipe["levels"][index] for index in indices]


def test_two_workers_agree_with_one_process(recipe):
    decide, scored = recipe["decide"], recipe["scored"]

    def decide_with_process_id(batches):
        for batch in decide(batches):
            yield batch.append_column("process_id", [os.getpid()] * len(batch))

    # A barrier starts both tasks at once, so that one worker cannot serve both.
    schema = f"{recipe['schema']}, process_id long"
    result = scored.mapInArrow(decide_with_process_id, schema, barrier=True)
    actual = pl.from_arrow(result.toArrow())
    assert len(set(actual["process_id"]) - {os.getpid()}) == 2
    expected = evaluate_columns(recipe, pl.from_arrow(scored.toArrow()))
    assert_frame_equal(actual.drop("process_id"), expected)


def test_saved_vectors_give_the_same_results(recipe, decided, tmp_path):
    recipe["model"].transform(recipe["train"]).write.parquet(str(tmp_path / "vectors"))
    vectors = pl.read_parquet(tmp_path / "vectors" / "*.parquet").sort("id")
    frame = vectors.select("id", p=pl.col("probability").struct["values"])
    assert_frame_equal(evaluate_columns(recipe, frame), decided)
