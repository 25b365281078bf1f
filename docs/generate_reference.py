"""Writes reference.md from the docstrings and the function registry."""

import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ordmap_polars as om
from ordmap_polars._core.functions import Function
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._duckdb.signatures import SqlParameter, list_parameters

REFERENCE_PATH = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Generated from the docstrings by `python docs/generate_reference.py`. The examples assume
`import polars as pl, ordmap_polars as om`. In SQL, the parameters after `*` must be named, as in
`kind := 'counts'`. [Functions](functions.md) explains ties, result types and aggregates.
"""


def format_signature(name: str, parameters: list[str]) -> str:
    text = f"{name}({', '.join(parameter.replace(' ', '\0') for parameter in parameters)})"
    return textwrap.fill(text, 96, subsequent_indent="    ").replace("\0", " ")


def format_python_signature(name: str, function: Callable[..., Any]) -> str:
    parameters = []
    for parameter in inspect.signature(
        function, annotation_format=Format.STRING
    ).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        parameters.append(parameter.name + default.replace("'", '"'))
    return format_signature(name, [parameter for parameter in parameters if parameter != "self"])


def format_sql_signature(function: Function) -> str:
    def format_parameter(parameter: SqlParameter) -> str:
        default = {"None": "NULL", "True": "true"}.get(text := repr(parameter.default), text)
        return parameter.name if parameter.is_required else f"{parameter.name} := {default}"

    parameters = list_parameters(function)
    words = list(map(format_parameter, parameters))
    words.insert(sum(not parameter.is_named_only for parameter in parameters), "*")
    return format_signature(f"ordmap_{function.name}", words)


def format_section(title: str, body: str) -> str:
    if title == "Examples":
        return f"```pycon\n{body}\n```"
    if title == "Notes":
        return re.sub(
            r"(?m)(^    .*\n?)+", lambda m: f"```text\n{textwrap.dedent(m[0]).strip()}\n```\n", body
        ).strip()
    entries = [
        (name, " ".join(text.split()))
        for name, text in re.findall(r"(?m)^(\S.*)((?:\n .*)*)", body)
    ]
    if title == "Returns":
        return " ".join(f"**Returns** `{name}`. {text}".strip() for name, text in entries)
    return "\n".join(
        f"- `{name.replace(', ', '`, `')}`: {text.replace('See `Ordmap`', 'See [Ordmap](#ordmap)')}"
        for name, text in entries
    )


def format_entry(heading: str, value: Any, *signatures: str) -> str:
    summary, *parts = re.split(r"(?m)^(\w[\w ]*)\n-+\n", inspect.getdoc(value) or "")
    sections = map(
        format_section, parts[::2], (body.strip("\n") for body in parts[1::2]), strict=True
    )
    code = "```text\n" + "\n".join(signatures) + "\n```"
    return "\n\n".join([f"### {heading}", code, summary.strip(), *sections])


def generate_reference() -> str:
    def format_functions(module: Any, prefix: str) -> list[str]:
        values = {name: getattr(module, name) for name in module.__all__}
        return [
            format_entry(prefix + name, value, format_python_signature(f"om.{prefix}{name}", value))
            for name, value in values.items()
            if inspect.isfunction(value)
        ]

    methods = [
        format_entry(
            name,
            method := getattr(om.Ordmap, name),
            format_python_signature(f'pl.col("p").ordmap.{name}', method),
            format_sql_signature(function),
        )
        for name, function in FUNCTIONS.items()
    ]
    errors = [
        f"- `om.exceptions.{name}`: {inspect.getdoc(getattr(om.exceptions, name)).split('\n')[0]}"
        for name in om.exceptions.__all__
    ]
    blocks = [
        INTRODUCTION.strip(),
        "## Expressions and SQL functions",
        format_entry("Ordmap", om.Ordmap, "om.Ordmap(column)"),
        *methods,
        "## Tables and set-up",
        *format_functions(om, ""),
        "## Charts",
        *format_functions(om.plot, "plot."),
        "## Errors",
        "All derive from `OrdmapError`, which is a `ValueError`. SQL raises a `duckdb.Error`.",
        "\n".join(errors),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    REFERENCE_PATH.write_text(generate_reference(), encoding="utf-8")
