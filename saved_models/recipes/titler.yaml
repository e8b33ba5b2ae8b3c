# The last of the ready-made titler's three runs. ../README.md has the commands.
variant: ready-made-titler
task: titles
preset: cpu
stages: [keep_detector, train_captioner]
concepts:
  measure_priors: true
captioner:
  name: hinted
  min_word_count: 8
  train: {learning_rate: 2.0e-3, learning_rate_decay: 0.3, batch_size: 128, max_epochs: 2, patience: 2}
augmentation:
  source: corpus
  threshold: 0.0
  count: 60000
  max_ratio: 0.35
highlight:
  fit_window: false
  pick_by: loss
scst:
  enabled: true
  oddity_weight: 0.03
  # The model cannot hear what anyone talks about.
  unwanted_words: [about, discussing, discusses, explaining, explains, describing, describes]
  # By itself, SCST learns to ignore the hints, and writes "talking on a weather".
  start_share: 0.5
  train: {learning_rate: 3.0e-4, learning_rate_decay: 0.8, max_epochs: 7, patience: 3}
grounding:
  min_ngram_count: 3
wording:
  avoid: [about, discussing, explaining, describing, a animal, a experiment, a news., talking on a]
  headline: subject
  low_confidence: 0.65
