"""Names and codes that stand for no answer. `sql/ordmap.sql` restates these rules."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ordmap_polars._labels.scale import Scale, is_blank
from ordmap_polars._labels.spelling import (
    LABEL_CACHE_SIZE,
    extract_numbers,
    extract_words,
    fold_text,
    parse_integer,
    strip_common_words,
)

# These count anywhere in a label, which is lowercase and has no accents or apostrophes.
_PHRASES = frozendict(
    english="(don ?t|do not|does not|doesn ?t) (know|apply|remember|recall)"
    "|(can ?t|cannot|can not) (say|choose|tell|remember|recall)|(prefer|rather) not|refus(ed|al)"
    "|no (answer|idea|opinion|response|comment)|non ?response|(valid|legitimate) skip"
    "|not (sure|applicable|answered|asked|stated|available|ascertained|reported|in universe)"
    "|declined? to (answer|say|state)|inap|inapplicable|iap|dk|n a",
    german="weiss (ich |es )?nicht|keine (angaben?|antwort|meinung|ahnung)|verweigert|tnz"
    "|kann ich nicht (sagen|beurteilen)|nicht erhoben",
    french="ne (sai[st]|savez|se prononce) pas|sans (opinion|avis|reponse|objet)|nsp"
    "|(pas de|non) reponse|non concernee?|refus",
    spanish="no (sabe|contesta|responde|procede|aplica)|sin respuesta|ns n[cr]",
    catalan="no (ho )?sap|no ho se",
    italian="non (so|sa|saprei|risponde|applicabile)|nessuna risposta",
    portuguese="nao (sabe|sei|respondeu?|se aplica)|sem resposta",
    dutch="weet (het |ik )?niet|geen (antwoord|mening|opgave)|niet van toepassing"
    "|wil (ik |het )?niet zeggen",
)
# These are ordinary words elsewhere, so they count only as a whole label.
_WHOLE_LABELS = (
    "na|dkna|na ?n|nap|niu|null|(system )?missing( (data|values?|other|unknown))?|unknown|unsure"
    "|other( please)?( specify)?|skipped( on web)?|declined|refuse|k a|n [cs]|no (lo )?se"
    "|rifiut[ao]|recusa|n ?v ?t|weigering"
)
NON_RESPONSE_PATTERN = rf"\b({'|'.join(_PHRASES.values())})\b|^({_WHOLE_LABELS})$"
# "No response" is the lowest point of a scale that has "Partial response".
GRADED_TERM_PATTERN = r"\b(sure|appl|available|response)"
# ESS and NHANES fill a code's width with one digit; GSS and ANES count down from 99 or 999.
HIGH_CODE_PATTERN = "[89]|9+[4-9]|55+|66+|77+|88+"


def is_non_response(value: object) -> bool:
    """Return whether `value` is blank, or a label such as "Don't know" or "N/A"."""
    return is_blank(value) or _matches_non_response(_extract_plain_words(str(value)))


def find_non_responses(names: Sequence[str]) -> set[int]:
    """Return the indices of the names that are non-responses, also behind common words."""
    stems = strip_common_words([*map(_extract_plain_words, names)])
    indices = {
        index
        for index, (name, stem) in enumerate(zip(names, stems, strict=True))
        if is_non_response(name) or _matches_non_response(stem)
    }
    if not indices:
        return indices
    responses = " ".join(name for index, name in enumerate(names) if index not in indices)
    terms = _find_graded_terms(responses)
    return {index for index in indices if terms.isdisjoint(_find_graded_terms(names[index]))}


def find_missing_codes(scale: Scale) -> set[int]:
    """Return the indices of the labels whose code, or own number, is a missing-value code."""
    if scale.codes is None:
        numbers = _parse_label_numbers(scale.texts)
        outliers = _find_outlying_codes({*numbers})
        return {index for index, number in enumerate(numbers) if number in outliers}
    entries = [(parse_integer(str(code)), str(code), index) for code, index in scale.entries]
    integers = {number for number, _, _ in entries if number is not None}
    outliers = _find_outlying_codes(integers)
    return {
        index
        for number, text, index in entries
        if number in outliers or (integers and re.fullmatch(r"\.?[a-z]", text))  # Stata's .a to .z
    }


@lru_cache(maxsize=LABEL_CACHE_SIZE)
def _extract_plain_words(text: str) -> str:
    # A digit between letters joins them, so that the cancer stage N1a is not N/A.
    words = extract_words(re.sub("([a-zA-Z])[0-9]([a-z])", r"\1x\2", text))
    return fold_text(words).replace("ß", "ss")


@lru_cache(maxsize=LABEL_CACHE_SIZE)
def _matches_non_response(words: str) -> bool:
    return bool(re.search(NON_RESPONSE_PATTERN, words))


def _find_graded_terms(text: str) -> set[str]:
    return set(re.findall(GRADED_TERM_PATTERN, extract_words(text)))


def _parse_label_numbers(names: Sequence[str]) -> list[int]:
    """Return the integers in which the names differ, unless they have a unit, as in `8 mg`."""
    if len({re.sub(r"-?[0-9]+(\.0+)?", "", name) for name in names}) > 1:
        return []
    numbers = [n for n in extract_numbers(names) if n is not None and n.is_integer()]
    has_unit = re.search("[0-9] ", names[0].strip())
    return [*map(int, numbers)] if len(numbers) == len(names) and not has_unit else []


def _find_outlying_codes(codes: set[int]) -> set[int]:
    """Return the codes outside one consecutive run, if all of them are missing-value codes."""
    if codes == {-code for code in codes}:
        return set()
    start = end = min(codes, key=lambda code: (code < 0, abs(code)))
    while start - 1 in codes:
        start -= 1
    while end + 1 in codes:
        end += 1
    outliers = {code for code in codes if not start <= code <= end}
    found = {code for code in outliers if code < 0 or re.fullmatch(HIGH_CODE_PATTERN, str(code))}
    # Alone, 6 and 7 are more often the end of a scale whose previous point did not occur.
    if found & {8, 9} and 7 in outliers:
        found |= {6, 7}
    return outliers if start < end and outliers <= found else set()
