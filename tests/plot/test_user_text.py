"""Users' labels, groups and column names are drawn as text."""

import polars as pl
import pytest

from ordmap_polars import plot

SPECIAL_TEXTS = ["</script>", "<!--<script>", "constructor", "__proto__", "a.b[0]\\'\""]
CHART_NAMES = ["likert", "estimates", "confusion", "calibration"]


def create_chart(name, groups, labels=SPECIAL_TEXTS):
    label = pl.Series(labels, dtype=pl.Enum(labels))
    columns = {
        "likert": {"label": label, "share": 1 / len(labels), "n": 5},
        "estimates": {"item": label, "statistic": "top", "estimate": 1, "lower": 0, "upper": 2},
        "confusion": {"rule": "map", "truth": label, "predicted": label, "weight": 1.0},
        "calibration": {"label": label, "predicted": 0.5, "observed": 0.5, "n": 5},
    }
    return getattr(plot, name)(pl.DataFrame(groups).join(pl.DataFrame(columns[name]), how="cross"))


def find_all_texts(scene):
    roles = ["axis-label", "axis-title", "legend-label", "legend-title", "title-text"]
    return [text for role in roles for text in scene.find_texts(role)]


@pytest.mark.parametrize("name", CHART_NAMES)
def test_labels_are_drawn_verbatim(render, name):
    scene = render(create_chart(name, {"region": ["a", "b"]}))
    assert set(SPECIAL_TEXTS) <= set(find_all_texts(scene))


@pytest.mark.parametrize("name", CHART_NAMES)
def test_groups_are_drawn_verbatim(render, name):
    scene = render(create_chart(name, {"region": SPECIAL_TEXTS}, ["no", "yes"]))
    assert set(SPECIAL_TEXTS) <= set(find_all_texts(scene))


@pytest.mark.parametrize("name", CHART_NAMES)
@pytest.mark.parametrize("column", [*SPECIAL_TEXTS[2:], "group", "^.*$"])
def test_group_column_name_is_drawn_verbatim(render, name, column):
    texts = find_all_texts(render(create_chart(name, {column: [1, 2]}, ["no", "yes"])))
    assert column in [text.removesuffix("\N{WORD JOINER}") for text in texts]


def test_only_group_is_the_title(render):
    scene = render(create_chart("estimates", {"region": ["constructor"]}))
    assert scene.find_texts("title-text") == ["constructor\N{WORD JOINER}"]


@pytest.mark.parametrize("name", CHART_NAMES)
@pytest.mark.parametrize("group_count", [1, 2])
def test_saved_html_has_no_markup_from_the_table(tmp_path, name, group_count):
    create_chart(name, {"</script>": SPECIAL_TEXTS[:group_count]}).save(tmp_path / "special.html")
    create_chart(name, {"region": ["a"]}, ["no", "yes"]).save(tmp_path / "plain.html")
    special, plain = (
        (tmp_path / f"{stem}.html").read_text("utf-8") for stem in ("special", "plain")
    )
    assert (special.count("</script"), special.count("<!--")) == (plain.count("</script"), 0)


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ({"a": ["x, y", "x"], "b": ["z", "y, z"]}, ['x, "y, z"', '"x, y", z']),
        ({"a": [None, "(missing)"]}, ['"(missing)"', "(missing)"]),
    ],
)
def test_groups_with_equal_joined_text_have_distinct_rows(render, groups, expected):
    assert render(create_chart("likert", groups)).find_row_labels() == expected


def test_long_text_is_wrapped_without_truncation(render):
    text = " ".join(["word"] * 60)
    assert render(create_chart("likert", {"region": [text]})).find_row_labels() == [text]
