# The paper's sizes and schedules, for a GPU. They are the defaults in
# vtg_tf/training/paragraphs/config.py, but for two that keep what older runs did.
drop_worse_scst: true
selector:
  redraw: true
