# What validation chose on Charades-STA, over --preset=cpu. docs/paragraphs.md has the commands.
decoding:
  block_ngrams: 3
selector:
  feature_dropout: 0.9
  teacher_forcing: true
