import gzip
import os
import pickle
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.parsing.preprocessing import STOPWORDS

from vtg_tf.data.augmentation import retrieval
from vtg_tf.data.augmentation.corpus import MAX_LINE, Corpus
from vtg_tf.data.augmentation.retrieval import retrieve
from vtg_tf.data.augmentation.word_vectors import WordVectors
from vtg_tf.errors import InputError

RANDOM = np.random.default_rng(0)
WORDS = ["the", "of", "café", *(f"w{n}" for n in range(40))]
TABLE = RANDOM.normal(size=(len(WORDS), 6)).astype(np.float32)
VECTORS = WordVectors(WORDS, TABLE)


def sentences(count):
    return [" ".join(RANDOM.choice([*WORDS, "new"], RANDOM.integers(1, 6))) for _ in range(count)]


CORPUS, QUERIES = [*sentences(300), "the of", "new"], sentences(12)


def mean_vector(sentence):
    known = [word for word in sentence.split() if word in WORDS and word not in STOPWORDS]
    return np.mean([TABLE[WORDS.index(word)] for word in known], axis=0) if known else None


def test_retrieval_equals_a_plain_double_loop(monkeypatch):
    monkeypatch.setattr(retrieval, "_AT_ONCE", 5)
    expected = []
    for sentence in CORPUS:
        for query in QUERIES:
            a, b = mean_vector(sentence), mean_vector(query)
            if a is not None and b is not None and a @ b > 0.75 * np.sqrt((a @ a) * (b @ b)):
                expected.append(sentence)
                break
    found = retrieve(CORPUS, QUERIES, VECTORS, count=1000, seed=0)
    assert 20 < len(expected) < 280
    assert sorted(found.sentences) == sorted(set(expected))
    assert (found.read, found.passed) == (len(CORPUS), len(expected))


def test_the_sample_depends_on_the_seed_and_not_on_the_order(monkeypatch):
    monkeypatch.setattr(retrieval, "_AT_ONCE", 7)

    def sample(corpus=CORPUS, count=10, seed=0):
        return retrieve(corpus, QUERIES, VECTORS, count=count, seed=seed).sentences

    assert sample() == sample(CORPUS[::-1]) == sample(count=1000)[:10] != sample(seed=1)


def test_memory_does_not_grow_with_the_corpus():
    def peak(lines):
        tracemalloc.start()
        retrieve((f"w1 w2 n{n}" for n in range(lines)), ["w1 w2"], VECTORS, count=50, seed=0)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(25_000) < 1.3 * peak(5_000)


def keyed():
    vectors = KeyedVectors(TABLE.shape[1])
    vectors.add_vectors(WORDS, TABLE)
    return vectors


def save_model(path, **options):
    model = Word2Vec([WORDS], vector_size=TABLE.shape[1], min_count=1, workers=1)
    model.wv[WORDS] = TABLE
    model.save(path, **options)


WRITERS = {
    "text.txt": lambda path: keyed().save_word2vec_format(path),
    "binary.bin": lambda path: keyed().save_word2vec_format(path, binary=True),
    "binary.bin.gz": lambda path: keyed().save_word2vec_format(path, binary=True),
    "glove: 6d.txt": lambda path: keyed().save_word2vec_format(path, write_header=False),
    "own.kv": lambda path: keyed().save(path),
    "large.kv": lambda path: keyed().save(path, sep_limit=1),
    "own.model": save_model,
    "large.model": lambda path: save_model(path, sep_limit=1),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_vectors(tmp_path, name):
    WRITERS[name](str(tmp_path / name))
    found = WordVectors.load(tmp_path / name).sentences(CORPUS)
    np.testing.assert_allclose(found, VECTORS.sentences(CORPUS), atol=1e-6)


def test_published_files_open(shared_data):
    for name in ("glove.6B.50d.head.txt", "word2vec_toy.bin"):
        vectors = WordVectors.load(shared_data / "formats" / name)
        assert np.linalg.norm(vectors.sentences(["people said new year"])) == pytest.approx(1)


def test_a_pickle_runs_nothing(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "vectors.kv").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(InputError, match=r"vectors\.kv: not whole"):
        WordVectors.load(tmp_path / "vectors.kv")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "content",
    [b"", b"a dog runs\n", b"3 2\na 1 2\n", b"a 1 2 3\nb 1 2\n", b"a 1 nan\n", b"\x80\x04"],
)
def test_other_files_are_refused_by_name(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"vectors\.txt: not whole"):
        WordVectors.load(tmp_path / "vectors.txt")


def test_trained_vectors_follow_from_the_seed():
    first, again, other = (WordVectors.train(CORPUS, seed=seed) for seed in (1, 1, 2))
    assert (first.sentences(QUERIES) == again.sentences(QUERIES)).all()
    assert (first.sentences(QUERIES) != other.sentences(QUERIES)).any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_corpus_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "s.txt").write_bytes(newline.join(["un café", " ", "a\tdog "]).encode(encoding))
    assert list(Corpus([tmp_path / "s.txt"])) == ["un café", "a dog"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "holds no sentence"),
        (gzip.compress(b"a dog", mtime=0), "not text"),
        (b"ok\n" + b"x" * (MAX_LINE + 1), "line 2: over"),
    ],
    ids=["blank", "binary", "long"],
)
def test_a_file_that_is_no_corpus_is_refused(tmp_path, content, cause):
    (tmp_path / "s.txt").write_bytes(content)
    with pytest.raises(InputError, match=rf"s\.txt.*{cause}"):
        list(Corpus([tmp_path / "s.txt"]))
