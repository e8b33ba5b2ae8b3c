# The first paper's full method: the trained web-aug, fine-tuned as in hl.
#   vtg train --variant=hl-web-aug --sentences=FILE --reuse=WEB_AUG_RUN
task: titles
stages: [train_captioner, detect_labels, pick_by_detector, finetune_captioner, refine]
augmentation:
  source: corpus
