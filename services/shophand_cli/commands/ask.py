import sys
from typing import Annotated

from typer import Argument, Exit

from shophand_cli import options
from shophand_cli.lifetime import run


def command(
    text: Annotated[str, Argument(help="The message; - reads it from standard input.")],
    person: options.AsOption = options.DEFAULT_PERSON,
    permission: options.PermissionOption = None,
    conversation: options.ConversationOption = None,
    shop: options.ShopOption = None,
    locale: options.LocaleOption = "en",
    url: options.UrlOption = None,
    token: options.TokenOption = None,
    data_dir: options.DataDirOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Send one message and stream the answer."""
    from shophand.clock import new_id
    from shophand_cli.access import open_gateway
    from shophand_cli.talking.conversation import Conversation
    from shophand_cli.talking.turn import check
    from shophand_cli.terminal import note

    message = sys.stdin.buffer.read().decode(errors="replace").strip() if text == "-" else text
    check(message, conversation, locale)

    async def main() -> bool:
        opening = open_gateway(url, data_dir, person=person, permissions=permission, shop=shop, token=token)
        async with opening as client:
            talk = Conversation(client, conversation or new_id(), locale, as_json)
            if client.model:
                note(f"Model: {client.model}")
            note(f"Conversation: {talk.id}")
            return await talk.send(message)

    if not run(main()):
        raise Exit(130)
