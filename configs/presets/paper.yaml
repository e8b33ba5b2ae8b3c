# The paper's sizes and schedules, for a GPU. They are the defaults of vtg_tf/training/config.py,
# so there is nothing to change here.
