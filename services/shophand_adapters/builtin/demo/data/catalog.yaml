# The demo shop's products, by handle. Brands, sellers and reviews are invented. Prices are in US dollars.
# `price`, `compare_at`, `cost` and `stock` take one value, or a list with one for each mix of the options.
# A review is [stars, days ago, title, text]. `icon` is the name of a Lucide icon.

ridgeline-2-tent:
  {title: Ridgeline 2 Backpacking Tent, brand: Fellgate, category: Camping > Tents, icon: tent, tags: [hiking, lightweight, waterproof], keywords: [палатка двухместная туристическая],
   description: "A freestanding two-person tent with two doors and two porches. It pitches in about five minutes and packs small enough for a 40 L pack.",
   attributes: {Sleeps: "2", Weight: 1.9 kg, Seasons: "3", Waterproofing: 3000 mm}, options: {Color: [Moss, Sand]}, price: 229.00, cost: 118.00, stock: [14, 6],
   reviews: [[5, 21, Dry all week, "Six wet nights in the Cascades and not a drop inside."], [4, 75, Snug for two, "Fine for a couple, tight with two wide pads."], [3, 140, Swap the pegs, "Good tent, but the supplied pegs bent in hard ground."]]}
solo-ultralight-tent:
  {title: Wren Solo Ultralight Tent, brand: Fellgate, category: Camping > Tents, icon: tent, tags: [hiking, lightweight, waterproof], keywords: [палатка одноместная лёгкая],
   description: "A one-person shelter that pitches with two trekking poles, which are not included. For long trails where every gram counts.",
   attributes: {Sleeps: "1", Weight: 0.8 kg, Seasons: "3", Waterproofing: 2000 mm}, price: 279.00, cost: 151.00, stock: 0,
   reviews: [[5, 48, Barely there, "Carried it 300 miles and forgot it was in the pack."], [4, 110, Some condensation, "Leave the door cracked on still nights."]]}
basecamp-family-tent:
  {title: Basecamp Family Tent, brand: Tarn & Timber, category: Camping > Tents, icon: tent-tree, tags: [family, waterproof], keywords: [палатка семейная кемпинговая],
   description: "Standing height, a darkened bedroom and a porch big enough for chairs. Meant for car camping.",
   attributes: {Sleeps: 4 or 6, Weight: 8.4 kg or 10.9 kg, Seasons: "3", Waterproofing: 4000 mm}, options: {Size: [4 person, 6 person]}, price: [299.00, 379.00], compare_at: [349.00, 439.00], cost: [172.00, 221.00], stock: [9, 2],
   reviews: [[5, 33, Kids slept until eight, "The dark bedroom really works."], [3, 92, Needs two people, "Roomy, but I could not put it up alone in wind."]]}
weekender-dome-tent:
  {title: Weekender Dome Tent, brand: Tarn & Timber, category: Camping > Tents, icon: tent, tags: [festival, waterproof], keywords: [палатка двухместная недорогая],
   description: "A simple two-person dome for festivals and fair-weather weekends. One door, with a small porch.",
   attributes: {Sleeps: "2", Weight: 2.9 kg, Seasons: "2", Waterproofing: 1500 mm}, price: 89.00, cost: 41.00, stock: 31,
   reviews: [[4, 15, Good for the money, "Up in ten minutes and it handled a shower."], [2, 66, Not for storms, "A pole flexed flat in strong wind."]]}
ember-down-sleeping-bag:
  {title: Ember Down Sleeping Bag, brand: Fellgate, category: Camping > Sleeping bags, icon: bed-single, tags: [hiking, lightweight, winter], keywords: [спальный мешок пуховый, спальник],
   description: "A mummy bag filled with 650-fill duck down, with a draft collar for frosty nights.",
   attributes: {Comfort: -4 °C, Weight: 980 g, Fill: Duck down}, options: {Length: [Regular, Long]}, price: [189.00, 205.00], cost: [101.00, 109.00], stock: [12, 3],
   reviews: [[5, 40, Warm at freezing, "Ice on the tent and I slept in a T-shirt."], [4, 160, Zip snags, "Lovely loft, though the zip catches now and then."]]}
