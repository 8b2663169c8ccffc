"""Files as people save them."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile

import pytest
from harness import DATA, answers, events

from parsers.splitting import find_logs, split_chunks
from parsers.text import decoding
from parsers.text.limits import Limits
from parsers.text.units import Unit
from rewriter.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TEXTS = {
    "kquery": (DATA / "semantics" / "update-order.kquery").read_text(),
    "smtlib": (DATA / "reports" / "klee-653-constant-index-reads.smt2").read_text() * 3,
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    **{
        name: lambda text, name=name: text.encode(name)
        for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
    },
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "two zstd frames": lambda text: zstd.compress(text[:99].encode()) + zstd.compress(text[99:].encode()),
    "pzstd": lambda text: b"P*M\x18\4\0\0\0size" + zstd.compress(text.encode()),
    "zstd of many chunks": lambda text: zstd.compress(text.replace("\n", " " * 5000 + "\n").encode()),
    "xz of utf-16": lambda text: lzma.compress(text.encode("utf-16")),
    "padded xz": lambda text: bytes(4).join(lzma.compress(part.encode()) for part in (text[:99], text[99:])),
    "two gzip streams": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
}


def outline(text):
    return [(answer.result, answer.model) for answer in answers(text)]


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("language", TEXTS)
def test_every_saved_form_gives_the_same_answers(language, form):
    text = TEXTS[language]
    assert outline(SAVED[form](text)) == outline(text) != []


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("language", TEXTS)
def test_where_chunks_end_makes_no_difference(language, size):
    data = TEXTS[language].encode()
    chunks = [part for at in range(0, len(data), size) for part in (data[at : at + size], decoding.WAITING)]
    cut = [event for event in split_chunks(iter(chunks), "q", Limits(), True) if isinstance(event, Unit)]
    assert [(u.line, u.recorded) for u in cut] == [(u.line, u.recorded) for u in events(data)]
    assert ["".join(s[0] for s in u.statements).replace("\n", "") for u in cut] == [
        "".join(s[0] for s in u.statements).replace("\n", "") for u in events(data)
    ]


@pytest.mark.parametrize(("kind", "compress"), [("gzip", gzip.compress), ("xz", lzma.compress)])
def test_a_stream_cut_short_keeps_its_whole_entries(kind, compress):
    text = TEXTS["kquery"]
    data = compress(text.encode())[:-150]
    found = outline(data)
    assert len(found) > 3 and found[:-1] == outline(text)[: len(found) - 1]
    assert events(data)[-1].cause == f"the {kind} data is cut short"


@pytest.mark.parametrize(("kind", "compress"), [("xz", lzma.compress), ("bzip2", bz2.compress)])
def test_a_damaged_second_stream_is_not_taken_for_the_end(kind, compress):
    stream = compress(b"(query [] true)\n")
    query, problem = events(stream + stream[:7] + b"\xff" + stream[8:])
    assert isinstance(query, Unit) and f"the {kind} data is damaged" in problem.cause


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"\x7fELF\x02\x01\x00\x00", "binary data"), (b"BZh91AY", "bzip2"), (b"KTEST\0\0\0\3", "KLEE test case"),
     (b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "zstd data is damaged"), (b"\x04\x22\x4d\x18", "lz4 data"),
     (b"\x1f\x8bnot gzip at all", "gzip data is damaged"), (b"hello there\n", "q:1:1: unexpected 'hello'"),
     (bytes(100), "binary data"), (b"\0asm\1\0\0\0", "binary data")],
)  # fmt: skip
def test_what_is_no_query_is_named(data, message):
    (problem,) = events(data)
    assert isinstance(problem, InputError) and message in str(problem)


@pytest.mark.parametrize("text", ["", "\n", "# only a comment", "; only a comment\n"])
def test_an_empty_file_has_no_queries(text):
    assert events(text) == []


def test_a_folder_gives_its_logs_once_each_or_else_its_test_cases(tmp_path):
    def found(*names):
        for name in names:
            (tmp_path / name).touch()
        return [path.removeprefix(f"{tmp_path}/") for path in find_logs(str(tmp_path))]

    assert found("info", "test000001.ktest") == []
    assert found("test000001.kquery", "test000001.smt2", "test000002.smt2") == [
        "test000001.kquery",
        "test000002.smt2",
    ]
    logs = found("solver-queries.smt2", "solver-queries.kquery.gz", "all-queries.pc")
    assert logs == ["solver-queries.kquery.gz", "all-queries.pc"]


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_tar_archive_is_called_one(mode):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        archive.add(__file__, "queries.kquery")
    assert [str(event) for event in events(data.getvalue())] == ["q: this is a tar archive; unpack it first"]


@pytest.mark.parametrize(
    "name", ["A.KQUERY", "a.Smt2.GZ", "solver-queries.kquery.zst", "a.pc.bz2", "a.pc.zip"]
)
def test_a_folder_passes_no_log_over_for_its_spelling(tmp_path, name):
    (tmp_path / name).touch()
    assert find_logs(str(tmp_path)) == [str(tmp_path / name)]


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress, zstd.compress])
def test_a_compressed_pipe_is_read_as_it_arrives(compress):
    def pipe():
        yield compress(b"(query [] true)\n")
        yield decoding.WAITING
        yield decoding.IDLE
        pytest.fail("it waited for more")

    assert any(isinstance(event, Unit) for event in split_chunks(pipe(), "q", Limits()))
