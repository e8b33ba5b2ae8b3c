# Move Forward and Tell (Xiong et al. 2018): propose events, train the caption network by cross-
# entropy and then SCST, and train the selector beside it.
#   vtg train --variant=mft
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, train_selector]
