# The paper's sizes and schedules, for a GPU. They are the defaults in
# vtg_tf/training/titles/config.py, but for three whose defaults keep what older runs did.
captioner:
  finetune: {score_start: true}
detector:
  finetune: {score_start: true}
highlight:
  keep_better_detector: true
