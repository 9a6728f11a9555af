import time
from datetime import timedelta

import jwt
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st

from shophand import tokens
from shophand.errors import Outage, Refusal, SetupError
from shophand.identity import Actor
from shophand.settings import Settings
from tests.support.servers import SECRET

OWN = "the secret of one shop alone, long enough"


def configured(**access):
    return Settings().changed(
        shops={"demo": {}, "own": {}}, gateway={"secret": SECRET, "shops": {"own": access}}
    )


def minted(key=SECRET, algorithm="HS256", kid=None, **changes):
    claims = {"shop": "demo", "sub": "ann", "aud": "shophand", "exp": time.time() + 60} | changes
    present = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(present, key, algorithm, {"kid": kid} if kid else None)


async def refused(verifier, token):
    with pytest.raises(Refusal) as refusal:
        await verifier.verify(token)
    assert refusal.value.code == "invalid_token"
    return refusal.value.message


async def test_a_token_carries_the_shop_and_all_of_the_actor():
    settings = configured(secret=OWN, issuer="https://id.shop.example", audience="chat")
    for actor in (
        Actor(id="Аня", role="staff", permissions=("a", "b"), region="eu", seller="s1"),
        Actor(id="42", former_guest="g", cart="storefront-cart"),
        Actor(id="g", guest=True, cart="storefront-cart"),
    ):
        who = await tokens.Verifier(settings).verify(tokens.sign(settings.gateway, "own", actor))
        assert (who.shop, who.actor) == ("own", actor)


@pytest.mark.parametrize(
    ("claims", "says"),
    [
        ({"exp": None}, "exp"),
        ({"exp": "never"}, "exp"),
        ({"exp": float("nan")}, "exp"),
        ({"exp": time.time() * 1000}, "in seconds"),
        ({"sub": None}, "sub"),
        ({"aud": None}, "aud"),
        ({"aud": "billing"}, "Audience"),
        ({"shop": "elsewhere"}, "shop"),
        ({"role": "admin"}, "role"),
        ({"guest": True, "role": "staff"}, "a guest has no role"),
        ({"nbf": time.time() + 10**6}, "not yet valid"),
        ({"key": OWN}, "Signature"),
        ({"key": None, "algorithm": "none"}, "algorithm"),
        ({"padding": "x" * 8192}, "8,192"),
    ],
)
async def test_a_faulty_token_is_refused_with_its_fault(claims, says):
    assert says in await refused(tokens.Verifier(configured()), minted(**claims))


@given(
    st.dictionaries(
        st.sampled_from(
            ["shop", "sub", "aud", "exp", "nbf", "iat", "jti", "guest", "role", "permissions", "cart"]
        ),
        st.recursive(
            st.booleans() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=3
        ),
        max_size=2,
    )
)
async def test_odd_claims_give_a_refusal_or_the_least_of_identities(claims):
    try:
        who = await tokens.Verifier(configured()).verify(minted(**claims))
    except Refusal:
        return
    assert (who.shop, who.actor.role) == ("demo", "shopper")


async def test_a_remembered_token_still_expires(monkeypatch):
    settings = configured()
    verifier, later = tokens.Verifier(settings), time.time() + 31
    token = tokens.sign(settings.gateway, "demo", Actor(id="ann"), timedelta(seconds=30))
    await verifier.verify(token)
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Refusal, match="expired"):
        await verifier.verify(token)


async def test_a_shops_own_secret_speaks_for_that_shop_alone():
    verifier = tokens.Verifier(configured(secret=OWN))
    assert (await verifier.verify(minted(OWN, shop="own"))).shop == "own"
    await refused(verifier, minted(OWN, shop="demo"))
    await refused(verifier, minted(SECRET, shop="own"))


async def test_a_shop_with_published_keys_is_checked_against_them():
    key, stranger = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    published = jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k1"}
    fetches = []

    async def keys(request):
        fetches.append(request.path)
        return web.json_response({"keys": [published]}, status=200 if request.path == "/keys" else 503)

    app = web.Application()
    app.router.add_get("/{name}", keys)
    async with TestServer(app) as server:
        settings = configured(jwks_url=str(server.make_url("/keys")), issuer="shop")
        verifier, ours = tokens.Verifier(settings), {"shop": "own", "iss": "shop"}
        good = minted(key, "ES256", "k1", role="staff", **ours)
        assert (await verifier.verify(good)).actor.person == "staff:ann"
        await refused(verifier, minted(stranger, "ES256", "k1", **ours))
        await refused(verifier, minted(key, "ES256", "k1", shop="own", iss="another"))
        await refused(verifier, minted(key, "ES256", "k1", shop="demo"))
        await refused(verifier, minted(SECRET, **ours))
        for n in range(10):
            await refused(verifier, minted(key, "ES256", f"unknown{n}", **ours))
        assert len(fetches) <= 2
        guest = Actor(id="g", guest=True)
        assert (await verifier.verify(tokens.sign(settings.gateway, "own", guest))).actor == guest
        with pytest.raises(SetupError, match=r"gateway\.shops\.own\.secret"):
            tokens.sign(settings.gateway, "own", Actor(id="ann"))

        verifier = tokens.Verifier(configured(jwks_url=str(server.make_url("/down"))))
        for _ in range(3):
            with pytest.raises(Outage):
                await verifier.verify(good)
        assert fetches.count("/down") == 1


def test_keys_may_not_come_over_plain_http():
    with pytest.raises(SetupError, match="https"):
        configured(jwks_url="http://shop.example/keys")
