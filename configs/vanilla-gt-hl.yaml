# vanilla's weights, scored on the labelled highlights. It needs them, so it has no export.
#   vtg train --variant=vanilla-gt-hl --reuse=VANILLA_RUN
task: titles
stages: [train_captioner]
highlight:
  score_true_spans: true
