# Smaller networks and shorter schedules than --preset=cpu, for the stand-in ActivityNet data.
localizer:
  hidden_size: 32
  dropout: 0.1
  feature_dropout: 0.1
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.5, batch_size: 32, max_epochs: 2}
captioner:
  embedding_size: 96
  hidden_size: 96
  attention_size: 16
  subregions: 4
  dropout: 0.1
  feature_dropout: 0.1
  min_word_count: 12
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.7, batch_size: 32, max_epochs: 4}
scst:
  train: {learning_rate: 1.0e-3, batch_size: 40}
selector:
  hidden_size: 32
hierarchy:
  max_clips: 12
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.7, max_epochs: 4}
