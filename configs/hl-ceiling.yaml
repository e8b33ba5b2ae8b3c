# What hl could reach with a perfect detector: a captioner that is trained and scored on the labelled
# highlights. It is a ceiling only where every video has one labelled. It has no export.
#   vtg train --variant=hl-ceiling
task: titles
stages: [pick_by_labels, train_captioner]
highlight:
  score_true_spans: true
