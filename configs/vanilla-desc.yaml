# vanilla, with each description as one more title of its video.
#   vtg train --variant=vanilla-desc
task: titles
stages: [train_captioner]
augmentation:
  source: paired_descriptions
