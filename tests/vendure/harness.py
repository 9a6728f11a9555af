"""Ways to call the Vendure backend. Tests share one Vendure, so each changes products of its own."""

from contextlib import asynccontextmanager
from datetime import timedelta
from types import SimpleNamespace

from shophand.backend.cart import SetLine
from shophand.backend.changes import Approved
from shophand.backend.contract import Nothing
from shophand.backend.staff_changes import SetPromotion
from shophand.clock import new_id, now
from shophand_adapters.backends import open_backend
from tests.adapters.shop import ANN, caller
from tests.support.agent import BOSS
from tests.support.servers import runtime_for


def with_vendure(settings, options):
    return settings.changed(
        adapters={"vendure": {"backend": "vendure", "options": options}},
        shops={"demo": {"adapters": ["vendure"]}},
    )


class Backend(SimpleNamespace):
    """The capabilities by name."""

    async def put(self, key, quantity, actor=ANN):
        """`key` is the product's id and the variant's."""
        line = SetLine(product_id=key[0], variant_id=key[1], quantity=quantity)
        await self.cart.set_line(caller(actor), line)

    async def held(self, actor=ANN):
        cart = await self.cart.get(caller(actor), Nothing())
        return {line.variant_id: line.quantity for line in cart.lines}

    async def promote(self, key, percent, **terms):
        request = promotion(key, percent, **terms)
        await carry_out(self.promotion_changes, request)
        return request

    async def end(self, started):
        await carry_out(self.promotion_changes, SetPromotion(promotion_id=started.promotion_id))


@asynccontextmanager
async def open_vendure(settings, options):
    async with runtime_for(with_vendure(settings, options)) as runtime:
        yield Backend(runtime=runtime, **await open_backend(runtime, "vendure"))


def item(key, **fields):
    return {"product_id": key[0], "variant_id": key[1], **fields}


def promotion(key, percent, **terms):
    dates = {"starts": now() - timedelta(hours=1), "ends": now() + timedelta(days=7)}
    return SetPromotion(
        terms={"name": new_id(), "percent_off": percent, "items": [item(key)]} | dates | terms
    )


async def approved(capability, request):
    preview = await capability.preview(caller(BOSS), request)
    return Approved(change="c", request=request, lines=preview.lines)


async def carry_out(capability, request):
    return await capability.apply(caller(BOSS), await approved(capability, request))
