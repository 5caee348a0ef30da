"""The six places where bias enters, checked in turn."""

from fourfold.diagnostics.attributes import Subject
from fourfold.diagnostics.deployment import check_deployment
from fourfold.diagnostics.features import check_features
from fourfold.diagnostics.history import check_history
from fourfold.diagnostics.labels import check_labels
from fourfold.diagnostics.objective import check_objective
from fourfold.diagnostics.sampling import check_sampling
from fourfold.progress import Progress, silent
from fourfold.records.diagnosis import Diagnosis, EntryPoint, Evidence
from fourfold.rows import Rows
from fourfold.spec import Spec
from fourfold.tally import Tally
from fourfold.wording import count


def diagnose(spec: Spec, tally: Tally, rows: Rows | None, progress: Progress = silent) -> Diagnosis:
    """Run the six checks. `spec.population` must already be resolved."""
    subject = Subject.of(spec, tally)
    history, sampling = check_history(subject), check_sampling(subject, rows)
    labels, features = check_labels(subject, rows), check_features(subject, rows, progress)
    objective, deployment = check_objective(subject), check_deployment(subject)
    parts = (history, sampling, labels, objective, deployment)
    evidence = {name: records for part in parts for name, records in part.evidence if records}
    return Diagnosis(
        entry_points=(
            history.entry,
            sampling.entry,
            _noting_sample(labels.entry, rows) if spec.alternative_outcome else labels.entry,
            _noting_sample(features.entry, rows) if spec.features else features.entry,
            objective.entry,
            deployment.entry,
        ),
        proxies=features.proxies,
        subgroups=features.subgroups,
        evidence=Evidence(**evidence),
    )


def _noting_sample(entry: EntryPoint, rows: Rows | None) -> EntryPoint:
    if rows is None or not rows.sampled:
        return entry
    note = f"Read from a seeded sample of {count(len(rows.groups))} of {count(rows.people)} people."
    return entry.model_copy(update={"notes": (*entry.notes, note)})
