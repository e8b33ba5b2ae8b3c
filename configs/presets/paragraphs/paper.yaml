# The paper's sizes and schedules, for a GPU. They are the defaults in
# vtg_tf/training/paragraphs/config.py, so there is nothing to change here.
