"""Turn features into log-odds against "none of these", with the weights in `weights.json`."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

REGIMES = ("value", "labelled", "many", "first", "first many")
"""The columns of the weights file. `first` ones apply to a field of which only the description is known."""

Features = dict[str, float]

Weights = Mapping[str, Mapping[str, float]]
"""By regime, then by feature."""


def weights_from(table: Mapping[str, list[float]]) -> Weights:
    return {regime: {name: row[column] for name, row in table.items()} for column, regime in enumerate(REGIMES)}


@cache
def shipped_weights() -> Weights:
    return weights_from(json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))["weights"])


def score(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items())
