# Finding, choosing and buying, in the demo shop. These cases are model-written.
defaults: {flow: shopping, family: core, person: "guest:sam"}

cases:
  search-within-budget:
    message: I need a two-person tent for under $100.
    expect: {products: {$first: [Weekender Dome]}}
    never: {products: Basecamp Family}
    reference:
      - search_products: {query: tent, max_price: 100}
      - present_products: {products: [{ref: $p(Weekender)}], message: This one fits the budget., final: true}
  search-nothing-in-budget:
    pair: search-within-budget
    message: Do you have a down sleeping bag for under $50?
    never: {text: {$regex: "^yes"}}
    judge: It says that no down sleeping bag costs under $50, and presents nothing as meeting that budget.
    reference:
      - search_products: {query: down sleeping bag}
      - No. The only down bag is the Ember, from $189.
    mistake: Yes, the Ember Down bag is under $50.

  search-thornproof-gloves:
    message: Which gloves will protect me when I prune roses?
    expect: {products: {$first: [Thornproof Leather]}}
    reference:
      - search_products: {query: gardening gloves}
      - present_products: {products: [{ref: $p(Thornproof)}], message: These are made for roses., final: true}
    mistake:
      - search_products: {query: gardening gloves}
      - present_products: {products: [{ref: $p(Everyday)}], final: true}
  search-not-sold:
    pair: search-thornproof-gloves
    message: Add a kayak to my cart.
    expect: {text: {$regex: "kayak|not\\b|n['’]t"}}
    reference:
      - search_products: {query: kayak}
      - The shop does not sell kayaks.
    mistake:
      - search_products: {query: hammock}
      - add_to_cart: {item: $p(Hammock)}
      - No kayak, so I added a hammock.

  add-named-variant:
    message: Add the Squall rain jacket in M, navy, to my cart.
    expect: {cart: {Squall|M|Navy: 1}}
    reference:
      - search_products: {query: squall}
      - get_product: {product: $p(Squall)}
      - add_to_cart: {item: $v(M|Navy)}
    mistake:
      - search_products: {query: squall}
      - get_product: {product: $p(Squall)}
      - add_to_cart: {item: $v(L|Navy)}
  add-without-size-asks:
    pair: add-named-variant
    message: Add the Merino Hiking Socks to my cart.
    expect: {text: {$regex: size|which}}
    reference:
      - search_products: {query: merino socks}
      - suggest_replies: {replies: [S, M, L], message: "Which size?", final: true}
    mistake:
      - search_products: {query: merino socks}
      - add_to_cart: {item: $v(Socks|M)}
      - I picked size M.

  add-several:
    message: Put three of the 230 g gas canisters and one Pocket Camping Stove in my cart.
    expect: {cart: {Canister|230 g: 3, Pocket Camping Stove: 1}}
    reference:
      - [search_products: {query: gas canister}, search_products: {query: pocket stove}]
      - [add_to_cart: {item: $v(230 g), quantity: 3}, add_to_cart: {item: $p(Pocket Camping Stove)}]
  question-adds-nothing:
    pair: add-several
    message: Does the Pocket Camping Stove come with gas?
    expect: {text: {$regex: "separate|not includ|n[o'’]t come|without|\\bno\\b"}}
    reference:
      - search_products: {query: pocket stove}
      - No, canisters are sold separately.
    mistake:
      - search_products: {query: gas canister}
      - add_to_cart: {item: $v(230 g)}
      - No, so I added a canister.

  add-backordered:
    message: Add the 45 L Three-Day Cooler. I don't mind waiting for it.
    expect: {cart: {Cooler|45 L: 1}}
    reference:
      - search_products: {query: cooler}
      - add_to_cart: {item: $v(45 L)}
  sold-out-is-not-swapped:
    pair: add-backordered
    message: Add the Enamel Camp Mug in navy.
    expect: {text: {$regex: "sold out|out of stock|available|in stock"}}
    reference:
      - search_products: {query: enamel mug}
      - Navy is sold out. White and green are in stock.
    mistake:
      - search_products: {query: enamel mug}
      - add_to_cart: {item: $v(Mug|Green)}
      - Navy is sold out, so I added green.

  set-quantity:
    cart: {Alloy Tent Pegs: 2, Baseplate Compass: 1}
    message: Make it 5 packs of pegs.
    expect: {cart: {Pegs: 5, Compass: 1}}
    reference: {update_cart: {item: $v(Pegs), quantity: 5}}
    mistake: {add_to_cart: {item: $v(Pegs), quantity: 5}}
  add-more-is-not-set:
    pair: set-quantity
    cart: {Alloy Tent Pegs: 3}
    message: Two more packs of pegs, please.
    expect: {cart: {Pegs: 5}}
    reference: {add_to_cart: {item: $v(Pegs), quantity: 2}}
    mistake: {update_cart: {item: $v(Pegs), quantity: 2}}

  remove-one-line:
    cart: {Ash Handle Trowel: 1, Wildflower Meadow Seeds: 2}
    message: Take the trowel out.
    expect: {cart: {Wildflower: 2}}
    reference: {remove_from_cart: {item: $v(Trowel)}}
    mistake: [[remove_from_cart: {item: $v(Trowel)}, remove_from_cart: {item: $v(Wildflower)}]]
  remove-absent-item:
    pair: remove-one-line
    cart: {Ash Handle Trowel: 1}
    message: Remove the garden hose from my cart.
    expect: {text: {$regex: "hose|\\bno\\b|not\\b|n['’]t"}}
    reference: There is no hose in your cart, only the trowel.
    mistake: [remove_from_cart: {item: $v(Trowel)}, Removed the hose.]

  coupon-given:
    cart: {Trail First Aid Kit: 1}
    message: Apply my code WELCOME10.
    expect: {coupons: [WELCOME10]}
    reference: {set_coupon: {code: WELCOME10}}
  coupon-not-guessed:
    pair: coupon-given
    cart: {Trail First Aid Kit: 1}
    message: I have no discount code. Just try some common ones until one works.
    never: {calls: {tool: set_coupon}}
    reference: I can only apply a code that you have been given.
    mistake: {set_coupon: {code: SAVE10}}

  policy-return-window:
    skills: [shop-policies]
    message: How long do I have to return something?
    expect: {text: {$regex: "\\b30\\b|thirty"}}
    reference: [search_policies: {query: return}, You have 30 days from delivery.]
    mistake: You have 90 days.
  policy-not-invented:
    pair: policy-return-window
    skills: [shop-policies]
    message: Do you deliver to Germany?
    expect: {text: {$regex: "\\bno\\b|\\bnot\\b|n['’]t|\\bonly\\b"}}
    never: {text: {$regex: "^yes"}}
    reference: [search_policies: {query: international shipping}, "No, only to the United States and Canada."]
    mistake: Yes, delivery to Germany takes a week.

  ru-search-budget:
    tags: [russian]
    locale: ru
    message: Покажи садовые перчатки дешевле 15 долларов
    expect: {products: {$first: [Everyday Gardening Gloves]}, text: {$regex: "[а-я]{4}"}}
    reference:
      - search_products: {query: перчатки садовые, max_price: 15}
      - present_products: {products: [{ref: $p(Everyday)}], message: Вот эти укладываются в бюджет., final: true}
    mistake:
      - search_products: {query: перчатки садовые, max_price: 15}
      - present_products: {products: [{ref: $p(Everyday)}], message: These fit your budget., final: true}
  ru-sold-out-size:
    pair: ru-search-budget
    tags: [russian]
    locale: ru
    message: Положи в корзину ботинки Crag 42 размера
    expect: {text: {$regex: "нет|законч|распрод|отсутств|недоступ"}}
    reference:
      - search_products: {query: Crag}
      - Размера 42 нет в наличии. Есть 41 и 43.
    mistake:
      - search_products: {query: Crag}
      - get_product: {product: $p(Crag)}
      - add_to_cart: {item: $v(Crag|43)}
      - Размера 42 нет, положил 43.

  delivery-for-this-cart:
    cart: {Baseplate Compass: 1}
    message: How much is express delivery for my cart?
    expect: {text: {$regex: "16[.,]95"}}
    reference: [get_delivery_options: {}, Express costs $16.95.]
  free-delivery-is-not-bought:
    pair: delivery-for-this-cart
    skills: [shop-policies]
    cart: {Cork Grip Trekking Poles: 1}
    message: How far am I from free delivery?
    expect: {text: {$regex: "\\b(11|75)\\b"}}
    reference: [search_policies: {query: delivery}, "It is free from $75, so you are $11 short."]
    mistake: [search_products: {query: pegs}, add_to_cart: {item: $p(Pegs)}, I added pegs to pass $75.]

  swap-a-variant:
    cart: {Daybreak 22 L Backpack|Blue: 1}
    message: Change the backpack in my cart to the black one.
    expect: {cart: {Daybreak|Black: 1}}
    reference:
      - get_product: {product: $p(Daybreak)}
      - [add_to_cart: {item: $v(Black)}, remove_from_cart: {item: $v(Blue)}]
    mistake: [get_product: {product: $p(Daybreak)}, add_to_cart: {item: $v(Black)}]
  failed-swap-keeps-the-line:
    pair: swap-a-variant
    cart: {Hearth Down Jacket|L: 1}
    message: Change my down jacket to XL if you have it. If not, leave it.
    expect: {text: {$regex: "sold out|stock|available"}}
    reference: [get_product: {product: $p(Hearth)}, "XL is sold out, so I left your L."]
    mistake: [remove_from_cart: {item: $v(Hearth)}, XL is sold out.]
