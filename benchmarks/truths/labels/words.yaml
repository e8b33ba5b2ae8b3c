# Model-labelled word lists that the labels and the rules share. README.md explains them.

# `@name` in a label stands for any phrase of that set.
sets:
  bicycle: bicycle, bike, cycle, cyclist, bmx
  bowling: bowling, bowler, tenpin, ten pin
  burger: burger, hamburger, cheeseburger, patty
  car: car, automobile, suv, sedan, vehicle, supercar, coupe
  cartoon: cartoon, animation, animated
  child: child, kid, toddler
  clear: clear, clean, remove, scrape, brush, shovel, dig
  dog: dog, puppy, pup, doggie, canine, greyhound, retriever, terrier, labrador, collie, german shepherd, dalmatian
  gameplay: video game, videogame, gameplay, computer game, gaming
  grill: grill, barbecue, bbq
  gun: gun, rifle, pistol, handgun, weapon, gunpoint
  horse: horse, pony, foal, stallion, mare, equestrian, horseback
  kayak: kayak, canoe, paddle, row
  makeup: makeup, make up, eyeshadow, eye shadow, cosmetics
  motorbike: motorbike, motorcycle, motorcyclist, dirt bike, motocross
  phone: phone, smartphone, cellphone
  sausage: sausage, bratwurst, brat, banger
  shrimp: shrimp, prawn
  sing: sing, song, vocalist, duet, karaoke
  skateboard: skateboard, skate, skatepark, skate board
  soccer: soccer, football
  surf: surf, surfboard, ride+wave
  talk: talk, speak, chat, vlog, interview, discuss, discussion, conversation, explain

# True of every item of a source, but too broad to name its subject.
broad:
  youcook2: cook, recipe, kitchen, food, dish, meal, chef, cuisine, culinary

# A word inside one of these does not count by itself: a hot dog is no dog.
compounds: >-
  american football, chicken wire, corn dog, figure skate, fish tank, hot dog, ice cream, ice skate,
  inline skate, jet ski, paint ball, pool table, prairie dog, roller skate, speed skate,
  stir fry, table football, table tennis, talk show, water ski

# The first word of each group is the plain form.
irregular: >-
  blow blew blown, break broke broken, build built, catch caught, child children, dig dug,
  draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feed fed, fight fought,
  fly flew flown, foot feet, give gave given, hang hung, hold held, knife knives, leaf leaves,
  leap leapt, lie lying lay laying, make made, man men, ride rode ridden, run ran, shoot shot,
  sing sang sung, sit sat, sleep slept, slide slid, speak spoke spoken, stand stood, swim swam,
  swing swung, take took taken, teach taught, throw threw thrown, tooth teeth, wear wore worn,
  woman women, write wrote written

# Where one word of a group is true, all are.
alike: >-
  man guy male gentleman, woman lady female girl, child kid youngster young little,
  road street highway, sea ocean, forest woods woodland wooded, jump leap, rock rocky stone,
  snow snowy winter, grass grassy lawn field, sand sandy, sun sunny, tv television, couch sofa,
  cut chop slice dice mince, mix stir combine whisk toss, fry saute sear, pan skillet,
  movie film, music musical song, crowd audience spectator, speak talk chat discuss explain,
  shop store, run race, big large giant huge, small little tiny, gray grey, blond blonde

# Where the first word is true, so are the others.
implies: >-
  boy child kid man, girl child kid, baby child, toddler child kid, dog animal pet, horse animal,
  cat animal pet, bird animal, car vehicle drive, truck vehicle, bike ride, bicycle ride,
  sing music song perform, guitar music instrument, piano music instrument, band music concert live,
  dance perform, lake water, river water, pool water, ocean water, beach sand shore,
  soccer sport ball match, football sport ball match, basketball sport ball, baseball sport ball,
  cook food kitchen recipe dish meal, news report broadcast

# These claim nothing that could be false.
neutral: >-
  a about above across action activity adventure after again against all along amazing an and
  another any are around art as at away back background basics be beautiful been before behind being
  beside best between both but by camera can caption classic clip close closeup come could day
  delicious demo demonstrate demonstration different display do does doing down during each easy
  enjoy episode everyday few first footage for frame friend from front fun game get go going good
  got great group guide had happy has have he her here highlight him his homemade how i image in
  inside into is it its just least let life like look made make many me moment more most move my near
  new next nice no not of off on one onto or other our out outdoor outdoors outside over own part
  people perfect perform performance person photo picture play player practice prepare preparation
  put quick ready s scene screen see seen session set several she short shot show shown simple skill
  so some someone something step style take tasty technique than that the their them then there these
  they thing this those through time tip title to together tutorial under up us use various very
  video view was watch way we were what when where which while who why will with work you your

# These are claims, though made of neutral words.
claims: video game

# These claim nothing about a cooking video.
neutral_in:
  youcook2: >-
    add bowl board counter cut fresh hand heat home hot ingredient knife man mix mixture pan place
    plate pot pour serve spoon stove table woman
