"""The `options` table of a Vendure adapter."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, SecretStr, ValidationError, model_validator

from shophand.errors import explain
from shophand.settings.section import Section
from shophand_adapters.remote import RemoteOptions


class Options(Section):
    shop_api: HttpUrl
    admin_api: HttpUrl
    username: str = Field(min_length=1)
    """An administrator made for Shophand."""
    password: SecretStr
    checkout_url: HttpUrl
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
    allow_http: bool = False

    @model_validator(mode="after")
    def _keeps_credentials_safe(self) -> Self:
        for name in ("shop_api", "admin_api"):
            try:
                RemoteOptions(url=getattr(self, name), allow_http=self.allow_http)
            except ValidationError as error:
                raise ValueError(explain(error).replace("url", name, 1)) from None
        return self
