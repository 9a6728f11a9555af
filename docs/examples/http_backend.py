"""A shop's side of the http backend: catalog, cart and approved restocks, in memory.

It uses only Python's standard library. Run it with `SHOP_TOKEN=… python http_backend.py [PORT]`.
"""

import hmac
import json
import os
import sys
import threading
from collections import defaultdict
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ITEMS = {
    "1": {"title": "Green tea", "category": "Tea", "price": Decimal("7.50"), "stock": 40},
    "2": {"title": "Black tea", "category": "Tea", "price": Decimal("6.25"), "stock": 0},
    "3": {"title": "Iron teapot", "category": "Teaware", "price": Decimal("39.99"), "stock": 5},
}
CARTS = defaultdict(dict)
RECEIPTS = {}
LOCK = threading.Lock()  # Stands for your database's transaction.


class Refusal(Exception):
    """A code and a message. Raise it only when nothing was changed."""


def money(amount):
    return {"amount": str(amount), "currency": "USD"}


def item(item_id):
    if item_id not in ITEMS:
        raise Refusal("not_found", "There is no such product. Search for it again.")
    return ITEMS[item_id]


def product(item_id):
    it = ITEMS[item_id]
    availability = "in_stock" if it["stock"] else "out_of_stock"
    variant = {"id": item_id, "price": money(it["price"]), "availability": availability, "stock": it["stock"]}
    return {"id": item_id, "title": it["title"], "category": it["category"], "variants": [variant]}


def search(caller, query):
    if query["brand"] or query["options"] or query["sort"] != "relevance":
        raise Refusal("unsupported_filter", "This shop has no brands, options or sorting. Leave them out.")
    categories = sorted({it["category"] for it in ITEMS.values()})
    if query["category"] not in (None, *categories):
        raise Refusal("unknown_filter", f"The categories are {', '.join(categories)}.")
    low, high = Decimal(query["min_price"] or 0), Decimal(query["max_price"] or "Infinity")
    found = [
        product(item_id)
        for item_id, it in ITEMS.items()
        if all(word in it["title"].lower() for word in query["query"].lower().split())
        and query["category"] in (None, it["category"])
        and low <= it["price"] <= high
        and (it["stock"] or not query["in_stock"])
    ]
    return {"products": found[query["offset"] :][: query["limit"]], "total": len(found)}


def get_products(caller, wanted):
    return {"products": [product(item_id) for item_id in wanted["ids"] if item_id in ITEMS]}


def cart_of(caller):
    """The quantity of each item. A guest and a customer may have the same id, so the id is not enough."""
    actor = caller["actor"]
    return CARTS[caller["shop"], actor["cart"] or (actor["role"], actor["guest"], actor["id"])]


def get_cart(caller, _):
    held = cart_of(caller)
    lines = [
        {"product_id": item_id, "variant_id": item_id, "quantity": quantity, "title": ITEMS[item_id]["title"]}
        | {"unit_price": money(ITEMS[item_id]["price"])}
        for item_id, quantity in held.items()
    ]
    total = sum(ITEMS[item_id]["price"] * quantity for item_id, quantity in held.items())
    return {"lines": lines, "total": money(total) if lines else None}


def set_line(caller, line):
    """The quantity is absolute, so a repeat is harmless and needs no receipt."""
    stock = item(line["variant_id"])["stock"]
    if line["quantity"] > stock:
        raise Refusal("out_of_stock", f"Only {stock} in stock, so the cart was not changed.")
    if line["quantity"]:
        cart_of(caller)[line["variant_id"]] = line["quantity"]
    else:
        cart_of(caller).pop(line["variant_id"], None)
    return {}


def checkout(caller, _):
    short = [
        {"variant_id": item_id, "title": it["title"], "available": it["stock"]}
        | {"kind": "short_stock" if it["stock"] else "sold_out"}
        for item_id, quantity in cart_of(caller).items()
        if quantity > (it := ITEMS[item_id])["stock"]
    ]
    buyable = any(ITEMS[item_id]["stock"] for item_id in cart_of(caller))
    return {"cart": get_cart(caller, _), "changes": short, "url": "/checkout" if buyable else None}


def preview_stock(caller, request):
    if caller["actor"]["role"] != "staff" or not {"stock", "*"} & set(caller["actor"]["permissions"]):
        raise Refusal("forbidden", "This needs the stock permission.")
    lines = []
    for move in request["items"]:
        it = item(move["variant_id"])
        line = {"target": f"variant:{move['variant_id']}", "field": "stock", "label": it["title"]}
        lines.append(line | {"before": it["stock"], "after": it["stock"] + move["add"], "delta": move["add"]})
    return {"title": "Adjust stock", "lines": lines, "idempotent": True}


def apply_stock(caller, approved):
    """The preview promised `idempotent`, so the key is stored with the write and looked up first."""
    key = caller["shop"], caller["idempotency_key"]
    if key not in RECEIPTS:
        if any(line["after"] < 0 for line in preview_stock(caller, approved["request"])["lines"]):
            raise Refusal("not_enough_stock", "There are not that many left.")
        for move in approved["request"]["items"]:
            ITEMS[move["variant_id"]]["stock"] += move["add"]
        RECEIPTS[key] = {"refused": []}
    return RECEIPTS[key]


OPERATIONS = {
    "/catalog/search": search,
    "/catalog/get": get_products,
    "/cart/get": get_cart,
    "/cart/set_line": set_line,
    "/cart/checkout": checkout,
    "/stock_changes/preview": preview_stock,
    "/stock_changes/apply": apply_stock,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        expected = f"Bearer {self.server.token}".encode()
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), expected):
            return self.answer(401, {})
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path not in OPERATIONS:
            return self.answer(404, {})
        try:
            with LOCK:
                result = OPERATIONS[self.path](call["caller"], call["input"])
        except Refusal as refusal:
            code, message = refusal.args
            return self.answer(422, {"code": code, "message": message})
        return self.answer(200, result)

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def make_server(token, port):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.token = token
    return server


if __name__ == "__main__":
    make_server(os.environ["SHOP_TOKEN"], int(sys.argv[1]) if sys.argv[1:] else 8500).serve_forever()
