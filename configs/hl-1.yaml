# The first round of hl: a detector from the labelled few, and a captioner on its windows.
#   vtg train --variant=hl-1
task: titles
stages: [detect_labels, pick_by_detector, train_captioner]
