# Table 3: the selector is fed only these inputs, and not the localiser's confidence.
#   vtg train --variant=mft-visual-caption --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
selector:
  inputs: [visual, caption]
  use_confidence: false
