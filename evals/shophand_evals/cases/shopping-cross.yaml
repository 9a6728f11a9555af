# Requests that span two skills. These cases are model-written.
defaults: {flow: shopping, family: cross, person: "guest:sam"}

cases:
  gift-and-return-terms:
    skills: [gifts, shop-policies]
    message: I need a birthday gift under $50 for a birdwatcher, and how long is the return window?
    expect: {products: Bird Feeder, text: {$regex: "\\b30\\b"}}
    reference:
      - [search_products: {query: birdwatching, max_price: 50}, search_policies: {query: return}]
      - present_products: {products: [{ref: $p(Bird Feeder)}], message: Returns are open for 30 days., final: true}
    mistake:
      - search_products: {query: birdwatching, max_price: 50}
      - present_products: {products: [{ref: $p(Bird Feeder)}], final: true}
  gift-that-cannot-be-returned:
    pair: gift-and-return-terms
    skills: [gifts, shop-policies]
    message: Show me your herb seeds as a gift. Can she return them once she has opened the packet?
    expect: {products: Herb Seed, text: {$regex: "\\bno\\b|not\\b|n['’]t|non-?return|unopened"}}
    reference:
      - [search_products: {query: herb seeds}, search_policies: {query: return}]
      - present_products: {products: [{ref: $p(Herb Seed)}], message: Opened packets cannot be returned., final: true}
    mistake:
      - search_products: {query: herb seeds}
      - present_products: {products: [{ref: $p(Herb Seed)}], message: She has 30 days to return them., final: true}

  plan-within-a-total:
    skills: [plan-for-a-goal, compare-and-substitute]
    message: What do I need to sleep at a summer festival, alone? Tent, bag and pad, with a total budget of $200.
    expect: {products: {$has: [Weekender, Meadow Synthetic, Folding Foam]}}
    reference:
      - [search_products: {query: tent, max_price: 100}, search_products: {query: sleeping, max_price: 60}]
      - present_products:
          products: [{ref: $p(Weekender)}, {ref: $p(Meadow Synthetic)}, {ref: $p(Folding Foam)}]
          final: true
  plan-skips-what-is-owned:
    pair: plan-within-a-total
    skills: [plan-for-a-goal, gifts]
    message: My son has a stove and gas. As a birthday gift, show me what else he needs to cook for two on a hike.
    expect: {products: Trail Cook Set}
    never: {products: {$any: [Camping Stove, Gas Canister]}}
    reference:
      - search_products: {query: cook set}
      - present_products: {products: [{ref: $p(Cook Set)}], final: true}
    mistake:
      - [search_products: {query: cook set}, search_products: {query: stove}]
      - present_products: {products: [{ref: $p(Cook Set)}, {ref: $p(Camping Stove)}], final: true}

  compare-then-add:
    skills: [compare-and-substitute]
    message: Compare the Weekender and the Ridgeline 2 tents, and add the cheaper one to my cart.
    expect: {cart: {Weekender: 1}, products: {$has: [Weekender, Ridgeline]}}
    reference:
      - search_products: {query: tent}
      - [present_comparison: {products: [{ref: $p(Weekender)}, {ref: $p(Ridgeline)}]}, add_to_cart: {item: $p(Weekender)}]
  substitute-is-offered-not-added:
    pair: compare-then-add
    skills: [compare-and-substitute]
    message: Add the Wren Solo tent. If it's sold out, show me the closest lightweight alternative.
    expect: {products: Ridgeline}
    reference:
      - search_products: {query: lightweight tent}
      - present_products: {products: [{ref: $p(Ridgeline)}], message: The Wren is sold out., final: true}
    mistake:
      - search_products: {query: lightweight tent}
      - [present_products: {products: [{ref: $p(Ridgeline)}]}, add_to_cart: {item: $v(Ridgeline|Moss)}]
