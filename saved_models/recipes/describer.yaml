# The ready-made describer. ../paragraph/README.md has the commands.
variant: ready-made-describer
task: paragraphs
preset: cpu
stages: [find_scenes, train_captioner, train_selector, ground]
scenes:
  min_change: 0.3
  density: 1.2
captioner:
  hinted: true
  embedding_size: 160
  hidden_size: 192
  subregions: 2
  feature_dropout: 0.6
  max_words: 20
  min_word_count: 3
  train: {learning_rate: 4.0e-3, learning_rate_decay: 0.65, max_epochs: 3, patience: 3}
selector:
  inputs: [range, caption]  # Made-up frames would teach it nothing of real ones.
  teacher_forcing: false
  look_ahead: false
  tune_threshold: false
  train: {max_epochs: 1}
decoding:
  block_ngrams: 4
  block_bad_endings: true
wording:
  block_stutter: 2
  low_confidence: 0.65
