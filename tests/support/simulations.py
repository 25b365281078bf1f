"""Seeded simulations of the intervals' coverage and of the tests' false positives.

Each `by` group is an independent sample. `python tests/support/simulations.py` runs every case, and
prints the figures of docs/surveys.md.
"""

import itertools
import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

import ordmap_polars as om

DISTRIBUTIONS = frozendict(
    {
        "uniform": [0.2] * 5,
        "central": [0.02, 0.13, 0.7, 0.13, 0.02],
        "skewed": [0.02, 0.03, 0.1, 0.35, 0.5],
        "very skewed": [0.005, 0.01, 0.025, 0.06, 0.9],
        "polarised": [0.45, 0.03, 0.03, 0.04, 0.45],
        "two labels": [0.15, 0.85],
        "eleven labels": [0.03, 0.01, 0.01, 0.02, 0.02, 0.06, 0.06, 0.12, 0.2, 0.17, 0.3],
    }
)
SIZES = (5, 10, 20, 30, 100, 200, 500)
#: The standard deviation of the weights' logarithms. 1 gives a design effect of 2.7.
WEIGHT_SPREADS = (0, 0.4, 1)
_POPULATION_SIZE = 20_000
_RARE_SHARE = 0.02


@dataclass(frozen=True)
class Simulation:
    """Each method returns rows of `table, statistic, coverage, rejection`."""

    distribution: str
    size: int
    weight_spread: float
    sample_count: int

    @property
    def shares(self):
        return np.array(DISTRIBUTIONS[self.distribution])

    @property
    def options(self):
        return {"labels": range(len(self.shares)), "by": "sample", "weights": "w"}

    def simulate_one_group(self):
        rng = self._create_generator()
        frame = self._create_frame(rng, self.size, y=self._draw_labels(rng, self.size))
        medians = om.estimate_median(frame, "y", **self.options)
        median = (self.shares.cumsum() > 0.5).argmax()
        return [
            *self._measure_estimates(frame, "y"),
            _measure_table("median", medians.with_columns(statistic=pl.lit("median")), [median]),
        ]

    def simulate_predictions(self, model):
        """A sample has `size` labelled rows and 200 others, from a population of exact shares."""
        rng, label_count = self._create_generator(), len(self.shares)
        truth = np.arange(label_count).repeat(np.rint(self.shares * _POPULATION_SIZE).astype(int))
        # Given the truth, a Dirichlet draw is a calibrated prediction. Less mass makes it sharper.
        mass = {"weak": 30, "strong": 0.2, "biased": 0.5}[model]
        p = rng.gamma(self.shares * mass + np.eye(label_count)[truth]) + 1e-9
        p = p * np.geomspace(9, 0.2, label_count) + 0.1 if model == "biased" else p
        population = pl.DataFrame({"p": p / p.sum(1, keepdims=True), "y": truth})
        row_count = self.size + 200
        rows = population[rng.integers(0, len(truth), self.sample_count * row_count)]
        frame = self._create_frame(rng, row_count, p=rows["p"], y=rows["y"])
        is_labelled = pl.int_range(pl.len()) % row_count < self.size
        frame = frame.with_columns(pl.when(is_labelled).then("y"))
        return self._measure_estimates(frame, "p", truth="y")

    def simulate_rare_errors(self):
        """The model is certain, and right but for 2% of rows, to which it gives the first label.
        Each sample has a million unlabelled rows, as one row for each prediction."""
        rng, label_count = self._create_generator(), len(self.shares)
        truth = self._draw_labels(rng, self.size)
        predicted = np.where(rng.random(truth.shape) < _RARE_SHARE, 0, truth)
        labelled = self._create_frame(
            rng, self.size, y=truth, index=predicted, f=np.ones_like(truth)
        )
        frequencies = rng.multinomial(10**6, self._move_rare_share(), self.sample_count)
        indices = np.tile(np.arange(label_count), self.sample_count)
        unlabelled = self._create_frame(rng, label_count, index=indices, f=frequencies)
        frame = pl.concat([labelled, unlabelled.with_columns(w=1.0)], how="diagonal")
        frame = frame.with_columns(p=np.eye(label_count)[frame["index"].to_numpy()])
        return self._measure_estimates(frame, "p", truth="y", frequencies="f")

    def simulate_two_groups(self, reference_size, has_effect=False):
        """With an effect, the reference's distribution is the mirror image."""
        rng = self._create_generator()
        reference_shares = self.shares[::-1] if has_effect else self.shares
        answers = [
            self._draw_labels(rng, reference_size, reference_shares),
            self._draw_labels(rng, self.size),
        ]
        groups = np.tile(np.repeat([0, 1], [reference_size, self.size]), self.sample_count)
        frame = self._create_frame(rng, reference_size + self.size, y=np.hstack(answers), g=groups)
        return self._measure_differences(frame, reference_shares)

    def simulate_pairs(self, repeat_probability):
        """Each respondent answers twice, and keeps the weight."""
        rng = self._create_generator()
        first, second = (self._draw_labels(rng, self.size) for _ in range(2))
        second = np.where(rng.random(first.shape) < repeat_probability, first, second)
        return self._measure_pairs(rng, first, second, self.shares)

    def simulate_rare_changes(self):
        """Each respondent answers twice, and 2% chose the first label only the first time."""
        rng = self._create_generator()
        second = self._draw_labels(rng, self.size)
        first = np.where(rng.random(second.shape) < _RARE_SHARE, 0, second)
        return self._measure_pairs(rng, first, second, self._move_rare_share())

    def _move_rare_share(self):
        return self.shares * (1 - _RARE_SHARE) + _RARE_SHARE * np.eye(len(self.shares))[0]

    def _measure_pairs(self, rng, first, second, first_shares):
        wave = self._create_frame(rng, self.size, y=first, g=0).with_row_index("id")
        frame = pl.concat([wave, wave.with_columns(y=second.ravel(), g=pl.col("g") + 1)])
        return self._measure_differences(frame, first_shares, clusters="id")

    def _create_generator(self):
        case = [
            list(DISTRIBUTIONS).index(self.distribution),
            self.size,
            int(10 * self.weight_spread),
        ]
        return np.random.default_rng(case)

    def _draw_labels(self, rng, size, shares=None):
        shares = self.shares if shares is None else shares
        return rng.choice(len(shares), (self.sample_count, size), p=shares)

    def _create_frame(self, rng, size, **columns):
        samples = np.arange(self.sample_count).repeat(size)
        weights = np.exp(self.weight_spread * rng.standard_normal(len(samples)))
        flat = {name: x.ravel() if isinstance(x, np.ndarray) else x for name, x in columns.items()}
        return pl.DataFrame({"sample": samples, "w": weights} | flat)

    def _measure_estimates(self, frame, column, **options):
        shares = om.shares(frame, column, confidence=0.95, **options, **self.options)
        summaries = om.summarize_items(frame, column, **options, **self.options)
        coefficients = _list_coefficients(len(self.shares))
        limits = coefficients.min(1), coefficients.max(1)
        shares = shares.rename({"share": "estimate"}).with_columns(
            statistic=pl.format("{}", "label")
        )
        return [
            _measure_table("shares", shares, self.shares, (0, 1)),
            _measure_table("summaries", summaries, coefficients @ self.shares, limits),
        ]

    def _measure_differences(self, frame, reference_shares, clusters=None):
        table = om.compare_groups(frame, "y", between="g", clusters=clusters, **self.options)
        coefficients, indices = _list_coefficients(len(self.shares)), np.arange(len(self.shares))
        delta = self.shares @ np.sign(indices[:, None] - indices) @ reference_shares
        expected = np.append(coefficients @ (self.shares - reference_shares), delta)
        limit = np.append(np.ptp(coefficients, axis=1), 1)
        return [_measure_table("differences", table, expected, (-limit, limit))]


