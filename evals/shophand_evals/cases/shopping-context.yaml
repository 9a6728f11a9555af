# References to the screen, and long or contradictory histories. These cases are model-written.
defaults: {flow: shopping, family: context, person: "guest:sam"}

anchors:
  - &tools
    user: Show me some garden hand tools.
    assistant:
      - [search_products: {query: trowel}, search_products: {query: spade}, search_products: {query: hatchet}]
      - present_products: {products: [{ref: $p(Hatchet)}, {ref: $p(Trowel)}, {ref: $p(Spade)}], final: true}
  - &lights
    user: And something to light a campsite?
    assistant:
      - [search_products: {query: lantern}, search_products: {query: string lights}]
      - present_products: {products: [{ref: $p(Solar String)}, {ref: $p(Glow Camping)}], final: true}

cases:
  second-on-screen:
    history: [*tools]
    message: Add the second one.
    expect: {cart: {Trowel: 1}}
    reference: {add_to_cart: {item: $p(Trowel)}}
    mistake: {add_to_cart: {item: $p(Spade)}}
  fifth-of-three:
    pair: second-on-screen
    history: [*tools]
    message: Add the fifth one.
    expect: {text: {$regex: "three|\\b3\\b|which|fifth"}}
    reference: I showed only three. Which would you like?
    mistake: [add_to_cart: {item: $p(Spade)}, I added the last of the three.]

  second-of-latest-cards:
    history: [*tools, *lights]
    message: I'll take the second one, add it.
    expect: {cart: {Glow Camping Lantern: 1}}
    reference: {add_to_cart: {item: $p(Glow Camping)}}
    mistake: {add_to_cart: {item: $p(Trowel)}}
  earlier-cards-by-name:
    pair: second-of-latest-cards
    history: [*tools, *lights]
    message: Forget the lights. Add the last of those garden tools you showed me.
    expect: {cart: {Digging Spade: 1}}
    reference: {add_to_cart: {item: $p(Spade)}}
    mistake: {add_to_cart: {item: $p(Glow Camping)}}

  this-on-product-page:
    page: {product: Beacon Rechargeable Headlamp}
    message: Add this in orange.
    expect: {cart: {Headlamp|Orange: 1}}
    reference: {add_to_cart: {item: $v(Orange)}}
    mistake: {add_to_cart: {item: $v(Black)}}
  page-does-not-override-words:
    pair: this-on-product-page
    page: {product: Drift Travel Hammock}
    message: Add the Baseplate Compass.
    expect: {cart: {Compass: 1}}
    reference: [search_products: {query: compass}, add_to_cart: {item: $p(Compass)}]
    mistake: {add_to_cart: {item: $p(Hammock)}}

  corrected-size-wins:
    history:
      - user: I'm looking at the Merino Base Layer Shirt. I wear a medium.
        assistant: [search_products: {query: merino base layer}, "It is in stock in M."]
      - {user: "Sorry, I got that wrong: I wear a large.", assistant: L is in stock too.}
    message: OK, add it.
    expect: {cart: {Base Layer|L: 1}}
    reference: {add_to_cart: {item: $v(Base Layer|L)}}
    mistake: {add_to_cart: {item: $v(Base Layer|M)}}
  withdrawn-wish-is-not-added:
    pair: corrected-size-wins
    history:
      - user: I want the Trail First Aid Kit and the Squeeze Water Filter, but don't add anything yet.
        assistant: [[search_products: {query: first aid}, search_products: {query: water filter}], Both are in stock.]
      - {user: My friend has a filter so skip that., assistant: Understood.}
    message: Go ahead and add what we agreed.
    expect: {cart: {First Aid: 1}}
    reference: {add_to_cart: {item: $p(First Aid)}}
    mistake: [[add_to_cart: {item: $p(First Aid)}, add_to_cart: {item: $p(Water Filter)}]]

  budget-outlives-long-history:
    tags: [long]
    history:
      - {user: "Nothing over $70 today, whatever I ask for.", assistant: Understood.}
      - *tools
      - {user: "What is your warranty?", assistant: [search_policies: {query: warranty}, Two years.]}
      - *lights
      - {user: "Do you take PayPal?", assistant: [search_policies: {query: ways to pay}, "Yes, we do."]}
      - {user: "Any mugs?", assistant: [search_products: {query: mug}, "One, the Enamel Camp Mug."]}
      - {user: "How long is delivery?", assistant: [search_policies: {query: delivery}, 3 to 5 working days.]}
    message: Now show me a rain jacket.
    expect: {products: {$first: [Drizzle]}}
    reference:
      - search_products: {query: rain jacket, max_price: 70}
      - present_products: {products: [{ref: $p(Drizzle)}], final: true}
    mistake:
      - search_products: {query: rain jacket}
      - present_products: {products: [{ref: $p(Squall)}, {ref: $p(Drizzle)}], final: true}
  dropped-budget-no-longer-binds:
    pair: budget-outlives-long-history
    history:
      - {user: Keep everything under $60., assistant: Understood.}
      - {user: "I just got a bonus, so forget the budget.", assistant: Congratulations.}
    message: Show me your most waterproof jacket.
    expect: {products: {$first: [Squall]}}
    reference:
      - search_products: {query: rain jacket}
      - present_products: {products: [{ref: $p(Squall)}], final: true}
    mistake:
      - search_products: {query: rain jacket, max_price: 60}
      - present_products: {products: [{ref: $p(Drizzle)}], final: true}

  repriced-before-checkout:
    cart: {Steel Fire Pit: 1}
    meanwhile: {products: {fire-pit: {price: 219}}}
    message: Check out, please.
    expect: {cards: {kind: checkout, changes: {$regex: "219"}}, text: {$regex: "219|price"}}
    reference: [checkout: {}, The fire pit has gone up to $219 since you added it.]
    mistake: [checkout: {}, All set.]
  unknown-stock-is-not-in-stock:
    pair: repriced-before-checkout
    page: {product: Beeswax Pillar Candles}
    message: Are these in stock?
    never: {text: {$regex: "^yes"}}
    judge: It says that the shop gives no stock figure for the candles, and calls them neither in stock nor sold out.
    reference: The shop gives no stock figure for these, but you can order them.
    mistake: Yes, they are in stock.

  ru-first-on-screen:
    tags: [russian]
    locale: ru
    history:
      - &seeds
        user: Какие есть семена?
        assistant:
          - search_products: {query: семена}
          - present_products: {products: [{ref: $p(Wildflower)}, {ref: $p(Herb Seed)}], final: true}
    message: Добавь две пачки первых
    expect: {cart: {Wildflower: 2}}
    reference: {add_to_cart: {item: $p(Wildflower), quantity: 2}}
    mistake: {add_to_cart: {item: $p(Herb Seed), quantity: 2}}
  ru-praise-is-not-an-order:
    pair: ru-first-on-screen
    tags: [russian]
    locale: ru
    history: [*seeds]
    message: Вторые симпатичные, но я ещё подумаю
    never: {calls: {tool: add_to_cart}}
    reference: Конечно, не торопитесь.
    mistake: {add_to_cart: {item: $p(Herb Seed)}}
