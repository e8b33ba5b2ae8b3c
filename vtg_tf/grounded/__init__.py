"""What the ready-made models add to the two papers: concepts, and words that are held to them.

`text` finds concepts in sentences, `networks` scores them in frames, `export` writes titles
and tags in the SavedModel, and `training` extends the papers' two tasks. The papers' code names
this package in three ways only:

- the tasks' configs hold the sections of `grounded.config`;
- `training.trained.task_of` picks a grounded task for a config that needs one;
- `vtg_tf.models` lists the four networks, so that importing it opens any `.keras` file.
"""
