"""Common English scales, and the rank of a phrase on them. `sql/ordmap.sql` restates both."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ordmap_polars._labels.spelling import LABEL_CACHE_SIZE

# `<` separates ranks and `|` separates synonyms. The rank with "neutral" is the midpoint.
COMMON_SCALES = frozendict(
    level="none<lowest<low<neutral|medium|med|mid|middle|moderate|average|normal<high"
    "<highest|critical|extreme|urgent",
    severity="none|absent|normal<minimal|trivial<mild|minor|slight<neutral|moderate"
    "<major|serious|severe<critical|extreme<fatal",
    sentiment="negative|neg<neutral|neu|mixed<positive|pos",
    quality="terrible|awful<bad|poor<below average<neutral|fair|average|ok|okay|acceptable"
    "<above average<good<great<excellent<outstanding",
    agreement="disagree<neutral|undecided<agree",
    satisfaction="dissatisfied|unsatisfied<neutral<satisfied",
    frequency="never<rarely|seldom<occasionally<neutral|sometimes<often|frequently|usually<always",
    likelihood="impossible<unlikely<neutral|possible<likely<certain",
    importance="unimportant<neutral<important<essential",
    no_yes="no|false<neutral|maybe|perhaps<yes|true",
    approval="disapprove<neutral<approve",
    support="oppose<neutral<favor|favour|support",
    change="worse<neutral|same|about the same<better",
)

# A positive strength moves a term away from the midpoint. A negative one crosses the midpoint.
MODIFIER_STRENGTHS = frozendict(
    {
        "not at all": -3,
        "not very": -1,
        "not too": -1,
        "not so": -1,
        "not strongly": 1,
        "not": -2,
        "slightly": 1,
        "a little": 1,
        "somewhat": 2,
        "tend to": 2,
        "moderately": 3,
        "fairly": 3,
        "almost": 3,
        "pretty": 3,
        "quite": 4,
        "mostly": 4,
        "very": 5,
        "strongly": 5,
        "highly": 5,
        "much": 5,
        "a lot": 5,
        "a great deal": 6,
        "totally": 6,
        "extremely": 6,
        "completely": 6,
    }
)
_UNMODIFIED_STRENGTH = 4
_RANK_WIDTH = 10

_MODIFIERS = "|".join(MODIFIER_STRENGTHS)
_TERMS = "|".join(COMMON_SCALES.values()).replace("<", "|")
_PHRASE = rf"(?a)\b(?:({_MODIFIERS}) )?({_TERMS})(?: ({_MODIFIERS}))?\b"
_TERM_INDICES = tuple(
    {term: index for index, synonyms in enumerate(scale.split("<")) for term in synonyms.split("|")}
    for scale in COMMON_SCALES.values()
)


def rank_phrases(phrases: Sequence[str]) -> list[int] | None:
    """Return each phrase's rank on the first common scale that has them all, or None.

    Each phrase is lowercase words. Words around its term must be the same in all phrases.
    """
    entries, contexts = [], set()
    for phrase in phrases:
        if (match := _match_phrase(phrase)) is None:
            return None
        entries.append((match[2], match[1] or match[3] or ""))
        contexts.add((match.string[: match.start()], match.string[match.end() :]))
    if len(contexts) != 1:
        return None
    for indices in _TERM_INDICES:
        if all(term in indices for term, _ in entries):
            midpoint = indices["neutral"]
            return [_compute_rank(indices[term] - midpoint, modifier) for term, modifier in entries]
    return None


@lru_cache(maxsize=LABEL_CACHE_SIZE)
def split_modifier(phrase: str) -> tuple[str, int]:
    """Return a phrase without its first modifier, and that modifier's strength."""
    phrase = _normalize_phrase(phrase)
    match = re.search(rf"(?a)\b({_MODIFIERS})\b", phrase)
    if match is None:
        return phrase, _UNMODIFIED_STRENGTH
    strength = MODIFIER_STRENGTHS[match[1]]
    term = " ".join((phrase[: match.start()] + phrase[match.end() :]).split())
    # Questionnaires disagree on the order of "fairly X", "quite X" and "X".
    return term, _UNMODIFIED_STRENGTH if strength == MODIFIER_STRENGTHS["fairly"] else strength


@lru_cache(maxsize=LABEL_CACHE_SIZE)
def _match_phrase(phrase: str) -> re.Match[str] | None:
    return re.search(_PHRASE, _normalize_phrase(phrase))


def _normalize_phrase(phrase: str) -> str:
    """Spell "neither X nor Y" as "neutral", and "not X at all" as "not at all X"."""
    phrase = re.sub(r"^not (.+) at all$", r"not at all \1", phrase)
    return re.sub(r"\bneither( \w+ n?or \w+)?", "neutral", phrase)


def _compute_rank(midpoint_offset: int, modifier: str) -> int:
    strength = MODIFIER_STRENGTHS.get(modifier, _UNMODIFIED_STRENGTH)
    sign = (midpoint_offset > 0) - (midpoint_offset < 0)
    return sign * strength + (midpoint_offset * _RANK_WIDTH if strength > 0 else 0)
