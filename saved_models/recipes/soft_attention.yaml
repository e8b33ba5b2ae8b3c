# The first of the ready-made titler's three runs. ../README.md has the commands.
variant: ready-made-titler
task: titles
preset: cpu
stages: [detect_labels, train_captioner]
captioner:
  embedding_size: 256
  hidden_size: 256
  dropout: 0.3
  feature_dropout: 0.5
  max_words: 16
  min_word_count: 6
  train: {learning_rate: 3.0e-3, learning_rate_decay: 0.62, batch_size: 128, max_epochs: 5, patience: 2}
detector:
  hidden_size: 32
  feature_dropout: 0.75
  train: {max_epochs: 5, patience: 2}
highlight:
  window_seconds: 20.0
  fit_window: false
  pick_by: loss
scst:
  enabled: true
  oddity_weight: 0.04
  train: {learning_rate: 3.0e-4, learning_rate_decay: 0.8, max_epochs: 7, patience: 3}
decoding:
  block_ngrams: 2
  block_bad_endings: true
wording:
  as_sentence: true
