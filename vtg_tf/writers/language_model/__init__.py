"""A small language model that can also see, on this machine. By default it is SmolVLM2-500M.

Example:
    context = LanguageModel().read("", images=[frame])
    [[answer]] = context.ask([Question("What is happening?", "A", most_tokens=16)])
"""

from vtg_tf.writers.language_model.context import Answer, Context, Question
from vtg_tf.writers.language_model.model import DEFAULT, LanguageModel

__all__ = ["DEFAULT", "Answer", "Context", "LanguageModel", "Question"]
