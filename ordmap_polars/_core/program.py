"""Turns a call's plan into the records that kernels read, and links its kernel."""

from dataclasses import dataclass
from typing import Any

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import create_span
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._core import shapes
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.plans import Accumulation, CallPlan, RowOption, Target
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._core.results import LIST, ROW_KERNELS, STEPS
from ordmap_polars._kernels import (
    aggregation,
    codes,
    conversion,
    driver,
    options,
    records,
    results,
    side_inputs,
    terms,
)
from ordmap_polars._kernels.records import Layout, Plan

#: After this many rows, a call switches to a kernel that is specialised for its layout.
SPECIALIZATION_ROW_COUNT = 50_000


#: Beyond this many labels, unrolling K x K terms takes seconds.
_MAX_FORCED_UNROLL = 16
_PADDING_MASKS = create_span("q", [-1] * STACK_WORD_COUNT + [0] * STACK_WORD_COUNT)


@dataclass(frozen=True)
class OutputFormat:
    """How an engine stores results."""

    list_storage: int
    label_values: bytes = b""  #: each label's bytes; without them, a label is an int32 index
    first_index: int = 0


class Program:
    """What all threads of one call share."""

    def __init__(self, call_plan: CallPlan, output: OutputFormat) -> None:
        read = call_plan.read
        self.call_plan = call_plan
        source_indices = _find_source_indices(read)
        self.layout = _create_layout(call_plan, output, source_indices)
        tolerance = read.options.unmatched_tolerance
        self.plan = Plan(
            unmatched_tolerance=-1 if tolerance is None else tolerance,
            is_strict=read.options.strict,
        )
        if option := call_plan.option:
            self.plan.min_option, self.plan.max_option = option.parameter.row_range or (0, 0)
            self.plan.attach(option=create_span("d", option.values))
        self.plan.attach(
            layout=self.layout,
            source_indices=create_span("q", source_indices or ()),
            kept_indices=create_span("q", read.kept_indices),
            padding_masks=_PADDING_MASKS,
            result_indices=create_span("q", _find_result_indices(read)),
            parameters=call_plan.parameters.create_record(),
            label_values=create_span("B", output.label_values),
        )

    def link_general_kernel(self) -> int:
        """Return the address of a `run_batch` that serves any layout."""
        return self._link({records.get_layout: records.load_layout}, 1)

    def link_specialized_kernel(self, typical_length: int) -> int:
        """Return one for this layout. Rows have up to `typical_length` values, if it is not 0."""
        read, layout = self.call_plan.read, Layout.from_buffer_copy(self.layout)
        bindings: dict[Any, Any] = {records.get_layout: layout}
        length = layout.array_size or (
            typical_length if typical_length in read.lengths else read.lengths[-1]
        )
        length = 1 if read.shape is shapes.ANSWER else length
        is_narrow = (read.read_count or length + layout.implied_count) <= STACK_WORD_COUNT
        has_missing_labels = read.label_count < read.read_count
        kernels = read.shape.narrow_kernels if is_narrow else read.shape.wide_kernels
        if kernels and length and not (has_missing_labels or self.call_plan.is_null):
            layout.unrolled_length = length
            is_paddable = self.call_plan.ignores_padding and not read.kind.is_running
            layout.pads_rows = is_paddable and not read.read_count
            layout.unrolled_stride = length if read.shape is shapes.LIST else 1
            bindings |= {
                driver.try_unrolled_path: driver.run_unrolled_path,
                driver.find_complete_rows: kernels[0],
                driver.gather_complete_row: kernels[1],
            }
        return self._link(bindings, 3, can_unroll=0 < read.read_count <= _MAX_FORCED_UNROLL)

    def link_label_lookup(self) -> int:
        """Return the address of a `run_label_lookup`."""
        bindings = {records.get_layout: Layout(truth_storage=self.layout.truth_storage)}
        return link_kernels([side_inputs.run_label_lookup], bindings, 3)[0]

    def link_weight_conversion(self) -> int:
        """Return the address of a `run_weight_conversion`."""
        bindings = {side_inputs.load_weights: _select_weight_loader(self.call_plan.weights_type)}
        return link_kernels([side_inputs.run_weight_conversion], bindings, 3)[0]

    def _link(
        self, overrides: dict[Any, Any], optimization_level: int, can_unroll: bool = False
    ) -> int:
        plan, skip = self.call_plan, side_inputs.load_nothing
        bindings = {
            driver.load_row: driver.load_null if plan.is_null else plan.read.shape.load,
            driver.try_unrolled_path: driver.skip_unrolled_path,
            conversion.convert_values: plan.read.kind.convert,
            side_inputs.load_truths: side_inputs.load_truth_column if plan.truth_type else skip,
            side_inputs.load_weights: _select_weight_loader(plan.weights_type),
            options.load_options: _select_option_loader(plan.option),
        }
        bindings |= overrides | _bind_function(plan)
        return link_kernels([driver.run_batch], bindings, optimization_level, can_unroll)[0]


