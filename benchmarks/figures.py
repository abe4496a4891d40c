"""What a benchmark reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = ""
    baseline: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    tenfold: float | None = None  # the value with ten times the input

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and not self.value <= self.at_most
        return too_high or (self.at_least is not None and not self.value >= self.at_least)

    def __str__(self) -> str:
        baseline = "" if self.baseline is None else f"baseline {self.baseline:.3g}"
        baseline += "" if self.tenfold is None else f"at ten times the size {self.tenfold:.0f}"
        limits = (("<=", self.at_most), (">=", self.at_least))
        target = " ".join(f"target {sign} {limit:g}" for sign, limit in limits if limit is not None)
        value = f"{self.value:.0f}" if self.value >= 1000 else f"{self.value:.3g}"
        return (
            f"  {self.what:<66}{value:>7} {self.unit:<10} {baseline:<16}{target:<17}{'MISSED' * self.missed}"
        )


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times[1:])
