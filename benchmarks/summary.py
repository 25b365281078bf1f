"""Turns timings into ratios, and those into the tables of docs/benchmarks.md."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from engines import Timings

type Row = dict[str, object]

OUR_INTERFACES = ("eager", "lazy", "native")


@dataclass(frozen=True)
class Measurement:
    family: str
    case: str
    timings: Timings

    @property
    def interfaces(self) -> list[str]:
        return [name for name in OUR_INTERFACES if name in self.timings]

    @property
    def best_baseline(self) -> str:
        baselines = self.timings.keys() - {*OUR_INTERFACES, "portable", "read"}
        return min(baselines, key=self.timings.__getitem__)

    def compute_speedup(self, interface: str) -> float:
        return self.timings[self.best_baseline] / self.timings[interface]

    def compute_read_ratio(self, interface: str) -> float:
        return self.timings[interface] / self.timings["read"]


def format_details(measurement: Measurement) -> str:
    times = ", ".join(f"{name} {ms:.3g}" for name, ms in measurement.timings.items())
    ratios = "; ".join(
        f"{name} {measurement.compute_speedup(name):.2f}x baseline, "
        f"{measurement.compute_read_ratio(name):.2f}x read"
        for name in measurement.interfaces
    )
    return f"{measurement.case}: {ratios} (ms: {times})"


def format_range(values: Iterable[float]) -> str:
    ordered = sorted(values)
    ends = [f"{x:.0f}" if x >= 10 else f"{x:.1f}" if x >= 0.95 else f"{x:.2f}" for x in ordered]
    return "" if not ends else ends[0] if ends[0] == ends[-1] else f"{ends[0]} to {ends[-1]}"


def summarize_families(measurements: list[Measurement]) -> Iterator[Row]:
    interfaces = measurements[0].interfaces
    order = list(dict.fromkeys(measurement.family for measurement in measurements))
    by_family = sorted(measurements, key=lambda measurement: order.index(measurement.family))
    for family, group in groupby(by_family, lambda measurement: measurement.family):
        cases = list(group)
        row: Row = {"cases": family}
        for name in interfaces:
            timed = [case for case in cases if name in case.timings]
            row[f"{name} speedup"] = format_range(case.compute_speedup(name) for case in timed)
            row[f"{name} / read"] = format_range(case.compute_read_ratio(name) for case in timed)
        if "native" in interfaces:
            timed = [case for case in cases if "portable" in case.timings]
            row["portable speedup"] = format_range(c.compute_speedup("portable") for c in timed)
        yield row


def list_losses(measurements: list[Measurement]) -> Iterator[Row]:
    for measurement in measurements:
        speedups = {name: measurement.compute_speedup(name) for name in measurement.interfaces}
        losses = [f"{name} {format_range([x])}" for name, x in speedups.items() if x < 0.95]
        if losses:
            yield {
                "case": measurement.case,
                "faster baseline": measurement.best_baseline,
                "speedup": ", ".join(losses),
            }
