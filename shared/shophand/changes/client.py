"""Asks the approval service over the bus."""

from shophand.bus import Bus
from shophand.changes.change import Change
from shophand.errors import Refusal
from shophand.events.changes import CHANGE_REQUESTS, DECISIONS, AnyChangeRequest, DecisionMade
from shophand.settings.approval import ApprovalSettings

NO_ANSWER = "no_answer"


class ApprovalClient:
    """Make the first one of a process, or a `BackendClient`, before its runtime starts."""

    def __init__(self, bus: Bus, settings: ApprovalSettings) -> None:
        self._bus = bus
        # Approval may wait for one preview, and must have time to say that none came.
        self._timeout = settings.backend_timeout + 5
        bus.expect_replies()

    async def ask(self, request: AnyChangeRequest | DecisionMade) -> Change:
        """A brief copy of the change afterwards. Raises `Refusal`; after `no_answer` it may yet be done."""
        try:
            if isinstance(request, DecisionMade):
                reply = await self._bus.request(DECISIONS, request, self._timeout)
            else:
                reply = await self._bus.request(CHANGE_REQUESTS, request, self._timeout)
        except TimeoutError:
            raise Refusal(
                NO_ANSWER,
                "Approval has not answered, and may still act. List the changes before asking again.",
            ) from None
        return Change.model_validate(reply)
