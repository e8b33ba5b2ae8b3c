# Over --preset=cpu, for Charades' few videos. docs/paragraphs.md has the commands.
selector:
  feature_dropout: 0.9