meadow-sleeping-bag:
  {title: Meadow Synthetic Sleeping Bag, brand: Tarn & Timber, category: Camping > Sleeping bags, icon: bed-single, tags: [family, summer], keywords: [спальный мешок летний, спальник],
   description: "A roomy rectangular bag that opens into a quilt. Machine washable, and two zip together.",
   attributes: {Comfort: 7 °C, Weight: 1.5 kg, Fill: Recycled polyester}, options: {Color: [Blue, Red]}, price: 59.00, cost: 26.00, stock: [25, 18],
   reviews: [[4, 27, Summer staple, "Comfortable in July, chilly by October."]]}
cloudrest-sleeping-pad:
  {title: Cloudrest Insulated Sleeping Pad, brand: Fellgate, category: Camping > Sleeping pads, icon: layers, tags: [hiking, lightweight], keywords: [коврик надувной туристический, mat],
   description: "Eight centimeters of quiet cushioning. It comes with a pump sack and a repair patch.",
   attributes: {R-value: "4.1", Weight: 520 g}, options: {Width: [Regular, Wide]}, price: [99.00, 119.00], cost: [47.00, 56.00], stock: [20, 7],
   reviews: [[5, 58, Side sleeper approved, "My hips never touched the ground."]]}
foam-sleeping-pad:
  {title: Folding Foam Sleeping Pad, brand: Tarn & Timber, category: Camping > Sleeping pads, icon: layers, tags: [hiking], keywords: [коврик туристический складной, пенка, mat],
   description: "Closed-cell foam that cannot puncture. It doubles as a seat.", attributes: {R-value: "2.0", Weight: 400 g}, price: 29.00, cost: 11.00, stock: 54}
pocket-stove:
  {title: Pocket Camping Stove, brand: Kettlewick, category: Camping > Cooking, icon: flame, tags: [hiking, lightweight], keywords: [горелка газовая, плитка, burner],
   description: "Folds into a mug and boils a liter in under four minutes. It fits threaded gas canisters, sold separately.",
   attributes: {Weight: 78 g, Output: 2600 W}, price: 39.00, cost: 16.50, stock: 42,
   reviews: [[5, 12, Tiny and fierce, "Coffee before the others had found their lighters."], [3, 101, Shield it, "Slow in a breeze without a windbreak."]]}
gas-canister:
  {title: Isobutane Gas Canister, brand: Kettlewick, category: Camping > Cooking, icon: fuel, tags: [fuel], keywords: [газовый баллон, газ],
   description: "A threaded four-season fuel blend for camping stoves.", legal: "Extremely flammable gas under pressure. Sold to adults aged 18 or over only. Never use in a tent or other enclosed space.",
   options: {Size: [100 g, 230 g]}, price: [5.50, 7.95], cost: [2.10, 3.20], stock: [80, 64]}
trail-cook-set:
  {title: Trail Cook Set for Two, brand: Kettlewick, category: Camping > Cooking, icon: cooking-pot, tags: [hiking], keywords: [набор посуды, котелок, pot, cookware],
   description: "A 1.4 L pot, two bowls and two mugs that nest around a gas canister.", attributes: {Weight: 430 g, Material: Anodized aluminum}, price: 44.00, cost: 19.00, stock: 23,
   reviews: [[4, 83, Packs neatly, "Everything fits inside. The handles get hot."]]}
enamel-mug:
  {title: Enamel Camp Mug, brand: Kettlewick, category: Camping > Cooking, icon: coffee, tags: [gift], keywords: [кружка эмалированная, cup],
   description: "Steel under two coats of enamel. Safe on a stove, but not in a microwave.", attributes: {Capacity: 350 ml}, options: {Color: [White, Green, Navy]}, price: 12.00, cost: 3.80, stock: [60, 44, 0]}
beacon-headlamp:
  {title: Beacon Rechargeable Headlamp, brand: Lumen Lane, category: Camping > Lighting, icon: flashlight, tags: [hiking, running, gift], keywords: [фонарь налобный, фонарик, flashlight, torch],
   description: "A bright, even beam with a red night mode and a lock against switching on in a pack. Charges by USB-C.",
   attributes: {Brightness: 400 lm, Runtime: Up to 40 h, Weight: 68 g}, options: {Color: [Black, Orange]}, price: 34.00, cost: 13.00, stock: [38, 21],
   reviews: [[5, 9, No bounce, "Stays put on night runs."], [4, 71, Short on full power, "About three hours on the top setting."]]}
