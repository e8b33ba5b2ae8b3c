# Tiny models for the drawn demo videos. This is the default when there is no --data.
demo_videos: 300
lsa_topics: 12
drop_worse_scst: true
localizer:
  hidden_size: 24
  dropout: 0.1
  feature_dropout: 0.1
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.85, batch_size: 16, max_epochs: 3, patience: 2, min_epoch_steps: 50}
captioner:
  embedding_size: 48
  hidden_size: 48
  attention_size: 16
  dropout: 0.2
  feature_dropout: 0.1
  max_words: 8
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.85, batch_size: 16, max_epochs: 4, patience: 2, min_epoch_steps: 50}
scst:
  train: {learning_rate: 3.0e-4, batch_size: 16, max_epochs: 2, patience: 2, min_epoch_steps: 30}
selector:
  hidden_size: 24
  use_confidence: true
  redraw: true
  tune_threshold: true
  match_sentences: true
  optimizer: adam
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.7, batch_size: 32, max_epochs: 3, patience: 2, min_epoch_steps: 50}
hierarchy:
  hidden_size: 32
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.9, batch_size: 16, max_epochs: 12, patience: 4, min_epoch_steps: 80}
