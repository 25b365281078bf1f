import pytest
import vl_convert


@pytest.fixture
def render():
    """Return a function that renders a chart, so that tests read what Vega draws."""
    return Scene


class Scene:
    def __init__(self, chart):
        root = vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"]
        self.items = list(flatten_mark(root, 0, 0))

    def find_marks(self, mark_type, role="mark"):
        """Return the items in reading order, with coordinates relative to the chart."""
        items = [item for item in self.items if (item["type"], item["role"]) == (mark_type, role)]
        return sorted(items, key=lambda item: (round(item["y"]), item["x"]))

    def find_texts(self, role="mark"):
        texts = [item.get("text") for item in self.find_marks("text", role)]
        return [
            " ".join(text).strip() if isinstance(text, list) else text for text in texts if text
        ]

    def find_row_labels(self):
        labels = self.find_marks("text", "axis-label")
        return [" ".join(item["text"]) for item in labels if item["align"] == "right"]

    def find_ticks(self, axis="x"):
        alignment = {"x": "center", "y": "right"}[axis]
        labels = self.find_marks("text", "axis-label")
        return [item for item in labels if item["align"] == alignment and item["opacity"]]

    def find_axis_values(self, coordinates, axis="x"):
        """Convert coordinates to values, by the last two ticks of the only such axis."""
        (x0, value0), (x1, value1) = (parse_tick(tick, axis) for tick in self.find_ticks(axis)[-2:])
        return [value0 + (x - x0) * (value1 - value0) / (x1 - x0) for x in coordinates]


def parse_tick(tick, axis):
    text = tick["text"].replace("\N{MINUS SIGN}", "-")
    # Vega shifts an axis by half a pixel.
    return tick[axis] - 0.5, float(text.rstrip("%")) / (100 if "%" in text else 1)


def flatten_mark(mark, x, y):
    for item in mark["items"]:
        position = {"x": x + item.get("x", 0), "y": y + item.get("y", 0)}
        for name, offset in (("x2", x), ("y2", y)):
            if name in item:
                position[name] = offset + item[name]
        yield item | position | {"type": mark["marktype"], "role": mark["role"]}
        for child in item.get("items", ()):
            yield from flatten_mark(child, position["x"], position["y"])