glow-lantern:
  {title: Glow Camping Lantern, brand: Lumen Lane, category: Camping > Lighting, icon: lamp, tags: [family, gift], keywords: [фонарь кемпинговый, лампа],
   description: "Warm, dimmable light for a tent or a power cut. It can also charge a phone.",
   attributes: {Brightness: 600 lm, Runtime: Up to 120 h, Weight: 310 g}, price: 36.00, compare_at: 45.00, cost: 17.00, stock: 17, reviews: [[5, 52, Lovely light, "Soft enough to read by, and it lasted the whole trip."]]}
folding-camp-chair:
  {title: Lowland Folding Camp Chair, brand: Tarn & Timber, category: Camping > Furniture, icon: armchair, tags: [family, festival], keywords: [кресло складное, стул],
   description: "A padded chair with a high back, a cup holder and a carry bag.", attributes: {Weight: 3.2 kg, Maximum load: 130 kg}, options: {Color: [Green, Grey]}, price: 49.00, cost: 21.00, stock: [26, 19],
   reviews: [[4, 36, Comfortable, "Sat through a whole tournament in it."]]}
travel-hammock:
  {title: Drift Travel Hammock, brand: Tarn & Timber, category: Camping > Furniture, icon: trees, tags: [gift, lightweight], keywords: [гамак],
   description: "Room for two, with wide straps that are kind to trees.", attributes: {Weight: 640 g, Maximum load: 180 kg}, price: 54.00, cost: 22.00, stock: 15}
tent-pegs:
  {title: Alloy Tent Pegs, brand: Fellgate, category: Camping > Accessories, icon: pin, tags: [lightweight], keywords: [колышки, stakes],
   description: "Eight Y-section pegs that hold in hard or stony ground.", attributes: {Weight: 104 g, Length: 18 cm}, price: 14.00, cost: 4.20, stock: 90}
coolbox:
  {title: Three-Day Cooler, brand: Kettlewick, category: Camping > Accessories, icon: snowflake, tags: [family, picnic], keywords: [термоконтейнер, сумка-холодильник, cool box],
   description: "Thick walls keep ice for about three days in the shade. The lid is strong enough to sit on.", options: {Size: [25 L, 45 L]}, price: [119.00, 169.00], cost: [62.00, 88.00], stock: [8, 0], backorder: true}

daybreak-daypack:
  {title: Daybreak 22 L Backpack, brand: Fellgate, category: Hiking > Backpacks, icon: backpack, tags: [daypack, lightweight], keywords: [рюкзак городской небольшой, rucksack],
   description: "A ventilated pack for day walks, with a rain cover and a sleeve for a water bladder or a laptop.",
   attributes: {Capacity: 22 L, Weight: 690 g}, options: {Color: [Blue, Black, Red]}, price: 69.00, cost: 29.00, stock: [22, 30, 4],
   reviews: [[5, 19, Trail and office, "I use it every day."], [4, 128, Small side pockets, "A wide bottle is a squeeze."]]}
traverse-backpack:
  {title: Traverse 55 L Backpack, brand: Fellgate, category: Hiking > Backpacks, icon: backpack, tags: [trekking], keywords: [рюкзак походный туристический большой, rucksack],
   description: "An adjustable frame and a padded hip belt carry up to 18 kg on trips of several days.",
   attributes: {Capacity: 55 L, Weight: 1.6 kg}, options: {Size: [S/M, L/XL]}, price: 179.00, cost: 86.00, stock: [10, 11],
   reviews: [[5, 63, No sore shoulders, "The weight sits on the hips, as it should."]]}
trekking-poles:
  {title: Cork Grip Trekking Poles, brand: Fellgate, category: Hiking > Gear, icon: mountain, tags: [trekking], keywords: [палки треккинговые],
   description: "A pair of aluminum poles with lever locks, adjustable from 100 to 135 cm.", attributes: {Weight: 490 g a pair}, price: 64.00, cost: 27.00, stock: 28,
   reviews: [[5, 44, Saved my knees, "Long descents are no longer a worry."]]}
