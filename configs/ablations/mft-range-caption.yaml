# Table 3: the selector is fed only these inputs, and neither confidence nor overlaps.
#   vtg train --variant=mft-range-caption --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
selector:
  inputs: [range, caption]
  use_confidence: false
  use_overlaps: false
