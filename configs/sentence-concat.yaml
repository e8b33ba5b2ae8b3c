# A baseline: mft's caption network on four equal parts of the video.
#   vtg train --variant=sentence-concat --reuse=MFT_RUN
task: paragraphs
stages: [train_captioner, self_critical, use_equal_parts]
