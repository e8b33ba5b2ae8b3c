# The baseline: a captioner that sees the whole video.
#   vtg train --variant=vanilla
task: titles
stages: [train_captioner]
