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
    "|not (sure|applicable|answered|asked|stated|available|ascertained|reported|known|in universe)"
    "|declined? to (answer|say|state)|no interview|havent thought much|inap|inapplicable|iap|n a",
    german="weiss (ich |es )?nicht|keine (angaben?|antwort|meinung|ahnung)|verweigert|tnz"
    "|kann ich nicht (sagen|beurteilen)|nicht erhoben",
    french="ne (sai[st]|savez|se prononce) pas|sans (opinion|avis|reponse|objet)|nsp"
    "|(pas de|non) reponse|non concernee?|refus",
    spanish="no (sabe|contesta|responde|procede|(se )?aplica)|sin respuesta|ns n[cr]",
    catalan="no (ho )?sap|no ho se",
    italian="non (so|sa|saprei|risponde|applicabile)|nessuna risposta",
    portuguese="nao (sabe|sei|respondeu?|se aplica)|sem resposta",
    dutch="weet (het |ik )?niet|geen (antwoord|mening|opgave)|niet van toepassing"
    "|wil (ik |het )?niet zeggen",
)
# These are ordinary words elsewhere, so they count only as a whole label.
_WHOLE_LABELS = (
    "dk( .*)?|.* dk|na( not documented)?|dkna|na ?n|nap|niu|null"
    "|(system )?missing( (data|values?|other|unknown))?|unknown|unsure"
    "|other( please)?( specify)?|skipped( on web)?|declined|refuse|k a|n [cs]|no (lo )?se"
    "|rifiut[ao]|recusa|n ?v ?t|weigering"
)
NON_RESPONSE_PATTERN = rf"\b({'|'.join(_PHRASES.values())})\b|^({_WHOLE_LABELS})$"
# "No response" is the lowest point of a scale that has "Partial response".
GRADED_TERM_PATTERN = r"\b(sure|applicable|appl|available|known|reported|response)"
# ESS and NHANES fill a code's width with one digit; GSS and ANES count down from 99 or 999.
HIGH_CODE_PATTERN = "9+[4-9]|55+|66+|77+|88+"
_MAX_ANSWER_CODE = 100  #: larger codes are identifiers, such as those of tokens


def is_non_response(value: object) -> bool:
    """Return whether `value` is blank, or a label such as "Don't know" or "N/A"."""
    return is_blank(value) or _matches_non_response(_extract_plain_words(str(value)))


def find_non_responses(scale: Scale) -> tuple[set[int], set[int]]:
    """Return the indices of the labels that are non-responses by name, and by code or number."""
    named = _find_by_name(scale.texts) if isinstance(scale.labels[0], str) else set()
    if scale.codes is None:
        numbers = _parse_label_numbers(scale.texts)
        outliers = _find_outside_run({*numbers})
        return named, {index for index, number in enumerate(numbers) if number in outliers}
    entries = [(parse_integer(str(code)), str(code), index) for code, index in scale.entries]
    integers = {number for number, _, _ in entries if number is not None}
    answers = integers - {number for number, _, index in entries if index in named}
    outliers = _find_outside_run(integers) or _find_outside_run(answers)
    outliers |= _find_distant_codes(answers)
    return named, {
        index
        for number, text, index in entries
        if number in outliers or (integers and re.fullmatch(r"\.?[a-z]", text))  # Stata's .a to .z
    }


def _find_by_name(names: Sequence[str]) -> set[int]:
    """Return the indices of the non-responses, also behind the words that all names share."""
    stems = strip_common_words([*map(_extract_plain_words, names)])
    indices = {
        index
        for index, (name, stem) in enumerate(zip(names, stems, strict=True))
        if is_non_response(name) or _matches_non_response(stem)
    }
    if not indices:
        return indices
    responses = (name for index, name in enumerate(names) if index not in indices)
    terms = {term for name in responses for term in _find_graded_terms(name)}
    return {
        index
        for index in indices
        if terms.isdisjoint(_find_graded_terms(names[index]))
        # "Don't know/Not sure" stays a non-response beside "Very sure".
        or _matches_non_response(
            re.sub(GRADED_TERM_PATTERN, "", _extract_plain_words(names[index]))
        )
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
    return set(re.findall(GRADED_TERM_PATTERN, _extract_plain_words(text)))


def _parse_label_numbers(names: Sequence[str]) -> list[int]:
    """Return the integers in which the names differ, unless they have a unit, as in `8 mg`."""
    if len(integers := [n for n in map(parse_integer, names) if n is not None]) == len(names):
        return integers
    if len({re.sub(r"-?[0-9]+(\.0+)?", "", name) for name in names}) > 1:
        return []
    numbers = [n for n in extract_numbers(names) if n is not None and n.is_integer()]
    has_unit = re.search("[0-9] ", names[0].strip())
    return [*map(int, numbers)] if len(numbers) == len(names) and not has_unit else []


def _find_outside_run(codes: set[int]) -> set[int]:
    """Return the codes outside one consecutive run, if all of them are missing-value codes."""
    if not codes or max(codes) - min(codes) < len(codes):
        return set()
    start = end = min(codes, key=lambda code: (code < 0, abs(code)))
    while start - 1 in codes:
        start -= 1
    while end + 1 in codes:
        end += 1
    outliers = {code for code in codes if not start <= code <= end}
    mirrored = {-code for code in range(start, end + 1)}
    if start > 0 and mirrored <= outliers:  # a scale without a midpoint: -2, -1, 1, 2
        outliers -= mirrored
    found = {code for code in outliers if code < 0 or _is_high_code(code)}
    if start <= 2:  # one-digit codes follow a coding that starts near 1, unlike 4, 5, 6, 8
        found |= {8, 9}
        # Alone, 6 and 7 are more often the end of a scale whose previous point did not occur.
        if 7 in outliers and outliers & {8, 9}:
            found |= {6, 7}
    return outliers if start < end and outliers <= found else set()


def _find_distant_codes(codes: set[int]) -> set[int]:
    """Return the missing-value codes of a mapping whose other codes have gaps, as 1, 3, 5 do."""
    high = {code for code in codes if _is_high_code(code)}
    negative = {code for code in codes if code < 0}
    others = codes - high - negative
    if len(others) < 2 or max(others) > _MAX_ANSWER_CODE:
        return set()
    mirrored = {-code for code in others if code}
    if {-1, 0} <= codes:
        negative = set()
    elif mirrored <= negative:
        negative -= mirrored
    return negative | {code for code in high if code > 2 * max(others)}


def _is_high_code(code: int) -> bool:
    return bool(re.fullmatch(HIGH_CODE_PATTERN, str(code)))
