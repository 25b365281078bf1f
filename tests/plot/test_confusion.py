import polars as pl

from ordmap_polars import plot

TABLE = pl.DataFrame(
    {
        "rule": ["map"] * 4 + ["ordmap"] * 4,
        "truth": [9, 9, 10, 10] * 2,
        "predicted": [9, 10] * 4,
        "weight": [1.0, 3.0, 1.0, 9.0, 2.0, 2.0, 6.0, 4.0],
    }
)


def test_cells_show_shares_of_the_true_label_in_scale_order(render):
    texts = render(plot.confusion(TABLE.sort("weight"))).find_texts()
    assert texts == ["25%", "75%", "50%", "50%", "10%", "90%", "60%", "40%"]


def test_labels_set_the_order(render):
    assert render(plot.confusion(TABLE, labels=[10, 9])).find_texts()[:2] == ["90%", "10%"]


def test_true_label_without_weight_has_no_cells(render):
    table = TABLE.with_columns(pl.col("weight") * (pl.col("truth") == 9))
    assert render(plot.confusion(table)).find_texts() == ["25%", "75%", "50%", "50%"]
