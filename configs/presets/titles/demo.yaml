# Tiny models for the drawn demo videos. This is the default when there is no --data.
captioner:
  embedding_size: 64
  hidden_size: 64
  attention_size: 32
  dropout: 0.2
  feature_dropout: 0.1
  max_words: 8
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.85, batch_size: 32, max_epochs: 15, patience: 4, min_epoch_steps: 50}
  finetune: {learning_rate: 2.0e-3, learning_rate_decay: 0.85, batch_size: 32, max_epochs: 4, patience: 2, min_epoch_steps: 50, score_start: true}
detector:
  hidden_size: 32
  dropout: 0.2
  feature_dropout: 0.1
  train: {learning_rate: 1.0e-2, learning_rate_decay: 0.85, batch_size: 32, max_epochs: 8, patience: 2, min_epoch_steps: 30}
  finetune: {learning_rate: 3.0e-3, learning_rate_decay: 0.85, batch_size: 32, max_epochs: 3, patience: 2, min_epoch_steps: 30, score_start: true}
highlight:
  clip_seconds: 1.0
  window_seconds: 3.0
  fit_window: true
  max_rounds: 3
  keep_labels: true
  keep_better_detector: true
augmentation:
  count: 100
scst:
  train: {learning_rate: 3.0e-4, batch_size: 32, max_epochs: 2, patience: 1, min_epoch_steps: 30}
