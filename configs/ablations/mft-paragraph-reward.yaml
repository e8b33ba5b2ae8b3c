# SCST with the paragraph-level reward alone.
#   vtg train --variant=mft-paragraph-reward --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
scst:
  sentence_weight: 0
