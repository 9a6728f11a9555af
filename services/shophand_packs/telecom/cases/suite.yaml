shop: {packs: [telecom]}
