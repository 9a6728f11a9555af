"""Thinking signatures. They hold no state, so a conversation outlives the stand-in that began it."""

from hashlib import sha256

from shophand_evals.standin.messages import THINKING
from shophand_evals.standin.prefixes import Piece
from shophand_evals.standin.rejection import Json, Rejected


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:16]


class Signer:
    """Checks the thinking blocks of a request, then signs those of its reply.

    A signature is `binding.previous.seal`: a hash of all that came before its message, the seal of the
    thinking block before it, and a hash of those two and its own text.
    """

    def __init__(self, body: Json, pieces: list[Piece]) -> None:
        controls = body.get("thinking", {}).get("block_binding", {})
        drops_mismatches = controls.get("prefix_mismatch_behavior") == "drop_block"
        self._previous = ""
        before_message, last = b"", None
        for piece in pieces:
            if last and piece.message != last.message:
                before_message = last.binding
            last = piece
            if piece.block.get("type") in THINKING:
                self._check(piece, before_message[:8].hex(), drops_mismatches)
        self._binding = pieces[-1].binding[:8].hex()

    def _check(self, piece: Piece, expected: str, drops_mismatches: bool) -> None:
        path = f"messages.{piece.message}"
        parts = piece.block.get("signature", "").split(".")
        if len(parts) != 3 or parts[2] != _digest(parts[0], parts[1], piece.block["thinking"]):
            raise Rejected(f"{path}: Invalid `signature` in `thinking` block; it cannot be modified")
        binding, previous, seal = parts
        if binding != expected:
            problem = "the system prompt, the tools or an earlier message has changed"
        elif self._previous and previous != self._previous:
            problem = "a thinking block before it is missing or out of place"
        else:
            self._previous = seal
            return
        if not drops_mismatches:
            raise Rejected(
                f"{path}: Invalid `signature` in `thinking` block. "
                f"The block is bound to a different conversation: {problem}"
            )

    def sign(self, text: str) -> str:
        previous, self._previous = self._previous, _digest(self._binding, self._previous, text)
        return f"{self._binding}.{previous}.{self._previous}"
