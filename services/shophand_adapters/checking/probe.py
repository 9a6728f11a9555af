"""A check's one way to a backend: under a deadline, validated, and unable to write unless the check may."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from pydantic import ValidationError

from shophand.backend.catalog import Catalog, Product, SearchQuery, Variant
from shophand.backend.contract import Capability, In, Method, Operation, Out, operation_of
from shophand.clock import new_id
from shophand.errors import Refusal, explain
from shophand.identity import Actor
from shophand.settings.shops import ShopSettings
from shophand_adapters.calls import ShopCaller
from shophand_adapters.checking.check import Failed, Skipped, expect
from shophand_adapters.credentials import Credentials
from shophand_adapters.remote import BadAnswer

STAFF = Actor(id="shophand-check", role="staff", permissions=("*",))
UNKNOWN_ID = "987654321"
"""Digits, so that a backend with numeric ids looks it up too."""
NONSENSE = "qzxvkjwqzx"
SAMPLE_SIZE = 20
NEEDED_STOCK = 3


def new_guest() -> Actor:
    return Actor(id=f"check-{new_id()}", guest=True)


def new_shopper() -> Actor:
    return Actor(id=f"check-{new_id()}")


class Refused(Failed):
    def __init__(self, operation: Operation, refusal: Refusal) -> None:
        super().__init__(f"{operation.name} refused with {refusal.code}: {refusal.message[:300]}")
        self.code = refusal.code


class Unreachable(Failed):
    """No answer came."""


@dataclass(frozen=True)
class Probe:
    backend: Mapping[str, Capability]
    """The adapter's capabilities, and the shop's catalog if another adapter has that."""
    shop: str
    settings: ShopSettings
    credentials: Credentials
    read_timeout: float
    write_timeout: float
    query: str
    customer_id: str | None
    may_write: bool = False
    _sample: list[Product] = field(default_factory=list)

    async def call(
        self, method: Method[In, Out], request: In, actor: Actor | None = None, *, key: str | None = None
    ) -> Out:
        """As a new guest unless `actor` says otherwise. Raises `Failed`; for a refusal, `Refused`."""
        operation = operation_of(method)
        reads = operation.effect == "read"
        if not (reads or self.may_write):
            raise RuntimeError(f"A read-only check tried {operation.name}.")
        caller = ShopCaller(
            shop=self.shop,
            actor=actor or new_guest(),
            idempotency_key=None if reads else key or new_id(),
            settings=self.settings,
        )
        timeout = self.read_timeout if reads else self.write_timeout
        try:
            async with asyncio.timeout(timeout):
                raw = await getattr(self.backend[operation.capability], operation.method)(caller, request)
            answer = operation.output.model_validate(raw)
        except Refusal as refusal:
            self._holds_no_credential(operation, refusal.message)
            raise Refused(operation, refusal) from None
        except Exception as error:
            raise _failure(operation, error, timeout) from None
        self._holds_no_credential(operation, answer.model_dump_json())
        return cast(Out, answer)

    async def unless_refused(
        self, method: Method[In, Out], request: In, actor: Actor | None = None, *, codes: tuple[str, ...] = ()
    ) -> Out | None:
        """Null after a refusal with one of these codes, or with any clear one if none is given."""
        try:
            return await self.call(method, request, actor)
        except Refused as refused:
            if refused.code in codes or not (codes or refused.code in ("unavailable", "outcome_unknown")):
                return None
            raise

    async def must_refuse(
        self, method: Method[In, Out], request: In, actor: Actor | None, what: str, *codes: str
    ) -> None:
        answer = await self.unless_refused(method, request, actor, codes=codes)
        expect(answer is None, f"{operation_of(method).name} answered {what}, and did not refuse.")

    async def products(self) -> list[Product]:
        """Some of the shop's own products to try things on."""
        if Catalog.capability not in self.backend:
            raise Skipped("No adapter of this shop has a catalog to take a product from.")
        if not self._sample:
            try:
                found = await self.call(Catalog.search, SearchQuery(query=self.query, limit=SAMPLE_SIZE))
            except Unreachable:
                raise
            except Failed:
                raise Skipped("It needs a product, and catalog.search fails.") from None
            self._sample.extend(found.products)
        if not self._sample:
            raise Skipped("It needs a product, and catalog.search finds none.")
        return self._sample

    async def on_sale(self) -> list[tuple[Product, Variant]]:
        """Variants of which a few can be bought, one for each product."""
        found = {
            product.id: (product, variant)
            for product in await self.products()
            for variant in reversed(product.variants)
            if variant.availability != "out_of_stock"
            and (variant.stock is None or variant.stock >= NEEDED_STOCK)
        }
        if not found:
            raise Skipped(f"It needs a product with {NEEDED_STOCK} in stock. Name one with --query.")
        return list(found.values())

    def customer(self) -> Actor:
        if self.customer_id is None:
            raise Skipped("It needs a customer who has an order. Name one with --customer.")
        return Actor(id=self.customer_id)

    def _holds_no_credential(self, operation: Operation, text: str) -> None:
        if self.credentials.are_in(text):
            raise Failed(
                f"{operation.name} gave back one of the adapter's credentials.",
                "Keep credentials out of answers and refusals: those reach events and the model.",
            )


def _failure(operation: Operation, error: Exception, timeout: float) -> Failed:
    if isinstance(error, TimeoutError):
        return Unreachable(
            f"{operation.name} did not answer in time.",
            f"Answer within {timeout:g} s, and within the adapter's own timeout if it has one.",
        )
    if isinstance(error, BadAnswer):
        return (Failed if error.reached else Unreachable)(f"{operation.name}: {error}", error.fix)
    if isinstance(error, ValidationError):
        return Failed(
            f"{operation.name} gave a bad {error.title}: {explain(error)}.",
            f"Answer with a {operation.output.__name__}, as `shophand openapi` describes it.",
        )
    # The message is left out: an HTTP client's error can quote a URL or a header with a key in it.
    return Failed(
        f"{operation.name} raised {type(error).__name__}.",
        "Raise `Refusal` for what the caller got wrong. Any other error is reported to people as an outage.",
    )
