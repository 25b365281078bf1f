"""Top log-probabilities, in the types and field orders of each LLM client."""

import dataclasses
import json
import math

import polars as pl
import pytest
from google.genai import types as gemini
from openai.types import chat, completion_choice
from openai.types.responses import response_output_text, response_text_done_event

RATINGS = [1, 2, 3, 4, 5]
#: (token id, token, probability). Ids and ranks lie on the scale, so reading them would not fail.
CANDIDATES = [(1, "5", 0.4), (2, "4", 0.2), (5, "2", 0.2), (3, " 4", 0.19), (4, "\n", 0.01)]
EXPECTED = pytest.approx([0, 0.2 / 0.99, 0, 0.39 / 0.99, 0.4 / 0.99])


@dataclasses.dataclass
class VllmLogprob:
    """Has the fields of `vllm.logprobs.Logprob`."""

    logprob: float
    rank: int
    decoded_token: str


def create_entries(*names):
    """Return the candidates as dictionaries with these keys, in this order."""
    entries = []
    for token_id, token, probability in CANDIDATES:
        values = {"id": token_id, "bytes": list(token.encode()), "logprob": math.log(probability)}
        values |= {"token": token, "tok_str": token, "prob": probability}
        entries.append({name: values[name] for name in names})
    return entries


def create_token(token_type, *names):
    entries = create_entries(*names)
    return token_type.model_validate(entries[0] | {"top_logprobs": entries})


def create_gemini_position(has_token_ids):
    return gemini.LogprobsResultTopCandidates(
        candidates=[
            gemini.LogprobsResultCandidate(
                token=token,
                token_id=token_id if has_token_ids else None,
                log_probability=math.log(probability),
            )
            for token_id, token, probability in CANDIDATES
        ]
    )


CHAT_TOKEN = create_token(chat.ChatCompletionTokenLogprob, "token", "bytes", "logprob")
CLIENT_MODELS = {
    "chat": CHAT_TOKEN,
    "chat without bytes": create_token(chat.ChatCompletionTokenLogprob, "token", "logprob"),
    # The client keeps fields that it does not declare.
    "chat from llama.cpp": create_token(
        chat.ChatCompletionTokenLogprob, "id", "token", "bytes", "logprob"
    ),
    "responses": create_token(response_output_text.Logprob, "token", "bytes", "logprob"),
    "responses stream": create_token(response_text_done_event.Logprob, "token", "logprob"),
    "gemini": create_gemini_position(has_token_ids=True),
    "gemini without ids": create_gemini_position(has_token_ids=False),
}
VLLM_POSITION = {
    token_id: dataclasses.asdict(VllmLogprob(math.log(probability), rank, token))
    for rank, (token_id, token, probability) in enumerate(CANDIDATES, 1)
}
SERVER_ROWS = {
    "vLLM offline": list(VLLM_POSITION.values()),
    "vLLM server, llama-cpp-python": create_entries("token", "logprob", "bytes"),
    "llama.cpp server": create_entries("id", "token", "bytes", "logprob"),
}


@pytest.fixture(params=CLIENT_MODELS)
def model(request):
    return CLIENT_MODELS[request.param]


@pytest.fixture(params=[False, True], ids=["names", "aliases"])
def by_alias(request):
    return request.param


def get_list_name(model):
    return "top_logprobs" if hasattr(model, "top_logprobs") else "candidates"


def read_logprobs(engine, row):
    return engine.evaluate_row("probs", row, RATINGS, kind="logits")


def test_a_client_s_model_is_read_as_structs(core_engine, model, by_alias):
    row = model.model_dump(by_alias=by_alias)[get_list_name(model)]
    assert read_logprobs(core_engine, row) == EXPECTED


@pytest.mark.parametrize("options", [{}, {"exclude_none": True, "indent": 2}], ids=repr)
def test_a_client_s_model_is_read_as_json_text(core_engine, model, by_alias, options):
    entries = getattr(model, get_list_name(model))
    text = ",".join(entry.model_dump_json(by_alias=by_alias, **options) for entry in entries)
    assert read_logprobs(core_engine, f"[{text}]") == EXPECTED


def test_a_client_s_model_is_read_as_python_text(core_engine, model):
    assert read_logprobs(core_engine, str(model.model_dump()[get_list_name(model)])) == EXPECTED


@pytest.mark.parametrize("convert_row", [list, json.dumps])
@pytest.mark.parametrize("name", SERVER_ROWS)
def test_a_server_s_field_order_is_read(core_engine, name, convert_row):
    assert read_logprobs(core_engine, convert_row(SERVER_ROWS[name])) == EXPECTED


def test_vllm_s_dictionary_is_read_as_a_map(core_engine):
    dtype = pl.Map(pl.Int64, pl.Series([VLLM_POSITION[1]]).dtype)
    column = pl.Series([VLLM_POSITION], dtype=dtype)
    assert core_engine("probs", column, RATINGS, kind="logits") == [EXPECTED]


def test_vllm_s_dictionary_is_read_as_json_text(core_engine):
    assert read_logprobs(core_engine, json.dumps(VLLM_POSITION)) == EXPECTED


@pytest.mark.parametrize("is_text", [False, True])
def test_the_completions_dictionary_is_read(core_engine, is_text):
    position = {token: math.log(probability) for _, token, probability in CANDIDATES}
    (row,) = completion_choice.Logprobs(top_logprobs=[position]).model_dump()["top_logprobs"]
    column = [json.dumps(row)] if is_text else pl.Series([row], dtype=pl.Map(pl.String, pl.Float64))
    assert core_engine("probs", column, RATINGS, kind="logits") == [EXPECTED]


@pytest.mark.parametrize("convert_row", [list, json.dumps])
@pytest.mark.parametrize("names", [("id", "token", "bytes", "prob"), ("tok_str", "prob")])
def test_llama_cpp_s_probabilities_are_read(core_engine, names, convert_row):
    row = convert_row(create_entries(*names))
    assert core_engine.evaluate_row("probs", row, RATINGS, kind="counts") == EXPECTED


@pytest.mark.parametrize("convert_row", [list, json.dumps])
def test_probabilities_are_not_read_as_logits(core_engine, convert_row):
    with core_engine.raises("does not fit the pair's field 'prob'"):
        read_logprobs(core_engine, convert_row(create_entries("id", "token", "bytes", "prob")))


@pytest.mark.parametrize("convert_row", [list, json.dumps])
@pytest.mark.parametrize("lowest", [-9999.0, -3.4028234663852886e38], ids=["vLLM", "llama.cpp"])
def test_a_substitute_for_minus_infinity_is_probability_zero(core_engine, lowest, convert_row):
    row = [{"token": "2", "logprob": 0.0}, {"token": "The", "logprob": lowest}]
    assert read_logprobs(core_engine, convert_row(row)) == [0, 1, 0, 0, 0]


@pytest.mark.parametrize("convert_row", [list, json.dumps])
def test_generated_tokens_are_not_read_as_candidates(core_engine, convert_row):
    with core_engine.raises("generated tokens.*'top_logprobs'"):
        read_logprobs(core_engine, convert_row([CHAT_TOKEN.model_dump()]))


@pytest.mark.parametrize("convert_row", [list, json.dumps])
def test_a_token_id_does_not_replace_an_absent_logprob(core_engine, convert_row):
    with core_engine.raises("cannot tell the label and the number"):
        read_logprobs(core_engine, convert_row([{"token": "4", "tokenId": 19}]))
