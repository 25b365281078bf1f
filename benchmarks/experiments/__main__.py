"""Runs the experiments, and writes their tables into docs/experiments.md."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.experiments.conformal import run_conformal
from benchmarks.experiments.cross_validation import run_cross_validation
from benchmarks.experiments.order_check import run_order_check
from benchmarks.experiments.recalibration import run_recalibration
from benchmarks.experiments.reweighting import run_reweighting
from benchmarks.experiments.simulation import run_simulation
from benchmarks.pages import publish

EXPERIMENTS = {
    "cross-validation": run_cross_validation,
    "recalibration": run_recalibration,
    "reweighting": run_reweighting,
    "conformal": run_conformal,
    "order-check": run_order_check,
    "simulation": run_simulation,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=list(EXPERIMENTS), help="default: all")
    with threadpool_limits(1):
        for name in parser.parse_args().names or EXPERIMENTS:
            publish("experiments.md", name, EXPERIMENTS[name]())
