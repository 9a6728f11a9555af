"""What a tool may know and do."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from shophand.backend.client import BackendClient
from shophand.backend.contract import Caller, In, Method, Out, operation_of
from shophand.clock import now
from shophand.errors import Refusal, explain
from shophand.events.conversation import MessageSent, Page, TurnRequest
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.telemetry import log
from shophand_agent.history import Block, context_block
from shophand_agent.refs import Ref, Refs
from shophand_agent.results import Result
from shophand_agent.skills import Skill

if TYPE_CHECKING:
    from shophand_agent.tools import Delegate

SEEN = "seen:"
SENT = "sent:"


def sent_note(tool: str, what: str = "") -> str:
    """The name of a note that says "this is in the history". It goes when that tool's results do."""
    return f"{SENT}{tool}:{what}"


@dataclass(frozen=True)
class ToolContext:
    runtime: Runtime
    backend: BackendClient
    request: TurnRequest
    refs: Refs
    notes: Mapping[str, Any]
    """What earlier results asked to have remembered, through `Result.notes`."""
    skills: Mapping[str, Skill]
    tools: frozenset[str]
    """The names of the tools that this conversation has."""
    delegate: "Callable[[ToolContext, Delegate, str, Sequence[Ref]], Awaitable[Result]] | None"
    call_id: str = ""
    """With the conversation, the idempotency key of a write."""
    memo: dict[Any, Any] = field(default_factory=dict)
    """Scratch space for one call, shared by its drafts and its handler."""

    @property
    def shop(self) -> str:
        return self.request.shop

    @property
    def actor(self) -> Actor:
        return self.request.actor

    @property
    def text(self) -> str:
        """What the person wrote in this turn."""
        return self.request.text if isinstance(self.request, MessageSent) else ""

    @property
    def page(self) -> Page:
        return (self.request.page if isinstance(self.request, MessageSent) else None) or Page()

    def situation(self) -> Block:
        """The time and the kind of page, for the newest user message."""
        local = now().astimezone(self.runtime.settings.shops[self.shop].timezone)
        facts = f"Time: {local:%a %Y-%m-%d %H:%M %Z}. Locale: {self.request.locale}."
        facts += f" Page: {self.page.kind}." if self.page.kind != "other" else ""
        return context_block(facts + (" Not signed in." if self.actor.guest else ""))

    async def ask(self, delegate: "Delegate", task: str, about: Sequence[Ref] = ()) -> Result:
        """Have a delegate do a task, and return its short report. Raises `Refusal` if it does not finish."""
        if self.delegate is None:
            raise Refusal("forbidden", "A delegate cannot delegate.")
        return await self.delegate(self, delegate, task, about)

    def seen(self, ref: Ref) -> str | None:
        """What the model was last told about this thing."""
        told: str | None = self.notes.get(SEEN + ref.text)
        return told

    async def call(self, method: Method[In, Out], request: In) -> Out:
        """Run a backend operation, such as `Catalog.search`, for this turn's person. Raises `Refusal`."""
        limits = self.runtime.settings.agent
        reads = operation_of(method).effect == "read"
        caller = Caller(shop=self.shop, actor=self.actor, idempotency_key=None if reads else self.call_id)
        timeout = limits.read_timeout if reads else limits.write_timeout
        try:
            return await self.backend.call(
                method, caller, request, conversation=self.request.conversation, timeout=timeout
            )
        except TimeoutError:
            raise unanswered(reads=reads) from None
        except ValidationError as error:
            log.warning("an adapter's answer breaks the contract", reason=explain(error))
            raise unanswered(reads=reads) from None


def unanswered(*, reads: bool) -> Refusal:
    if reads:
        return Refusal("unavailable", "The shop's system gave no usable answer. Say so; do not guess.")
    return Refusal(
        "outcome_unknown",
        "The shop's system did not confirm, so this may or may not have happened. "
        "Do not repeat it: read the current state, and tell the person what you find.",
    )
