"""What the gateway refuses reaches the audit, counted."""

import pytest

from shophand.audit.tallies import tally_of
from shophand.errors import Outage
from shophand.events.audit import AUDIT
from shophand.identity import Actor
from shophand_gateway import refusals
from tests.gateway.harness import ANN, running
from tests.support.waiting import eventually

CLERK = Actor(id="cy", role="staff")


async def test_refused_requests_are_audited_under_the_shop_and_the_staff_that_were_proved(
    settings, monkeypatch
):
    async def away(*_):
        raise Outage("away")

    monkeypatch.setattr(refusals, "EVERY_SECONDS", 600)
    heard = []
    async with running(settings.changed(shops={"demo": {}, "other": {}})) as site:
        site.runtime.bus.listen(AUDIT, heard.append)
        publish = site.gateway.app.state.refusals.publish
        for _ in range(3):
            await site.refusal("GET", "/v1/reports", CLERK)
            with monkeypatch.context() as patch, pytest.raises(Outage):
                patch.setattr(site.runtime.bus, "publish", away)
                await publish()
        await site.refusal("GET", "/v1/conversations/secret-word", site.token(ANN, "other"))
        await site.refusal("GET", "/v1/me", site.token(ANN)[:-9])
        await site.refusal("GET", "/v1/me", headers={"Origin": "https://elsewhere.example"})
        await site.refusal("GET", "/v1/conversations?limit=0")
        await site.get("/v1/me")
        await publish()
        await eventually(lambda: len(heard) == 4)
    rows = {
        (it.shop, it.person, e.name, e.outcome, e.details["requests"]) for it in heard for e in it.entries
    }
    assert rows == {
        ("demo", "staff:cy", "read_report", "forbidden", 3),
        ("other", None, "read_conversation", "not_found", 1),
        ("-", None, "read_me", "invalid_token", 1),
        ("-", None, "other", "origin_not_allowed", 1),
        ("demo", None, "list_conversations", "invalid_input", 1),
    }
    assert tally_of(heard[0]).counts == {"refused:request:forbidden": 3}
