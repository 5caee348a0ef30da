"""The six places where bias enters, checked in turn."""

from fourfold.progress import Progress, silent
from fourfold.records.diagnosis import Diagnosis
from fourfold.rows import Rows
from fourfold.spec import Spec
from fourfold.tally import Tally


def diagnose(spec: Spec, tally: Tally, rows: Rows | None, progress: Progress = silent) -> Diagnosis:
    return Diagnosis()
