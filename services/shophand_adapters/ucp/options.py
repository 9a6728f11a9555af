"""The `ucp` backend's options, and the profile by which a shop knows what this client speaks."""

from typing import Any, Literal, get_args

from pydantic import Field, HttpUrl

from shophand.money import Currency
from shophand_adapters.remote import RemoteOptions

Version = Literal["2026-04-08", "2026-08-25"]
VERSIONS: tuple[Version, ...] = get_args(Version)

SHOPPING = "dev.ucp.shopping"
SEARCH = f"{SHOPPING}.catalog.search"
LOOKUP = f"{SHOPPING}.catalog.lookup"
CART = f"{SHOPPING}.cart"
CHECKOUT = f"{SHOPPING}.checkout"
DISCOUNT = f"{SHOPPING}.discount"


class UcpOptions(RemoteOptions):
    """`url` is the shop's address, under which `/.well-known/ucp` is found."""

    profiles: dict[Version, HttpUrl] = Field(min_length=1)
    """For each version of the protocol, where you publish the output of `shophand ucp-profile`."""
    currency: Currency
    """The one that prices are asked for and filtered in."""
    country: str | None = Field(default=None, pattern=r"^[A-Z]{2}$")
    """The market that prices and stock are asked for."""
    other_origins: tuple[HttpUrl, ...] = ()
    """Where else the shop's profile may send requests, and with them the credentials."""


def agent_profile(version: Version) -> dict[str, Any]:
    site = f"https://ucp.dev/{version}"

    def entry(schema: str, **more: Any) -> dict[str, Any]:
        return {
            "version": version,
            "spec": f"{site}/specification/overview",
            "schema": f"{site}/{schema}",
            **more,
        }

    bindings = {"rest": "rest.openapi.json", "mcp": "mcp.openrpc.json"}
    schemas = {SEARCH: "catalog_search", LOOKUP: "catalog_lookup", CART: "cart", CHECKOUT: "checkout"}
    return {
        "ucp": {
            "version": version,
            "services": {
                SHOPPING: [
                    entry(f"services/shopping/{file}", transport=name) for name, file in bindings.items()
                ]
            },
            "capabilities": {name: [entry(f"schemas/shopping/{file}.json")] for name, file in schemas.items()}
            # Without it a shop leaves a cart's codes out of its answers, and an update could not send them back.
            | {DISCOUNT: [entry("schemas/shopping/discount.json", extends=[CART, CHECKOUT])]},
            "payment_handlers": {},
        }
    }
