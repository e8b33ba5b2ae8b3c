# The baseline: a captioner that sees the whole video.
#   vtg train --variant=vanilla
stages: [train_captioner]
