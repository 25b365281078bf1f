"""Real models from Hugging Face feed the recipes in `docs/recipes.md`."""

import contextlib
import importlib
import json

import numpy as np
import polars as pl
import pytest
from support import oracles
from support.pages import ROOT, run_page

# The warnings of PyTorch and Transformers are not this package's errors.
pytestmark = [pytest.mark.external, pytest.mark.filterwarnings("default")]

CLASSIFIER_NAME = "nlptown/bert-base-multilingual-uncased-sentiment"
LANGUAGE_MODEL_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVIEWS = [
    "Lovely room, awful food.",
    "The best hotel of my life!",
    "Dirty, loud and rude. Never again.",
    "It was fine for one night.",
    "Good breakfast, and the staff were friendly.",
]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """The page's variables."""
    with contextlib.chdir(tmp_path_factory.mktemp("recipes")):
        return run_page(ROOT / "docs" / "recipes.md")[0]


@pytest.fixture(scope="module")
def transformers():
    """Collection would resolve even a lazy import, which takes seconds in every test run."""
    return importlib.import_module("transformers")


@pytest.fixture(scope="module")
def classifier(transformers):
    return transformers.pipeline("text-classification", CLASSIFIER_NAME)


@pytest.fixture(scope="module")
def star_probabilities(classifier):
    """From the network, whose outputs are in scale order, without the pipeline."""
    inputs = classifier.tokenizer(REVIEWS, padding=True, return_tensors="pt")
    return classifier.model(**inputs).logits.detach().softmax(-1).numpy()


@pytest.fixture(scope="module")
def tokenizer(transformers):
    return transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODEL_NAME)


@pytest.fixture(scope="module")
def language_model(transformers):
    return transformers.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL_NAME, dtype="float32")


@pytest.fixture(scope="module")
def rating_logprobs(language_model, tokenizer):
    return compute_logprobs(language_model, tokenizer, "Rating: ")


@pytest.fixture(scope="module")
def rating_probabilities(rating_logprobs, tokenizer):
    """From the whole vocabulary, by token id."""
    token_ids = tokenizer.convert_tokens_to_ids(list("12345"))
    return np.array([row[token_ids].softmax(-1).tolist() for row in rating_logprobs])


def compute_logprobs(model, tokenizer, reply_prefix):
    """Return each review's log-probabilities for the token that follows `reply_prefix`."""
    rows = []
    for review in REVIEWS:
        content = f"Rate this review from 1 (bad) to 5 (good). Reply with one digit.\n\n{review}"
        prompt = tokenizer.apply_chat_template(
            [{"role": "user", "content": content}], tokenize=False, add_generation_prompt=True
        )
        logits = model(**tokenizer(prompt + reply_prefix, return_tensors="pt")).logits
        rows.append(logits[0, -1].detach().log_softmax(-1))
    return rows


def select_top_logprobs(logprobs, tokenizer):
    return [
        [
            {"id": token_id, "token": tokenizer.decode(token_id), "logprob": row[token_id].item()}
            for token_id in row.topk(20).indices.tolist()
        ]
        for row in logprobs
    ]


def test_the_page_shows_the_classifier_s_output(recipe, classifier):
    actual = classifier(REVIEWS[0], top_k=None)
    assert actual == [
        pair | {"score": pytest.approx(pair["score"], abs=1e-3)} for pair in recipe["star_scores"]
    ]


def test_the_hugging_face_recipe_gives_the_medians(recipe, classifier, star_probabilities):
    frame = pl.DataFrame({"p": classifier(REVIEWS, top_k=None)})
    indices = oracles.compute_medians_with_numpy(star_probabilities)
    assert len(set(indices)) > 2
    expected = [recipe["stars"][index] for index in indices]
    assert frame.select(recipe["median_stars"])["p"].to_list() == expected


def test_the_classifier_s_pairs_are_read(core_engine, recipe, classifier, star_probabilities):
    actual = core_engine("probs", classifier(REVIEWS, top_k=None), recipe["stars"])
    np.testing.assert_allclose(actual, star_probabilities, atol=1e-4)


def test_the_top_label_alone_is_refused(core_engine, recipe, classifier):
    with core_engine.raises("set `top_k` to None"):
        core_engine("decide", classifier(REVIEWS), recipe["stars"])


def test_the_llm_recipe_gives_the_medians(recipe, tokenizer, rating_logprobs, rating_probabilities):
    frame = pl.DataFrame({"p": select_top_logprobs(rating_logprobs, tokenizer)})
    expected = [index + 1 for index in oracles.compute_medians_with_numpy(rating_probabilities)]
    assert frame.select(recipe["tolerant_rating"])["p"].to_list() == expected


@pytest.mark.parametrize("convert_row", [list, json.dumps])
def test_the_llm_s_top_tokens_are_read(
    core_engine, tokenizer, rating_logprobs, rating_probabilities, convert_row
):
    rows = [convert_row(row) for row in select_top_logprobs(rating_logprobs, tokenizer)]
    actual = core_engine("probs", rows, [1, 2, 3, 4, 5], kind="logprobs", unmatched_tolerance=0.1)
    np.testing.assert_allclose(actual, rating_probabilities, atol=1e-6)


def test_a_reply_in_words_is_refused(recipe, language_model, tokenizer):
    logprobs = compute_logprobs(language_model, tokenizer, "The review")
    with pytest.raises(ValueError, match=r"outside the scale|lists only"):
        pl.DataFrame({"p": select_top_logprobs(logprobs, tokenizer)}).select(recipe["rating"])
