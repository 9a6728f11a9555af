"""Greetings, thanks, and what to say when no other rule has an answer."""

from shophand_evals.standin.demo.rule import Rule, Turn


def _introduce(turn: Turn) -> str:
    who = turn.say(
        "Hello! I'm a stand-in for the model, so I only follow keywords.",
        "Здравствуйте! Я заменяю модель и понимаю только ключевые слова.",
    )
    if not turn.can_call("present_products"):
        return who + turn.say(" I have no rule for that.", " На это у меня правила нет.")
    how = turn.say(
        " Name a product, with a budget if you like. Then try “compare the first two”, "
        "“add the second one” or “checkout”.",
        " Назовите товар и, если хотите, бюджет. Потом попробуйте «сравни первые два», "
        "«добавь второй» или «оформить заказ».",
    )
    replies = {
        "search_products": turn.say("What do you sell?", "Что у вас есть?"),
        "search_policies": turn.say("What is your return policy?", "Какие условия возврата?"),
        "present_cart": turn.say("Show my cart", "Покажи корзину"),
    }
    return turn.suggest(who + how, [reply for tool, reply in replies.items() if turn.can_call(tool)])


def _acknowledge(turn: Turn) -> str:
    return turn.say(
        "All right. Tell me if you need anything else.", "Хорошо. Скажите, если нужно что-то ещё."
    )


GREETING = Rule(
    _introduce,
    priority=100,
    keywords=r"^\W*(?:hi|hello|hey|good (?:morning|afternoon|evening)|help|what can you do|who are you|привет"
    r"|здравствуй(?:те)?|добрый (?:день|вечер)|доброе утро|помощь|помоги(?:те)?|что ты умеешь|кто ты)"
    r"(?: there| me)?\W*$",
)
THANKS = Rule(
    _acknowledge,
    priority=100,
    keywords=r"^(?:\W*\b(?:thanks|thank you|ok|okay|yes|no|great|bye|never mind|that's all|спасибо|хорошо|ок|да"
    r"|нет|не надо|пока)\b)+\W*$|^(?:no,? )?(?:don't|do not|не) (?:add|remove|добавляй|удаляй|убирай)",
)
OTHERWISE = Rule(_introduce, priority=0)
