shop: {packs: [ticketing]}
