# A small transformer decoder. It is not in Zeng et al.
captioner:
  name: transformer
  embedding_size: 512
  hidden_size: 512