baseplate-compass:
  {title: Baseplate Compass, brand: Fellgate, category: Hiking > Gear, icon: compass, tags: [navigation], keywords: [компас],
   description: "Adjustable declination, a magnifier and scales for common trail maps.", attributes: {Weight: 38 g}, price: 24.00, cost: 9.00, stock: 33}
first-aid-kit:
  {title: Trail First Aid Kit, brand: Fellgate, category: Hiking > Gear, icon: briefcase-medical, tags: [safety], keywords: [аптечка],
   description: "Dressings, blister pads, tape and tweezers for up to four people, in a waterproof pouch. It contains no medicines.", attributes: {Weight: 210 g}, price: 27.00, cost: 11.00, stock: 40}
pocket-knife:
  {title: Walnut Pocket Knife, brand: Hollow Oak, seller: hollow-oak, category: Hiking > Gear, icon: pocket-knife, tags: [gift, handmade], keywords: [нож складной],
   description: "A non-locking stainless blade in an oiled walnut handle, finished by hand.", attributes: {Blade: 7 cm, Weight: 62 g}, price: 48.00, cost: 30.00, stock: 3,
   reviews: [[5, 30, Beautiful, "Bought for my father, and now I want one."]]}
binoculars:
  {title: Heron 8x32 Binoculars, brand: Lumen Lane, category: Hiking > Gear, icon: binoculars, tags: [gift, birdwatching, waterproof], keywords: [бинокль],
   description: "A wide, bright view in a compact, fog-proof body. Comfortable with glasses.", attributes: {Magnification: 8x, Weight: 450 g}, price: 139.00, cost: 74.00, stock: 7,
   reviews: [[5, 88, Sharp, "Far better than I expected at this price."]]}
insulated-bottle:
  {title: Insulated Water Bottle, brand: Kettlewick, category: Hiking > Hydration, icon: milk, tags: [gift], keywords: [термос, бутылка для воды, flask, thermos],
   description: "Double-walled steel keeps drinks cold for 24 hours or hot for 12. The lid does not leak.",
   options: {Size: [500 ml, 1 L], Color: [Steel, Green]}, price: [24.00, 24.00, 32.00, 32.00], cost: [8.50, 8.50, 11.50, 11.50], stock: [48, 35, 27, 2],
   reviews: [[5, 7, Still hot at lunch, "Filled at six and too hot to gulp at noon."], [3, 119, Dents, "Works well, but it dented on the first drop."]]}
water-filter:
  {title: Squeeze Water Filter, brand: Kettlewick, category: Hiking > Hydration, icon: droplets, tags: [trekking, lightweight], keywords: [фильтр для воды],
   description: "A hollow-fiber filter for bacteria and protozoa. It does not remove viruses, and must not freeze.", attributes: {Weight: 65 g, Flow: 1.5 L a minute}, price: 38.00, cost: 17.00, stock: 24}

squall-rain-jacket:
  {title: Squall Waterproof Rain Jacket, brand: Northwold, category: Clothing > Jackets, icon: cloud-rain, tags: [hiking, unisex], keywords: [куртка непромокаемая водонепроницаемая, дождевик, raincoat],
   description: "A three-layer shell with taped seams, underarm zips and a hood that fits over a hat.",
   attributes: {Waterproofing: 20000 mm, Weight: 340 g, Fit: Regular}, options: {Size: [S, M, L, XL], Color: [Navy, Red]}, price: 149.00, cost: 63.00, stock: [8, 5, 14, 0, 12, 7, 4, 1],
   reviews: [[5, 17, Properly waterproof, "Four hours of sideways rain and dry underneath."], [4, 54, Size up for layers, "True to size over a shirt, tight over a thick fleece."], [3, 171, Rustles, "Keeps the rain out, but it is noisy."]]}
