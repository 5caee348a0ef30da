"""Open anything that Fourfold saved."""

from pathlib import Path
from typing import TYPE_CHECKING

from fourfold.auditing.result import AuditResult
from fourfold.errors import InputError
from fourfold.files import PathLike, read_json

if TYPE_CHECKING:
    from fourfold.mitigation.ladder.result import Ladder
    from fourfold.mitigation.thresholds.rule import ThresholdRule


def load(path: PathLike) -> "AuditResult | Ladder | ThresholdRule":
    """Open a saved audit, ladder or rule, whole, without the data."""
    document = read_json(path)
    match document.get("kind"):
        case "audit":
            return AuditResult(AuditResult.from_dict(document, str(path)).document, (Path(path),))
        case "rule":
            from fourfold.mitigation.thresholds.rule import ThresholdRule

            return ThresholdRule.from_dict(document, str(path))
        case "ladder":
            from fourfold.mitigation.ladder.result import Ladder

            return Ladder.from_dict(document, str(path))
    raise InputError(
        f"{path} is not an audit, a ladder or a rule that this Fourfold can read. Give a file that "
        "Fourfold wrote; if a newer one wrote it, upgrade."
    )
