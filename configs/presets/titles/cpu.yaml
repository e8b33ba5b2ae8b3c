# The same models, smaller and with shorter schedules: minutes on two cores.
captioner:
  embedding_size: 192
  hidden_size: 192
  attention_size: 64
  feature_dropout: 0.3
  max_clips: 15
  max_words: 20
  min_word_count: 3
  train: {learning_rate: 3.0e-3, learning_rate_decay: 0.85, batch_size: 64, max_epochs: 20, patience: 3, min_epoch_steps: 50}
  finetune: {learning_rate: 1.0e-3, learning_rate_decay: 0.7, batch_size: 64, max_epochs: 5, patience: 2, min_epoch_steps: 50, score_start: true}
detector:
  hidden_size: 64
  feature_dropout: 0.6
  train: {learning_rate: 3.0e-3, learning_rate_decay: 0.85, batch_size: 32, max_epochs: 15, patience: 3, min_epoch_steps: 30}
  finetune: {learning_rate: 1.0e-3, learning_rate_decay: 0.7, batch_size: 64, max_epochs: 4, patience: 2, min_epoch_steps: 30, score_start: true}
highlight:
  clip_seconds: 2.0
  window_seconds: 12.0
  fit_window: true
  pick_by: auto
  max_rounds: 3
  keep_labels: true
  keep_better_detector: true
augmentation:
  count: 5000
  max_ratio: 1.0
scst:
  baseline: mean
  samples: 4
  temperature: 0.7
  train: {learning_rate: 3.0e-4, learning_rate_decay: 0.7, batch_size: 32, max_epochs: 3, patience: 1, min_epoch_steps: 50}
decoding:
  method: beam
  beam_size: 3
