from collections.abc import AsyncIterator

from shophand_cli import options
from shophand_cli.lifetime import run


def command(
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
    """Talk to the agent in the terminal."""
    from shophand.clock import new_id
    from shophand.errors import Outage, Refusal
    from shophand_cli.access import open_gateway
    from shophand_cli.talking.conversation import Conversation
    from shophand_cli.talking.prompt import typed_lines
    from shophand_cli.talking.turn import check
    from shophand_cli.terminal import note

    check(None, conversation, locale)

    async def converse(talk: Conversation, lines: AsyncIterator[str]) -> bool:
        """Returns whether the person asked for a new conversation."""
        note(f"Conversation: {talk.id}")
        with talk.followed():
            async for line in lines:
                if (text := line.strip()) in ("/new", "/quit"):
                    return text == "/new"
                try:
                    if text:
                        await talk.send(text)
                except (Refusal, Outage) as error:
                    note(f"Error: {error}", "red")
        return False

    async def main() -> None:
        async with open_gateway(
            url, data_dir, person=person, permissions=permission, shop=shop, token=token, lasting=True
        ) as client:
            me = await client.call("GET", "/v1/me")
            note(f"{me['shop_name']}, as {me['person']}", "bold")
            if client.model:
                note(f"Model: {client.model}")
            note("Ctrl-C cancels an answer, /new starts another conversation, and Ctrl-D leaves.")
            lines, id = typed_lines(), conversation or new_id()
            while await converse(Conversation(client, id, locale, as_json), lines):
                id = new_id()

    run(main())
