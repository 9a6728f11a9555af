# The cases here are for the demo shop.
shop: {packs: [retail]}
