# vanilla, which also learns the descriptions, as sentences that have no video.
#   vtg train --variant=desc-aug
task: titles
stages: [train_captioner]
augmentation:
  source: descriptions
