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

    async def main() -> None:
        async with open_gateway(
            url, data_dir, person=person, permissions=permission, shop=shop, token=token, lasting=True
        ) as client:
            me = await client.call("GET", "/v1/me")
            talk = Conversation(client, conversation or new_id(), locale, as_json)
            note(f"{me['shop_name']}, as {me['person']}", "bold")
            if client.model:
                note(f"Model: {client.model}")
            note("Ctrl-C cancels an answer, /new starts another conversation, and Ctrl-D leaves.")
            note(f"Conversation: {talk.id}")
            async for line in typed_lines():
                match line.strip():
                    case "":
                        continue
                    case "/quit":
                        return
                    case "/new":
                        talk.id = new_id()
                        note(f"Conversation: {talk.id}")
                    case text:
                        try:
                            await talk.send(text)
                        except (Refusal, Outage) as error:
                            note(f"Error: {error}", "red")

    run(main())