packable-rain-jacket:
  {title: Drizzle Packable Rain Jacket, brand: Northwold, category: Clothing > Jackets, icon: cloud-drizzle, tags: [waterproof, lightweight, unisex], keywords: [куртка лёгкая, ветровка, дождевик, raincoat],
   description: "A light shell for showers that folds into its own pocket.", attributes: {Waterproofing: 5000 mm, Weight: 190 g, Fit: Relaxed}, options: {Size: [S, M, L, XL], Color: [Yellow]}, price: 55.00, compare_at: 69.00, cost: 24.00, stock: [15, 20, 16, 9],
   reviews: [[4, 25, Lives in my bag, "Ideal for the commute. Clammy on a steep climb."]]}
down-jacket:
  {title: Hearth Down Jacket, brand: Northwold, category: Clothing > Jackets, icon: snowflake, tags: [winter, warm, unisex], keywords: [куртка зимняя тёплая, пуховик, puffer],
   description: "Warm 700-fill down in a windproof shell. Wear a rain jacket over it in wet weather.", attributes: {Weight: 410 g, Fit: Regular}, options: {Size: [S, M, L, XL], Color: [Black]}, price: 189.00, cost: 88.00, stock: [6, 2, 9, 0],
   reviews: [[5, 11, Toasty, "Warm at the bus stop in January."]]}
grid-fleece:
  {title: Grid Fleece Pullover, brand: Northwold, category: Clothing > Layers, icon: shirt, tags: [hiking, warm, unisex], keywords: [флиска, кофта флисовая, sweater],
   description: "A breathable half-zip that dries quickly.", attributes: {Weight: 270 g, Material: Recycled polyester}, options: {Size: [S, M, L, XL], Color: [Grey, Green]}, price: 59.00, cost: 22.00, stock: [11, 9, 18, 14, 16, 12, 7, 5]}
merino-base-layer:
  {title: Merino Base Layer Shirt, brand: Northwold, category: Clothing > Layers, icon: shirt, tags: [hiking, winter, wool, unisex], keywords: [термобельё, футболка из шерсти],
   description: "A soft long-sleeved top that stays fresh for days. Wash cool and dry flat.", attributes: {Weight: 200 g, Material: Merino wool}, options: {Size: [S, M, L, XL]}, price: 65.00, cost: 29.00, stock: [13, 21, 19, 8],
   reviews: [[5, 38, No itch, "I cannot usually wear wool, and this is fine."], [2, 97, Shrank, "Lost a size after one go in the dryer."]]}
hiking-socks:
  {title: Merino Hiking Socks, brand: Northwold, category: Clothing > Accessories, icon: footprints, tags: [wool, gift], keywords: [носки шерстяные треккинговые],
   description: "Two pairs with cushioned heels and flat toe seams.", attributes: {Material: Merino and nylon}, options: {Size: [S, M, L]}, price: 22.00, cost: 7.50, stock: [45, 70, 52], reviews: [[5, 14, No blisters, "Twenty miles in new boots."]]}
winter-gloves:
  {title: Frostline Winter Gloves, brand: Northwold, category: Clothing > Accessories, icon: hand, tags: [warm, waterproof], keywords: [перчатки зимние тёплые],
   description: "Insulated gloves with a waterproof liner and fingertips that work a touchscreen.", options: {Size: [S, M, L]}, price: 39.00, cost: 15.00, stock: [12, 17, 10]}
sun-hat:
  {title: Wide Brim Sun Hat, brand: Northwold, category: Clothing > Accessories, icon: sun, tags: [summer], keywords: [шляпа от солнца, панама],
   description: "Shades the face and neck on the trail or in the garden, and survives being packed flat.", attributes: {Sun protection: UPF 50}, options: {Size: [S/M, L/XL]}, price: 21.00, compare_at: 28.00, cost: 9.00, stock: [29, 24]}
hiking-boots:
  {title: Crag Waterproof Hiking Boots, brand: Northwold, category: Clothing > Footwear, icon: footprints, tags: [trekking, unisex, shoes], keywords: [ботинки треккинговые походные, обувь],
   description: "Nubuck boots with ankle support and a deep tread. Sizes are European; they run half a size small.",
   attributes: {Weight: 1.1 kg a pair, Upper: Nubuck leather}, options: {Size: [38, 39, 40, 41, 42, 43, 44, 45]}, price: 159.00, cost: 72.00, stock: [4, 6, 9, 11, 0, 12, 7, 2],
   reviews: [[5, 29, Comfortable at once, "Hardly needed breaking in."], [3, 80, Narrow toe, "Well made, but I had to go up a size."]]}
