"""The latent semantic space of semantic-sum, from gensim."""

import numpy as np

from vtg_tf.text.vocabulary import UNKNOWN


def lsa_word_vectors(tokens: np.ndarray, *, size: int, topics: int, seed: int) -> np.ndarray:
    """`[size, topics]`, such that a sentence's LSA vector is the sum of its words' rows.

    Args:
        tokens: `[sentences, length]`: the training sentences.
        size: The number of token ids.
        topics: The width of the space. What a small corpus cannot fill stays zero.
        seed: For the randomised SVD.
    """
    from gensim.models import LsiModel, TfidfModel  # It takes a second, and few runs need it.

    corpus = [
        list(zip(*np.unique(row[row > UNKNOWN], return_counts=True), strict=True)) for row in tokens
    ]
    tfidf = TfidfModel(corpus)
    words = {index: str(index) for index in range(size)}
    lsa = LsiModel(tfidf[corpus], num_topics=topics, id2word=words, random_seed=seed)
    directions = lsa.projection.u[:, :topics]
    idf = np.array([tfidf.idfs.get(index, 0.0) for index in range(size)])
    return np.pad(idf[:, None] * directions, [(0, 0), (0, topics - directions.shape[1])])
