# The selector's ceiling: mft with a perfect selector, which tells the candidate nearest to each true
# event. It needs the true events, so it has no export.
#   vtg train --variant=gt-selection --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, use_true_selection]
