# Version 1 of the ready-made describer. ../paragraph/README.md has the commands.
variant: ready-made-describer
task: paragraphs
preset: cpu
stages: [train_localizer, train_captioner, train_selector]
localizer:
  max_candidates: 40
  train: {max_epochs: 2}
captioner:
  embedding_size: 256
  hidden_size: 256
  feature_dropout: 0.4
  max_words: 22
  min_word_count: 6
  train: {learning_rate: 4.0e-3, learning_rate_decay: 0.75, max_epochs: 7, patience: 7}
selector:
  tune_threshold: false  # On real videos, the paper's 0.3 tells more than the stand-ins' best.
  train: {max_epochs: 1}
decoding:
  block_ngrams: 4
  block_bad_endings: true
wording:
  block_stutter: 2
  low_confidence: 0.2
  part_seconds: 240.0  # Few of ActivityNet's videos are longer.
