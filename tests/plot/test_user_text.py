"""Users' labels, groups and column names are drawn as text."""

from functools import partial
from xml.etree import ElementTree

import polars as pl
import pytest
import vl_convert

from ordmap_polars import plot

SPECIAL_TEXTS = ["</script>", "<!--<script>", "constructor", "__proto__", "a.b[0]\\'\""]
UNPRINTABLE_TEXT = "".join(
    map(chr, [*range(0x20), *range(0x7F, 0xA1), 0x2028, 0x2029, 0x202E, 0xFFFE])
)
CHART_NAMES = ["likert", "estimates", "trend", "confusion", "calibration"]


def create_chart(name, groups, labels=SPECIAL_TEXTS, **options):
    label = pl.Series(labels, dtype=pl.Enum(labels))
    columns = {
        "likert": {"label": label, "share": 1 / len(labels), "n": 5},
        "estimates": {"item": label, "statistic": "top", "estimate": 1, "lower": 0, "upper": 2},
        "trend": {
            "time": 1,
            "item": label,
            "statistic": "top",
            "estimate": 1,
            "lower": 0,
            "upper": 2,
        },
        "confusion": {"rule": "map", "truth": label, "predicted": label, "weight": 1.0},
        "calibration": {"label": label, "predicted": 0.5, "observed": 0.5, "n": 5},
    }
    table = pl.DataFrame(groups).join(pl.DataFrame(columns[name]), how="cross")
    return getattr(plot, name)(table, **({"x": "time"} if name == "trend" else {}), **options)


def find_all_texts(scene):
    roles = ["axis-label", "axis-title", "legend-label", "legend-title", "title-text", "mark"]
    texts = [text for role in roles for text in scene.find_texts(role)]
    return [text.removeprefix("100% ").replace("\N{WORD JOINER}", "") for text in texts]


@pytest.mark.parametrize("name", CHART_NAMES)
def test_labels_are_drawn_verbatim(render, name):
    scene = render(create_chart(name, {"region": ["a", "b"]}))
    assert set(SPECIAL_TEXTS) <= set(find_all_texts(scene))


@pytest.mark.parametrize("name", CHART_NAMES)
def test_groups_are_drawn_verbatim(render, name):
    scene = render(create_chart(name, {"region": SPECIAL_TEXTS}, ["no", "yes"]))
    assert set(SPECIAL_TEXTS) <= set(find_all_texts(scene))


@pytest.mark.parametrize("name", [name for name in CHART_NAMES if name != "trend"])
@pytest.mark.parametrize("column", [*SPECIAL_TEXTS[2:], "group", "^.*$"])
def test_group_column_name_is_drawn_verbatim(render, name, column):
    texts = find_all_texts(render(create_chart(name, {column: [1, 2]}, ["no", "yes"])))
    assert column in texts


@pytest.mark.parametrize("text", SPECIAL_TEXTS)
def test_title_and_sides_are_drawn_verbatim(render, text):
    chart = create_chart("likert", {"region": ["a"]}, title=text, sides=(text, text))
    scene = render(chart)
    drawn = [*scene.find_texts("title-text"), *scene.find_texts()[:2]]
    assert [drawn_text.replace("\N{WORD JOINER}", "") for drawn_text in drawn] == [text] * 3


def parse_svg_texts(chart):
    """Return the text of the chart's SVG, which must be valid XML."""
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    return "".join(root.itertext()).replace(" ", "")


@pytest.mark.parametrize("name", CHART_NAMES)
@pytest.mark.parametrize("group_count", [1, 2])
def test_unprintable_characters_are_drawn_as_escape_sequences(name, group_count):
    groups = {"column\x01": ["group\x00", UNPRINTABLE_TEXT][:group_count]}
    chart = create_chart(name, groups, ["low\x1b", "high\uffff", UNPRINTABLE_TEXT])
    texts = parse_svg_texts(chart)
    assert all(text in texts for text in [r"group\x00", r"low\x1b", r"high\uffff"])
    assert vl_convert.vegalite_to_png(chart.to_dict(), scale=0.2).startswith(b"\x89PNG")


def test_surrogates_in_arguments_are_drawn_as_escape_sequences():
    options = {
        "title": "a\ud800",
        "sides": ("b\udfff", "c\x02"),
        "labels": ["no", "yes", "d\udc80"],
    }
    table = pl.DataFrame({"label": ["no", "yes"], "share": 0.5})
    texts = parse_svg_texts(plot.likert(table, **options))
    assert all(text in texts for text in [r"a\ud800", r"b\udfff", r"c\x02", r"d\udc80"])


@pytest.mark.parametrize("references", [["r\x01", "r\x01"], ["r\x01", "s\x02"]])
@pytest.mark.parametrize("draw", [plot.estimates, partial(plot.trend, x="wave")])
def test_statistic_reference_and_time_are_escaped(draw, references):
    columns = {
        "wave": ["w\x03", "x\x04"],
        "statistic": "s\x05",
        "estimate": 1,
        "lower": 0,
        "upper": 2,
    }
    texts = parse_svg_texts(draw(pl.DataFrame(columns | {"reference": references})))
    assert all(text in texts for text in [r"x\x04", r"s\x05", ascii(references[1])[1:-1]])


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
