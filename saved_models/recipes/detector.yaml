# The second of the ready-made titler's three runs. Only the detector learns.
variant: ready-made-titler
task: titles
stages: [detect_labels, keep_captioner]
captioner:
  min_word_count: 6
  train: {learning_rate: 3.0e-3}
  finetune: {learning_rate: 1.0e-3}
detector:
  train: {learning_rate: 3.0e-3, max_epochs: 3}
  finetune: {learning_rate: 1.0e-3}
highlight:
  fit_window: false
  pick_by: loss
wording:
  as_sentence: true
