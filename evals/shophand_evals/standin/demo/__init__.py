"""The demo driver: keyword rules that answer from real tool results, in English and Russian.

To teach it something, declare a `Rule` in a module here, or in a pack's `demo_rules`.
"""

from shophand.packs import provided
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.prompt import Prompt
from shophand_evals.standin.rejection import Rejected
from shophand_evals.standin.replies import Reply


class Demo:
    """Answers with the rule of highest priority that applies and has something to say."""

    def __init__(self) -> None:
        self._rules = sorted(provided("demo_rules", Rule, core=__name__), key=lambda rule: -rule.priority)

    def __call__(self, prompt: Prompt) -> Reply | str:
        turn = Turn(prompt)
        try:
            for rule in self._rules:
                if rule.applies_to(turn) and (reply := rule.answer(turn)) is not None:
                    return reply
        except Interruption as interruption:
            return interruption.reply
        raise Rejected("No demo rule answers this request")
