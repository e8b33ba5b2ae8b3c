# Table 2: the selector learns from candidates taken at intervals.
#   vtg train --variant=mft-s2 --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
selector:
  sequences: s2
