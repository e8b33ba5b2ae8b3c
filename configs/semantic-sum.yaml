# A baseline: three of dense-caption's sentences, chosen by latent semantic analysis.
#   vtg train --variant=semantic-sum --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, fit_summary]
