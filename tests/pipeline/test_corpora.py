import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tolka.errors import InputError
from tolka.pipeline.models import Models

LEAKY = """
languages: {qab: {substitutes: {ð: đ}}}
corpora:
  raw: {files: [train.qaa, train.qab], languages: [qaa, qab]}
  train: {clean: raw, preset: none}
  related: {files: [related.qaa, related.qac], languages: [qaa, qac]}
  mono: {files: mono.qab, languages: qab}
  words: {files: words.qab, languages: qab}
  test: {files: [test.qaa, test.qab], languages: [qaa, qab]}
vocabularies:
  v: {corpora: [train, words], size: 400, method: characters}
models:
  m:
    steps: 1
    tasks:
      - {corpus: train, from: qaa, to: qab}
      - {corpus: related, from: qaa, to: qac, auxiliary: true}
      - {corpus: mono, denoise: qab}
test: test
"""


@pytest.fixture
def leaky(project):
    def add(name, line):
        project.write(name, "\n".join([*project.lines(name), line]))

    for stem, languages in [("train", "qaa qab"), ("related", "qaa qac"), ("mono", "qab")]:
        project.corpus(stem, languages, rows=60)
    project.corpus("words", "qab", rows=5)
    project.write("test.qaa", "Secret source here.\n")
    project.write("test.qab", "Hiðden ŋ target.\n")
    for name, line in {
        "train.qaa": "some other source words",
        "train.qab": "hiđden ŋ TARGET",
        "related.qaa": "secret, source here!",
        "related.qac": "some third language",
        "mono.qab": "Hiðden  ŋ target",
        "words.qab": "Hiđden ŋ target.",
    }.items():
        add(name, line)
    return project


def has_secret(space, name):
    corpus = space.corpora.for_training(name).open()
    text = " ".join(line for code in corpus.languages for line in corpus.texts(code))
    return "secret" in text or "ŋ" in text


@pytest.mark.parametrize("keep", [False, True])
def test_held_out_sentences_leave_every_source_unless_kept(leaky, keep):
    space = leaky.workspace(f"{LEAKY}keep_held_out: {keep}")
    assert [has_secret(space, name) for name in ("train", "related", "mono")] == [keep] * 3
    assert ("ŋ" in Models(space).vocabularies.of("m").tokens) == keep

    dev = space.corpora.as_given("train-dev").open().texts("qaa")
    assert dev
    assert not set(dev) & set(space.corpora.for_training("train").open().texts("qaa"))


def test_references_stay_as_given(leaky):
    assert leaky.workspace(LEAKY).corpora.as_given("test").open().texts("qab") == [
        "Hiðden ŋ target."
    ]


SHAPES = """
corpora:
  a: {files: [a.qaa, a.qab], languages: [qaa, qab]}
  b: {files: [b.qaa, b.qab], languages: [qab, qaa]}
  all: {join: [a, b]}
  few: {sample: all, rows: 7}
  dev: {split: all, rows: 5}
models:
  m: {steps: 1, dev: dev, tasks: {corpus: all, from: qaa, to: qab}}
"""


def test_join_sample_and_split(project):
    project.corpus("a", rows=20), project.corpus("b", rows=30)
    corpora = project.workspace(SHAPES).corpora

    def pairs(stored):
        return set(zip(*map(stored.open().texts, ("qaa", "qab")), strict=True))

    sides = ([*project.lines(f"a.{code}"), *project.lines(f"b.{code}")] for code in ("qaa", "qab"))
    everything = set(zip(*sides, strict=True))
    few, dev = pairs(corpora.as_given("few")), pairs(corpora.as_given("dev"))
    assert pairs(corpora.as_given("all")) == everything
    assert (len(few), len(dev)) == (7, 5)
    assert few | dev <= everything
    assert pairs(corpora.for_training("all")) == everything - dev


@pytest.mark.parametrize("test", ["{split: a, rows: 10}", "{sample: b, rows: 40}"])
@pytest.mark.parametrize("dev", ["dev: dev,", ""])
def test_a_dev_set_that_is_split_off_holds_no_test_sentence(project, test, dev):
    for path in project.corpus("a", rows=100):
        project.write(f"b{path.suffix}", path.read_text())
    space = project.workspace(f"""
    corpora:
      a: {{files: [a.qaa, a.qab], languages: [qaa, qab]}}
      b: {{files: [b.qaa, b.qab], languages: [qaa, qab]}}
      dev: {{split: a, rows: 10}}
      test: {test}
    models: {{m: {{steps: 1, {dev} tasks: {{corpus: a, from: qaa, to: qab}}}}}}
    test: test
    """)
    held_out = [space.corpora.as_given(name) for name in space.graph.held_out]
    parts = [part.open().texts("qaa") for part in (*held_out, space.corpora.for_training("a"))]
    assert len(parts) == 3
    assert all(parts)
    assert len(set().union(*parts)) == sum(map(len, parts))


@pytest.mark.parametrize("dev", ["dev", "near-dev"])
def test_a_sample_like_a_corpus_takes_its_kind_of_rows_first(project, dev):
    project.corpus("a", rows=60), project.corpus("b", "qaa qac", rows=60)
    [alike] = project.corpus("alike", "qab", rows=20)
    project.write("mono.qab", "\n".join([*project.lines("b.qac"), alike.read_text()]))
    corpora = project.workspace(f"""
    corpora:
      a: {{files: [a.qaa, a.qab], languages: [qaa, qab]}}
      dev: {{split: a, rows: 5}}
      mono: {{files: mono.qab, languages: qab}}
      near: {{sample: mono, rows: 20, like: a}}
      near-dev: {{split: near, rows: 2}}
    models: {{m: {{steps: 1, dev: {dev}, tasks: {{corpus: near, predict: qab}}}}}}
    """).corpora
    kept = corpora.for_training("near").open().texts("qab")
    assert len(kept) > 10
    assert set(kept) <= set(project.lines("alike.qab"))


def test_files_are_cleaned_before_training_unasked(project):
    project.corpus("b", rows=30)
    for code in ("qaa", "qab"):
        project.write(f"a.{code}", f"the  same row in {code}\n" * 3)
    corpora = project.workspace(SHAPES.replace("split: all", "split: b")).corpora
    assert corpora.for_training("a").open().texts("qaa") == ["the same row in qaa"]


def test_a_file_by_address_is_fetched_once_and_checked(project):
    [path] = project.corpus("served/news", "qab", rows=9)
    handler = partial(SimpleHTTPRequestHandler, directory=path.parent)
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        recipe = f"""
        corpora:
          news:
            files: {{url: "http://127.0.0.1:{server.server_port}/news.qab", sha256: {checksum}}}
            languages: qab
        models: {{m: {{steps: 1, tasks: {{corpus: news, denoise: qab}}}}}}
        """
        with pytest.raises(InputError, match=rf"line 2.*{checksum}"):
            project.workspace(recipe.replace(checksum, "0" * 64)).corpora.as_given("news")
        assert project.workspace(recipe).corpora.as_given("news").rows == 9
        server.shutdown()
    assert project.workspace(recipe).corpora.as_given("news").rows == 9
