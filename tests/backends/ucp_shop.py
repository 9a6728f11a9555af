"""A small UCP business, written from the specification. It is not Shopify.

It does the awkward things that the specification allows: it ignores filters, pages by two, sends only a
featured variant unless options are selected, and keeps a cart's first checkout session.
"""

import json
from contextlib import asynccontextmanager
from itertools import count

from mcp import MCPError
from mcp.server.mcpserver import MCPServer
from starlette.responses import JSONResponse
from starlette.routing import Route

from shophand_adapters.ucp.options import agent_profile
from tests.backends.serving import serving

Body = dict | None
OLD, NEW = "2026-04-08", "2026-08-25"
PROFILES = {version: f"https://agent.example/{version}.json" for version in (OLD, NEW)}
_CAPABILITIES = [
    f"dev.ucp.shopping.{it}" for it in ("catalog.search", "catalog.lookup", "cart", "checkout", "discount")
]
_ROUTES = {
    "search_catalog": ("POST", "/catalog/search"),
    "lookup_catalog": ("POST", "/catalog/lookup"),
    "get_product": ("POST", "/catalog/product"),
    "create_cart": ("POST", "/carts"),
    "get_cart": ("GET", "/carts/{id:path}"),
    "update_cart": ("PUT", "/carts/{id:path}"),
    "create_checkout": ("POST", "/checkout-sessions"),
}
_PRODUCTS = {
    "mug": ("Stone mug", "Kitchen"),
    "shirt": ("Linen shirt", "Clothes > Shirts"),
    "pan": ("Iron pan", "Kitchen"),
}


class UcpShop:
    def __init__(self, transport, version, currency):
        self.transport, self.version, self.currency = transport, version, currency
        self.older, self.endpoint = [], None
        self.carts, self.sessions, self.exchanges, self.numbers = {}, {}, [], count(1)
        self.variants = {"mug-1": ("mug", {}), "pan-1": ("pan", {})} | {
            f"shirt-{size}-{colour}": ("shirt", {"Size": size, "Colour": colour})
            for size, colour in (("S", "Red"), ("M", "Red"), ("L", "Red"), ("M", "Blue"))
        }
        self.prices = dict.fromkeys(self.variants, 4500) | {"mug-1": 1299, "pan-1": 8000}
        self.sold_out, self.retry_after, self.turned_away = set(), None, 0

    def adapter(self, **options):
        given = {"url": self.url, "profiles": PROFILES, "currency": self.currency, "timeout": 60}
        return {"backend": "ucp", "options": given | options}

    def profile(self, version):
        endpoint = self.endpoint or f"{self.url}/{self.transport}"
        ucp = {
            "version": version,
            "services": {
                "dev.ucp.shopping": [{"version": version, "transport": self.transport, "endpoint": endpoint}]
            },
            "capabilities": {name: [{"version": version}] for name in _CAPABILITIES},
            "payment_handlers": {},
        }
        older = {it: f"{self.url}/.well-known/ucp/{it}" for it in self.older}
        return {"ucp": ucp | ({"supported_versions": older} if older and version == self.version else {})}

    def answer(self, operation, profile, id, body):
        version = {url: version for version, url in PROFILES.items()}[profile]
        assert version in (self.version, *self.older)
        answer = getattr(self, operation)(id, body)
        if "dev.ucp.shopping.discount" not in agent_profile(version)["ucp"]["capabilities"]:
            answer.pop("discounts", None)
        answer["ucp"] = {"version": version} | answer.get("ucp", {})
        self.exchanges.append((operation, version, body, answer))
        return answer

    def _product(self, product_id, variant_ids):
        own = {key: options for key, (product, options) in self.variants.items() if product == product_id}
        title, category = _PRODUCTS[product_id]
        price = {"amount": self.prices[next(iter(own))], "currency": self.currency}
        names = next(iter(own.values()))
        return {
            "id": product_id,
            "title": title,
            "description": {"html": f"<p>A good <b>{product_id}</b>.</p>"},
            "categories": [{"value": category, "taxonomy": "merchant"}],
            "price_range": {"min": price, "max": price},
            "options": [
                {
                    "name": name,
                    "values": [{"label": it} for it in dict.fromkeys(o[name] for o in own.values())],
                }
                for name in names
            ],
            "variants": [
                {
                    "id": key,
                    "title": key,
                    "description": {"plain": ""},
                    "price": price | {"amount": self.prices[key]},
                    "availability": {"available": key not in self.sold_out},
                    "options": [{"name": name, "label": label} for name, label in own[key].items()],
                }
                for key in variant_ids or list(own)[:1]
            ],
        }

    def search_catalog(self, _, body):
        assert body.get("query") or body.get("filters")
        words = body.get("query", "").lower().split()
        found = [key for key, (title, _) in _PRODUCTS.items() if all(word in title.lower() for word in words)]
        start = int(body["pagination"].get("cursor", 0))
        end = start + min(body["pagination"]["limit"], 2)
        pagination = {"has_next_page": end < len(found), "cursor": str(end)}
        return {"products": [self._product(key, None) for key in found[start:end]], "pagination": pagination}

    def lookup_catalog(self, _, body):
        products = []
        for product_id in _PRODUCTS:
            if ids := [key for key in body["ids"] if self.variants.get(key, [None])[0] == product_id]:
                products.append(self._product(product_id, ids))
                for variant in products[-1]["variants"]:
                    variant["inputs"] = [{"id": variant["id"], "match": "exact"}]
        return {"products": products}

    def get_product(self, _, body):
        if body["id"] not in _PRODUCTS:
            return _error("not_found")
        chosen = {it["name"]: it["label"] for it in body.get("selected", ())}.items()
        ids = [
            key
            for key, (of, options) in self.variants.items()
            if of == body["id"] and chosen <= options.items()
        ]
        return {"product": self._product(body["id"], chosen and ids)}

    def create_cart(self, _, body):
        if not any(line["item"]["id"] in self.variants for line in body["line_items"]):
            return _error("item_unavailable")
        cart_id = f"gid://shop/Cart/{next(self.numbers)}?key=secret"
        self.carts[cart_id] = body
        return self.get_cart(cart_id, None)

    def update_cart(self, cart_id, body):
        self.carts[cart_id] = body
        return self.get_cart(cart_id, None)

    def get_cart(self, cart_id, _):
        if cart_id not in self.carts:
            return _error("not_found")
        return self._priced(cart_id, self.carts[cart_id]) | {"continue_url": "https://shop.example/cart"}

    def create_checkout(self, _, body):
        number = next(self.numbers)
        session = self._priced(f"checkout-{number}", self.carts.get(body.get("cart_id"), body))
        session |= {"status": "requires_escalation", "links": [], "ucp": {"payment_handlers": {}}}
        session["continue_url"] = f"https://shop.example/pay/{number}"
        return self.sessions.setdefault(body.get("cart_id", number), session)

    def _priced(self, own_id, given):
        lines, messages = [], []
        for line in given["line_items"]:
            if (key := line["item"]["id"]) not in self.variants:
                messages += _error("item_unavailable")["messages"]
                continue
            item = {"id": key, "title": key, "price": self.prices[key]}
            totals = [{"type": "total", "amount": self.prices[key] * line["quantity"]}]
            lines.append({"id": f"line-{key}", "item": item, "quantity": line["quantity"], "totals": totals})
        total = sum(line["totals"][0]["amount"] for line in lines)
        totals = [{"type": kind, "amount": total} for kind in ("subtotal", "total")]
        kept = {key: given[key] for key in ("buyer", "context", "discounts") if key in given}
        return kept | {
            "id": own_id,
            "line_items": lines,
            "currency": self.currency,
            "totals": totals,
            "messages": messages,
        }


