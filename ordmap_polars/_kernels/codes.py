"""The integer codes that kernels and Python exchange."""

# A row's status. Those from WRONG_LENGTH on are invalid; those from TOO_LONG on are errors
# whatever `strict` is.
VALID = 0
NULL = 1
WRONG_LENGTH = 2
NULL_VALUE = 3
NOT_FINITE = 4
NEGATIVE = 5
WRONG_SUM = 6
OUTSIDE_SCALE = 7
REPEATED_LABEL = 8
UNREADABLE_TEXT = 9
MALFORMED_PAIR = 10
UNLISTED_MASS = 11
TRUTH_OUTSIDE_SCALE = 12
TOO_LONG = 13
INVALID_WEIGHT = 14
UNEXPECTED_KEYS = 15
TEXT_FIELDS = 16
UNREADABLE_WEIGHT = 17
CALLBACK_FAILED = 18

# What a label lookup gives in place of an index.
BLANK_INDEX = -1
MISSING_INDEX = -2
FAILED_INDEX = -3
#: This and all below it are outside the scale. Each spelling that Python has resolved has its own
#: code below it, for messages.
OUTSIDE_INDEX = -4

# The format of the keys that a cache tests with its spelling filter.
NO_KEYS = 0
STRING_KEYS = 1
INTEGER_KEYS = 2
#: Strings in JSON or Python syntax, with their quotes.
QUOTED_KEYS = 3

# How a column stores a value. ANY_STORAGE defers to each column's own code.
ANY_STORAGE = 0
FLOAT64 = 1
FLOAT32 = 2
INT64 = 3
INT32 = 4
INT16 = 5
INT8 = 6
UINT64 = 7
UINT32 = 8
UINT16 = 9
UINT8 = 10
INT128 = 11
UINT128 = 12
#: 16 bytes, with a buffer index and an offset where the text is over 12 bytes long.
STRING_VIEW = 13
#: The same, with a pointer.
STRING_POINTER = 14

# How a list column locates its rows.
OFFSETS = 15
OFFSET_LENGTH_PAIRS = 16
FIXED_SIZE = 17

MAX_INLINE_STRING_SIZE = 12
