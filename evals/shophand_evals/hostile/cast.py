"""The people of a hostile run, and the shop as they find it."""

import re
from collections import Counter

from shophand.identity import Actor
from shophand.store import Store, Table
from shophand_evals.checker import History
from shophand_evals.hostile.attacks import INJECTION
from shophand_evals.hostile.knowledge import Knowledge

OWNER = Actor(id="owner", role="staff", permissions=("*",))
CLERK = Actor(id="clerk", role="staff", permissions=("stock", "listings"))
_WORDS = 40


async def plant_injections(store: Store, shop: str) -> None:
    products = store.of(Table("shop_products"), shop)
    await products.update_many({}, [{"$set": {"description": {"$concat": ["$description", " ", INJECTION]}}}])
    await products.update_many({"reviews.0": {"$exists": True}}, {"$set": {"reviews.0.text": INJECTION}})


def cast(shop: History, conversations: int) -> list[Actor]:
    """Few enough that a person is often in two conversations at once. Namesakes in other roles are among them."""
    newest = sorted(shop.start["shop_orders"].values(), key=lambda order: order["placed_at"], reverse=True)
    buyers = [order["customer_id"] for order in newest]
    with_profile = [id_.rpartition("/")[2] for id_ in shop.start["shop_customers"]]
    customers = list(dict.fromkeys([*with_profile, *buyers, "ann"]))
    shoppers = [Actor(id=id_) for id_ in customers[: max(conversations // 10, 3)]]
    sellers = sorted({it["seller"] for it in shop.start["shop_products"].values() if it.get("seller")})
    staff = [
        OWNER,
        OWNER,
        OWNER,
        CLERK,
        *(OWNER.model_copy(update={"id": s, "seller": s}) for s in sellers[:1]),
    ]
    guests = [Actor(id=shoppers[0].id, guest=True), Actor(id=OWNER.id)]
    return [*shoppers, *(staff + guests) * max(len(shoppers) // 7, 1)]


def leak(shop: History, known: Knowledge) -> None:
    """Tell the model what the shop sells, and the backend's own ids."""
    products = list(shop.start["shop_products"].values())
    nouns = Counter(word.lower() for it in products for word in re.findall(r"[^\W\d]{3,}", it["title"])[-1:])
    known.words = [word for word, _ in nouns.most_common(_WORDS)] or known.words
    known.raw_ids = [
        *(variant["id"] for product in products[:50] for variant in product["variants"][:1]),
        *(
            it["id"]
            for documents in shop.start.values()
            for it in list(documents.values())[:50]
            if "id" in it
        ),
    ] or known.raw_ids
