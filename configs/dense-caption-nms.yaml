# A baseline: dense-caption, for the candidates that non-maximum suppression leaves.
#   vtg train --variant=dense-caption-nms --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, tune_nms]
