"""What a demo rule is, and how it reads a turn."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shophand_evals.standin.prompt import Prompt, ToolResult
from shophand_evals.standin.replies import Call, Reply


class Interruption(Exception):
    """Ends a rule early with this reply."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def plain(text: str) -> str:
    """The form that keywords are matched against: lower case, single spaces, `'` and `е`."""
    return " ".join(text.lower().replace("’", "'").replace("ё", "е").split())


class Turn:
    """A prompt as a rule reads it. A rule keeps no state: it runs again from the top on every round."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.words = plain(prompt.text)

    @cached_property
    def russian(self) -> bool:
        """Goes by the last message that has a real word in it, so that a bare "XL" keeps the language."""
        for _, text in reversed(self.prompt.utterances):
            if re.search("[а-яё]", text, re.IGNORECASE):
                return True
            if re.search("[a-z]{4}|hi|hey", text, re.IGNORECASE):
                return False
        return False

    def say(self, english: str, russian: str) -> str:
        return russian if self.russian else english

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None

    def attempt(self, tool: str, /, **arguments: object) -> ToolResult:
        """This turn's result of a call, preloaded or not. If there is none, the call becomes the reply."""
        for result in self.prompt.results:
            if (result.name, result.input) == (tool, arguments):
                return result
        if tool not in self.prompt.tools or not self.prompt.may_call:
            raise Interruption(Reply(self.say("I can't do that here.", "Здесь я этого сделать не могу.")))
        raise Interruption(Reply(Call(tool, arguments)))

    def fetch(self, tool: str, /, **arguments: object) -> Any:
        """The data that `attempt` gets. A refusal ends the rule, and is passed on to the user."""
        result = self.attempt(tool, **arguments)
        if result.is_error:
            raise Interruption(Reply(self.say("That didn't work: ", "Не получилось: ") + result.text))
        return result.data


@dataclass(frozen=True)
class Rule:
    """`answer` may return None to leave the turn to a rule of lower priority.

    The rule applies if the user's `plain` words match the regular expression `keywords` and the request
    offers all of `tools`. Requests for structured output go to `structured` rules, and only those do.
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
