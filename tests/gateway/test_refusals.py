"""What the gateway refuses reaches the audit, counted."""

from collections import Counter

from shophand.audit.tallies import tally_of
from shophand.events.audit import AUDIT
from shophand.identity import Actor
from shophand_gateway import refusals
from tests.gateway.harness import ANN, running
from tests.support.waiting import eventually


async def test_refused_requests_are_audited_under_the_shop_and_person_that_were_proved(settings, monkeypatch):
    monkeypatch.setattr(refusals, "MAX_NAMED", 3)
    monkeypatch.setattr(refusals, "EVERY_SECONDS", 600)
    heard = []
    async with running(settings.changed(shops={"demo": {}, "other": {}})) as site:
        site.runtime.bus.listen(AUDIT, heard.append)
        for _ in range(3):
            await site.refusal("GET", "/v1/reports", ANN)
        await site.refusal("GET", "/v1/conversations/secret-word", site.token(ANN, "other"))
        await site.refusal("GET", "/v1/me", site.token(ANN)[:-9])
        await site.refusal("GET", "/v1/me", headers={"Origin": "https://elsewhere.example"})
        await site.refusal("GET", "/v1/conversations?limit=0", Actor(id="one-too-many"))
        await site.get("/v1/me")
        await site.gateway.app.state.refusals.publish()
        await eventually(lambda: len(heard) == 4)
    assert {
        (it.shop, it.person, e.name, e.outcome, e.details["requests"]) for it in heard for e in it.entries
    } == {
        ("demo", "shopper:ann", "read_report", "forbidden", 3),
        ("other", "shopper:ann", "read_conversation", "not_found", 1),
        ("-", None, "read_me", "invalid_token", 1),
        ("-", None, "other", "origin_not_allowed", 1),
        ("demo", None, "list_conversations", "invalid_input", 1),
    }
    assert tally_of(heard[0]).counts == Counter({"refused:request:forbidden": 3})
