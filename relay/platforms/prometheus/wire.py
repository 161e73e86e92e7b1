"""The answers of Prometheus's query API, which Loki gives too."""

import re
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from relay.core import limits
from relay.core.errors import RelayError
from relay.core.telemetry import Matrix, Series
from relay.core.text import clipped


class Names(BaseModel):
    status: str
    data: list[str] | None = None


class _Series(BaseModel):
    metric: dict[str, str]
    values: list[tuple[float, float]] = []
    histograms: list[Any] = []


class RangeAnswer(BaseModel):
    result: list[_Series] = Field(validation_alias=AliasPath("data", "result"))
    warnings: list[str] = []

    def matrix(self) -> Matrix:
        warnings = [clipped(warning, 200) for warning in self.warnings[:3]]
        if len(self.result) > limits.TELEMETRY_SERIES:
            warnings.append(f"Only the first {limits.TELEMETRY_SERIES} series were read: aggregate with sum by (…).")
        if any(series.histograms for series in self.result):
            warnings.append("Native histograms were left out: use histogram_quantile() or histogram_count().")
        kept = self.result[: limits.TELEMETRY_SERIES]
        return Matrix([Series(series.metric, series.values) for series in kept if series.values], warnings)


def values_path(label: str) -> str:
    if not re.fullmatch(r"\w[\w.]*", label, re.ASCII):
        raise RelayError(f"{clipped(label, 60)} is not the name of a label.")
    return f"label/{label}/values"
