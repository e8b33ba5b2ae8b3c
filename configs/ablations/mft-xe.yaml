# Table 2: cross-entropy only, with no SCST.
#   vtg train --variant=mft-xe --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, train_selector]