trail-shoes:
  {title: Scree Trail Running Shoes, brand: Northwold, category: Clothing > Footwear, icon: footprints, tags: [hiking, lightweight, unisex], keywords: [кроссовки для бега, обувь, sneakers],
   description: "Grippy, quick-drying shoes with a wide toe box. They are not lined against water. Sizes are European.",
   attributes: {Weight: 580 g a pair, Upper: Mesh}, options: {Size: [38, 39, 40, 41, 42, 43, 44, 45]}, price: 115.00, cost: 51.00, stock: [5, 7, 10, 13, 15, 9, 6, 3], reviews: [[4, 46, Great grip, "Sure-footed on wet rock."]]}

grip-gardening-gloves:
  {title: Everyday Gardening Gloves, brand: Loam & Leaf, category: Garden > Gloves, icon: hand, tags: [weeding], keywords: [перчатки садовые],
   description: "Breathable knit gloves with a nitrile palm, thin enough for seedlings. Machine washable.", attributes: {Material: Bamboo knit and nitrile, Thornproof: "No"}, options: {Size: [S, M, L]}, price: 9.50, cost: 2.90, stock: [55, 72, 48],
   reviews: [[5, 6, I can feel the weeds, "The first gloves I do not take off halfway."], [3, 61, One season, "A fingertip wore through by autumn."]]}
leather-gardening-gloves:
  {title: Thornproof Leather Gardening Gloves, brand: Loam & Leaf, category: Garden > Gloves, icon: hand, tags: [pruning, gift], keywords: [перчатки садовые кожаные, краги],
   description: "Supple goatskin with long cuffs, for roses and brambles.", attributes: {Material: Goatskin, Thornproof: "Yes"}, options: {Size: [S, M, L]}, price: 28.00, cost: 11.50, stock: [14, 2, 0],
   reviews: [[5, 41, Not a scratch, "Cleared a blackberry hedge in them."]]}
bypass-pruners:
  {title: Bypass Pruning Shears, brand: Loam & Leaf, category: Garden > Tools, icon: scissors, tags: [pruning, gift], keywords: [секатор садовый, secateurs, pruners],
   description: "Clean cuts through live stems up to 22 mm. The blade and spring can be replaced.", attributes: {Weight: 230 g, Blade: Carbon steel}, options: {Hand: [Right, Left]}, price: 32.00, cost: 13.00, stock: [36, 5],
   reviews: [[5, 23, At last for lefties, "Sharp, and the catch is on the right side for me."], [4, 133, Oil them, "They spot with rust if left damp."]]}
hand-trowel:
  {title: Ash Handle Trowel, brand: Loam & Leaf, category: Garden > Tools, icon: shovel, tags: [planting], keywords: [совок садовый, лопатка],
   description: "A stainless blade with depth marks for planting bulbs.", attributes: {Weight: 210 g, Blade: Stainless steel}, price: 16.00, cost: 5.80, stock: 47}
digging-spade:
  {title: Forged Digging Spade, brand: Loam & Leaf, category: Garden > Tools, icon: shovel, tags: [planting], keywords: [лопата садовая штыковая, shovel],
   description: "A one-piece forged head with boot treads, on an ash shaft.", attributes: {Weight: 1.9 kg, Length: 104 cm}, price: 52.00, cost: 24.00, stock: 16, reviews: [[5, 73, Handles clay, "Heavy, in a good way."]]}
splitting-hatchet:
  {title: Kindling Hatchet, brand: Hollow Oak, seller: hollow-oak, category: Garden > Tools, icon: axe, tags: [handmade, firewood], keywords: [топор, топорик, axe],
   description: "A hand-forged head on a hickory handle, with a leather sheath.", attributes: {Weight: 720 g, Length: 36 cm}, price: 84.00, cost: 55.00, stock: 6}
