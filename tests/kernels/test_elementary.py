import numpy as np
import polars as pl

import ordmap_polars as om


def test_exp_matches_numpy():
    logits = -np.concatenate([np.logspace(-20, np.log10(700), 2000), np.linspace(0, 40, 2000)])
    frame = pl.DataFrame({"p": np.column_stack([logits, np.zeros_like(logits)])})
    actual = frame.select(om.Ordmap("p").probs(kind="logits").list.first())["p"].to_numpy()
    np.testing.assert_allclose(actual, np.exp(logits) / (1 + np.exp(logits)), rtol=1e-15)


def test_log_matches_numpy():
    first = np.concatenate([np.logspace(-12, 0, 2000), np.linspace(0, 1, 2000)])
    p = np.column_stack([first, 1 - first])
    identity = {"version": 1, "labels": [0, 1], "coefficients": [1, 0, 0, 0, 0]}
    actual = pl.DataFrame({"p": p}).select(om.Ordmap("p").recalibrate(identity).list.first())
    np.testing.assert_allclose(actual["p"].to_numpy(), (first + 1e-6) / (1 + 2e-6), rtol=1e-14)
