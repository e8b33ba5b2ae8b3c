# A baseline: a topic RNN over the whole video, with a learned stop, above a sentence RNN.
#   vtg train --variant=hierarchical-rnn
task: paragraphs
stages: [train_hierarchy]
hierarchy:
  guided: true
