"""Write the JSON Schema of each stored format into docs/schemas/."""

import json
from pathlib import Path

from fourfold.policy import Policy
from fourfold.records.document import AuditDocument
from fourfold.records.ladder import LadderDocument
from fourfold.records.rule import RuleDocument

FOLDER = Path(__file__).parents[1] / "docs" / "schemas"
MODELS = {"policy": Policy, "audit": AuditDocument, "ladder": LadderDocument, "rule": RuleDocument}


def schema_of(kind):
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, **MODELS[kind].model_json_schema()}


if __name__ == "__main__":
    for kind in MODELS:
        text = json.dumps(schema_of(kind), indent=1, ensure_ascii=False) + "\n"
        (FOLDER / f"{kind}.json").write_text(text, encoding="utf-8")
