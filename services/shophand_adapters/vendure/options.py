"""The `options` table of a Vendure adapter."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, HttpUrl, SecretStr

from shophand.settings.section import Section


def _bare(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise ValueError("must not hold a user name or a password")
    return url


Url = Annotated[HttpUrl, AfterValidator(_bare)]


class Options(Section):
    shop_api: Url
    admin_api: Url
    username: str = Field(min_length=1)
    """An administrator made for Shophand."""
    password: SecretStr
    checkout_url: Url
    """The storefront's page that picks up a cart."""
    product_url: Annotated[str, Field(pattern=r"^https?://.*\{slug\}")] | None = None
    channel_token: SecretStr | None = None
    """The default is Vendure's default channel."""
    customers: Literal["id", "email"] | None = None
    """What a signed-in shopper's id is in Vendure. A wrong guess would show others' orders, so none is made."""
    add_tax: bool = False
    """Show shoppers prices with tax although the channel's prices exclude it."""
    brand_facet: str = "brand"
    stock_location: str | None = None
    """The id of the location whose stock is changed, for variants that are kept in several."""
    low_units: int = Field(default=3, ge=0)
