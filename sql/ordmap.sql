-- Ord-MAP decisions over ordered labels, as DuckDB macros for clients without Python.
--
-- Run this file on each connection: `.read sql/ordmap.sql` in the shell. It needs DuckDB 2.0.1
-- or later. The public macros are named ordmap_*. The arguments and the column's type become a
-- constant *plan*, each value becomes a validated *row*, and each function reads that row.
-- `p` is the user's value, and `r` is its row. A lambda's parameters end in `_`.
-- Label indices count from 1. A macro named _ordmap_check_* returns an error message, or NULL.
--
-- * A macro repeats its argument at each use, so `invoke(lambda x_: ..., x)` binds it once.
--   Callers' arguments stay outside lambdas, where subqueries are allowed and constants fold.
-- * Each lambda around an expression doubles part of the time to bind it, so large expressions
--   are arguments of `invoke`, and stay out of its lambda.
-- * A lambda parameter must not have the name of a variable that is passed to its macro. Its
--   fields are read as `(x_).field`, since `x_.field` would prefer a user's table or column.
-- * An overload for BOOLEAN catches an omitted argument, whose bare NULL has no type.
-- * Errors are raised last. DuckDB shares an expression that does not call error(), so one
--   validation serves several functions, and all sums of a pool.

-- 1. Limits and messages -----------------------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _ordmap_max_labels() AS 10000;
-- Wider than the error of FLOAT storage, so that storage never breaks a tie.
CREATE OR REPLACE TEMP MACRO _ordmap_tie_tolerance() AS 5e-8;
-- Negative values this small come from differencing a CDF, and count as zero.
CREATE OR REPLACE TEMP MACRO _ordmap_negative_tolerance() AS 1e-6;
-- How far from 1 rounding to two decimals can move the sum of `label_count` values.
CREATE OR REPLACE TEMP MACRO _ordmap_sum_tolerance(label_count) AS
    least(0.005e0 * label_count, 0.05) + 1e-6;
CREATE OR REPLACE TEMP MACRO _ordmap_kinds() AS
    'probabilities, counts, logits, cumulative, exceedance, answers';
CREATE OR REPLACE TEMP MACRO _ordmap_number_types() AS
    '(?:"NULL"|U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))';
CREATE OR REPLACE TEMP MACRO _ordmap_label_types() AS
    '(?s:VARCHAR|ENUM\(.*\)|' || _ordmap_number_types() || ')';

CREATE OR REPLACE TEMP MACRO _ordmap_format_value(value) AS invoke(
    lambda full_: left(full_, 200) || if(length(full_) > 200, '...', ''),
    coalesce(value::VARCHAR, 'NULL'));
CREATE OR REPLACE TEMP MACRO _ordmap_format_row_error(subject, value, cause) AS concat(
    subject, _ordmap_format_value(value), cause,
    '. Or pass strict := false to get NULL for such rows');
CREATE OR REPLACE TEMP MACRO _ordmap_format_limit_error() AS
    format('a row is past the limit of {:,} labels. Use a coarser scale', _ordmap_max_labels());
CREATE OR REPLACE TEMP MACRO _ordmap_format_type_error(type) AS
    'expected a list, array or struct of numbers, a map or list of (label, number) pairs, or the '
    'text of a list; got ' || _ordmap_format_value(type) || '. Gather separate columns in a '
    'list or struct; cast numbers stored as text; of a list of one map per position, select one '
    'element; for observed labels, pass kind := ''answers'' and `labels`';
CREATE OR REPLACE TEMP MACRO _ordmap_naming_hint() AS '. Name each option, as in kind := ''counts'''
    '. DuckDB drops such names beside *COLUMNS: gather those columns in a subquery first';

-- 2. Labels ------------------------------------------------------------------------------------

-- nfc_normalize takes quadratic time on a run of accents, so longer text must match as it is.
CREATE OR REPLACE TEMP MACRO _ordmap_compose_accents(text) AS
    CASE WHEN strlen(text) > 2000 THEN text ELSE nfc_normalize(text) END;

-- A key that is equal for all spellings of a label: any case; space, _ and . alike; 4 or 4.0;
-- without apostrophes and tokenizers' word markers. DOUBLE would merge large integers.
CREATE OR REPLACE TEMP MACRO _ordmap_normalize_label(text) AS trim(regexp_replace(coalesce(
    TRY_CAST(regexp_extract(text, '^[\s\pZ▁Ġ]*([+-]?\d+)(\.0*)?[\s\pZ▁Ġ]*$', 1) AS HUGEINT)
        || '.0',
    (TRY_CAST(regexp_extract(
        text, '^[\s\pZ▁Ġ]*([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)[\s\pZ▁Ġ]*$', 1
    ) AS DOUBLE) + 0)::VARCHAR,
    translate(lower(replace(_ordmap_compose_accents(text), 'Ġ', ' ')), 'ς''`´ʼ‘’', 'σ')
), '[\s\pZ▁_.]+', ' ', 'g'));

-- What _ordmap_find_label searches. An empty or shared key becomes '_', which matches nothing.
CREATE OR REPLACE TEMP MACRO _ordmap_build_lookup(labels) AS invoke(
    lambda texts_, keys_: {texts: texts_, keys: keys_,
        numbers: list_transform(keys_, lambda key_: TRY_CAST(replace(key_, ' ', '.') AS DOUBLE))},
    TRY_CAST(labels AS VARCHAR[]),
    invoke(
        lambda keys_: CASE WHEN list_unique(keys_ || ['']) > len(keys_) THEN keys_
            ELSE list_transform(keys_, lambda key_, i_:
                if(list_position(keys_, key_) = i_ AND key_ NOT IN keys_[i_ + 1:] || [''],
                    key_, '_'))
        END,
        list_transform(TRY_CAST(labels AS VARCHAR[]), lambda text_:
            _ordmap_normalize_label(text_))));

CREATE OR REPLACE TEMP MACRO _ordmap_find_text(lookup, text) AS coalesce(
    list_position(lookup.texts, text), list_position(lookup.keys, _ordmap_normalize_label(text)));

-- The index of a label, which is passed twice, or NULL. Most numbers skip the conversion to text.
CREATE OR REPLACE TEMP MACRO _ordmap_find_label
    (lookup, label, number DOUBLE) AS coalesce(
        CASE WHEN abs(number) < 1e15 THEN list_position(lookup.numbers, number) END,
        _ordmap_find_text(lookup, label::VARCHAR)),
    (lookup, label, other) AS _ordmap_find_text(lookup, label::VARCHAR);

