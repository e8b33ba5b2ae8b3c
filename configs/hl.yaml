# The highlight-sensitive titler (Zeng et al. 2016, section 4.2). After hl-1, each round picks the
# windows again by equation 4 and fine-tunes both networks, until validation stops improving.
#   vtg train --variant=hl
task: titles
stages: [detect_labels, pick_by_detector, train_captioner, refine]
