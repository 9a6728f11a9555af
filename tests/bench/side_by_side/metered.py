"""The stand-in, keeping the accounts of conversations apart from those of memory extraction."""

from collections import Counter

from shophand.events.audit import Usage
from shophand.model import usage_of
from shophand_evals.standin import StandIn
from shophand_evals.standin.drivers import answer
from shophand_evals.standin.rendering import Rendering
from tests.bench.side_by_side import workload


class Metered(StandIn):
    def __init__(self):
        super().__init__(workload.model, record=False)
        self.last_prompt = None
        self.metering = False
        self._tokens = {"chat": Counter(), "memory": Counter()}

    def take_usage(self, what):
        usage = Usage(**self._tokens[what])
        self._tokens[what].clear()
        return usage

    async def _admit(self, request):
        prompt, signer, lookup = await super()._admit(request)
        if not prompt.schema:
            self.last_prompt = prompt
        if self.metering:
            reply = await answer(self.driver, prompt)
            output = Rendering(reply, prompt, lookup.usage, signer).output_tokens
            self._tokens["memory" if prompt.schema else "chat"].update(
                dict(usage_of(lookup.usage), output=output)
            )
        return prompt, signer, lookup
