# vanilla, which also learns the sentences of a corpus that resemble a training title
# (Zeng et al. 2016, section 4.3).
#   vtg train --variant=web-aug --sentences=FILE
task: titles
stages: [train_captioner]
augmentation:
  source: corpus
