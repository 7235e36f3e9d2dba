format: 1
id: café
prompt: A door in the sea.
stages:
- srl
- coref
cast: |-
  Mira (she)
  Tomas (he)
levels:
  srl: |-
    opened | ent0 | salt barrel
    carried | ent0 | brass key
    is | it | late; said | ent1
    buried | ent1 | torn map
  coref: |-
    ent0 opened the salt barrel in the harbour. ent0 carried the brass key.

    “It’s late,” said ent1. ent1 buried the torn map in the chapel.
mentions:
- entity: ent0
  text: Mira
- entity: ent0
  text: She
- entity: ent1
  text: Tomas
- entity: ent1
  text: He
story: |-
  Mira opened the salt barrel in the harbour. She carried the brass key.

  “It’s late,” said Tomas. He buried the torn map in the chapel.
checksums:
  srl: c1a1ca406
  coref: c2f9a2018
---
format: 1
id: long
prompt: Tale 0 of the sea.
stages:
- keyword
- fist
levels:
  keyword: |-
    bram carried; torn map; harbour; tomas opened; tower; market; mira followed; mira carried; old ledger; ada carried
  fist: |-
    torn map; tomas opened; mira followed
    tomas opened; old ledger; mira carried
mentions: []
story: |-
  Bram carried the torn map in the harbour. Tomas opened the torn map in the tower. Bram carried the torn map in the market. Mira followed the torn map in the chapel. Bram carried the torn map in the harbour. Tomas opened the torn map in the tower. Bram carried the torn map in the market. Mira followed the torn map in the chapel. Bram carried the torn map in the harbour. Tomas opened the torn map in the tower. Bram carried the torn map in the market. Mira followed the torn map in the chapel.

  Mira carried the old ledger in the market. Ada carried the old ledger in the market. Tomas opened the old ledger in the chapel. Bram carried the old ledger in the chapel. Mira carried the old ledger in the market. Ada carried the old ledger in the market. Tomas opened the old ledger in the chapel. Bram carried the old ledger in the chapel. Mira carried the old ledger in the market. Ada carried the old ledger in the market. Tomas opened the old ledger in the chapel. Bram carried the old ledger in the chapel.
breaks:
- 496
cut: true
checksums:
  keyword: c7da22fcb
  fist: cb60f2206
---
format: 1
id: draft
prompt: A tale.
stages:
- fist
levels:
  fist: |-
    torn map
    silver bell
    ...
mentions: []
kept_paragraphs:
- |-
  Mira opened the torn map.
seed: 7
checksums:
  fist: c5d877f41
note: the user's own key
---
format: 1
id: frames
prompt: A door in the sea.
stages:
- srl
levels:
  srl: |-
    opened | Mira | salt barrel
    carried | she | brass key
    is | it | late; said | Tomas
    buried | he | torn map
mentions: []
story: |-
  Mira opened the salt barrel in the harbour. She carried the brass key.

  “It’s late,” said Tomas. He buried the torn map in the chapel.
checksums:
  srl: c161a1656
