"""A real Vendure on loopback, and the people who use it behind Shophand's back."""

import hashlib
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import requests
from filelock import FileLock
from platformdirs import user_cache_path

from shophand.clock import new_id
from shophand_cli.local.processes import LOOPBACK, accepts, child, free_port
from tests.support.servers import unavailable

STORE = Path(__file__).with_name("store")
PASSWORD = "the password of the adapter's administrator"
PERMISSIONS = [
    *(
        "ReadSettings",
        "ReadCatalog",
        "ReadPromotion",
        "ReadOrder",
        "CreateOrder",
        "UpdateOrder",
        "ReadCustomer",
    ),
    *("UpdateProduct", "CreatePromotion", "UpdatePromotion"),
]
FAULT = "... on ErrorResult { errorCode message }"


def _digest(name):
    return hashlib.sha256((STORE / name).read_bytes()).hexdigest()[:12]


def _prepared():
    """The installed packages and a seeded database, both kept in the user's cache."""
    if not (shutil.which("node") and shutil.which("npm")):
        unavailable("The Vendure tests need node and npm.")
    home = user_cache_path("shophand") / f"vendure-{_digest('package-lock.json')}"
    home.mkdir(parents=True, exist_ok=True)
    snapshot, env = (
        home / f"{_digest('serve.js')}.sqlite",
        os.environ | {"NODE_PATH": str(home / "node_modules")},
    )
    with FileLock(home / "lock"):
        if not (home / "installed").exists():
            for name in ("package.json", "package-lock.json"):
                shutil.copy(STORE / name, home)
            install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
            subprocess.run(install, cwd=home, check=True, timeout=600)
            (home / "installed").touch()
        if not snapshot.exists():
            seed = ["node", STORE / "serve.js", "seed", snapshot, str(free_port())]
            subprocess.run(seed, cwd=home, env=env, check=True, timeout=600)
    return snapshot, env


@contextmanager
def running_vendure(folder):
    (snapshot, env), port = _prepared(), free_port()
    with child("vendure", ["node", STORE / "serve.js", "serve", snapshot, str(port)], folder, env) as server:
        server.wait_until(lambda: accepts(port))
        yield Engine(f"http://{LOOPBACK}:{port}")


class Browser:
    """One Vendure session, kept in a cookie unless its token is given."""

    def __init__(self, url, token=None):
        self._url, self._http = url, requests.Session()
        self._http.trust_env = False
        self._http.headers["Authorization"] = token and f"Bearer {token}"

    def __call__(self, query, **variables):
        """The value of the query's one field."""
        answer = self._http.post(self._url, json={"query": query, "variables": variables}, timeout=60).json()
        assert "errors" not in answer, answer
        [value] = answer["data"].values()
        assert not (isinstance(value, dict) and "errorCode" in value), value
        return value

    def do(self, name, kind, given, fields="id"):
        return self(f"mutation($input: {kind}) {{ {name}(input: $input) {{ {fields} }} }}", input=given)


class Visitor(Browser):
    """A shopper on the storefront."""

    def add(self, variant, quantity=1):
        item = {"productVariantId": variant, "quantity": quantity}
        return self(
            "mutation($items: [AddItemInput!]!) { addItemsToOrder(inputs: $items) { order { code } } }",
            items=[item],
        )["order"]["code"]

    def order(self):
        return self("{ activeOrder { code subTotal couponCodes lines { quantity productVariant { id } } } }")

    def held(self):
        return {line["productVariant"]["id"]: line["quantity"] for line in self.order()["lines"]}

    def start_paying(self, email=None):
        """Returns the customer's id."""
        name = {"emailAddress": email or f"{new_id()}@example.test", "firstName": "A", "lastName": "B"}
        order = self.do(
            "setCustomerForOrder", "CreateCustomerInput!", name, "... on Order { customer { id } }"
        )
        address = {"streetLine1": "1 Alder Street", "city": "Leeds", "countryCode": "GB"}
        self.do("setOrderShippingAddress", "CreateAddressInput!", address, FAULT)
        self(f'mutation {{ setOrderShippingMethod(shippingMethodId: ["1"]) {{ {FAULT} }} }}')
        self(f'mutation {{ transitionOrderToState(state: "ArrangingPayment") {{ {FAULT} }} }}')
        return order["customer"]["id"]

    def pay(self):
        payment = {"method": "standard-payment", "metadata": {}}
        return self.do(
            "addPaymentToOrder", "PaymentInput!", payment, FAULT + " ... on Order { id code totalWithTax }"
        )


class Engine:
    def __init__(self, url):
        self.url, self.admin = url, Browser(f"{url}/admin-api")
        self.admin('mutation { login(username: "superadmin", password: "superadmin") { __typename } }')
        self.hire("shophand", PERMISSIONS)

    def hire(self, name, permissions, **more):
        role = {"code": name, "description": name, "permissions": permissions, **more}
        role = self.admin.do("createRole", "CreateRoleInput!", role)
        person = {"firstName": name, "lastName": name, "emailAddress": name, "password": PASSWORD}
        self.admin.do("createAdministrator", "CreateAdministratorInput!", person | {"roleIds": [role["id"]]})

    def options(self, through=None, **more):
        return {
            "shop_api": f"{through or self.url}/shop-api",
            "admin_api": f"{through or self.url}/admin-api",
            "username": "shophand",
            "password": PASSWORD,
            "checkout_url": "https://shop.example/pick-up",
            "product_url": "https://shop.example/p/{slug}",
            "customers": "id",
        } | more

    def visitor(self):
        return Visitor(f"{self.url}/shop-api")

    def buy(self, variant, email=None):
        """Returns the customer's id and the order."""
        visitor = self.visitor()
        visitor.add(variant)
        return visitor.start_paying(email), visitor.pay()

    def paid_for(self, variant, quantity):
        """An order whose units leave the stock when the function that is returned ships them."""
        visitor = self.visitor()
        visitor.add(variant, quantity)
        visitor.start_paying()
        [line] = self.admin("query($id: ID!) { order(id: $id) { lines { id } } }", id=visitor.pay()["id"])[
            "lines"
        ]
        parcel = {
            "lines": [{"orderLineId": line["id"], "quantity": quantity}],
            "handler": {"code": "manual-fulfillment", "arguments": [{"name": "method", "value": "Post"}]},
        }
        return lambda: self.admin.do("addFulfillmentToOrder", "FulfillOrderInput!", parcel, FAULT)

    def variant(self, id):
        return self.admin("query($id: ID!) { productVariant(id: $id) { price stockOnHand } }", id=id)

    def alter(self, id, **fields):
        self.admin.do("updateProductVariant", "UpdateProductVariantInput!", {"id": id, **fields})

    def promotions(self, name):
        query = """query($name: String) {
          promotions(options: {filter: {name: {eq: $name}}}) { items { id enabled } }
        }"""
        return self.admin(query, name=name)["items"]

    def subtotal(self, variant, *coupons):
        """What Vendure itself charges for one, before tax."""
        visitor = self.visitor()
        visitor.add(variant)
        for code in coupons:
            visitor(
                f"mutation($code: String!) {{ applyCouponCode(couponCode: $code) {{ {FAULT} }} }}", code=code
            )
        return visitor.order()["subTotal"]
