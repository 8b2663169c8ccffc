"""What a hunt reads and writes. None of this needs KLEE."""

import json
import os
import struct
from pathlib import Path

import pytest
from harness import run

from bench.hunt import ktest, page, sarif, sizes
from bench.hunt.folder import Folder, State, key
from bench.hunt.ktest import Object
from bench.hunt.samples import Samples
from memsight.explain import findings

POSIX = (
    Object("n_args", b"\1\0\0\0"),
    Object("arg00", b"-x\0"),
    Object("A_data", b"aaaa"),
    Object("A_data_stat", b"s" * 9),
    Object("stdin", b"iiii"),
    Object("stdin_stat", b"t" * 9),
)
DRIVER = (Object("head", b"hh"), Object("body", b"bbb"))
MARKUP = "<script>[a](1){0}"


def bug(line=7, function="parse", file="src/a b.c", message="out of bounds"):
    stack = [{"file": file, "line": line, "function": function}, {"file": "", "line": 0, "function": "main"}]
    place = {"file": file, "line": line, "function": function, "stack": stack}
    return {"kind": "ptr", "message": message, **place, "seconds": 1.0, "test": None, "input": None}


def test_a_seed_reads_back_and_no_part_of_it_does():
    data = ktest.as_seed(POSIX)
    assert ktest.parse(data) == POSIX
    for size in range(len(data)):
        with pytest.raises(ValueError):
            ktest.parse(data[:size])


def test_the_shim_gets_the_names_of_klees_arrays():
    word = struct.Struct("<I").pack
    arrays = b"x\0" + word(1) + b"a" + b"x_1\0" + word(2) + b"bc"
    assert ktest.for_shim([(Object("x", b"a"), Object("x", b"bc"))]) == word(len(arrays)) + arrays


def test_a_corpus_file_has_no_bookkeeping_and_is_a_sample_again():
    assert ktest.ordinary(POSIX, posix=True) == b"-x\0aaaaiiii"
    seed, _ = ktest.from_ordinary(b"-y\0AAAAIIII", POSIX, posix=True)
    assert ktest.ordinary(seed, posix=True) == b"-y\0AAAAIIII" and seed[3] == POSIX[3]


def test_a_short_sample_goes_to_each_file_and_not_to_the_arguments():
    seed, _ = ktest.from_ordinary(b"abc", POSIX, posix=True)
    assert ktest.ordinary(seed, posix=True) == b"-x\0abc\0abc\0"


