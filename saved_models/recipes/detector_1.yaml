# The second run of the ready-made titler, version 1. Only the detector learns.
variant: ready-made-titler
task: titles
stages: [detect_labels, keep_captioner]
captioner:
  min_word_count: 6
  train: {learning_rate: 3.0e-3}  # Unused here. A user's --init_from takes a fifth of it.
  finetune: {learning_rate: 1.0e-3}
detector:
  train: {learning_rate: 3.0e-3, max_epochs: 3}
  finetune: {learning_rate: 1.0e-3}
highlight:
  fit_window: false
wording:
  as_sentence: true
  low_confidence: 0.55
  # MSR-VTT's captions hold slips such as "talking about a news", and SCST is drawn to them.
  avoid: [
    a animal, about a man., about a woman., about a person., a news., a makeup., a fireworks.,
    a food., a music., a hair., a water., a snow., a wood., a fashion., a science., a technology.,
    a politics., a congress., a sports., a wrestling., a cooking., a people., a black., a white.,
    a gymnastics., a tennis., a experiment, playing a beach, playing a field, playing a stage,
    playing a track, playing a trampoline, riding a river, with a river, with a beach, with a pool,
  ]
