# Table 2: the selector learns from complete sequences.
#   vtg train --variant=mft-s1 --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
selector:
  sequences: s1
  look_ahead: false  # The schemes are compared under equation 2.
