# Soft attention, at the size that Zeng et al. use.
captioner:
  name: sa
  embedding_size: 1024
  hidden_size: 1024
  attention_size: 1024
