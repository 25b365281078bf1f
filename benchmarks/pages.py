"""Writes measured figures into the docs."""

import re
from collections.abc import Iterable
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def publish(name: str, section: str, rows: Iterable[dict[str, object]]) -> None:
    """Print the rows as they come, then replace the table under the section's marker."""
    lines: list[str] = []
    for row in rows:
        header = [] if lines else [list(row), ["---"] * len(row)]
        for cells in [*header, list(map(_format_cell, row.values()))]:
            lines.append(f"| {' | '.join(cells)} |\n")
            print(lines[-1], end="", flush=True)
    page = DOCS / name
    table = re.compile(rf"(<!-- {section} -->\n)(\|.*\n)*")
    text = table.sub(lambda match: match[1] + "".join(lines), page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
