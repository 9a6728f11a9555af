from typing import Annotated

from typer import Option

from shophand_cli.options import (
    DEFAULT_PERSON,
    AsOption,
    DataDirOption,
    PermissionOption,
    ShopOption,
    UrlOption,
)


def command(
    person: AsOption = DEFAULT_PERSON,
    permission: PermissionOption = None,
    minutes: Annotated[int, Option(min=1, max=24 * 60, help="How long the token is valid.")] = 60,
    shop: ShopOption = None,
    url: UrlOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Print a signed identity token for the gateway."""
    from datetime import timedelta

    from shophand.settings import load_settings
    from shophand_cli.data_dir import DataDir
    from shophand_cli.signing import Signer, actor_named, known_signer, pick_shop

    actor, folder = actor_named(person, permission), DataDir(data_dir)
    if url:
        signer = known_signer(url, folder)
    elif running := folder.running():
        signer = Signer.of(running)
    else:
        settings = load_settings()
        settings = settings if settings.gateway.secret else folder.with_secrets(settings)
        signer = Signer("", settings.gateway, list(settings.shops))
    print(signer.sign(pick_shop(shop, signer.shops), actor, timedelta(minutes=minutes)))
