"""Audit models that make decisions about people.

Start with `audit`. The names in `__all__` are the public interface; the modules are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fourfold.errors import AuditWarning, InputError
from fourfold.version import __version__

if TYPE_CHECKING:
    from fourfold.auditing.arithmetic import forced_rates
    from fourfold.auditing.merging import merge
    from fourfold.auditing.result import AuditResult
    from fourfold.auditing.workflow import audit, hiring
    from fourfold.demos.loans import synthetic_loans
    from fourfold.loading import load
    from fourfold.mitigation.estimators import (
        GapScorer,
        GroupThresholds,
        ProxyDropper,
        ProxyRepairer,
        Reweighted,
    )
    from fourfold.mitigation.ladder.result import Ladder
    from fourfold.mitigation.ladder.workflow import mitigate
    from fourfold.mitigation.thresholds.fitting import fit_thresholds
    from fourfold.mitigation.thresholds.rule import ThresholdRule
    from fourfold.records.verdict import Verdict

__all__ = [
    "AuditResult",
    "AuditWarning",
    "GapScorer",
    "GroupThresholds",
    "InputError",
    "Ladder",
    "ProxyDropper",
    "ProxyRepairer",
    "Reweighted",
    "ThresholdRule",
    "Verdict",
    "__version__",
    "audit",
    "fit_thresholds",
    "forced_rates",
    "hiring",
    "load",
    "merge",
    "mitigate",
    "synthetic_loans",
]

# Each name is imported on first use, so that an audit never waits for scikit-learn.
_HOMES = {
    "AuditResult": "auditing.result",
    "GapScorer": "mitigation.estimators",
    "GroupThresholds": "mitigation.estimators",
    "Ladder": "mitigation.ladder.result",
    "ProxyDropper": "mitigation.estimators",
    "ProxyRepairer": "mitigation.estimators",
    "Reweighted": "mitigation.estimators",
    "ThresholdRule": "mitigation.thresholds.rule",
    "Verdict": "records.verdict",
    "audit": "auditing.workflow",
    "fit_thresholds": "mitigation.thresholds.fitting",
    "forced_rates": "auditing.arithmetic",
    "hiring": "auditing.workflow",
    "load": "loading",
    "merge": "auditing.merging",
    "mitigate": "mitigation.ladder.workflow",
    "synthetic_loans": "demos.loans",
}

if not TYPE_CHECKING:  # hidden from type checkers, which would let it excuse any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
        return getattr(import_module(f"fourfold.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
