# S2VT, at the size that Zeng et al. use.
captioner:
  name: s2vt
  embedding_size: 500
  hidden_size: 1000
