# A baseline: a sentence for every candidate. The captioner is mft's, not Krishna et al.'s.
#   vtg train --variant=dense-caption --reuse=MFT_RUN
task: paragraphs
stages: [train_localizer, train_captioner, self_critical, use_candidates]
