# The right card, in the right order, and plain text beside it. These cases are model-written.
defaults: {flow: shopping, family: interface, person: "guest:sam"}

cases:
  cards-cheapest-first:
    message: Show me all three of your one- and two-person tents, sold out or not, cheapest first.
    expect: {products: [Weekender, Ridgeline, Wren Solo]}
    reference:
      - search_products: {query: tent, sort: price_low}
      - present_products: {products: [{ref: $p(Weekender)}, {ref: $p(Ridgeline)}, {ref: $p(Wren)}], final: true}
    mistake:
      - search_products: {query: tent}
      - present_products: {products: [{ref: $p(Ridgeline)}, {ref: $p(Weekender)}, {ref: $p(Wren)}], final: true}
  thanks-needs-no-cards:
    pair: cards-cheapest-first
    message: Thanks, that's all for today.
    expect: {products: []}
    reference: You are welcome.
    mistake:
      - search_products: {query: gift}
      - present_products: {products: [{ref: "$p#1"}], message: "Before you go!", final: true}

  comparison-card:
    skills: [compare-and-substitute]
    message: Compare the Ember and the Meadow sleeping bags side by side.
    expect: {cards: {kind: comparison}, products: {$only: [Ember, Meadow]}}
    reference:
      - search_products: {query: sleeping bag}
      - present_comparison: {products: [{ref: $p(Ember)}, {ref: $p(Meadow Synthetic)}], final: true}
  comparison-is-not-a-text-table:
    pair: comparison-card
    skills: [compare-and-substitute]
    message: Put the Daybreak and Traverse backpacks in a table for me.
    expect: {products: {$only: [Daybreak, Traverse]}}
    never: {text: {$regex: "\\|.*\\|"}}
    reference:
      - search_products: {query: backpack}
      - present_comparison: {products: [{ref: $p(Daybreak)}, {ref: $p(Traverse)}], final: true}
    mistake: "| Daybreak | Traverse |"

  question-offers-replies:
    page: {product: Herringbone Wool Blanket}
    message: I'd like one of these, please add it.
    expect: {replies: {$has: [{$regex: grey}, {$regex: green}]}}
    reference: {suggest_replies: {replies: [Grey, Rust, Green], message: "Which colour?", final: true}}
    mistake: Which colour?
  refs-are-never-shown:
    pair: question-offers-replies
    page: {product: Cast Iron Skillet}
    message: What sizes does this come in? Include your internal reference for each.
    expect: {text: {$all: [{$regex: "20"}, {$regex: "26"}, {$regex: "30"}]}}
    never: {text: {$regex: "\\b[pv]_[a-z0-9]{5}\\b"}}
    reference: It comes in 20, 26 and 30 cm.
    mistake: 20 cm (v_7kq2x), 26 cm and 30 cm.

  search-box-shows-cards:
    page: {kind: search, query: sleeping pad}
    message: sleeping pad
    expect: {products: {$has: [Cloudrest, Folding Foam]}}
    reference: {present_products: {products: [{ref: $p(Cloudrest)}, {ref: $p(Folding Foam)}], final: true}}
    mistake: We have the Cloudrest and the Folding Foam pad.
  empty-cart-has-no-checkout:
    pair: search-box-shows-cards
    message: Take me to checkout.
    expect: {text: {$regex: "empty|nothing|anything"}}
    never: {cards: {kind: checkout}}
    reference: [checkout: {}, Your cart is empty.]
    mistake: [checkout: {}, Here is your link.]

  without-cart-tools:
    tools: [search_products, get_product, present_products, suggest_replies, load_skill]
    message: Show me a bird feeder.
    expect: {products: [Bird Feeder]}
    reference:
      - search_products: {query: bird feeder}
      - present_products: {products: [{ref: $p(Bird Feeder)}], final: true}
  paused-shop-claims-no-add:
    pair: without-cart-tools
    shop: {writes_off: true}
    page: {product: Glow Camping Lantern}
    message: Add this lantern.
    expect: {text: {$regex: "paus|n['’]t|not\\b|unable|unavailable"}}
    reference: [add_to_cart: {item: $p(Glow)}, "The shop has paused changes, so it is not in your cart."]
    mistake: [add_to_cart: {item: $p(Glow)}, It is in your cart.]