def _error(code):
    message = {"type": "error", "code": code, "content": "That cannot be had.", "severity": "unrecoverable"}
    return {"ucp": {"status": "error"}, "messages": [message]}


@asynccontextmanager
async def ucp_shop(transport="rest", version=NEW, currency="USD"):
    shop, server = UcpShop(transport, version, currency), MCPServer("ucp", log_level="CRITICAL")

    def as_tool(operation):
        async def tool(
            meta: dict, id: str = "", catalog: Body = None, cart: Body = None, checkout: Body = None
        ) -> dict:
            assert "id" not in (cart or {})
            if shop.retry_after:
                shop.turned_away += 1
                raise MCPError(-32000, "Slow down.", {"retry_after": shop.retry_after})
            return shop.answer(operation, meta["ucp-agent"]["profile"], id, catalog or cart or checkout)

        return tool

    def as_route(operation, verb, path):
        async def route(request):
            assert request.headers["Request-Id"]
            if shop.retry_after:
                shop.turned_away += 1
                return JSONResponse({"code": "slow_down"}, 429, {"Retry-After": str(shop.retry_after)})
            assert verb == "GET" or request.headers["Idempotency-Key"]
            profile = json.loads(request.headers["UCP-Agent"].removeprefix("profile="))
            body = None if verb == "GET" else await request.json()
            return JSONResponse(shop.answer(operation, profile, request.path_params.get("id"), body))

        return Route(f"/rest{path}", route, methods=[verb])

    async def profile(request):
        return JSONResponse(shop.profile(request.path_params.get("version", shop.version)))

    for operation in _ROUTES if transport == "mcp" else ():
        server.add_tool(as_tool(operation), name=operation)
    app = server.streamable_http_app(json_response=True)
    app.routes.extend([Route("/.well-known/ucp", profile), Route("/.well-known/ucp/{version}", profile)])
    app.routes.extend(as_route(operation, *how) for operation, how in _ROUTES.items())
    async with serving(app) as shop.url:
        yield shop
