# Soft attention that is also given the video's likeliest concepts, and can copy their words.
# It needs SigLIP's features, and learns from the concepts' own sentences beside the titles.
captioner:
  name: hinted
  embedding_size: 1024
  hidden_size: 1024
  attention_size: 1024
augmentation:
  observation: concepts
wording:
  headline: caption
  as_sentence: true