watering-can:
  {title: Galvanized Watering Can, brand: Loam & Leaf, category: Garden > Watering, icon: droplet, tags: [gift], keywords: [лейка садовая],
   description: "Balanced when full, with a removable brass rose for a gentle shower.", options: {Size: [5 L, 9 L]}, price: [29.00, 38.00], cost: [12.00, 16.00], stock: [19, 13], reviews: [[4, 57, Handsome, "Pours well. The big one is heavy when full."]]}
garden-hose:
  {title: No-Kink Garden Hose, brand: Loam & Leaf, category: Garden > Watering, icon: waves, keywords: [шланг садовый для полива],
   description: "Stays flexible in the cold, with brass fittings and a spray nozzle.", options: {Length: [15 m, 30 m]}, price: [36.00, 58.00], cost: [15.00, 25.00], stock: [21, 12], reviews: [[2, 35, It does kink, "Less than my old one, but the name oversells it."], [4, 102, Solid fittings, "No drips at the tap."]]}
drip-irrigation-kit:
  {title: Drip Irrigation Kit with Timer, brand: Loam & Leaf, category: Garden > Watering, icon: timer, tags: [balcony], keywords: [капельный полив, автополив],
   description: "Waters up to 20 pots while you are away. It needs an outdoor tap and two AA batteries, not included.", price: 62.00, cost: 28.00, stock: 0}
raised-bed:
  {title: Cedar Raised Garden Bed, brand: Hollow Oak, seller: hollow-oak, category: Garden > Planters, icon: fence, tags: [vegetables, handmade], keywords: [грядка высокая, planter],
   description: "Untreated cedar boards that slot together without tools.", attributes: {Height: 30 cm}, options: {Size: [120 x 60 cm, 120 x 120 cm]}, price: [95.00, 135.00], cost: [58.00, 84.00], stock: [7, 0], backorder: true}
terracotta-pot:
  {title: Terracotta Plant Pot, brand: Juniper Clay, seller: juniper-clay, category: Garden > Planters, icon: flower-2, tags: [handmade, balcony], keywords: [горшок цветочный, кашпо],
   description: "Thrown by hand and fired to resist frost. A saucer is included.", options: {Size: [15 cm, 22 cm, 30 cm]}, price: [14.00, 24.00, 42.00], cost: [7.50, 13.00, 24.00], stock: [32, 18, 5], reviews: [[5, 20, Well packed, "Each is a little different, and all arrived whole."]]}
herb-seeds:
  {title: Kitchen Herb Seed Collection, brand: Loam & Leaf, category: Garden > Seeds, icon: sprout, tags: [gift, balcony, beginner], keywords: [семена трав, зелень],
   description: "Basil, parsley, chives, thyme, dill and cilantro, with a sowing guide. All will grow on a sunny windowsill.", price: 13.00, cost: 3.50, stock: 110, reviews: [[4, 49, Five of six, "All came up but the thyme."]]}
wildflower-seeds:
  {title: Wildflower Meadow Seeds, brand: Loam & Leaf, category: Garden > Seeds, icon: flower, tags: [bees, beginner], keywords: [семена цветов],
   description: "Twenty annuals and perennials for bees and butterflies. Sow in spring or early autumn.", attributes: {Covers: 10 m²}, price: 8.00, cost: 2.00, stock: 140}
bird-feeder:
  {title: Squirrel-Proof Bird Feeder, brand: Loam & Leaf, category: Garden > Wildlife, icon: bird, tags: [gift, birdwatching], keywords: [кормушка для птиц],
   description: "The ports close under a squirrel's weight. It comes apart for cleaning.", attributes: {Capacity: 1.2 L}, price: 42.00, cost: 18.00, stock: 22, reviews: [[5, 16, Squirrels gave up, "It took them a week to admit defeat."]]}
solar-string-lights:
  {title: Solar String Lights, brand: Lumen Lane, category: Garden > Lighting, icon: lightbulb, tags: [balcony, gift], keywords: [гирлянда садовая на солнечной батарее],
   description: "Twenty warm, shatterproof bulbs that come on at dusk.", attributes: {Length: 10 m, Runtime: Up to 8 h}, price: 27.00, compare_at: 36.00, cost: 12.00, stock: 34, reviews: [[3, 13, Dim in winter, "Lovely in summer, two hours at best in December."], [5, 150, Magic, "The patio is a different place."]]}
