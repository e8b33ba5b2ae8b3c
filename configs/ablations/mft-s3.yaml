# Table 2: the selector learns from the positives and as many negatives.
#   vtg train --variant=mft-s3 --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
selector:
  sequences: s3
