# SCST with the sentence-level reward alone.
#   vtg train --variant=mft-sentence-reward --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
scst:
  paragraph_weight: 0
