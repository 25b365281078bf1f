"""Each supported construct gives the same exact result, compiled and uncompiled."""

import ctypes
import itertools
import math
import sys
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from ordmap_polars._compiler import intrinsics, linker
from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import (
    Callback,
    Record,
    Span,
    abstract_kernel,
    create_span,
    kernel,
    record,
    reinterpret,
)
from ordmap_polars._compiler.states import State
from ordmap_polars._compiler.uncompiled.interpreter import bind_kernels

FLOATS = [0.0, -1.5, 0.25, 3.0, 1e300, math.inf, math.nan]
INTEGERS = [0, 1, -7, 3, 63, 2**62 + 1, -(2**63) + 1]


@record
class Operands(Record):
    floats: Span[float]
    integers: Span[int]


@abstract_kernel
def compute(floats: Span[float], integers: Span[int]) -> None: ...


@kernel
def run_computation(operands: Operands, _: int) -> None:
    compute(operands.floats, operands.integers)


@pytest.fixture(params=["compiled", "uncompiled"])
def run_kernel(request):
    """Return both spans after a kernel has changed them."""

    def run(target, floats=(), integers=()):
        spans = [create_span("d", [*floats, *[0] * 12]), create_span("q", [*integers, *[0] * 12])]
        operands = Operands()
        operands.attach(floats=spans[0], integers=spans[1])
        if request.param == "compiled":
            [address] = linker.link_kernels([run_computation], {compute: target})
            Callback(address)(ctypes.addressof(operands), 0)
        else:
            with bind_kernels({compute: target}):
                run_computation(operands, 0)
        return [span.owner.tolist() for span in spans]

    return run


def wrap_integer(value):
    return ctypes.c_int64(value).value


@kernel
def compute_floats(floats: Span[float], integers: Span[int]) -> None:
    x, y = floats[0], floats[1]
    floats[0], floats[1], floats[2] = min(x, y), max(x, y), max(x, 1, y)
    floats[3], floats[4], floats[5], floats[6] = x / y, x**y, x**2, math.sqrt(x)
    floats[7], floats[8] = math.log(x), math.exp(x)
    x **= -1
    floats[9] = x


def test_float_operations_follow_ieee_754(run_kernel):
    for x, y in itertools.product(FLOATS, repeat=2):
        with np.errstate(all="ignore"):
            z = np.float64(x)
            expected = [z / y, z**y, z * z, np.sqrt(z), np.log(z), np.exp(z), 1 / z]
        actual, _ = run_kernel(compute_floats, [x, y])
        np.testing.assert_array_equal(actual[:3], [min(x, y), max(x, y), max(x, 1, y)])
        np.testing.assert_allclose(actual[3:10], expected, rtol=1e-15)


@kernel
def compute_integers(floats: Span[float], integers: Span[int]) -> None:
    m, n = integers[0], integers[1]
    integers[0], integers[1], integers[2] = min(m, n), max(m, n), m ** (n & 63)
    # A shift after each operation shows whether it wrapped.
    integers[3], integers[4], integers[5] = (m * n) >> 1, (m + n) >> 1, (m << (n & 63)) >> 1
    integers[6], integers[7] = m // select(n == 0, 1, n), m % select(n == 0, 1, n)
    m -= n
    integers[8], integers[9], integers[10] = m >> 1, int(floats[0]), math.floor(floats[0])
    floats[0], floats[1] = 2**-1 + (n & 1) ** -1, select(n < 0, 0, 0.5)


def test_integer_operations_wrap_at_64_bits(run_kernel):
    for m, n in itertools.product(INTEGERS, repeat=2):
        floats, actual = run_kernel(compute_integers, [-2.5], [m, n])
        assert actual[:3] == [min(m, n), max(m, n), wrap_integer(m ** (n & 63))]
        assert actual[3:6] == [wrap_integer(x) >> 1 for x in (m * n, m + n, m << (n & 63))]
        assert actual[6:11] == [*divmod(m, n or 1), wrap_integer(m - n) >> 1, -2, -3]
        assert floats[:2] == [1.5 if n & 1 else math.inf, 0 if n < 0 else 0.5]


