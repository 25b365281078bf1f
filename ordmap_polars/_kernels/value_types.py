"""The types of a result's fields."""

from enum import IntEnum


class ValueType(IntEnum):
    NUMBER = 0  #: a float64
    COUNT = 1  #: an int64
    STEPS = 2  #: an int32
    LABEL = 3  #: a label or, without a scale, an int32 index
    LIST = 4  #: of float64, one for each label
    STRUCT = 5