-- An approximation of \PL, which takes a millisecond to compile at each use.
CREATE OR REPLACE TEMP MACRO _ordmap_non_letter() AS '[^a-z\x{c0}-\x{1fff}\x{3040}-\x{d7ff}]';
-- The letters of a text as lowercase words: P(veryLow) gives 'p very low'.
CREATE OR REPLACE TEMP MACRO _ordmap_extract_words(text) AS trim(regexp_replace(lower(
    regexp_replace(translate(text, '''`´ʼ‘’', ''), '([a-z])([A-Z])', '\1 \2', 'g')
), _ordmap_non_letter() || '+', ' ', 'g'));

CREATE OR REPLACE TEMP MACRO _ordmap_non_response_pattern() AS
    '\b((don ?t|do not|does not|doesn ?t) (know|apply|remember|recall)|(can ?t|cannot|'
    'can not) (say|choose|tell|remember|recall)|(prefer|rather) not|refus(ed|al)|no (answer|idea|'
    'opinion|response|comment)|non ?response|(valid|legitimate) skip|not (sure|applicable|'
    'answered|asked|stated|available|ascertained|reported|known|in universe)|declined? to (answer|'
    'say|state)|no interview|havent thought much|inap|inapplicable|iap|n a|weiss (ich |es )?nicht|'
    'keine (angaben?|antwort|meinung|ahnung)|verweigert|tnz|kann ich nicht (sagen|beurteilen)|'
    'nicht erhoben|ne (sai[st]|savez|se prononce) pas|sans (opinion|avis|reponse|objet)|nsp|'
    '(pas de|non) reponse|non concernee?|refus|no (sabe|contesta|responde|procede|(se )?aplica)|'
    'sin respuesta|ns n[cr]|no (ho )?sap|no ho se|non (so|sa|saprei|risponde|applicabile)|'
    'nessuna risposta|nao (sabe|sei|respondeu?|se aplica)|sem resposta|weet (het |ik )?niet|'
    'geen (antwoord|mening|opgave)|niet van toepassing|wil (ik |het )?niet zeggen)\b|^(dk( .*)?|'
    '.* dk|na( not documented)?|dkna|na ?n|nap|niu|null|(system )?missing( (data|values?|other|'
    'unknown))?|unknown|unsure|other( please)?( specify)?|skipped( on web)?|declined|refuse|k a|'
    'n [cs]|no (lo )?se|rifiut[ao]|recusa|n ?v ?t|weigering)$';

-- Words without accents. A digit between letters joins them, so that the stage N1a is not N/A.
CREATE OR REPLACE TEMP MACRO _ordmap_extract_plain_words(text) AS replace(strip_accents(
    _ordmap_extract_words(regexp_replace(text, '([a-zA-Z])[0-9]([a-z])', '\1x\2', 'g'))
), 'ß', 'ss');

CREATE OR REPLACE TEMP MACRO _ordmap_is_blank
    (label, number DOUBLE) AS isnan(number),
    (label, other) AS label::VARCHAR SIMILAR TO '[\s\pZ]*';

-- An answer or truth as {index, error_message}. Unmatched blank text and NaN are null.
CREATE OR REPLACE TEMP MACRO _ordmap_find_answer(subject, answer, lookup, strict) AS invoke(
    lambda index_: {index: nullif(index_, 0), error_message: CASE WHEN index_ = 0 AND strict
        THEN _ordmap_format_row_error(subject, answer, concat(
            ' is outside the scale ', _ordmap_format_value(lookup.texts),
            '. If it is a non-response, set it to NULL with nullif(); if not, correct it or '
            'add it to the scale'))
    END},
    coalesce(_ordmap_find_label(lookup, answer, answer),
        CASE WHEN NOT _ordmap_is_blank(answer, answer) THEN 0 END));

-- The numbers in a text. A hyphen after a letter or digit is not a sign.
CREATE OR REPLACE TEMP MACRO _ordmap_find_numbers(text) AS CASE
    WHEN text SIMILAR TO '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?' THEN [text]
    ELSE regexp_extract_all(regexp_replace(
        regexp_replace(text, ',(\d{3})', '\1', 'g'), '([^\s[:punct:]])-', '\1 ', 'g'
    ), '-?\d+(?:\.\d+)?')
END::DOUBLE[];

CREATE OR REPLACE TEMP MACRO _ordmap_trim_texts(texts) AS
    list_transform(texts, lambda text_: regexp_replace(text_, '^[\s\pZ]+|[\s\pZ]+$', '', 'g'));
CREATE OR REPLACE TEMP MACRO _ordmap_is_alphabetical(names) AS true IN list_transform(
    [names, list_transform(names, lambda name_: lower(strip_accents(name_)))],
    lambda keys_: keys_ = list_sort(keys_, 'ASC'));
CREATE OR REPLACE TEMP MACRO _ordmap_is_consecutive(numbers) AS invoke(
    lambda all_: list_transform(all_, lambda x_: x_ - all_[1]) = range(len(all_)), numbers);

-- Whether numbers under one unit neither rise nor fall; `10 minutes, 2 hours, 3 days` is in order.
-- Consecutive numbers are ranks, whatever their words. Units omit "s", so that plurals agree.
CREATE OR REPLACE TEMP MACRO _ordmap_has_unordered_numbers(texts) AS invoke(
    lambda entries_: invoke(
        lambda is_rank_: true NOT IN list_transform([1, -1], lambda sign_:
            list_grade_up(list_transform(entries_, lambda e_, i_:
                (if(is_rank_, '', e_[1]), sign_ * i_)), 'ASC')
            = list_grade_up(list_transform(entries_, lambda e_, i_:
                (if(is_rank_, '', e_[1]), e_[2], sign_ * i_)), 'ASC')),
        _ordmap_is_consecutive(list_sort(list_transform(entries_, lambda e_: e_[2][1]), 'ASC'))),
    list_filter(list_transform(texts, lambda text_: (
        regexp_replace(lower(text_), _ordmap_non_letter() || '|s', '', 'g'),
        _ordmap_find_numbers(regexp_replace(text_, '(^|[^0-9.])([a-zA-Z])-', '\1\2 -', 'g'))
    )), lambda e_: len(e_[2]) > 0));

CREATE OR REPLACE TEMP MACRO _ordmap_check_label_list(argument, labels) AS invoke(
    lambda texts_, type_: argument || CASE
        WHEN NOT regexp_full_match(type_, _ordmap_label_types() || '\[\d*\]')
            THEN ' must be a list of strings or numbers; got ' || type_ || _ordmap_naming_hint()
        WHEN coalesce(len(texts_), 0) NOT BETWEEN 1 AND _ordmap_max_labels()
            THEN format(' must hold from 1 to {:,} labels', _ordmap_max_labels())
        WHEN list_unique(texts_) < len(texts_) THEN ' must be distinct and not NULL'
        WHEN type_ SIMILAR TO '(FLOAT|DOUBLE).*' AND texts_::VARCHAR SIMILAR TO '.*(nan|inf).*'
            THEN ' must hold strings or finite numbers'
    END,
    TRY_CAST(labels AS VARCHAR[]), typeof(labels));

-- The lengths of the common prefix and the common suffix.
CREATE OR REPLACE TEMP MACRO _ordmap_measure_affixes(names) AS list_transform(
    list_transform([names, list_transform(names, lambda name_: reverse(name_))], lambda texts_:
        list_sort(list_transform(texts_, lambda text_:
            translate(lower(text_), '_.', '  ')), 'ASC')),
    lambda keys_: coalesce(list_position(list_transform(
        list_zip(string_split(keys_[1], ''), string_split(keys_[-1], '')),
        lambda pair_: pair_[1] IS DISTINCT FROM pair_[2]), true) - 1, length(keys_[1])));

-- The code point of each name's stem between the common affixes, if that is a single letter.
CREATE OR REPLACE TEMP MACRO _ordmap_extract_letters(names, affixes) AS list_transform(names,
    lambda name_: nullif(ascii(regexp_extract(
        lower(name_[affixes[1] + 1:length(name_) - affixes[2]]), '^[a-z]$')), 0));

-- The names, their common affixes, their letters, and each one's first number after the prefix.
CREATE OR REPLACE TEMP MACRO _ordmap_parse_names(names) AS invoke(
    lambda names_: invoke(
        lambda affixes_: {
            names: names_, affixes: affixes_, letters: _ordmap_extract_letters(names_, affixes_),
            numbers: list_transform(
                list_transform(names_, lambda name_: name_[1 + length(regexp_replace(
                    rtrim(name_[:affixes_[1]], '0123456789.,'), '(^|[\s[:punct:]])-$', '\1')):]),
                lambda text_: _ordmap_find_numbers(text_)[1])},
        _ordmap_measure_affixes(names_)),
    _ordmap_trim_texts(names));

-- 3. The rule for scales -----------------------------------------------------------------------

-- `<` separates ranks and `|` separates synonyms. The rank with "neutral" is the midpoint.
CREATE OR REPLACE TEMP MACRO _ordmap_common_scales() AS
    'none<lowest<low<neutral|medium|med|mid|middle|moderate|average|normal<high<highest|critical|'
    'extreme|urgent;none|absent|normal<minimal|trivial<mild|minor|slight<neutral|moderate<major|'
    'serious|severe<critical|extreme<fatal;negative|neg<neutral|neu|mixed<positive|pos;terrible|'
    'awful<bad|poor<below average<neutral|fair|average|ok|okay|acceptable<above average<good<'
    'great<excellent<outstanding;disagree<neutral|undecided<agree;dissatisfied|unsatisfied<'
    'neutral<satisfied;never<rarely|seldom<occasionally<neutral|sometimes<often|frequently|'
    'usually<always;impossible<unlikely<neutral|possible<likely<certain;unimportant<neutral<'
    'important<essential;no|false<neutral|maybe|perhaps<yes|true;disapprove<neutral<approve;'
    'oppose<neutral<favor|favour|support;worse<neutral|same|about the same<better';

-- Strengths from -3 to 6. Positive ones move a term away from the midpoint; the others cross it.
CREATE OR REPLACE TEMP MACRO _ordmap_modifiers() AS
    'not at all<not<not very|not too|not so<-<not strongly|slightly|a little<somewhat|tend to<'
    'moderately|fairly|almost|pretty<quite|mostly<very|strongly|highly|much|a lot<a great deal|'
    'totally|extremely|completely';
-- In descending order, so that "not very" is tried before "not".
CREATE OR REPLACE TEMP MACRO _ordmap_modifier_pattern() AS list_aggregate(
    list_sort(string_split_regex(_ordmap_modifiers(), '[<|]'), 'DESC'), 'string_agg', '|');

-- The rank of a term in such a table, or NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_delimit_terms(ranks) AS
    '|' || replace(ranks, '<', '|<|') || '|';
CREATE OR REPLACE TEMP MACRO _ordmap_find_term(ranks, term) AS len(string_split(left(
    _ordmap_delimit_terms(ranks), nullif(instr(_ordmap_delimit_terms(ranks), '|' || term || '|'), 0)
), '<'));

CREATE OR REPLACE TEMP MACRO _ordmap_get_strength(modifier) AS
    coalesce(_ordmap_find_term(_ordmap_modifiers(), modifier) - 4, 4);

CREATE OR REPLACE TEMP MACRO _ordmap_normalize_phrase(words) AS regexp_replace(
    regexp_replace(words, '^not (.+) at all$', 'not at all \1'),
    '\bneither( \w+ n?or \w+)?', 'neutral', 'g');

CREATE OR REPLACE TEMP MACRO _ordmap_parse_phrase(words) AS regexp_extract(
    _ordmap_normalize_phrase(words),
    format('^(.*?)\b(?:({0}) )?({1})(?: ({0}))?\b(.*)$', _ordmap_modifier_pattern(),
        translate(_ordmap_common_scales(), '<;', '||')),
    ['prefix', 'modifier', 'term', 'postmodifier', 'suffix']);

-- Each phrase's rank on the first common scale that has all their terms, or NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_rank_phrases(phrases) AS list_filter(
    list_transform(string_split(_ordmap_common_scales(), ';'), lambda scale_:
        list_transform(phrases, lambda phrase_: invoke(
            lambda offset_, strength_:
                sign(offset_) * strength_ + if(strength_ > 0, 10 * offset_, 0),
            _ordmap_find_term(scale_, (phrase_).term) - _ordmap_find_term(scale_, 'neutral'),
            _ordmap_get_strength(
                coalesce(nullif((phrase_).modifier, ''), (phrase_).postmodifier))))),
    lambda ranks_: list_count(ranks_) = len(ranks_))[1];

-- Each text without the words that all start or end with.
CREATE OR REPLACE TEMP MACRO _ordmap_strip_common_words(texts) AS invoke(
    lambda padded_: invoke(
        lambda affixes_: list_transform(padded_, lambda text_: trim(text_[
            length(regexp_extract(left(text_, affixes_[1]), '.* ')):
            -length(regexp_extract(right(text_, affixes_[2]), ' .*'))])),
        _ordmap_measure_affixes(padded_)),
    list_transform(texts, lambda text_: ' ' || text_ || ' '));

-- Two lists of ranks: of all phrases, if the words around their terms agree, and of those stems
-- that are a known term and its modifier.
CREATE OR REPLACE TEMP MACRO _ordmap_rank_words(words) AS list_transform(
    list_transform([words, _ordmap_strip_common_words(words)], lambda texts_, i_: list_filter(
        list_transform(texts_, lambda text_: _ordmap_parse_phrase(text_)), lambda phrase_:
            i_ = 1 OR (phrase_).term <> '' AND (phrase_).prefix || (phrase_).suffix = '')),
    lambda phrases_: CASE WHEN list_unique(list_transform(phrases_, lambda phrase_:
        (phrase_).prefix || '|' || (phrase_).suffix)) = 1 THEN _ordmap_rank_phrases(phrases_) END);

-- Trends are named so that greatest() gives the less regular of two.
CREATE OR REPLACE TEMP MACRO _ordmap_classify_trend(ranks) AS CASE
    WHEN ranks <> list_sort(ranks, 'ASC')
    THEN if(ranks = list_sort(ranks, 'DESC'), 'descending', 'mixed') ELSE 'ascending' END;

-- Each phrase as its first modifier's strength, and its other words. Questionnaires disagree on
-- the order of "fairly X", "quite X" and "X", so strength 3 counts as 4.
CREATE OR REPLACE TEMP MACRO _ordmap_split_modifiers(words) AS list_transform(
    list_transform(words, lambda text_: regexp_extract(_ordmap_normalize_phrase(text_),
        '^(?:(.*?)\b(' || _ordmap_modifier_pattern() || ')\b ?)?(.*)$', ['head', 'name', 'tail'])),
    lambda parts_: {term: trim((parts_).head || (parts_).tail),
        strength: coalesce(nullif(_ordmap_get_strength((parts_).name), 3), 4)});

-- The strengths of each term that has several, in the order of the terms' first occurrence.
CREATE OR REPLACE TEMP MACRO _ordmap_group_strengths(entries) AS list_sort(list_filter(
    list_transform(
        list_distinct(list_transform(entries, lambda e_: if((e_).strength <> 4, (e_).term, NULL))),
        lambda term_: invoke(
            lambda indices_: {indices: indices_,
                strengths: list_transform(indices_, lambda i_: entries[i_].strength)},
            list_filter(range(1, len(entries) + 1), lambda i_: entries[i_].term = term_))),
    lambda group_: list_unique((group_).strengths) > 1), 'ASC');

-- The trend of modifiers, whatever their terms. Two terms are poles, each strongest at its own end.
CREATE OR REPLACE TEMP MACRO _ordmap_classify_modifiers(groups, label_count) AS invoke(
    lambda trends_, is_negated_: CASE
        WHEN 'mixed' IN trends_ THEN 'mixed'
        WHEN len(groups) = 1 AND is_negated_ AND label_count > 2 THEN trends_[1]
        WHEN len(groups) = 2 AND NOT is_negated_ AND (trends_ <> ['descending', 'ascending']
            OR groups[1].indices[-1] > groups[2].indices[1]) THEN 'mixed'
    END,
    list_transform(groups, lambda group_: _ordmap_classify_trend((group_).strengths)),
    list_min(list_transform(groups, lambda group_: list_min((group_).strengths))) < 0);

-- The trend of names, and their ranks if all are on one common scale or modify one term.
CREATE OR REPLACE TEMP MACRO _ordmap_classify_words(words) AS invoke(
    lambda ranks_, groups_, count_: invoke(
        lambda all_, other_trend_: {ranks: if(list_unique(all_) > 1, all_, NULL),
            trend: if(list_unique(all_) > 1, _ordmap_classify_trend(all_), other_trend_)},
        coalesce(ranks_[1], if(len(ranks_[2]) = count_, ranks_[2], NULL), CASE
            WHEN list_unique(groups_[1].strengths) = count_ AND count_ > 2
            THEN groups_[1].strengths END),
        greatest(_ordmap_classify_trend(ranks_[2]), _ordmap_classify_modifiers(groups_, count_))),
    _ordmap_rank_words(words),
    invoke(lambda entries_: _ordmap_group_strengths(entries_), _ordmap_split_modifiers(words)),
    len(words));

CREATE OR REPLACE TEMP MACRO _ordmap_extract_all_words(names) AS
    list_transform(names, lambda name_: _ordmap_extract_words(name_));

-- Whether names of no common scale look sorted as text, or two of them might be.
CREATE OR REPLACE TEMP MACRO _ordmap_classify_spelling(parsed) AS invoke(
    lambda numbers_, count_: CASE
        WHEN numbers_ <> list_sort(numbers_, 'ASC') THEN 'sorted'
        WHEN count_ IN (1, list_unique(numbers_)) OR NOT _ordmap_is_alphabetical(parsed.names)
            OR _ordmap_is_consecutive(parsed.letters) THEN 'declared'
        ELSE if(count_ > 2 OR list_count(parsed.letters) = count_, 'sorted', 'undirected') END,
    list_filter(parsed.numbers, lambda number_: number_ IS NOT NULL), len(parsed.names));

CREATE OR REPLACE TEMP MACRO _ordmap_graded_pattern() AS
    '\b(sure|applicable|appl|available|known|reported|response)';

-- Whether each name is a non-response, also without the words that all share. "No response" is a
-- point of a scale that has "Partial response".
CREATE OR REPLACE TEMP MACRO _ordmap_flag_non_responses(names) AS invoke(
    lambda texts_, words_: invoke(
        lambda flags_, terms_: invoke(
            lambda graded_: list_transform(flags_, lambda flag_, i_:
                flag_ AND (NOT list_has_any(terms_[i_], graded_) OR regexp_matches(
                    regexp_replace(words_[i_], _ordmap_graded_pattern(), '', 'g'),
                    _ordmap_non_response_pattern()))),
            list_distinct(flatten(list_filter(terms_, lambda t_, i_: NOT flags_[i_])))),
        list_transform(_ordmap_strip_common_words(words_), lambda stem_, i_: texts_[i_] = ''
            OR true IN list_transform([stem_, words_[i_]], lambda text_:
                regexp_matches(text_, _ordmap_non_response_pattern()))),
        list_transform(words_, lambda text_:
            regexp_extract_all(text_, _ordmap_graded_pattern(), 1))),
    names, list_transform(names, lambda name_: _ordmap_extract_plain_words(name_)));

-- The integers in which names differ, unless they have a unit, as in `8 mg`.
CREATE OR REPLACE TEMP MACRO _ordmap_get_codes(parsed) AS CASE
    WHEN NOT regexp_matches(parsed.names[1], '\d ') AND list_unique(list_transform(parsed.names,
        lambda name_: regexp_replace(name_, '-?\d+(\.0+)?', '', 'g'))) = 1
    THEN parsed.numbers END;

-- The consecutive run nearest to 0. In a run, code - index is constant.
CREATE OR REPLACE TEMP MACRO _ordmap_find_run(codes) AS invoke(
    lambda sorted_: invoke(
        lambda nearest_: list_filter(sorted_, lambda code_, i_:
            code_ - i_ = sorted_[nearest_] - nearest_),
        coalesce(list_position(list_transform(sorted_, lambda x_: x_ >= 0), true), len(sorted_))),
    list_sort(list_distinct(codes), 'ASC'));

-- The codes outside that run, if all are missing-value codes. -2, -1, 1, 2 only lacks a midpoint.
CREATE OR REPLACE TEMP MACRO _ordmap_find_missing_codes(codes) AS invoke(
    lambda run_: invoke(
        lambda outliers_: CASE WHEN len(run_) > 1 AND list_bool_and(list_transform(outliers_,
            lambda code_: code_ = round(code_) AND (code_ < 0
                OR printf('%.0f', code_) SIMILAR TO '9+[4-9]|55+|66+|77+|88+'
                OR run_[1] <= 2 AND (code_ IN (8, 9)
                    OR code_ IN (6, 7) AND 7 IN outliers_ AND list_has_any(outliers_, [8, 9])))))
            THEN outliers_ END,
        invoke(
            lambda is_mirrored_: list_filter(codes, lambda code_:
                if(is_mirrored_, abs(code_), code_) NOT BETWEEN run_[1] AND run_[-1]),
            run_[1] > 0 AND list_has_all(codes, list_transform(run_, lambda x_: -x_)))),
    _ordmap_find_run(codes));

-- `flags` marks the names that are non-responses. One between explicit labels is their midpoint.
CREATE OR REPLACE TEMP MACRO _ordmap_check_responses(names, flags, codes, is_inferred) AS invoke(
    lambda all_codes_, missing_codes_, first_, last_: ' include the non-response labels or codes '
        || nullif(list_filter(names, lambda name_, i_: all_codes_[i_] IN missing_codes_
            OR flags[i_] AND (is_inferred OR i_ NOT BETWEEN first_ AND last_
                OR list_sum(flags[first_:last_]) > 1)), [])::VARCHAR
        || ', which have no rank. Drop them, and set such answers to NULL with nullif(). If they '
        'are points on the scale, rename them, or use the native functions with missing := false',
    codes, _ordmap_find_missing_codes(codes), coalesce(list_position(flags, false), 0),
    coalesce(len(flags) + 1 - list_position(list_reverse(flags), false), 0));

CREATE OR REPLACE TEMP MACRO _ordmap_format_literal(texts) AS '[''' || list_aggregate(
    list_transform(texts, lambda text_: replace(text_, '''', '''''')), 'string_agg', ''', '''
) || ''']';

CREATE OR REPLACE TEMP MACRO _ordmap_suggest_order(names, sorted) AS coalesce(
    'Pass labels := ' || _ordmap_format_literal(sorted) || '; if a row is a list of numbers in the '
        'present order, also pass classes := ' || _ordmap_format_literal(names),
    'Put the lowest first, and pass a list''s own order as `classes`');

CREATE OR REPLACE TEMP MACRO _ordmap_check_number_order(names) AS
    CASE WHEN _ordmap_has_unordered_numbers(names) THEN ' ' || _ordmap_format_value(names)
        || ' are numbers sorted as text. Put the lowest first, and pass a list''s own order as '
        '`classes`' END;

CREATE OR REPLACE TEMP MACRO _ordmap_check_word_order(names) AS invoke(
    lambda texts_, order_: CASE WHEN (order_).trend = 'mixed'
        THEN ' ' || _ordmap_format_value(texts_) || ' are sorted as text, not in scale order. '
            || _ordmap_suggest_order(texts_, CASE WHEN list_unique((order_).ranks) = len(texts_)
                THEN list_select(texts_, list_grade_up((order_).ranks, 'ASC')) END) END,
    names, _ordmap_classify_words(_ordmap_extract_all_words(names)));

-- Explicit labels need two signs of a wrong order. The overload for numbers skips the planning of
-- the rules for words.
CREATE OR REPLACE TEMP MACRO _ordmap_check_explicit_scale
    (labels DOUBLE[], names) AS invoke(
        lambda names_, codes_: coalesce(_ordmap_check_responses(names_, [false], codes_, false),
            CASE WHEN _ordmap_is_alphabetical(names_) THEN _ordmap_check_number_order(names_) END),
        names, labels),
    (labels, names) AS coalesce(
        invoke(
            lambda parsed_, flags_:
                _ordmap_check_responses((parsed_).names, flags_, _ordmap_get_codes(parsed_), false),
            _ordmap_parse_names(names), _ordmap_flag_non_responses(names)),
        CASE WHEN _ordmap_is_alphabetical(names) THEN coalesce(
            invoke(lambda names_: _ordmap_check_number_order(names_), names),
            _ordmap_check_word_order(names)) END);

CREATE OR REPLACE TEMP MACRO _ordmap_check_labels(labels) AS coalesce(
    _ordmap_check_label_list('`labels`', labels), '`labels`'
        || _ordmap_check_explicit_scale(labels, _ordmap_trim_texts(TRY_CAST(labels AS VARCHAR[]))));

CREATE OR REPLACE TEMP MACRO _ordmap_check_ascending(labels) AS invoke(
    lambda names_, trend_: CASE WHEN trend_ = 'descending'
        THEN 'the result takes the last label as the highest, but `labels` descend from '
            || _ordmap_format_value(names_[1]) || '. '
            || _ordmap_suggest_order(names_, list_reverse(names_)) END,
    TRY_CAST(labels AS VARCHAR[]),
    _ordmap_classify_words(_ordmap_extract_all_words(TRY_CAST(labels AS VARCHAR[]))).trend);

-- `value`, or an error if `labels` descend. In a row's options, this would be planned many times.
CREATE OR REPLACE TEMP MACRO _ordmap_require_ascending(labels, value) AS invoke(
    lambda error_, value_: CASE WHEN error_ IS NULL THEN value_ ELSE error(error_) END,
    _ordmap_check_ascending(labels), value);

-- "Total" and "All" are points of a scale that starts at "None".
CREATE OR REPLACE TEMP MACRO _ordmap_check_extra_columns(names) AS invoke(
    lambda words_: CASE WHEN list_unique(list_transform(words_, lambda w_:
        w_ SIMILAR TO '(.+ )?id|index|unnamed'
            OR w_ IN ('total', 'grand total', 'sum', 'all') AND 'none' NOT IN words_)) = 2
        THEN ' include an identifier or a total. Drop it, unless it is a point of the scale' END,
    _ordmap_extract_all_words(names));

CREATE OR REPLACE TEMP MACRO _ordmap_check_inferred_order(word_order, spelling, needs_direction) AS
CASE
    WHEN word_order.trend = 'mixed' OR word_order.ranks IS NULL AND spelling = 'sorted'
        THEN ' look sorted as text, or are otherwise not in scale order'
    WHEN needs_direction AND (word_order.trend = 'descending'
        OR word_order.ranks IS NULL AND spelling = 'undirected')
        THEN ' have no sure direction, and the result depends on which end of the scale is high'
END;

CREATE OR REPLACE TEMP MACRO _ordmap_check_inferred_scale(source, names, needs_direction) AS invoke(
    lambda parsed_, flags_, extra_error_, order_, needs_direction_:
        source || _ordmap_format_value((parsed_).names) || coalesce(
            _ordmap_check_responses((parsed_).names, flags_, _ordmap_get_codes(parsed_), true),
            coalesce(extra_error_, invoke(
                lambda spelling_: _ordmap_check_inferred_order(order_, spelling_, needs_direction_),
                _ordmap_classify_spelling(parsed_)
            )) || '. Pass `labels`, lowest first'),
    _ordmap_parse_names(names), _ordmap_flag_non_responses(_ordmap_trim_texts(names)),
    _ordmap_check_extra_columns(names), _ordmap_classify_words(_ordmap_extract_all_words(names)),
    needs_direction);

-- An unordered pandas Categorical arrives as a sorted ENUM, which looks like a declared one.
CREATE OR REPLACE TEMP MACRO _ordmap_check_enum_scale
    (labels BOOLEAN, type, scale, needs_direction) AS
        CASE WHEN labels IS NULL AND type LIKE 'ENUM(%)'
        THEN _ordmap_check_inferred_scale(
            'the ENUM''s values ', TRY_CAST(scale AS VARCHAR[]), needs_direction) END,
    (labels, type, scale, needs_direction) AS NULL;

-- 4. Fields ------------------------------------------------------------------------------------

-- The [prefix, suffix] lengths to try. Labels can share text too (p_very_low, p_very_high), so
-- these lie within 32 characters of either end of a common affix. No affix splits a number.
CREATE OR REPLACE TEMP MACRO _ordmap_list_affix_lengths(name, affixes) AS flatten(list_transform(
    list_filter(range(affixes[1] + 1), lambda n_: least(n_, affixes[1] - n_) <= 32
        AND name[:n_][-2:] || '|' || name[n_ + 1] NOT SIMILAR TO '(.?\d|[\s[:punct:]]?-)\|\d'),
    lambda start_: list_transform(
        list_filter(range(affixes[2] + 1), lambda n_: n_ = 0 OR least(n_, affixes[2] - n_) <= 32
            AND name[-n_ - 1] || name[-n_] NOT SIMILAR TO '\d\d'),
        lambda end_: [start_, end_])));

CREATE OR REPLACE TEMP MACRO _ordmap_find_stems(names, lengths, lookup, max_length) AS
list_transform(
    names, lambda name_: CASE WHEN length(name_) - lengths[1] - lengths[2] BETWEEN 1 AND max_length
        THEN _ordmap_find_text(lookup, name_[lengths[1] + 1:length(name_) - lengths[2]]) END);

-- The label that each field names, behind the shortest affixes that match most of 8 fields.
CREATE OR REPLACE TEMP MACRO _ordmap_find_field_labels(parsed, lookup) AS invoke(
    lambda sample_, max_length_: invoke(
        lambda best_: _ordmap_find_stems(parsed.names, best_[3], lookup, max_length_),
        list_min(list_transform(
            _ordmap_list_affix_lengths(sample_[1], parsed.affixes), lambda lengths_: (
                -list_unique(_ordmap_find_stems(sample_, lengths_, lookup, max_length_))::BIGINT,
                lengths_[1] + lengths_[2], lengths_)))),
    parsed.names[:8], 32 + list_max(list_transform(lookup.texts, lambda text_: length(text_))));

-- `keys` holds the fields' numbers or letters if those are consecutive, and `label_keys` those in
-- each label. Other words beside the numbers (1_agree, 2_disagree) could contradict the labels.
CREATE OR REPLACE TEMP MACRO _ordmap_parse_fields(fields, labels) AS invoke(
    lambda parsed_, lookup_, label_affixes_: struct_concat(
        {names: (parsed_).names, indices: _ordmap_find_field_labels(parsed_, lookup_)::BIGINT[]},
        CASE
            WHEN _ordmap_is_consecutive((parsed_).numbers) AND list_unique(list_transform(
                (parsed_).names, lambda name_: regexp_replace(name_, '-?\d+', '', 'g'))) = 1
            THEN {keys: (parsed_).numbers, label_keys:
                list_transform((lookup_).texts, lambda text_: _ordmap_find_numbers(text_))}
            WHEN _ordmap_is_consecutive((parsed_).letters)
            THEN {keys: (parsed_).letters, label_keys: list_transform(
                _ordmap_extract_letters((lookup_).texts, label_affixes_), lambda key_: [key_])}
        END),
    _ordmap_parse_names(fields), _ordmap_build_lookup(labels),
    _ordmap_measure_affixes(TRY_CAST(labels AS VARCHAR[])));

-- Each field's label index: by name; else by position, if the keys count from 0, or none occurs in
-- a label, or each occurs in the label at its own position; else NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_match_fields(fields) AS CASE
    WHEN list_sort(fields.indices, 'ASC') = range(1, len(fields.names) + 1) THEN fields.indices
    WHEN fields.keys[1] = 0 OR NOT list_has_any(fields.keys, flatten(fields.label_keys))
        OR list_bool_and(list_transform(fields.keys, lambda key_, i_:
            list_contains(fields.label_keys[i_], key_))) THEN range(1, len(fields.names) + 1)
END;

CREATE OR REPLACE TEMP MACRO _ordmap_format_field_mismatch(fields, labels) AS concat(
    'the struct''s fields ', _ordmap_format_value(fields.names),
    ' do not match `labels`; no label for ',
    _ordmap_format_value(list_filter(fields.names, lambda name_, i_: fields.indices[i_] IS NULL)),
    '; no field for ',
    _ordmap_format_value(
        list_filter(labels, lambda name_, i_: NOT list_contains(fields.indices, i_))),
    '. Rename or drop fields, or pass `classes`, the label that each field holds');

-- Consecutive keys are positions, unless each names a label and they do not count from 0.
CREATE OR REPLACE TEMP MACRO _ordmap_check_field_classes(fields, class_indices) AS CASE
    WHEN fields.keys IS NULL
        OR fields.keys[1] <> 0 AND list_count(fields.indices) = len(fields.keys)
    THEN '`classes` contradicts the struct''s field '
        || list_filter(fields.names, lambda name_, i_: fields.indices[i_] <> class_indices[i_])[1]
        || ', which names another label. Drop or correct `classes`, or rename the fields'
END;

-- A struct takes only a literal index, so a pair has at most four fields, and is padded to four.
CREATE OR REPLACE TEMP MACRO _ordmap_pad_pair(p) AS struct_concat(struct_values(p), (true, true));
CREATE OR REPLACE TEMP MACRO _ordmap_list_types(t) AS
    [typeof(t[1]), typeof(t[2]), typeof(t[3]), typeof(t[4])];

-- Each field of a pair as two letters: whether its name is that of a Label, Number, Identifier,
-- Vote count, list of Candidates or Other, and whether its type is text, number or other.
CREATE OR REPLACE TEMP MACRO _ordmap_classify_pair_fields(keys, types) AS list_transform(keys,
    lambda key_, i_: CASE
        WHEN key_ SIMILAR TO
            'label|(decoded)?token|tok(en)?str|key|class(name)?|category|answer' THEN 'L'
        WHEN key_ SIMILAR TO
            'score|(log)?(p|probs?|probability)|logit|confidence|count|freq(uency)?' THEN 'N'
        WHEN key_ SIMILAR TO '(token|label|class)?(id|index|idx)|rank|position' THEN 'I'
        WHEN key_ SIMILAR TO 'top(log)?probs|(top)?candidates' THEN 'C'
        ELSE if(key_ IN ('n', 'len', 'votes'), 'V', 'O')
    END || CASE WHEN types[i_] SIMILAR TO _ordmap_number_types() AND types[i_] <> '"NULL"' THEN 'n'
        ELSE if(types[i_] SIMILAR TO '(?s)VARCHAR|ENUM\(.*\)', 't', 'o') END);

-- The index of the only field that matches the first pattern that any field matches, or NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_select_field(fields, patterns, excluded, types) AS invoke(
    lambda found_: CASE WHEN len(found_) = 1 AND fields[found_[1]][2] IN types THEN found_[1] END,
    list_filter(list_transform(patterns, lambda pattern_: list_filter(
        range(1, len(fields) + 1), lambda i_: i_ <> excluded AND fields[i_] SIMILAR TO pattern_)
    ), lambda found_: len(found_) > 0)[1]);

-- The indices of the label field and the number field: by name, else by type. NULL if ambiguous.
CREATE OR REPLACE TEMP MACRO _ordmap_find_pair_fields(fields, keys) AS CASE
    WHEN fields::VARCHAR SIMILAR TO '.[ICO]n, [^L]n.' THEN [1, 2]
    WHEN fields = ['Vn', 'Nn'] AND keys[2] <> 'score' THEN [1, 2]
    WHEN len(fields) <= 4 THEN invoke(
        lambda key_: [key_, _ordmap_select_field(fields, ['Nn', 'N.', '[^NI]n'], key_, 'n')],
        _ordmap_select_field(fields, ['Lt', 'L.', '[^LN]t', 'Nt'], 0, 'tn')) END;

CREATE OR REPLACE TEMP MACRO _ordmap_describe_malformed_pair(fields) AS CASE
    WHEN 'Nt' IN fields THEN 'Its number is stored as text: cast it to DOUBLE'
    WHEN list_transform(fields, lambda field_: field_[2]) = ['n', 'n', 't']
        THEN 'Convert [logprob, id, token] triples to pairs with the fields `token` and `logprob`'
    ELSE 'Keep one text or number field named `label`, and one number field named `score`. For a '
        'list of one map per position, select one element of the list' END;

-- The first label that another starts with, if a token could mean either.
CREATE OR REPLACE TEMP MACRO _ordmap_check_token_labels(lookup) AS invoke(
    lambda keys_: 'another label starts with the label ''' || list_filter(keys_, lambda key_, i_:
        key_ <> '' AND starts_with(keys_[i_ + 1], key_))[1] || ''', and many tokenizers split it. '
        'Ask the model for labels of one token each, such as 0 to 9 or letters. If each label is '
        'one token for this model, rename the field to `label`',
    list_sort(list_distinct(list_transform(lookup.texts, lambda text_:
        regexp_replace(_ordmap_normalize_label(text_), '^(-?\d+) 0$', '\1'))), 'ASC'));

-- The indices of a pair's fields, and `kind`, which the number's name can make 'logprobs'.
CREATE OR REPLACE TEMP MACRO _ordmap_select_pair_fields(names, p, labels, kind) AS invoke(
    lambda keys_, types_, type_, kind_, lookup_, names_: invoke(lambda fields_: invoke(
        lambda indices_: {
            indices: indices_,
            kind: if(kind_ IN ('probabilities', 'logits')
                AND keys_[indices_[2]] SIMILAR TO 'log(p|probs?|probability)', 'logprobs', kind_),
            error_message: CASE
                WHEN 'Co' IN fields_ THEN 'the list holds an LLM''s generated tokens. Select the '
                    'element at the rating''s position, then its candidates, such as '
                    '''top_logprobs'''
                WHEN list_unique(indices_) IS DISTINCT FROM 2
                    OR fields_::VARCHAR SIMILAR TO '.[ICO]n, [^LN]n.' AND list_count(list_transform(
                        names_, lambda name_: _ordmap_find_text(lookup_, name_))) > 0
                THEN 'cannot tell the label and the number among the pair''s fields in ' || type_
                    || '. ' || _ordmap_describe_malformed_pair(fields_)
                WHEN kind_ = 'logits' AND keys_[indices_[2]] IN ('prob', 'probability')
                THEN 'kind := ''logits'' does not fit the pair''s field ''' || keys_[indices_[2]]
                    || '''. Drop `kind`; or, if it holds logarithms, rename it to ''logprob'''
                WHEN keys_[indices_[1]] SIMILAR TO '(decoded)?token|tok(en)?str'
                THEN _ordmap_check_token_labels(lookup_) END},
        _ordmap_find_pair_fields(fields_, keys_)), _ordmap_classify_pair_fields(keys_, types_)),
    list_transform(names, lambda name_: regexp_replace(lower(name_), '[^a-z0-9]', '', 'g')),
    _ordmap_list_types(_ordmap_pad_pair(p[1])), typeof(p), kind::VARCHAR,
    _ordmap_build_lookup(labels), names);

-- 5. Plan --------------------------------------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _ordmap_is_running_total(kind) AS kind IN ('cumulative', 'exceedance');

-- A layout maps a row's values to the scale. `indices` holds the label index of each position.
CREATE OR REPLACE TEMP MACRO _ordmap_build_layout(
    labels, error, indices := NULL, classes := NULL
) AS {
    label_count: len(TRY_CAST(labels AS VARCHAR[])), error_message: error::VARCHAR,
    indices: indices::BIGINT[], class_count: len(classes::VARCHAR[])};

CREATE OR REPLACE TEMP MACRO _ordmap_build_class_layout
    (labels, classes BOOLEAN) AS _ordmap_build_layout(labels,
        coalesce(_ordmap_check_labels(labels), '`classes` must be a list; got ' || classes)),
    (labels, classes) AS invoke(
        lambda lookup_, classes_, error_: invoke(
            lambda indices_: _ordmap_build_layout((lookup_).texts, coalesce(error_,
                '`classes` names ' || classes_[list_position(indices_, NULL)]
                    || ', which is not one of the labels ' || _ordmap_format_value((lookup_).texts),
                CASE WHEN list_unique(indices_) < len(indices_)
                    THEN '`classes` must be distinct, but names a label twice' END
            ), indices_, classes_),
            list_transform(classes_, lambda text_: _ordmap_find_text(lookup_, text_))),
        _ordmap_build_lookup(labels), TRY_CAST(classes AS VARCHAR[]),
        coalesce(_ordmap_check_labels(labels), _ordmap_check_label_list('`classes`', classes)));

CREATE OR REPLACE TEMP MACRO _ordmap_build_list_layout
    (labels BOOLEAN, classes) AS _ordmap_build_layout(NULL, coalesce(
        '`labels` must be a list; got ' || labels || _ordmap_naming_hint(),
        CASE WHEN classes IS NOT NULL THEN '`classes` needs `labels`, lowest first' END)),
    (labels, classes) AS _ordmap_build_class_layout(labels, classes);

CREATE OR REPLACE TEMP MACRO _ordmap_build_struct_layout
    (fields, labels BOOLEAN, classes, kind, options) AS _ordmap_build_layout(fields, coalesce(
        _ordmap_build_list_layout(labels, classes).error_message,
        if(kind = 'exceedance', 'exceedance has no field for the last label: pass `labels`', NULL),
        _ordmap_check_inferred_scale('the struct''s fields ', fields, (options).needs_direction))),
    (fields, labels, classes, kind, options) AS invoke(
        lambda layout_, fields_, labels_, kind_: invoke(
            lambda matched_: struct_update(layout_,
                indices := coalesce((layout_).indices, matched_),
                error_message := coalesce((layout_).error_message, CASE
                    WHEN (layout_).class_count > 0
                        THEN _ordmap_check_field_classes(fields_, (layout_).indices)
                    WHEN matched_ IS NULL OR len(labels_) - len(matched_) NOT BETWEEN
                        (kind_ = 'exceedance')::INTEGER AND _ordmap_is_running_total(kind_)::INTEGER
                        THEN _ordmap_format_field_mismatch(fields_, labels_)
                END)),
            _ordmap_match_fields(fields_)),
        _ordmap_build_class_layout(labels, classes), _ordmap_parse_fields(fields, labels),
        TRY_CAST(labels AS VARCHAR[]), kind);

CREATE OR REPLACE TEMP MACRO _ordmap_build_enum_layout
    (labels BOOLEAN, scale, type, needs_direction) AS _ordmap_build_layout(scale, coalesce(
        _ordmap_build_list_layout(labels, NULL).error_message,
        _ordmap_check_enum_scale(labels, type, scale, needs_direction))),
    (labels, scale, type, needs_direction) AS _ordmap_build_list_layout(labels, NULL);

-- Pairs and answers name their own labels.
CREATE OR REPLACE TEMP MACRO _ordmap_check_keyed_options(type, labels, classes) AS CASE
    WHEN labels IS NULL THEN type || ' has no order: pass `labels`, lowest first'
    WHEN classes IS NOT NULL THEN type || ' names its own labels: drop `classes`' END;

CREATE OR REPLACE TEMP MACRO _ordmap_check_length(length, plan) AS
    CASE WHEN length NOT BETWEEN plan.min_length AND plan.max_length THEN concat(
        ' has ', length, ' values, not ', nullif(plan.min_length, plan.max_length) || ' or ',
        plan.max_length, '. Check `labels`; pass `classes` if the model lacks some labels, or '
        'kind := ''exceedance'' for P(Y > k)') END;

-- The position of each label's running total in [start] || values || [end, end], after the start.
-- An omitted label repeats the total before it; of K - 1 totals, the last label takes the rest.
CREATE OR REPLACE TEMP MACRO _ordmap_locate_totals(indices, label_count) AS list_transform(
    range(label_count + 1), lambda index_: 1 + coalesce(
        CASE WHEN indices IS NULL THEN index_ END,
        list_position(indices, index_),
        CASE WHEN index_ = label_count AND len(indices) = label_count - 1 THEN label_count END,
        list_position(indices, list_max(list_filter(indices, lambda other_: other_ < index_))),
        0));

-- The plan with `kind`, and the range of a valid row's total.
CREATE OR REPLACE TEMP MACRO _ordmap_set_kind(plan, kind) AS invoke(
    lambda tolerance_: struct_update(plan, kind := kind, tolerance := tolerance_,
        min_total := coalesce(1 - tolerance_, 1e-300),
        max_total := coalesce(1 + tolerance_, 1e300)),
    CASE WHEN kind NOT IN ('counts', 'logits')
        THEN _ordmap_sum_tolerance(coalesce(plan.label_count, 2)) END);

-- `source_indices` holds the position of each label's value, or 0 for none; NULL if none moves.
-- `width` is the number of values that the column's type fixes, if any.
CREATE OR REPLACE TEMP MACRO _ordmap_build_plan(layout, kind, options, type, width, type_error) AS
invoke(
    lambda plan_, width_: struct_update(_ordmap_set_kind(plan_, (plan_).kind),
        error_message := coalesce((plan_).error_message,
            if(width_ > _ordmap_max_labels(), _ordmap_format_limit_error(), NULL),
            'each row' || _ordmap_check_length(width_, plan_))),
    invoke(
        lambda layout_, kind_, options_, type_error_: invoke(
            lambda count_, indices_: {
                label_count: count_, kind: kind_, strict: (options_).strict,
                min_length: coalesce(
                    coalesce((layout_).class_count, count_)
                        - _ordmap_is_running_total(kind_)::INT, 0),
                max_length: coalesce((layout_).class_count,
                    coalesce(count_, _ordmap_max_labels()) - (kind_ = 'exceedance')::INT),
                source_indices: CASE
                    WHEN _ordmap_is_running_total(kind_)
                        THEN _ordmap_locate_totals(indices_, count_)
                    WHEN indices_ <> range(1, count_ + 1) THEN list_transform(
                        range(1, count_ + 1), lambda i_: coalesce(list_position(indices_, i_), 0))
                END,
                error_message: coalesce(
                    (options_).error_message, type_error_, (layout_).error_message,
                    '`scores` or `loss` is for ' || nullif((options_).entry_count, count_)
                        || ' labels, but the scale has ' || count_)},
            coalesce((layout_).label_count, (options_).entry_count), (layout_).indices),
        layout, kind::VARCHAR, options, CASE
            WHEN kind::VARCHAR = 'answers' AND NOT regexp_full_match(type, _ordmap_label_types())
            THEN 'kind := ''answers'' takes a column of labels; got ' || _ordmap_format_value(type)
                || '. A list of raters'' labels needs the native functions'
            ELSE type_error::VARCHAR END),
    width::BIGINT);

-- 6. Rows --------------------------------------------------------------------------------------

-- A single infinite logit takes all the mass. A second gives inf - inf, which is invalid.
CREATE OR REPLACE TEMP MACRO _ordmap_exponentiate_logits(logits) AS invoke(
    lambda max_, infinity_index_: list_transform(logits, lambda x_, i_: CASE
        WHEN x_ < 'inf'::DOUBLE THEN exp(x_ - max_)
        WHEN i_ = infinity_index_ THEN 1 ELSE x_ - x_ END),
    list_max(logits), list_position(logits, 'inf'::DOUBLE));

CREATE OR REPLACE TEMP MACRO _ordmap_difference_totals(totals, positions, kind) AS invoke(
    lambda ordered_, sign_:
        list_transform(ordered_[2:], lambda x_, i_: sign_ * (x_ - ordered_[i_])),
    CASE WHEN positions IS NULL AND kind = 'cumulative' THEN [0e0] || totals
        WHEN positions IS NULL THEN list_concat([1e0], totals, [0e0])
        WHEN kind = 'cumulative' THEN list_select(list_concat([0e0], totals, [1e0, 1e0]), positions)
        ELSE list_select(list_concat([1e0], totals, [0e0, 0e0]), positions) END,
    if(kind = 'cumulative', 1e0, -1e0));

CREATE OR REPLACE TEMP MACRO _ordmap_reorder_values(numbers, positions) AS CASE
    WHEN positions IS NULL THEN numbers
    WHEN 0 NOT IN positions THEN list_select(numbers, positions)
    ELSE list_transform(positions, lambda i_: if(i_ = 0, 0e0, numbers[i_])) END;

-- The default `kind` is a BLOB, so that its overload skips the planning of unused conversions.
CREATE OR REPLACE TEMP MACRO _ordmap_convert_to_masses
    (numbers, plan, kind BLOB) AS _ordmap_reorder_values(numbers, plan.source_indices),
    (numbers, plan, kind) AS CASE WHEN _ordmap_is_running_total(plan.kind)
        THEN _ordmap_difference_totals(numbers, plan.source_indices, plan.kind)
        ELSE invoke(lambda unordered_: _ordmap_reorder_values(unordered_, plan.source_indices),
            if(plan.kind = 'logits', _ordmap_exponentiate_logits(numbers), numbers)) END;

-- A row is {masses, total, error_message}, with the masses in scale order. A null row is NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_build_row(masses, total) AS
    {masses: masses, total: total, error_message: NULL::VARCHAR};
CREATE OR REPLACE TEMP MACRO _ordmap_build_error_row(message) AS
    {masses: NULL::DOUBLE[], total: NULL::DOUBLE, error_message: message};
-- Raises the row's error. An operator skips it if an earlier operand is a constant NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_get_total(r) AS
    CASE WHEN r.error_message IS NULL THEN r.total ELSE error(r.error_message) END;

-- Why a row is invalid, or NULL. `total` sums its positive masses.
CREATE OR REPLACE TEMP MACRO _ordmap_check_masses(numbers, masses, total, min_mass, plan) AS CASE
    WHEN plan.kind <> 'counts' AND list_count(numbers) < len(numbers)
        THEN ' has a null among its numbers. Fill it, or pass kind := ''counts'' if it means 0'
    WHEN NOT isfinite(total - min_mass)
        THEN ' has NaN or infinity where a finite number is needed. '
        'Check the model''s output; kind := ''logits'' takes -inf as probability 0'
    WHEN min_mass >= -_ordmap_negative_tolerance() AND (plan.tolerance IS NULL
        OR abs(total - 1) <= _ordmap_sum_tolerance(coalesce(plan.label_count, len(masses))))
            THEN NULL
    WHEN _ordmap_is_running_total(plan.kind) THEN ' must rise from 0 to 1 if cumulative, or fall '
        'from 1 to 0 if exceedance, without turning back. Check `kind`, and pass `labels` if the '
        'last value is left out'
    WHEN min_mass < -_ordmap_negative_tolerance()
        THEN ' has a negative value. For logits, pass kind := ''logits''; for log-probabilities, '
        'pass their exp()'
    WHEN plan.kind = 'logprobs' THEN if(total < 1,
        printf(' lists only %.3g%% of the probability. Request more candidates', 100 * total),
        printf(' has exponentials that sum to %.6g, not 1. For logits, rename the field to '
            '''logit'' and pass kind := ''logits''', total))
    ELSE printf(' sums to %.6g, not 1. For counts, percentages or a top-k list, pass kind := '
        '''counts''; for running totals, ''cumulative'' or ''exceedance''', total)
        || if(numbers::VARCHAR SIMILAR TO '.(\d+\.0(, )?)+.',
            '; for raters'' labels, ''answers'' (native functions only)', '')
END;

-- Nulls and negative noise become 0. All zeros give a null row.
CREATE OR REPLACE TEMP MACRO _ordmap_clean_row(numbers, masses, plan) AS invoke(
    lambda cleaned_: invoke(
        lambda cause_: CASE
            WHEN cause_ IS NULL AND list_sum(cleaned_) > 0
                THEN _ordmap_build_row(cleaned_, list_sum(cleaned_))
            WHEN cause_ IS NOT NULL AND plan.strict
                THEN _ordmap_build_error_row(_ordmap_format_row_error('the row ', numbers, cause_))
        END,
        coalesce(_ordmap_check_length(len(numbers), plan),
            _ordmap_check_masses(numbers, masses, list_sum(cleaned_), list_min(masses), plan))),
    list_transform(masses, lambda mass_: greatest(mass_, 0)));

-- The row for `masses`, which came from `numbers`. Most rows pass the fast check, which is the
-- stricter one: a negative or null mass sets `total_` to NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_validate_row(numbers, masses, plan) AS invoke(
    lambda masses_: invoke(
        lambda total_: CASE
            WHEN plan.error_message IS NOT NULL THEN _ordmap_build_error_row(plan.error_message)
            WHEN total_ BETWEEN plan.min_total AND plan.max_total AND len(numbers) > 1
                AND len(numbers) BETWEEN plan.min_length AND plan.max_length
                THEN _ordmap_build_row(masses_, total_)
            WHEN greatest(len(numbers), len(masses_)) > _ordmap_max_labels()
                THEN _ordmap_build_error_row(_ordmap_format_limit_error())
            WHEN list_count(numbers) > 0 THEN _ordmap_clean_row(numbers, masses_, plan)
        END,
        CASE WHEN list_min(masses_) >= 0 AND list_position(masses_, NULL) IS NULL
            THEN list_sum(masses_) END),
    masses);

-- 7. Shapes ------------------------------------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _ordmap_read_list(numbers, plan, kind) AS invoke(
    lambda numbers_, plan_, kind_:
        _ordmap_validate_row(numbers_, _ordmap_convert_to_masses(numbers_, plan_, kind_), plan_),
    numbers, plan, kind);

-- A constant of the value's type. In a list, as cast_to_type refuses a bare NULL.
CREATE OR REPLACE TEMP MACRO _ordmap_create_null(value) AS cast_to_type([], [value])[1];
CREATE OR REPLACE TEMP MACRO _ordmap_get_fields(p) AS struct_keys(cast_to_type('{}', p));

-- The cast to a map serves any struct, but is ten times as slow as building the list.
CREATE OR REPLACE TEMP MACRO _ordmap_list_values
    (t TUPLE(DOUBLE, DOUBLE), p) AS [t[1], t[2]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE), p) AS [t[1], t[2], t[3]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS [t[1], t[2], t[3], t[4]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS [t[1], t[2], t[3], t[4], t[5]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS
        [t[1], t[2], t[3], t[4], t[5], t[6]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS
        [t[1], t[2], t[3], t[4], t[5], t[6], t[7]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS
        [t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS
        [t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9]],
    (t TUPLE(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE), p) AS
        [t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9], t[10]],
    (t TUPLE(
        DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE
    ), p) AS [t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9], t[10], t[11]],
    (t, p) AS map_values(TRY_CAST(p AS MAP(VARCHAR, DOUBLE)));

CREATE OR REPLACE TEMP MACRO _ordmap_read_struct(p, labels, classes, kind, options) AS
_ordmap_read_list(
    invoke(lambda struct_: _ordmap_list_values(struct_values(struct_), struct_), p),
    _ordmap_build_plan(
        _ordmap_build_struct_layout(_ordmap_get_fields(p), labels, classes, kind::VARCHAR, options),
        kind, options, typeof(p), len(_ordmap_get_fields(p)),
        CASE WHEN NOT typeof(struct_values(p))
            SIMILAR TO ('TUPLE\((' || _ordmap_number_types() || '(, )?)+\)')
        THEN 'the fields of ' || _ordmap_format_value(typeof(p))
            || ' are not numbers alone. Drop or cast the rest. In a CSV file, look for words among '
            'the numbers, and check the reader''s `decimal_separator` and `nullstr`. For a Spark '
            'vector, take its field "values"' END
    ), kind);

-- One kind of separator per list, as in [0,1 0,9] the commas are decimal points. In
-- [1,200, 300], one comma may be a thousands separator.
CREATE OR REPLACE TEMP MACRO _ordmap_is_list_text(text) AS regexp_full_match(text, replace(
    '(?i)\s*(\[VALUES\]|\(VALUES\)|\{VALUES\})?\s*', 'VALUES', replace(
        '\s*(VALUE((\s*,\s*VALUE)*\s*,?|(\s+VALUE)*))?\s*', 'VALUE',
        '([+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)|none|null)')
)) AND NOT regexp_matches(text, ',\d{3},\s|,\s+\d+,\d{3}\s*[,\])}]');

-- The native functions read JSON maps and pairs, so those are an error even if not `strict`.
CREATE OR REPLACE TEMP MACRO _ordmap_parse_text(text, strict) AS invoke(
    lambda text_: CASE WHEN _ordmap_is_list_text(text_) THEN {
        numbers: TRY_CAST(list_filter(string_split(
            regexp_replace(replace(text_, ',', ' '), '[][(){}\t\n\f\r]', ' ', 'g'), ' '
        ), lambda word_: word_ <> '') AS DOUBLE[]), error_message: NULL::VARCHAR}
    ELSE {numbers: NULL, error_message: CASE
        WHEN regexp_matches(text_, '(?s)\{.*:') THEN 'the row ' || _ordmap_format_value(text_)
            || ' is not the text of a list. Cast JSON to a MAP or a list of structs'
        WHEN strict AND text_ IS NOT NULL THEN _ordmap_format_row_error('the row ', text_,
            ' is not the text of a list of numbers, such as [0.1, 0.9], with decimal points and '
            'no thousands separators. For observed labels, pass kind := ''answers''')
    END} END,
    CASE WHEN contains(text, '(')
        THEN regexp_replace(text, '(?:np|numpy)\.[a-z]+\d*\(([^()]*)\)', '\1', 'g') ELSE text END);

-- An answer has all the mass on one label.
CREATE OR REPLACE TEMP MACRO _ordmap_parse_answer(answer, lookup, strict) AS invoke(
    lambda found_: {numbers: CASE WHEN (found_).index IS NOT NULL
        THEN list_transform(lookup.numbers, lambda x_, i_: (i_ = (found_).index)::DOUBLE) END,
        error_message: (found_).error_message},
    _ordmap_find_answer('the answer ', answer, lookup, strict));

CREATE OR REPLACE TEMP MACRO _ordmap_read_scalar(p, labels, plan, kind) AS invoke(
    lambda value_, lookup_, plan_, kind_: invoke(
        lambda parsed_: CASE WHEN (parsed_).error_message IS NULL
            OR (plan_).error_message IS NOT NULL
            THEN _ordmap_validate_row(
                (parsed_).numbers,
                _ordmap_convert_to_masses((parsed_).numbers, plan_, kind_), plan_)
            ELSE _ordmap_build_error_row((parsed_).error_message) END,
        if((plan_).kind = 'answers', _ordmap_parse_answer(value_, lookup_, (plan_).strict),
            _ordmap_parse_text(value_::VARCHAR, (plan_).strict))),
    p, _ordmap_build_lookup(labels), plan, kind);

CREATE OR REPLACE TEMP MACRO _ordmap_read_enum(p, labels, scale, classes, kind, options) AS invoke(
    lambda value_, lookup_, plan_: invoke(
        lambda parsed_: {
            masses: (parsed_).numbers, total: list_max((parsed_).numbers),
            error_message: coalesce((plan_).error_message, (parsed_).error_message)},
        _ordmap_parse_answer(value_, lookup_, (plan_).strict)),
    p, _ordmap_build_lookup(scale), _ordmap_build_plan(
        _ordmap_build_enum_layout(labels, scale, typeof(p), (options).needs_direction),
        'answers', options, typeof(p), NULL, CASE WHEN kind::VARCHAR IN ('probabilities', 'answers')
            THEN _ordmap_check_keyed_options('an ENUM', true, classes)
            ELSE _ordmap_format_type_error(typeof(p)) END));

-- The mass of each label, after that of the unmatched keys, whose index is 0. Repeats add up.
CREATE OR REPLACE TEMP MACRO _ordmap_sum_by_label(indices, masses, label_count) AS invoke(
    lambda positions_: CASE WHEN list_count(positions_) = len(indices)
        THEN list_transform(positions_, lambda position_: coalesce(masses[position_], 0))
        ELSE list_transform(range(label_count + 1), lambda index_:
            coalesce(list_sum(list_filter(masses, lambda mass_, i_: indices[i_] = index_)), 0)) END,
    list_transform(range(label_count + 1), lambda index_: list_position(indices, index_)));

-- Moves the masses of a valid row to their labels. Unmatched mass below the tolerance is dropped.
-- The mass that log-probabilities do not list is unmatched too.
CREATE OR REPLACE TEMP MACRO _ordmap_match_masses(r, indices, plan) AS invoke(
    lambda sums_, unlisted_: CASE WHEN sums_[1] = 0 THEN sums_[2:]
        WHEN sums_[1] + unlisted_ < (r.total + unlisted_) * _ordmap_sum_tolerance(plan.label_count)
        THEN list_transform(sums_[2:], lambda x_: x_ * (r.total / (r.total - sums_[1]))) END,
    _ordmap_sum_by_label(indices, r.masses, plan.label_count),
    if(plan.kind = 'logprobs', greatest(1 - r.total - 1e-6, 0), 0));

CREATE OR REPLACE TEMP MACRO _ordmap_describe_unmatched_keys(keys, lookup) AS invoke(
    lambda unmatched_: concat(' gives mass to ', _ordmap_format_value(unmatched_),
        ', outside the scale ', _ordmap_format_value(lookup.texts), '. ', coalesce(
            '''' || list_filter(unmatched_, lambda key_: len(list_filter(lookup.keys, lambda label_:
                starts_with(label_, nullif(_ordmap_normalize_label(key_), '')))) > 0)[1]
                || ''' is a prefix of a label. If a tokenizer split the labels, pass their first '
                'tokens as `labels`',
            'Correct those keys or `labels`; or filter out non-responses, and divide the other '
                'probabilities by their sum')),
    TRY_CAST(keys AS VARCHAR[])[:20]);

-- `r` holds the values as given. Running totals can be neither dropped nor added up.
CREATE OR REPLACE TEMP MACRO _ordmap_match_pairs(r, pairs, indices, lookup, plan) AS invoke(
    lambda matched_: CASE
        WHEN matched_ IS NOT NULL THEN _ordmap_build_row(matched_, r.total)
        WHEN plan.error_message IS NOT NULL OR indices IS NULL OR list_count(pairs.numbers) = 0
            OR r.total IS NULL AND NOT _ordmap_is_running_total(plan.kind) THEN r
        WHEN 0 NOT IN indices AND list_unique(indices) = len(indices) THEN r
        WHEN plan.strict THEN _ordmap_build_error_row(_ordmap_format_row_error(
            'the row ', pairs.numbers, if(0 IN indices, _ordmap_describe_unmatched_keys(
                list_filter(pairs.keys, lambda key_, i_: indices[i_] = 0), lookup
            ), ' repeats a label, and running totals cannot be added up. Drop the repeat')))
    END,
    CASE WHEN r.total > 0 AND NOT _ordmap_is_running_total(plan.kind)
        THEN _ordmap_match_masses(r, indices, plan) END);

CREATE OR REPLACE TEMP MACRO _ordmap_build_pair_plan(type, labels, classes, kind, options, error) AS
    struct_update(_ordmap_build_plan(
        _ordmap_build_list_layout(labels, NULL), kind, options, type, NULL,
        coalesce(error, _ordmap_check_keyed_options(type, labels, classes))
    ), min_length := 0, max_length := _ordmap_max_labels());

-- A row past the limit gets no indices, since matching its keys takes quadratic time.
CREATE OR REPLACE TEMP MACRO _ordmap_read_pairs(pairs, labels, plan) AS invoke(
    lambda pairs_, lookup_, plan_: invoke(
        lambda indices_: invoke(
            lambda row_: _ordmap_match_pairs(row_, pairs_, indices_, lookup_, plan_),
            _ordmap_validate_row((pairs_).numbers, CASE
                WHEN (plan_).kind = 'logits' THEN _ordmap_exponentiate_logits((pairs_).numbers)
                WHEN (plan_).kind = 'logprobs'
                    THEN list_transform((pairs_).numbers, lambda x_: exp(x_))
                WHEN _ordmap_is_running_total((plan_).kind) THEN _ordmap_difference_totals(
                    (pairs_).numbers, _ordmap_locate_totals(indices_, (plan_).label_count),
                    (plan_).kind)
                ELSE (pairs_).numbers END, plan_)),
        CASE WHEN len((pairs_).keys) <= _ordmap_max_labels() THEN list_transform(
            (pairs_).keys, lambda key_: coalesce(_ordmap_find_label(lookup_, key_, key_), 0)) END),
    pairs, _ordmap_build_lookup(labels), plan);

CREATE OR REPLACE TEMP MACRO _ordmap_read_pair_list(p, selected, labels, classes, kind, options) AS
    _ordmap_read_pairs(invoke(
        lambda tuples_, selected_: {
            keys: list_transform(tuples_, lambda t_: CASE selected_[1] WHEN 1 THEN t_[1]::VARCHAR
                WHEN 2 THEN t_[2]::VARCHAR WHEN 3 THEN t_[3]::VARCHAR ELSE t_[4]::VARCHAR END),
            numbers: list_transform(tuples_, lambda t_: CASE selected_[2]
                WHEN 1 THEN TRY_CAST(t_[1] AS DOUBLE) WHEN 2 THEN TRY_CAST(t_[2] AS DOUBLE)
                WHEN 3 THEN TRY_CAST(t_[3] AS DOUBLE) ELSE TRY_CAST(t_[4] AS DOUBLE) END)},
        list_transform(p, lambda pair_: _ordmap_pad_pair(pair_)), (selected).indices
    ), labels, invoke(
        lambda plan_, selected_: struct_update(_ordmap_set_kind(plan_, (selected_).kind),
            error_message := coalesce((selected_).error_message, (plan_).error_message)),
        _ordmap_build_pair_plan(typeof(p), labels, classes, kind, options, NULL), selected));

-- A marker type for each shape, as overloads cannot ask for "any struct" or "any map". The key
-- holds no lambda, which would not be a constant inside a caller's lambda.
CREATE OR REPLACE TEMP MACRO _ordmap_get_shape(p) AS struct_extract(
    {'is STRUCT': {is_struct: true}, 'is MAP': {is_map: true}, 'is ENUM': {is_enum: true},
        'is STRUCT[': {is_pairs: true}, 'is TUPLE[': {is_tuples: true}, 'is ': {is_scalar: true}},
    regexp_replace(typeof(p),
        '(?s)^(?:(STRUCT|MAP|ENUM)\(.*\)|(STRUCT|TUPLE)\(.*, .*\)(\[)\d*\]|.*)$', 'is \1\2\3'));

CREATE OR REPLACE TEMP MACRO _ordmap_get_enum_scale
    (labels BOOLEAN, shape STRUCT(is_enum BOOLEAN), p) AS
        cast_to_type(enum_range(_ordmap_create_null(p)), [p]),
    (labels, shape, p) AS labels;

CREATE OR REPLACE TEMP MACRO _ordmap_read_shape
    (shape STRUCT(is_struct BOOLEAN), p, labels, classes, kind, options) AS
        _ordmap_read_struct(p, labels, classes, kind, options),
    (shape STRUCT(is_enum BOOLEAN), p, labels, classes, kind, options) AS
        _ordmap_read_enum(p, labels, _ordmap_get_enum_scale(labels, shape, p),
            classes, kind, options),
    (shape STRUCT(is_map BOOLEAN), p, labels, classes, kind, options) AS _ordmap_read_pairs(
        {keys: map_keys(p), numbers: TRY_CAST(map_values(p) AS DOUBLE[])}, labels,
        _ordmap_build_pair_plan(typeof(p), labels, classes, kind, options, CASE WHEN NOT typeof(p)
            SIMILAR TO ('MAP\(' || _ordmap_label_types() || ', ' || _ordmap_number_types() || '\)')
            THEN _ordmap_format_type_error(typeof(p)) END)),
    (shape STRUCT(is_pairs BOOLEAN), p, labels, classes, kind, options) AS _ordmap_read_pair_list(
        p, _ordmap_select_pair_fields(_ordmap_get_fields(p[1]), p, labels, kind),
        labels, classes, kind, options),
    (shape STRUCT(is_tuples BOOLEAN), p, labels, classes, kind, options) AS _ordmap_read_pair_list(
        p, _ordmap_select_pair_fields(split(typeof(p), ', '), p, labels, kind),
        labels, classes, kind, options),
    (shape, p, labels, classes, kind, options) AS _ordmap_read_scalar(p, labels, _ordmap_build_plan(
        _ordmap_build_list_layout(labels, classes), kind, options, typeof(p), NULL, CASE
            WHEN kind::VARCHAR = 'answers'
                THEN _ordmap_check_keyed_options(typeof(p), labels, classes)
            WHEN typeof(p) NOT IN ('VARCHAR', 'JSON') THEN _ordmap_format_type_error(typeof(p)) END
    ), kind);

-- `type` is that of `p` before the cast to DOUBLE[], which loses an array's width.
CREATE OR REPLACE TEMP MACRO _ordmap_read_typed
    (p DOUBLE[], type, labels, classes, kind, options) AS _ordmap_read_list(p, _ordmap_build_plan(
        _ordmap_build_list_layout(labels, classes), kind, options, type,
        TRY_CAST(regexp_extract(type, '\[(\d+)\]$', 1) AS BIGINT), NULL), kind),
    (p, type, labels, classes, kind, options) AS
        _ordmap_read_shape(_ordmap_get_shape(p), p, labels, classes, kind, options);

-- Overloads cannot resolve the type of an aggregate, a window or an unnest, and match it to any.
-- Such arguments make `probe` match BOOLEAN, and become lambda variables, whose types resolve.
CREATE OR REPLACE TEMP MACRO _ordmap_read_probed
    (probe BOOLEAN, p, labels, classes, kind, options) AS invoke(
        lambda p__, labels__, classes__, kind__, options__:
            _ordmap_read_typed(p__, typeof(p__), labels__, classes__, kind__, options__),
        p, labels, classes, kind, options),
    (probe, p, labels, classes, kind, options) AS
        _ordmap_read_typed(p, typeof(p), labels, classes, kind, options);

-- `unnamed` is the parameter "*". The options after it must be named, as `classes` could otherwise
-- replace `labels` unnoticed. `entry_count` is the length of `scores` or `loss`.
CREATE OR REPLACE TEMP MACRO _ordmap_read_row(p, labels, unnamed, classes, kind, strict,
    error := NULL, entry_count := NULL, needs_direction := false
) AS _ordmap_read_probed(row(p, labels, classes, kind), p, labels, classes, kind, {
    strict: TRY_CAST(strict AS BOOLEAN), entry_count: entry_count::BIGINT,
    needs_direction: needs_direction, error_message: CASE
        WHEN unnamed IS NOT NULL THEN 'an option has no name' || _ordmap_naming_hint()
        WHEN concat(kind) NOT IN string_split(_ordmap_kinds(), ', ')
            THEN concat('`kind` must be one of ', _ordmap_kinds(), '; got ', kind)
        WHEN strict IS NULL OR typeof(strict) <> 'BOOLEAN'
            THEN '`strict` must be one of true, false'
        ELSE error::VARCHAR END});

CREATE OR REPLACE TEMP MACRO _ordmap_get_shape_scale
    (labels BOOLEAN, shape STRUCT(is_struct BOOLEAN), p) AS _ordmap_get_fields(p),
    (labels, shape, p) AS _ordmap_get_enum_scale(labels, shape, p);
CREATE OR REPLACE TEMP MACRO _ordmap_get_typed_scale
    (labels, p DOUBLE[]) AS labels,
    (labels, p) AS _ordmap_get_shape_scale(labels, _ordmap_get_shape(p), p);

-- The labels that indices stand for, or a bare NULL where there are none.
CREATE OR REPLACE TEMP MACRO _ordmap_get_scale
    (probe BOOLEAN, labels, p) AS invoke(
        lambda labels__, p__: _ordmap_get_typed_scale(labels__, p__),
        labels, _ordmap_create_null(p)),
    (probe, labels, p) AS labels;

-- 8. Functions ---------------------------------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _ordmap_get_label
    (index, scale BOOLEAN) AS index::INTEGER,
    (index, scale) AS scale[index];

CREATE OR REPLACE TEMP MACRO _ordmap_to_label(p, labels, index) AS invoke(
    lambda i_, scale_: _ordmap_get_label(i_, scale_), index, _ordmap_get_scale(labels, labels, p));

CREATE OR REPLACE TEMP MACRO _ordmap_to_interval(p, labels, bounds) AS invoke(
    lambda b_, scale_: CASE WHEN b_[1] IS NOT NULL
        THEN {lower: _ordmap_get_label(b_[1], scale_), upper: _ordmap_get_label(b_[2], scale_)} END,
    bounds, _ordmap_get_scale(labels, labels, p));

CREATE OR REPLACE TEMP MACRO _ordmap_parse_number(argument, value, maximum) AS CASE
    WHEN typeof(value) SIMILAR TO _ordmap_number_types()
        AND TRY_CAST(value AS DOUBLE) BETWEEN 0 AND maximum
    THEN TRY_CAST(value AS DOUBLE)
    ELSE error(concat(argument, ' must be a number from 0 to ', maximum, '; got ', value::VARCHAR))
END;

CREATE OR REPLACE TEMP MACRO _ordmap_is_upper(ties) AS CASE ties::VARCHAR WHEN 'upper' THEN true
    WHEN 'lower' THEN false
    ELSE error(concat('`ties` must be one of upper, lower; got ', ties)) END;

CREATE OR REPLACE TEMP MACRO _ordmap_check_numbers(argument, type, numbers) AS CASE
    WHEN NOT coalesce(type SIMILAR TO (_ordmap_number_types() || '(\[\d*\])+')
        AND list_count(numbers) = len(numbers)
        AND isfinite(list_max(numbers) + list_min(numbers)), false)
    THEN argument || ' must be a list of finite numbers; got ' || _ordmap_format_value(numbers) END;

-- The cumulative probability that the q-quantile is the first label to exceed.
CREATE OR REPLACE TEMP MACRO _ordmap_compute_threshold(q, is_upper) AS greatest(
    q + _ordmap_tie_tolerance() * if(is_upper, (q > 0)::INTEGER, -(q < 1)::INTEGER), 0);

-- The first index whose cumulative probability exceeds `threshold`. The state is the mass that
-- remains to be passed, and from then on the negated index.
CREATE OR REPLACE TEMP MACRO _ordmap_find_first_above(r, threshold) AS -list_reduce(r.masses,
    lambda remainder_, mass_, i_:
        CASE WHEN remainder_ < 0 THEN remainder_ WHEN mass_ > remainder_ THEN -i_
            ELSE remainder_ - mass_ END,
    threshold * _ordmap_get_total(r))::INTEGER;

-- A threshold of 1 takes the last index with any mass, which a sum could round away.
CREATE OR REPLACE TEMP MACRO _ordmap_find_quantile(r, threshold) AS CASE
    WHEN threshold < 1 - 1e-9 THEN _ordmap_find_first_above(r, threshold)
    WHEN _ordmap_get_total(r) > 0
        THEN list_max(list_transform(r.masses, lambda mass_, i_:
            if(mass_ > 0, i_, 0)))::INTEGER END;

CREATE OR REPLACE TEMP MACRO _ordmap_normalize_row(r) AS invoke(
    lambda row_: CASE WHEN _ordmap_get_total(row_) > 0
        THEN list_transform((row_).masses, lambda mass_: mass_ / (row_).total) END, r);

CREATE OR REPLACE TEMP MACRO ordmap_decide(p, labels := NULL, "*" := NULL, classes := NULL,
    kind := 'probabilities'::BLOB, ties := 'upper', strict := true
) AS _ordmap_to_label(p, labels, invoke(
    lambda row_, threshold_: _ordmap_find_first_above(row_, threshold_),
    _ordmap_read_row(p, labels, "*", classes, kind, strict),
    _ordmap_compute_threshold(0.5e0, _ordmap_is_upper(ties))));
COMMENT ON MACRO ordmap_decide IS 'The Ord-MAP label: the first whose cumulative probability '
    'exceeds 0.5. Example: ordmap_decide([0.4, 0.25, 0.35], [''low'', ''mid'', ''high''])';

CREATE OR REPLACE TEMP MACRO ordmap_mode(
    p, labels := NULL, "*" := NULL, classes := NULL, kind := 'probabilities'::BLOB, strict := true
) AS _ordmap_to_label(p, labels, invoke(
    lambda row_: invoke(
        lambda min_: list_position(list_transform((row_).masses, lambda x_: x_ >= min_), true),
        -_ordmap_get_total(row_) * _ordmap_tie_tolerance() + list_max((row_).masses)),
    _ordmap_read_row(p, labels, "*", classes, kind, strict)));
COMMENT ON MACRO ordmap_mode IS 'The MAP label: the first of the most probable. '
    'Example: ordmap_mode([0.4, 0.25, 0.35], [''low'', ''mid'', ''high''])';

CREATE OR REPLACE TEMP MACRO ordmap_quantile(p, q, labels := NULL, "*" := NULL, classes := NULL,
    kind := 'probabilities'::BLOB, ties := 'upper', strict := true
) AS _ordmap_to_label(p, labels, invoke(
    lambda row_, threshold_: _ordmap_find_quantile(row_, threshold_),
    _ordmap_read_row(p, labels, "*", classes, kind, strict, needs_direction := true),
    _ordmap_require_ascending(labels,
        _ordmap_compute_threshold(_ordmap_parse_number('`q`', q, 1), _ordmap_is_upper(ties)))));
COMMENT ON MACRO ordmap_quantile IS 'The first label whose cumulative probability exceeds q. '
    'Example: ordmap_quantile([0.4, 0.25, 0.35], 0.9, [''low'', ''mid'', ''high''])';

CREATE OR REPLACE TEMP MACRO _ordmap_check_loss(loss) AS invoke(
    lambda loss_, type_: coalesce(_ordmap_check_numbers('`loss`', type_, flatten(loss_)), CASE
        WHEN false IN list_transform(loss_, lambda x_: len(x_) IS NOT DISTINCT FROM len(loss_))
        THEN '`loss` must be K x K, as loss[true][predicted]; got '
            || _ordmap_format_value(loss_) END),
    TRY_CAST(loss AS DOUBLE[][]), typeof(loss));

-- The loss's columns, with the end that wins ties last, and the width of a tie. Each row starts
-- at 0: a constant added to a row moves no decision, but its rounding error could.
CREATE OR REPLACE TEMP MACRO _ordmap_parse_loss(loss, ties) AS invoke(
    lambda loss_, is_upper_: {
        is_upper: is_upper_,
        columns: list_transform(if(is_upper_, range(1, len(loss_) + 1), range(len(loss_), 0, -1)),
            lambda i_: list_transform(loss_, lambda costs_: costs_[i_] - costs_[1])),
        tolerance: 2 * _ordmap_tie_tolerance() * coalesce(list_max(flatten(list_transform(loss_,
            lambda costs_: list_transform(costs_[2:], lambda x_, i_: abs(x_ - costs_[i_]))))), 0)},
    TRY_CAST(loss AS DOUBLE[][]), _ordmap_is_upper(ties));

-- The last index that ties with the best. The tolerance grows with each step, as rounding does.
CREATE OR REPLACE TEMP MACRO _ordmap_find_last_minimum(losses, tolerance) AS invoke(
    lambda all_: invoke(
        lambda best_: list_max(list_transform(all_, lambda x_, i_:
            CASE WHEN x_ <= all_[best_] + tolerance * (i_ - best_) THEN i_ END)),
        list_position(all_, list_min(all_))),
    losses);

CREATE OR REPLACE TEMP MACRO ordmap_decide_by_loss(p, loss, labels := NULL, "*" := NULL,
    classes := NULL, kind := 'probabilities'::BLOB, ties := 'upper', strict := true
) AS _ordmap_to_label(p, labels, invoke(
    lambda probs_, loss_: invoke(
        lambda found_: if((loss_).is_upper, found_, len(probs_) + 1 - found_),
        _ordmap_find_last_minimum(list_transform((loss_).columns, lambda column_:
            list_dot_product(column_, probs_)), (loss_).tolerance)),
    _ordmap_normalize_row(_ordmap_read_row(p, labels, "*", classes, kind, strict,
        _ordmap_check_loss(loss), len(TRY_CAST(loss AS DOUBLE[][])), needs_direction := true)),
    _ordmap_parse_loss(loss, ties)));
COMMENT ON MACRO ordmap_decide_by_loss IS 'The label of least expected loss, for a K x K '
    'loss[true][predicted]. Example: ordmap_decide_by_loss([0.7, 0.3], [[0, 1], [5, 0]])';

CREATE OR REPLACE TEMP MACRO ordmap_risk(
    p, labels := NULL, "*" := NULL, classes := NULL, kind := 'probabilities'::BLOB, strict := true
) AS invoke(
    lambda row_: invoke(
        lambda median_:
            list_sum(list_transform((row_).masses, lambda x_, i_: x_ * abs(i_ - median_))),
        _ordmap_find_first_above(row_, 0.5e0)) / (row_).total,
    _ordmap_read_row(p, labels, "*", classes, kind, strict));
COMMENT ON MACRO ordmap_risk IS 'The Ord-MAP label''s expected distance to the truth, in steps. '
    'Example: ordmap_risk([0.4, 0.25, 0.35])';

CREATE OR REPLACE TEMP MACRO ordmap_mean(p, scores, labels := NULL, "*" := NULL, classes := NULL,
    kind := 'probabilities'::BLOB, strict := true
) AS invoke(
    lambda probs_, scores_: list_dot_product(probs_, scores_),
    _ordmap_normalize_row(_ordmap_read_row(p, labels, "*", classes, kind, strict,
        _ordmap_check_numbers('`scores`', typeof(scores), TRY_CAST(scores AS DOUBLE[])),
        len(TRY_CAST(scores AS DOUBLE[])), needs_direction := true)),
    TRY_CAST(scores AS DOUBLE[]));
COMMENT ON MACRO ordmap_mean IS 'The expected score, given one score per label. '
    'Example: ordmap_mean([0.4, 0.25, 0.35], [0, 50, 100])';

CREATE OR REPLACE TEMP MACRO _ordmap_check_has_scale(lookup) AS CASE WHEN lookup.texts IS NULL THEN
    'a list''s positions have no names to find the label by: pass `labels`, lowest first' END;

CREATE OR REPLACE TEMP MACRO ordmap_at_least(p, label, labels := NULL, "*" := NULL, classes := NULL,
    kind := 'probabilities'::BLOB, strict := true
) AS invoke(
    lambda row_, index_: CASE WHEN _ordmap_get_total(row_) > 0
        THEN list_sum((row_).masses[index_:]) / (row_).total END,
    _ordmap_read_row(p, labels, "*", classes, kind, strict, needs_direction := true),
    invoke(
        lambda lookup_, label_:
            coalesce(_ordmap_find_label(lookup_, label_, label_), error(coalesce(
            _ordmap_check_has_scale(lookup_), '`label` names ' || _ordmap_format_value(label_)
                || ', which is not one of the labels ' || _ordmap_format_value((lookup_).texts)))),
        _ordmap_build_lookup(_ordmap_get_scale(labels, labels, p)),
        _ordmap_require_ascending(labels, label)));
COMMENT ON MACRO ordmap_at_least IS 'P(Y >= label), the top-box share. '
    'Example: ordmap_at_least([0.4, 0.25, 0.35], ''mid'', [''low'', ''mid'', ''high''])';

CREATE OR REPLACE TEMP MACRO ordmap_interval(p, coverage, labels := NULL, "*" := NULL,
    classes := NULL, kind := 'probabilities'::BLOB, strict := true
) AS _ordmap_to_interval(p, labels, invoke(
    -- The bounds cross when the coverage is narrower than a tie.
    lambda row_, tail_: invoke(lambda lower_, upper_: (lower_, greatest(lower_, upper_)),
        _ordmap_find_first_above(row_, _ordmap_compute_threshold(tail_, true)),
        _ordmap_find_quantile(row_, _ordmap_compute_threshold(1 - tail_, false))),
    _ordmap_read_row(p, labels, "*", classes, kind, strict,
        if(TRY_CAST(coverage AS DOUBLE) = 0, '`coverage` must be above 0 and at most 1', NULL),
        needs_direction := true),
    (1 - _ordmap_parse_number('`coverage`', coverage, 1)) / 2));
COMMENT ON MACRO ordmap_interval IS 'The narrowest {lower, upper} that leaves at most '
    '(1 - coverage) / 2 in each tail. Example: ordmap_interval([0.05, 0.6, 0.35], 0.8)';

CREATE OR REPLACE TEMP MACRO _ordmap_get_mass(masses, length, index) AS
    CASE WHEN length < index THEN 0e0 ELSE masses[index] END;

-- list_reduce with the lambda step(state, mass, index). That is ten times as slow with a struct as
-- its state, so up to 11 masses are unrolled, and zeros follow them up to the 5th or 11th.
CREATE OR REPLACE TEMP MACRO _ordmap_fold_masses(masses, length, step, initial) AS CASE
    WHEN length <= 11 THEN invoke(
        lambda fifth_: CASE WHEN length <= 5 THEN fifth_ ELSE
            invoke(step, invoke(step, invoke(step, invoke(step, invoke(step, invoke(step,
                fifth_, masses[6], 6), _ordmap_get_mass(masses, length, 7), 7),
                _ordmap_get_mass(masses, length, 8), 8), _ordmap_get_mass(masses, length, 9), 9),
                _ordmap_get_mass(masses, length, 10), 10), _ordmap_get_mass(masses, length, 11), 11)
        END,
        invoke(step, invoke(step, invoke(step, invoke(step, invoke(step,
            initial, masses[1], 1), _ordmap_get_mass(masses, length, 2), 2),
            _ordmap_get_mass(masses, length, 3), 3), _ordmap_get_mass(masses, length, 4), 4),
            _ordmap_get_mass(masses, length, 5), 5))
    ELSE list_reduce(masses, step, initial)
END;

-- `difference` is F(k - 1) - [truth <= k - 1]. The last difference is 0, and adds nothing.
CREATE OR REPLACE TEMP MACRO _ordmap_compute_rps(masses, length, total, truth_index) AS
    _ordmap_fold_masses(masses, length,
        lambda s_, mass_, i_: {
            difference: (s_).difference + mass_ / total - (i_ = truth_index)::DOUBLE,
            score: (s_).score + (s_).difference * (s_).difference},
        {difference: 0e0, score: 0e0}
    ).score;

-- The first and last index that is the median, or whose rps is within the maximum. `excess` is the
-- rps of the index less that maximum. Moving the truth from k to k + 1 changes one term from
-- (1 - F)^2 to F^2, so it grows by 2F - 1.
CREATE OR REPLACE TEMP MACRO _ordmap_find_conformal_bounds(
    masses, length, total, threshold, excess
) AS
    _ordmap_fold_masses(masses, length,
        lambda s_, mass_, i_: {
            lower: (s_).lower + ((s_).lower = i_ AND (s_).excess > 0
                AND (s_).cdf + mass_ / total <= threshold)::BIGINT,
            upper: if(i_ <= length AND ((s_).excess <= 0 OR (s_).cdf <= threshold), i_, (s_).upper),
            cdf: (s_).cdf + mass_ / total,
            excess: (s_).excess + 2 * ((s_).cdf + mass_ / total) - 1},
        {lower: 1::BIGINT, upper: 1::BIGINT, cdf: 0e0, excess: excess});

CREATE OR REPLACE TEMP MACRO ordmap_conformal_interval(p, threshold, labels := NULL, "*" := NULL,
    classes := NULL, kind := 'probabilities'::BLOB, ties := 'upper', strict := true
) AS _ordmap_to_interval(p, labels, invoke(
    lambda row_, threshold_, max_score_: invoke(
        lambda masses_, length_, total_, excess_: CASE WHEN total_ > 0 THEN struct_values(
            _ordmap_find_conformal_bounds(masses_, length_, total_, threshold_, excess_)) END,
        (row_).masses, len((row_).masses), _ordmap_get_total(row_),
        _ordmap_compute_rps((row_).masses, len((row_).masses), (row_).total, 1)
            - max_score_ - 1e-6 * len((row_).masses)),
    _ordmap_read_row(p, labels, "*", classes, kind, strict, needs_direction := true),
    _ordmap_compute_threshold(0.5e0, _ordmap_is_upper(ties)),
    _ordmap_parse_number('`threshold`', threshold, 'inf'::DOUBLE)));
COMMENT ON MACRO ordmap_conformal_interval IS 'The {lower, upper} of the Ord-MAP label and those '
    'whose rps is at most threshold. Example: ordmap_conformal_interval([0.4, 0.25, 0.35], 0.5)';

-- A row `r` and its truth. `scale` is `labels`, or else the values of an ENUM of truths.
CREATE OR REPLACE TEMP MACRO _ordmap_read_scored_row(
    p, truth, labels, scale, unnamed, classes, kind, strict
) AS {
    r: _ordmap_read_row(p, scale, unnamed, classes, kind, strict, CASE
        WHEN typeof(truth) SIMILAR TO _ordmap_label_types()
        THEN _ordmap_check_enum_scale(labels, typeof(truth), scale, false)
        ELSE '`truth` must be a column of labels; got ' || typeof(truth) END),
    truth: invoke(
        lambda truth_, lookup_, strict_: if(_ordmap_check_has_scale(lookup_) IS NULL,
            _ordmap_find_answer('the truth ', truth_, lookup_, strict_),
            {index: NULL, error_message: _ordmap_check_has_scale(lookup_)}),
        truth, _ordmap_build_lookup(_ordmap_get_scale(scale, scale, p)),
        TRY_CAST(strict AS BOOLEAN))};

CREATE OR REPLACE TEMP MACRO _ordmap_get_truth_index(scored) AS CASE
    WHEN coalesce(scored.r.error_message, scored.truth.error_message) IS NULL
        THEN scored.truth.index
    ELSE error(coalesce(scored.r.error_message, scored.truth.error_message)) END;

CREATE OR REPLACE TEMP MACRO ordmap_abs_error(p, truth, labels := NULL, "*" := NULL,
    classes := NULL, kind := 'probabilities'::BLOB, ties := 'upper', strict := true
) AS invoke(
    lambda scored_, threshold_: invoke(
        lambda row_, index_: abs(index_ - _ordmap_find_first_above(row_, threshold_)),
        (scored_).r, _ordmap_get_truth_index(scored_)),
    _ordmap_read_scored_row(
        p, truth, labels, _ordmap_get_scale(labels, labels, truth), "*", classes, kind, strict),
    _ordmap_compute_threshold(0.5e0, _ordmap_is_upper(ties)));
COMMENT ON MACRO ordmap_abs_error IS 'The steps between the Ord-MAP label and the true label. '
    'Example: ordmap_abs_error([0.4, 0.25, 0.35], ''high'', [''low'', ''mid'', ''high''])';

CREATE OR REPLACE TEMP MACRO ordmap_rps(p, truth, labels := NULL, "*" := NULL, classes := NULL,
    kind := 'probabilities'::BLOB, strict := true
) AS invoke(
    lambda scored_: invoke(
        lambda masses_, length_, total_, index_: CASE WHEN index_ > 0
            THEN _ordmap_compute_rps(masses_, length_, total_, index_) END,
        (scored_).r.masses, len((scored_).r.masses), (scored_).r.total,
        _ordmap_get_truth_index(scored_)),
    _ordmap_read_scored_row(
        p, truth, labels, _ordmap_get_scale(labels, labels, truth), "*", classes, kind, strict));
COMMENT ON MACRO ordmap_rps IS 'The ranked probability score, not divided by K - 1. '
    'Example: ordmap_rps([0.4, 0.25, 0.35], ''high'', [''low'', ''mid'', ''high''])';

CREATE OR REPLACE TEMP MACRO ordmap_probs(
    p, labels := NULL, "*" := NULL, classes := NULL, kind := 'probabilities'::BLOB, strict := true
) AS _ordmap_normalize_row(_ordmap_read_row(p, labels, "*", classes, kind, strict,
    CASE WHEN labels IS NULL AND typeof(p) LIKE 'STRUCT(%)'
        THEN 'a list drops the struct''s names: pass `labels` to fix its order' END));
COMMENT ON MACRO ordmap_probs IS 'The probabilities as a DOUBLE[] in scale order. '
    'Example: ordmap_probs([3, 1], kind := ''counts'')';

-- A row whose `total` is the factor of its masses in a weighted sum. Counts keep their total.
CREATE OR REPLACE TEMP MACRO _ordmap_weight_row(r, weights, kind) AS invoke(
    lambda row_, weight_, is_counts_: {
        masses: (row_).masses, total: if(is_counts_, weight_, weight_ / (row_).total),
        error_message: coalesce((row_).error_message, CASE
            WHEN weight_ < 0 OR NOT isfinite(weight_) THEN 'the weight ' || weight_
                || ' is negative or not finite. Fix it, or set it to NULL to omit its row' END)},
    r, TRY_CAST(weights AS DOUBLE), kind::VARCHAR = 'counts');

-- An aggregate cannot add up lists, so each label has its own sum. The first raises the errors.
CREATE OR REPLACE TEMP MACRO _ordmap_sum_label(r, i) AS
    sum(invoke(lambda row_: (row_).total * (row_).masses[i], r));
CREATE OR REPLACE TEMP MACRO _ordmap_sum_labels(r, error) AS [
    sum(invoke(lambda row_, error_: CASE WHEN error_ IS NULL
        THEN _ordmap_get_total(row_) * (row_).masses[1] ELSE error(error_) END, r, error)),
    _ordmap_sum_label(r, 2), _ordmap_sum_label(r, 3), _ordmap_sum_label(r, 4),
    _ordmap_sum_label(r, 5), _ordmap_sum_label(r, 6), _ordmap_sum_label(r, 7),
    _ordmap_sum_label(r, 8), _ordmap_sum_label(r, 9), _ordmap_sum_label(r, 10),
    _ordmap_sum_label(r, 11)];

CREATE OR REPLACE TEMP MACRO ordmap_pool(p, labels := NULL, weights := 1, "*" := NULL,
    classes := NULL, kind := 'probabilities'::BLOB, strict := true
) AS invoke(
    lambda sums_, is_mixed_: CASE
        WHEN is_mixed_ THEN error('`labels` differ within a group. Pass one scale, or group by it')
        WHEN isinf(list_sum(sums_)) THEN error('the total of `weights` overflows. Scale them down')
        WHEN list_sum(sums_) > 0
            THEN list_transform(sums_[:list_count(sums_)], lambda x_: x_ / list_sum(sums_)) END,
    _ordmap_sum_labels(
        _ordmap_weight_row(_ordmap_read_row(p, labels, "*", classes, kind, strict), weights, kind),
        CASE WHEN labels IS NULL AND typeof(p) NOT LIKE 'ENUM(%)'
                THEN '`pool` needs `labels`, lowest first' || _ordmap_naming_hint()
            WHEN len(TRY_CAST(_ordmap_get_scale(labels, labels, p) AS VARCHAR[])) > 11
                THEN 'ordmap_pool takes up to 11 labels. For a wider scale, unnest ordmap_probs '
                    'and average by label index, or use the native functions'
            WHEN NOT typeof(weights) SIMILAR TO _ordmap_number_types()
                THEN '`weights` must be a column of '
                'numbers; got ' || typeof(weights) || _ordmap_naming_hint() END),
    min(hash(labels)) <> max(hash(labels)));
COMMENT ON MACRO ordmap_pool IS 'An aggregate: the weighted mean of the rows'' probabilities, '
    'for up to 11 labels. Example: ordmap_pool([0.4, 0.25, 0.35], [1, 2, 3], weights := 2)';