def _bind_function(plan: CallPlan) -> dict[Any, Any]:
    if not isinstance(output := plan.output, Accumulation):
        compute, emit, store = ROW_KERNELS[output]
        return {compute: plan.kernel} | _bind_output(emit, results.store_null, store)
    if output.target is Target.ROW_STATES:
        emit = aggregation.emit_own_state
        return {aggregation.update_state: plan.kernel} | _bind_output(emit, results.store_null)
    if output.term_count:
        return {terms.update_state_with_terms: plan.kernel} | _bind_terms(output)
    bindings: dict[Any, Any] = {aggregation.update_state: plan.kernel}
    if output.update_with_answer and plan.read.shape is shapes.ANSWER:
        bindings[driver.try_unrolled_path] = aggregation.add_answers
        bindings[aggregation.update_state_with_answer] = output.update_with_answer
    return bindings | _bind_output(aggregation.emit_to_state, aggregation.skip_row)


def _bind_terms(accumulation: Accumulation) -> dict[Any, Any]:
    if accumulation.compute_terms is None:  # an earlier step has packed them
        output = _bind_output(results.emit_nothing, aggregation.skip_row)
        return output | {driver.try_unrolled_path: terms.add_packed_terms}
    if accumulation.target is Target.PACKED_TERMS:
        output = _bind_output(terms.emit_terms, results.store_null, terms.pack_block_terms)
    else:
        output = _bind_output(terms.emit_terms, aggregation.skip_row, terms.add_block_terms)
    return output | {terms.compute_terms: accumulation.compute_terms}


def _bind_output(emit: Any, emit_null: Any, store: Any = results.store_nothing) -> dict[Any, Any]:
    return {results.emit_result: emit, results.emit_null: emit_null, results.store_results: store}


def _select_option_loader(option: RowOption | None) -> Any:
    if option is None or option.column_type is None:
        return side_inputs.load_nothing
    return options.load_option_lists if option.column_type.children else options.load_option_numbers


def _find_result_indices(read: ReadPlan) -> list[int]:
    indices = [codes.MISSING_INDEX] * read.read_count
    for result_index, read_index in enumerate(read.kept_indices):
        indices[read_index] = result_index
    return indices


def _select_weight_loader(weights_type: ColumnType | None) -> Any:
    if weights_type is None:
        return side_inputs.load_nothing
    is_text = weights_type.category == "text"
    return side_inputs.load_weight_text if is_text else side_inputs.load_weight_column


def _find_source_indices(read: ReadPlan) -> list[int] | None:
    if read.label_indices is None:
        return None
    sources = [-1] * read.read_count
    for source, label_index in enumerate(read.label_indices):
        sources[label_index] = source
    if not read.kind.is_running:
        return sources
    if sources[-1] < 0 and len(read.label_indices) == read.read_count - 1:
        sources[-1] = read.read_count  # of K - 1 totals, the last label takes the rest
    # An omitted label repeats the total before it, and so has probability 0.
    for index in range(1, len(sources)):
        sources[index] = sources[index - 1] if sources[index] < 0 else sources[index]
    return sources


def _create_layout(plan: CallPlan, output: OutputFormat, sources: list[int] | None) -> Layout:
    read, kind, option = plan.read, plan.read.kind, plan.option
    accumulation = plan.accumulation or Accumulation(0, 0)
    root, *children = types = read.column_types
    is_struct = read.column_type.category == "struct"
    return Layout(
        read_count=read.read_count,
        label_count=read.label_count,
        implied_count=0 if read.read_count else kind.implied_count,
        min_length=read.lengths[0],
        max_length=read.lengths[-1],
        allows_kept_only=read.allows_kept_only,
        list_storage=root.storage,
        array_size=len(children) if is_struct else root.array_size or 0,
        value_storage=codes.FLOAT64
        if read.shape is shapes.TEXT
        else _find_common_storage(children if is_struct else types[-1:]),
        label_storage=read.label_type.storage,
        truth_storage=plan.truth_type.storage if plan.truth_type else codes.ANY_STORAGE,
        is_permuted=sources is not None,
        has_omitted_labels=not all(0 <= source < read.lengths[0] for source in sources or ()),
        loads_no_negatives=read.shape.is_keyed and not kind.is_running,
        accepts_keys=read.full_scale is not None and read.options.classes is None,
        fill_before=kind.fill_before,
        fill_after=kind.fill_after,
        is_running=kind.is_running,
        sums_to_one=kind.sums_to_one,
        is_counts=kind.is_counts,
        is_logprobs=kind.name == "logprobs",
        has_truth=plan.truth_type is not None,
        requires_truth=plan.truth_type is not None and plan.requires_truth,
        has_weights=plan.weights_type is not None,
        option_width=option.width if option else 0,
        has_option_column=option is not None and option.column_type is not None,
        weighs_by_total=kind.is_counts and accumulation.adds_counts,
        emits_valid_rows_only=_bind_function(plan)[results.emit_result]
        is aggregation.emit_to_state,
        returns_list=plan.output == LIST,
        state_size=accumulation.state_size,
        entry_count=accumulation.entry_count,
        term_count=accumulation.term_count,
        label_width=len(output.label_values) // (read.label_count or 1),
        first_index=0 if plan.output == STEPS else output.first_index,
        result_list_storage=output.list_storage,
    )


def _find_common_storage(types: list[ColumnType]) -> int:
    storages = {codes.ANY_STORAGE if type_.decimal_scale else type_.storage for type_ in types}
    return storages.pop() if len(storages) == 1 else codes.ANY_STORAGE
