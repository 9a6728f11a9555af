shop: {packs: [travel]}
