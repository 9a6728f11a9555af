"""Settings for the stored audit trail and the reports that are made from it."""

from pydantic import Field

from shophand.settings.section import Section


class AuditSettings(Section):
    days: int = Field(default=90, ge=1, le=3650)
    """Whole days (UTC) for which records and their figures are kept. Lowering it deletes older ones."""
    gather_seconds: float = Field(default=4, ge=0, le=10)
    """How long an event waits to share its write with others. Reports are this much behind."""
