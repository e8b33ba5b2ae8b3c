# Highlight-sensitive with no highlight labels: vanilla picks the windows by equation 4, and the
# detector and a second captioner learn from those.
#   vtg train --variant=hl-0 --reuse=VANILLA_RUN
task: titles
stages: [train_captioner, pick_by_captioner, detect_windows, train_captioner]
highlight:
  use_labels: false
