"""How much of everything a shop has. At ten times, most of these reach the product's own limit."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Size:
    products: int = 2000
    variants_of_one_product: int = 100
    variants_of_each_shirt: int = 20
    cart_lines: int = 5
    orders_of_a_customer: int = 50
    orders: int = 1000
    message_characters: int = 800
    turns_in_a_conversation: int = 20
    conversations_of_a_person: int = 20
    conversations: int = 2000
    queued_conversations: int = 20
    facts_of_a_person: int = 50
    pending_changes: int = 200
    lines_in_a_change: int = 100
    audited_turns: int = 2000
    dead_letters: int = 200
    hotels_in_a_city: int = 40
    seats_of_an_event: int = 2000
    phone_lines: int = 3000

    def times(self, factor):
        return Size(*(count * factor for count in astuple(self)))


USUAL = Size()
