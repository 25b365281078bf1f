import pytest

from ordmap_polars._labels.pairs import select_pair_fields
from ordmap_polars.exceptions import ColumnTypeError


def parse_fields(text):
    return [tuple(field.split(":")) for field in text.split()]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        pytest.param("token:text bytes:other logprob:float", (0, 2), id="openai"),
        pytest.param("token:text tokenId:integer logProbability:float", (0, 2), id="gemini-rest"),
        pytest.param("log_probability:float token:text token_id:integer", (1, 0), id="gemini"),
        pytest.param("logprob:float rank:integer decoded_token:text", (2, 0), id="vllm"),
        pytest.param("id:integer token:text bytes:other prob:float", (1, 3), id="llama.cpp"),
        pytest.param("tok_str:text prob:float", (0, 1), id="llama.cpp-legacy"),
        pytest.param("score:float token:integer token_str:text sequence:text", (2, 0), id="mask"),
        ("label:text score:float", (0, 1)),
        ("prob:float label:integer", (1, 0)),
        ("key:integer value:integer", (0, 1)),
        ("value:integer count:integer", (0, 1)),
        ("score:float stars:integer", (1, 0)),
        ("score:text weight:float", (0, 1)),
        ("weight:float grade:text id:integer", (1, 0)),
        (":integer :float", (0, 1)),
    ],
)
def test_fields_are_found_by_name_or_type(fields, expected):
    assert select_pair_fields(parse_fields(fields)) == expected


@pytest.mark.parametrize(
    "fields",
    [
        "label:text prob:float logprob:float",
        "label:text token:text score:float",
        "grade:text a:float b:integer",
        "token:text token_id:integer",
        "token:text logprob:text offset:integer",
        "logprob:float rank:integer decoded_token:other",
        "score:integer share:float",
        "a:text b:text",
        "score:float",
    ],
)
def test_ambiguous_fields_are_listed_in_the_error(fields):
    with pytest.raises(ColumnTypeError, match=", ".join(fields.split()).replace(":", ": ")):
        select_pair_fields(parse_fields(fields))
