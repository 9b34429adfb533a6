"""PGFE-ELM with settings that are chosen as its rivals' are."""

import math
from dataclasses import replace
from typing import Any

from shadowloc.evaluate.rivals.search import LINK_COUNTS, Settings, best_settings
from shadowloc.localize import validation
from shadowloc.localize.pgfe import PgfeElm
from shadowloc.localize.training_set import TrainingSet

_HIDDEN_COUNTS = (10, 30, 100, 300)
_C_VALUES = (100, 0.1, 1, 10, 1000)


def tuned_pgfe_options(data: TrainingSet) -> dict[str, Any]:
    """The search starts at the paper's settings, and judges by the kernel's own held-out error."""
    data = replace(data, examples=data.examples[validation.sample(data.examples)])
    pairs = math.comb(len(data.site.nodes), 2)

    def held_out_error_m(settings: Settings) -> float:
        options: dict[str, Any] = settings
        held_out = PgfeElm.train(data, **options)[1].validation
        return held_out.mean_m if held_out and len(held_out.error_m) else math.inf

    links = [count for count in LINK_COUNTS if count <= pairs]
    return best_settings({"hidden": _HIDDEN_COUNTS, "c": _C_VALUES, "links": links}, held_out_error_m)
