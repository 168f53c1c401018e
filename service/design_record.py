"""A design together with what it was made for, as the command line and the service give it out."""

import hashlib
import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designer.designs import Design

MOST_EVALUATIONS = 10**12
ID_LENGTH = 16


def design_record(design: "Design", **made_for: Any) -> dict[str, Any]:
    """`Design.from_dict` reads it. `id` is a digest of all the rest."""
    record = design.to_dict() | made_for
    digest = hashlib.sha256(json.dumps(record, sort_keys=True, allow_nan=False).encode()).hexdigest()
    return {"id": digest[:ID_LENGTH], **record}
