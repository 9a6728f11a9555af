"""What a demo rule is, and how it reads a turn."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shophand_evals.standin.demo.wording import PLACE, SIZE, content_words, plain, stems, without
from shophand_evals.standin.prompt import Prompt, ToolResult, is_reply
from shophand_evals.standin.replies import Call, Reply

_MOST_REPLIES = 4
_ADVICE_TO_THE_MODEL = re.compile(r"(?<=\.) (?:Ask|Offer|Tell|Say|Use|Search|Try|Make|Do not)\b.*")


class Interruption(Exception):
    """Ends a rule early with this reply."""

    def __init__(self, *blocks: Call | str) -> None:
        self.reply = Reply(*blocks)


class Turn:
    """A prompt as a rule reads it. A rule keeps no state: it runs again from the top on every round."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.parts = _request_and_answers(prompt)
        """The user's request in `plain` words, then their answers to each `question` about it."""

    @cached_property
    def russian(self) -> bool:
        """Goes by the last request, so that an answer such as "XL" keeps the language."""
        return re.search("[а-я]", self.parts[0]) is not None

    @cached_property
    def earlier(self) -> list[ToolResult]:
        """The results that the model did not ask for in this turn, newest first: the same on every round."""
        own = {result.id for result in self.prompt.results if not result.synthetic}
        return [r for r in reversed(self.prompt.history) if r.id not in own and isinstance(r.data, dict)]

    def say(self, english: str, russian: str) -> str:
        return russian if self.russian else english

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.parts[0]) is not None

    def can_call(self, tool: str) -> bool:
        return tool in self.prompt.tools and self.prompt.may_call

    def attempt(self, tool: str, /, **arguments: object) -> ToolResult:
        """This turn's result of a call, preloaded or not. If there is none, the call becomes the reply."""
        for result in self.prompt.results:
            if (result.name, result.input) == (tool, arguments):
                return result
        if not self.can_call(tool):
            raise Interruption(self.say("I can't do that here.", "Здесь я этого сделать не могу."))
        raise Interruption(Call(tool, arguments))

    def fetch(self, tool: str, /, **arguments: object) -> Any:
        """The data that `attempt` gets. A refusal ends the rule, and is passed on to the user."""
        return self.accept(self.attempt(tool, **arguments))

    def accept(self, result: ToolResult) -> Any:
        if result.is_error:
            reason = _ADVICE_TO_THE_MODEL.sub("", (result.data or {}).get("reason", result.text))
            raise Interruption(self.say("That didn't work. ", "Не получилось. ") + reason)
        return result.data

    def show(self, tool: str, message: str, /, **arguments: object) -> str:
        """Ends the turn on a card. Returns only if the agent found something changed, with words for that."""
        self.fetch(tool, **arguments, message=message, final=True)
        return self.say(
            "Something changed just now; the card shows how things stand.",
            "Только что кое-что изменилось: на карточке актуальные данные.",
        )

    def suggest(self, message: str, replies: Sequence[str]) -> str:
        """Ends the turn with words and, where the agent has them, replies to tap."""
        if replies and self.can_call("suggest_replies"):
            self.attempt(
                "suggest_replies", replies=list(replies[:_MOST_REPLIES]), message=message, final=True
            )
        return message

    def question(self, words: str, choices: Sequence[str]) -> Interruption:
        """To be raised. If the next message picks a choice, the rule runs again with that message added to `parts`."""
        return Interruption(self.suggest(f"{words}: {', '.join(choices)}?", choices))


def _request_and_answers(prompt: Prompt) -> list[str]:
    parts: list[str] = []
    for index, text in reversed(prompt.utterances):
        parts.insert(0, plain(text))
        reply = next(filter(is_reply, reversed(prompt.messages[:index])), None)
        question = str(reply["content"][-1].get("input", {}).get("message", "")) if reply else ""
        if not question.endswith("?") or not _answers(parts[0], question):
            break
    return parts or [""]


def _answers(text: str, question: str) -> bool:
    """Whether a text holds only places in a list, sizes and words of the question."""
    said = stems(" ".join(content_words(without(PLACE, text))))
    return bool(content_words(text)) and all(SIZE.fullmatch(stem) for stem in said - stems(question))


@dataclass(frozen=True)
class Rule:
    """`answer` may return None to leave the turn to a rule of lower priority.

    The rule applies if the user's request, in `plain` words, matches the regular expression `keywords` and
    the agent offers all of `tools`. Only `structured` rules get requests for structured output.
    """

    answer: Callable[[Turn], Reply | str | None]
    priority: int
    keywords: str = ""
    tools: tuple[str, ...] = ()
    structured: bool = False

    def applies_to(self, turn: Turn) -> bool:
        return (
            self.structured == (turn.prompt.schema is not None)
            and all(tool in turn.prompt.tools for tool in self.tools)
            and turn.has(self.keywords)
        )
