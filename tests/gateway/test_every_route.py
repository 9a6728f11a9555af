"""Walks whatever routes there are, so a new one is covered as soon as it exists."""

import re
from typing import Annotated

from fastapi.routing import iter_route_contexts

from shophand import tokens
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.tokens import Identity
from shophand_gateway.access import Requires, Shopper, staff
from tests.gateway.harness import ANN, running

OPEN = {("GET", "/healthz"), ("GET", "/readyz"), ("POST", "/v1/guest-tokens")}
OPEN |= {("GET", "/console"), ("GET", "/console.js"), ("GET", "/widget.js")}
ONLY_UNDER_DEV = {("GET", "/"), ("GET", "/product"), ("GET", "/checkout"), ("POST", "/v1/demo-tokens")}
BOSS = Actor(id="boss", role="staff", permissions=("*",))


def requirements(dependant):
    own = [dependant.call] if isinstance(dependant.call, Requires) else []
    return own + [found for inner in dependant.dependencies for found in requirements(inner)]


def unfit(needs):
    if needs.role == "shopper":
        return [BOSS]
    if needs.role == "staff":
        lacking = [Actor(id="clerk", role="staff", permissions=("another",))] if needs.permission else []
        return [Actor(id="ann", permissions=("*",)), Actor(id="g", guest=True), *lacking]
    return []


def add_samples(app):
    @app.get("/v1/sample/cart")
    async def cart(who: Shopper):
        return who.actor.person

    @app.get("/v1/sample/prices")
    async def prices(who: Annotated[Identity, staff("prices")]):
        return who.actor.person

    @app.get("/v1/sample/fault/{kind}")
    async def fault(who: Shopper, kind: str):
        raise {"stale": Refusal("stale", "It moved."), "slow": TimeoutError()}.get(kind, KeyError("a secret"))


async def test_every_route_refuses_a_missing_expired_wrong_shop_or_wrong_role_token(settings):
    own = {"secret": "the other shop's own secret, long enough"}
    limits = {"visitor_requests": 10**6, "address_requests": 10**6}
    two_shops = settings.changed(shops={"demo": {}, "other": {}})
    async with running(two_shops, shops={"other": own}, rate=limits) as site:
        add_samples(site.gateway.app)
        others_key = settings.changed(gateway=own).gateway
        walked = {
            (method, route.path): route
            for route in iter_route_contexts(site.gateway.app.routes)
            for method in route.methods
        }
        assert walked.keys() > OPEN
        for (method, template), route in walked.items():
            if (method, template) in OPEN:
                continue
            if (method, template) in ONLY_UNDER_DEV:
                assert (await site.refusal(method, template, BOSS))[:2] == (404, "not_found")
                continue
            needs = requirements(route.dependant)
            assert needs, f"{method} {template} takes nothing from shophand_gateway.access"
            fit = BOSS if needs[0].role == "staff" else ANN
            cases = [
                (None, 401, "missing_token"),
                ("garbage", 401, "invalid_token"),
                (site.token(fit, seconds=-1), 401, "token_expired"),
                (tokens.sign(others_key, "demo", fit), 401, "invalid_token"),
                (site.token(fit, "not-served"), 401, "invalid_token"),
                *((actor, 403, "forbidden") for need in needs for actor in unfit(need)),
            ]
            path = re.sub(r"\{.*?\}", "x", template)
            for who, status, code in cases:
                assert (await site.refusal(method, path, who))[:2] == (status, code), (method, path, who)
        assert await site.get("/v1/sample/cart") == "shopper:ann"
        clerk = Actor(id="clerk", role="staff", permissions=("prices",))
        assert await site.get("/v1/sample/prices", clerk) == "staff:clerk"


async def test_every_error_has_one_shape_and_a_fault_of_ours_tells_nothing(site):
    add_samples(site.gateway.app)
    assert await site.refusal("GET", "/v1/sample/fault/stale") == (409, "stale", "It moved.")
    assert (await site.refusal("GET", "/v1/sample/fault/slow"))[:2] == (503, "unavailable")
    assert await site.refusal("GET", "/v1/sample/fault/bug") == (
        500,
        "internal_error",
        "Something went wrong on our side.",
    )
    assert (await site.refusal("GET", "/v1/nothing"))[:2] == (404, "not_found")
    assert (await site.refusal("DELETE", "/v1/turns"))[:2] == (405, "method_not_allowed")
