# The same models, smaller and with shorter schedules: minutes on two cores. Batches count videos.
drop_worse_scst: true
localizer:
  hidden_size: 48
  dropout: 0.3
  feature_dropout: 0.75
  train: {learning_rate: 4.0e-3, learning_rate_decay: 0.7, batch_size: 48, max_epochs: 4, patience: 2, min_epoch_steps: 80}
captioner:
  embedding_size: 160
  hidden_size: 160
  attention_size: 32
  dropout: 0.3
  feature_dropout: 0.3
  max_words: 20
  min_word_count: 5
  train: {learning_rate: 5.0e-3, learning_rate_decay: 0.7, batch_size: 32, max_epochs: 6, patience: 2, min_epoch_steps: 80}
scst:
  baseline: mean
  samples: 3
  temperature: 0.5
  train: {learning_rate: 7.0e-4, batch_size: 40, max_epochs: 1, min_epoch_steps: 80}
selector:
  hidden_size: 48
  feature_dropout: 0.3
  use_confidence: true
  use_overlaps: true
  sequences: s1
  redraw: true
  teacher_forcing: true
  look_ahead: true
  tune_threshold: true
  match_sentences: true
  optimizer: adam
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.5, batch_size: 64, max_epochs: 2, patience: 2, min_epoch_steps: 80}
decoding:
  block_ngrams: 3
hierarchy:
  hidden_size: 64
  max_clips: 24
  train: {learning_rate: 5.0e-3, learning_rate_decay: 0.8, batch_size: 32, max_epochs: 8, patience: 2, min_epoch_steps: 80}
