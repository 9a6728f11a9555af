"""Drivers that follow a script."""

import inspect
from collections import deque
from collections.abc import Awaitable, Callable

from shophand_evals.standin.prompt import Prompt
from shophand_evals.standin.rejection import Rejected
from shophand_evals.standin.replies import HttpError, Reply

Answer = Reply | HttpError | str
Driver = Callable[[Prompt], Answer | Awaitable[Answer]]


async def answer(step: Answer | Driver, prompt: Prompt) -> Reply | HttpError:
    """What a step, or a driver of either kind, says to a prompt."""
    outcome = step(prompt) if callable(step) else step
    said = await outcome if inspect.isawaitable(outcome) else outcome
    if not isinstance(said, Answer):
        raise TypeError(f"A driver must return a Reply, a str or an HttpError, not {said!r}")
    return Reply(said) if isinstance(said, str) else said


class Scripted:
    """Answers requests in order of arrival, each with the next step. `steps` holds those not yet used."""

    def __init__(self, *steps: Answer | Driver) -> None:
        self.steps = deque(steps)

    async def __call__(self, prompt: Prompt) -> Reply | HttpError:
        if not self.steps:
            raise Rejected(f"The script has run out of steps, in round {prompt.round} of {prompt.text!r}")
        return await answer(self.steps.popleft(), prompt)


class ByRound:
    """Answers round n of every turn with step n, so it serves many conversations, retries and resumes."""

    def __init__(self, *steps: Answer | Driver) -> None:
        self.steps = steps

    async def __call__(self, prompt: Prompt) -> Reply | HttpError:
        if prompt.round >= len(self.steps):
            raise Rejected(f"The script has run out of steps, in round {prompt.round} of {prompt.text!r}")
        return await answer(self.steps[prompt.round], prompt)
