# The upper bound: mft's caption network on the true events. It needs them, so it has no export.
#   vtg train --variant=gt-event --reuse=MFT_RUN
task: paragraphs
stages: [train_captioner, self_critical, use_true_events]