def test_samples_are_cut_padded_or_left_out_and_it_is_said(tmp_path):
    files = {"long": b"1234567", "short": b"123", "copy": b"123", "bad.ktest": b"KTEST", ".state": b"x"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe")
    said = []
    samples = Samples(tmp_path, set(), said.append)
    samples.look()
    seeds = samples.take(10, DRIVER, posix=False).values()
    assert sorted(ktest.ordinary(seed, False) for seed in seeds) == [b"123\0\0", b"12345"]
    for words in ("long is cut from 7 to 5", "padded with zeros from 3 to 5", "bad.ktest is left out"):
        assert sum(words in line for line in said) == 1


def test_an_unusual_sample_goes_before_many_that_are_alike(tmp_path):
    for number in range(200):
        (tmp_path / f"{number:03}").write_bytes(b"same" + bytes([number]))
    (tmp_path / "zzz").write_bytes(b"other")
    samples = Samples(tmp_path, set(), print)
    samples.look()
    taken = [seed for _ in range(2) for seed in samples.take(4, DRIVER, False).values()]
    assert b"other" in [ktest.ordinary(seed, False) for seed in taken]


def test_each_variable_size_is_split_and_strings_stay():
    changed = sizes.split(
        "@hooks = global [2 x i8* (i64)*] [i8* (i64)* @malloc, i8* (i64)* @malloc]\n"
        '@text = constant [8 x i8] c" @malloc"\n'
        "  %1 = call noalias i8* @calloc(i64 noundef %a, i64 noundef %b), !dbg !3\n"
        "  %2 = call i8* @malloc(i64 16)\n"
        "  %3 = alloca i8, i64 %c, align 16\n"
        "  %4 = call i8* @xmalloc(i64 %d)\n"
        "declare noalias i8* @malloc(i64 noundef) #1\n"
    )
    calls = [line[-3:-1] for line in changed.splitlines() if "call void @__hunt_split" in line]
    assert calls == ["%a", "%b", "%c"]
    assert changed.count("@__hunt_malloc") == 3 and 'c" @malloc"' in changed


def test_a_rebuilt_programs_bug_moves_or_is_fixed(tmp_path):
    folder = Folder(tmp_path / "first", "build 1", posix=False)
    for number, each in enumerate([bug(7), bug(20, "print")]):
        assert folder.add_bug(each, ktest.as_seed((Object("in", bytes([number])),)), seconds=2)
    assert not folder.add_bug(bug(7), None, seconds=3)
    folder.close()
    folder = Folder(tmp_path / "first", "build 2", posix=False)
    assert len(folder.unchecked_tests()) == 2
    folder.add_bug(bug(9), ktest.as_seed((Object("in", b"\0"),)), seconds=50)
    assert [each["function"] for each in folder.mark_fixed()] == ["print"]
    assert [(each["line"], each["seconds"]) for each in folder.state.bugs] == [(9, 2)]
    folder.close()


def test_a_bug_whose_test_is_damaged_is_not_called_fixed(tmp_path):
    folder = Folder(tmp_path, "build 1", posix=False)
    folder.add_bug(bug(), ktest.as_seed(DRIVER), seconds=2)
    folder.close()
    (tmp_path / folder.state.bugs[0]["test"]).write_bytes(b"KTEST")
    folder = Folder(tmp_path, "build 2", posix=False)
    assert not folder.unchecked_tests() and not folder.mark_fixed() and len(folder.state.bugs) == 1
    folder.close()


def hostile_state():
    losses = [findings.loss("size", MARKUP, 3, 2), findings.loss("memory", "", 0, 9)]
    job = {"search": "default", "seeds": 0, "start": 0, "end": 2, "gained": 2, "progress": [(1, 2)]}
    return State(
        seconds=2,
        bugs=[bug(), bug(0, MARKUP, "", MARKUP), bug(4, "g", f"/{MARKUP}")],
        losses=losses,
        covered={10, 11},
        functions=[
            ("reached", "a.c", 1, 5, 10, 14),
            (MARKUP, "a.c", 9, 77, 20, 99),
            ("lib", "libc/x.c", 1, 9, 100, 108),
        ],
        jobs=[job | {"ending": MARKUP}],
    )


def test_the_page_keeps_names_as_text_and_lists_what_was_never_reached():
    html = page.render(hostile_state(), set(), {"Command": MARKUP}, [MARKUP])
    assert "<script" not in html and html.count("<svg") == 1
    unreached = html.partition("never reached")[2].partition("<h2>")[0]
    assert "<td>77</td>" in unreached and "reached<" not in unreached and "libc" not in unreached


def test_sarif_tells_new_bugs_from_known_ones():
    (result,) = json.loads(sarif.render(hostile_state(), {key(bug(line=99))}, True))["runs"]
    known, new, _ = result["results"]
    assert (known["baselineState"], new["baselineState"]) == ("unchanged", "new")
    assert known["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "src/a%20b.c"}
    assert new["message"]["text"] == r"<script>\[a\](1){{0}}"


def test_sarif_fits_its_schema():
    jsonschema = pytest.importorskip("jsonschema")
    path = os.environ.get("SARIF_SCHEMA") or pytest.skip("SARIF_SCHEMA does not name sarif-schema-2.1.0.json")
    for state in (State(), hostile_state()):
        log = json.loads(sarif.render(state, set(), True))
        jsonschema.validate(
            log, json.loads(Path(path).read_text()), format_checker=jsonschema.FormatChecker()
        )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--max-time=5s", "use --seconds"),
        ("--output-dir x", "use --out"),
        ("--seconds=nan", "--seconds must be"),
        ("--jobs=0", "--jobs must be"),
        ("--max-memory=lots", "--max-memory must be"),
        ("--max-memory=30 --jobs=4", "too little for 4 jobs"),
        ("--write-no-tests", "cannot be turned off"),
        ("--samples=absent", "absent is not a folder"),
        ("--samples=.", "never written to"),
        ("--samples=out/corpus --out=out", "never written to"),
        ("--baseline=p.bc", "not a hunt's findings.json"),
        ("--link-llvm-lib=absent.bc", "absent.bc: No such file"),
        ("--klee=./absent", "install KLEE"),
    ],
)
def test_bad_usage_is_named_and_makes_no_folder(tmp_path, options, complaint):
    (tmp_path / "p.bc").write_bytes(b"BC\xc0\xde")
    (tmp_path / "out" / "corpus").mkdir(parents=True)
    done = run("hunt", *options.split(), "p.bc", cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["corpus", "out", "p.bc"]