fire-pit:
  {title: Steel Fire Pit, brand: Kettlewick, category: Garden > Patio, icon: flame-kindling, tags: [barbecue], keywords: [костровая чаша, мангал, grill],
   description: "A low-smoke, double-walled bowl with a cooking grate. Stand it on stone or bare ground.", attributes: {Diameter: 50 cm, Weight: 9 kg}, price: 199.00, cost: 104.00, stock: 4}

wool-blanket:
  {title: Herringbone Wool Blanket, brand: Hearthside, category: Home > Textiles, icon: bed-double, tags: [gift, warm, picnic], keywords: [плед шерстяной, одеяло, throw],
   description: "A heavy lambswool throw for the sofa or the campfire.", attributes: {Dimensions: 140 x 185 cm, Material: Lambswool}, options: {Color: [Grey, Rust, Green]}, price: 89.00, cost: 40.00, stock: [15, 1, 9],
   reviews: [[5, 10, Family favorite, "We bought a second to stop the arguments."], [4, 68, Sheds at first, "It settled after a couple of weeks."]]}
linen-apron:
  {title: Cross-Back Linen Apron, brand: Hearthside, category: Home > Textiles, icon: chef-hat, tags: [gift, cooking], keywords: [фартук льняной],
   description: "No ties and two deep pockets, for the kitchen or the potting shed.", options: {Color: [Sand, Navy]}, price: 38.00, cost: 14.00, stock: [20, 16]}
cast-iron-skillet:
  {title: Cast Iron Skillet, brand: Kettlewick, category: Home > Kitchen, icon: cooking-pot, tags: [gift, cooking], keywords: [сковорода чугунная, frying pan],
   description: "Seasoned and ready for gas, induction, the oven or a campfire. Wash it by hand.", options: {Size: [20 cm, 26 cm, 30 cm]}, price: [24.00, 34.00, 45.00], cost: [9.00, 13.50, 18.00], stock: [18, 29, 11],
   reviews: [[5, 31, The only pan I use, "It gets better every month."], [3, 115, Heavy, "The large one takes two hands."]]}
pour-over-set:
  {title: Stoneware Pour-Over Coffee Set, brand: Juniper Clay, seller: juniper-clay, category: Home > Kitchen, icon: coffee, tags: [gift, handmade], keywords: [набор для кофе, кофейник],
   description: "A dripper and a 600 ml jug in a speckled glaze. Dishwasher safe; takes size 02 paper filters.", price: 56.00, cost: 33.00, stock: 8, reviews: [[5, 26, A daily pleasure, "Pours without a drip."]]}
cutting-board:
  {title: End-Grain Cutting Board, brand: Hollow Oak, seller: hollow-oak, category: Home > Kitchen, icon: utensils, tags: [gift, handmade, cooking], keywords: [доска разделочная, chopping board],
   description: "Maple blocks that are gentle on knives. Oil it monthly and keep it out of the dishwasher.", attributes: {Dimensions: 40 x 30 cm}, price: 74.00, cost: 46.00, stock: 10}
beeswax-candles:
  {title: Beeswax Pillar Candles, brand: Hearthside, category: Home > Decor, icon: flame, tags: [gift], keywords: [свечи восковые],
   description: "A pair of unscented candles with cotton wicks.", attributes: {Burn time: 35 h each}, price: 19.00, cost: 7.00}
coir-doormat:
  {title: Coir Doormat, brand: Hearthside, category: Home > Decor, icon: door-open, keywords: [коврик придверный],
   description: "Stiff coconut fiber that takes the mud off boots. Best under a porch.", attributes: {Dimensions: 75 x 45 cm}, price: 26.00, cost: 9.50, stock: 37}
pizza-oven:
  {title: Portable Pizza Oven, status: draft, brand: Kettlewick, category: Garden > Patio, icon: pizza, keywords: [печь для пиццы],
   description: "A wood-fired oven for 30 cm pizzas, planned for spring.", price: 329.00, cost: 190.00, stock: 0}