@kernel
def apply_intrinsics(floats: Span[float], integers: Span[int]) -> None:
    stack = intrinsics.view_uint8(intrinsics.allocate_stack(), 16)
    intrinsics.memcpy(intrinsics.get_address(stack), intrinsics.get_address(integers), 16)
    intrinsics.prefetch(0)
    integers[2] = intrinsics.load_word(stack, 1)
    integers[3] = intrinsics.view_int8(intrinsics.get_address(stack), 16)[0]
    stack[0] = 257
    integers[4] = stack[0]
    integers[5] = intrinsics.find_lowest_bit(integers[0])
    integers[6] = intrinsics.exchange_atomically(integers, 1, intrinsics.get_float_bits(-2.0))
    few, many = intrinsics.reserve_floats(floats, 2), intrinsics.reserve_floats(floats, 41)
    few[0], few[1] = intrinsics.create_float(integers[1]), intrinsics.convert_unsigned(-1)
    intrinsics.slice_span(many, 3, 2)[1] = few[0] * few[1]


def test_intrinsics_read_and_write_the_expected_bytes(run_kernel):
    floats, integers = run_kernel(apply_intrinsics, [0] * 41, [0x01F0, 5])
    assert integers[:7] == [0x01F0, -(2**62), 1 + (5 << 56), -16, 1, 4, 5]
    assert floats[:5] == [0, 0, 0, 0, -(2.0**65)]


class Moments(State):
    weight: float
    total: float


class Nested(State):
    by_entry: Span[Moments]
    overall: Moments
    pairs: Annotated[Span[float], 2]
    last: float


class Observation(NamedTuple):
    entry: int
    value: float


@reinterpret
def view_nested(address: int, entry_count: int) -> Nested: ...


@kernel
def add_observation(observation: Observation, state: Nested) -> int:
    state.by_entry[observation.entry].total += observation.value
    state.overall.weight += 1
    state.pairs[2 * observation.entry + 1] = 7
    state.last = observation.value
    return len(state.pairs)


@kernel
def update_nested(floats: Span[float], integers: Span[int]) -> None:
    state = view_nested(intrinsics.get_address(floats), 2)
    integers[0] = add_observation(Observation(1, 0.5), state)


NESTED_FLOATS = [0, 0, 0, 0.5, 1, 0, 0, 0, 0, 7, 0.5]


def test_a_state_s_fields_lie_in_the_order_of_their_declaration(run_kernel):
    floats, integers = run_kernel(update_nested)
    assert (floats[:11], integers[0]) == (NESTED_FLOATS, 4)


def test_python_passes_a_state_and_reads_the_same_fields():
    floats = np.zeros(Nested.measure_size(2))
    state = Nested(floats, 2)
    assert add_observation(Observation(1, 0.5), state) == 4
    assert floats.tolist() == NESTED_FLOATS
    assert (state.by_entry.total.tolist(), state.overall.weight, state.last) == ([0, 0.5], 1, 0.5)


@kernel
def read_element(values: Span[float], index: int) -> float:
    return values[index]


@pytest.mark.parametrize("index", [-1, 2])
def test_an_uncompiled_kernel_checks_each_index(index):
    assert read_element(np.array([1.0, 2.0]), 1) == 2
    with pytest.raises(IndexError, match=f"index {index}"):
        read_element(np.array([1.0, 2.0]), index)


def test_an_array_of_another_type_is_refused():
    with pytest.raises(TypeError, match="float64"):
        read_element(np.array([1, 2]), 0)


def test_a_tracer_sees_a_kernel_s_own_lines_and_variables():
    events, previous = [], sys.gettrace()

    def trace(frame, event, _):
        if event == "line" and frame.f_code.co_name == "read_element":
            events.append((frame.f_code.co_filename, frame.f_lineno, frame.f_locals["index"]))
        return trace

    sys.settrace(trace)
    try:
        read_element(np.zeros(1), 0)
    finally:
        sys.settrace(previous)
    assert events == [(__file__, read_element.function.__code__.co_firstlineno + 2, 0)]


@kernel
def clamp_with_builtins(floats: Span[float], integers: Span[int]) -> None:
    floats[0] = min(max(floats[0], floats[1]), floats[2])
    integers[0] = max(integers[0], integers[1])


@kernel
def clamp_with_select(floats: Span[float], integers: Span[int]) -> None:
    x, lower = floats[0], floats[1]
    x, upper = select(lower > x, lower, x), floats[2]
    floats[0] = select(upper < x, upper, x)
    m, n = integers[0], integers[1]
    integers[0] = select(n > m, n, m)


def test_min_and_max_give_the_instructions_of_select():
    def list_instructions(target):
        module = linker._link_modules({"entry": run_computation}, {compute.symbol: target}, False)
        linker.machine.generate_object(module, 1)
        blocks = module.get_function("entry").blocks  # several, with bounds checks
        return sorted(instruction.opcode for block in blocks for instruction in block.instructions)

    assert list_instructions(clamp_with_builtins) == list_instructions(clamp_with_select)