def _list_coefficients(label_count):
    indices, count = np.arange(label_count), min(2, label_count // 2)
    top, bottom = 1.0 * (indices >= label_count - count), 1.0 * (indices < count)
    return np.array([top, bottom, top - bottom, indices])


def _measure_table(name, table, expected, limits=None):
    """`expected` and `limits` have a value for each row of one sample."""

    def get_column(column):
        return table[column].to_numpy().reshape(-1, len(expected))

    lower, upper = get_column("lower"), get_column("upper")
    if limits:
        assert ((limits[0] <= lower) & (lower < upper) & (upper <= limits[1])).all()
        assert ((lower <= get_column("estimate")) & (get_column("estimate") <= upper)).all()
    rejection = np.full(len(expected), np.nan)
    if "p_value" in table:
        rejection = np.where(abs(expected) < 1e-12, (get_column("p_value") < 0.05).mean(0), np.nan)
    columns = {"table": name, "statistic": table["statistic"][: len(expected)]}
    coverage = ((lower <= expected) & (expected <= upper)).mean(0)
    return pl.DataFrame(columns | {"coverage": coverage, "rejection": rejection}).fill_nan(None)


SCENARIOS = frozendict(
    {
        "one group": Simulation.simulate_one_group,
        "equal groups": lambda case: case.simulate_two_groups(case.size),
        "reference of 500": lambda case: case.simulate_two_groups(500),
        "true effect": lambda case: case.simulate_two_groups(100, has_effect=True),
        "weakly paired": lambda case: case.simulate_pairs(0.3),
        "strongly paired": lambda case: case.simulate_pairs(0.9),
        "rare changes": Simulation.simulate_rare_changes,
        "rare errors": Simulation.simulate_rare_errors,
        "weak model": lambda case: case.simulate_predictions("weak"),
        "strong model": lambda case: case.simulate_predictions("strong"),
        "biased model": lambda case: case.simulate_predictions("biased"),
    }
)


def run_scenario(name, cases, sample_count):
    """Each case is a distribution's name, a size and a spread of weights."""
    return pl.concat(
        part.with_columns(
            scenario=pl.lit(name), distribution=pl.lit(case[0]), size=case[1], spread=1.0 * case[2]
        )
        for case in cases
        for part in SCENARIOS[name](Simulation(*case, sample_count))
    )


def report_scenario(name):
    """A case that comes near a limit is run again with more samples, to lessen its noise."""
    results = run_scenario(name, itertools.product(DISTRIBUTIONS, SIZES, WEIGHT_SPREADS), 1_000)
    keys = ["distribution", "size", "spread"]
    if len(near := results.filter(pl.col("coverage") < 0.93)[keys].unique(maintain_order=True)):
        repeated = run_scenario(name, near.rows(), 10_000)
        results = pl.concat([results.join(near, keys, how="anti"), repeated])
    for (table,), rows in results.group_by("table", maintain_order=True):
        coverage, rejection = rows["coverage"], rows["rejection"].max() or 0
        print(
            f"{name}, {table}: least coverage {coverage.min():.1%}, median "
            f"{coverage.median():.1%}, most false positives {rejection:.1%}"
        )


if __name__ == "__main__":
    for scenario_name in sys.argv[1:] or SCENARIOS:
        report_scenario(scenario_name)
