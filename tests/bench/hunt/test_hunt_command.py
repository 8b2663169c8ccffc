"""`memsight hunt`, on the real KLEE."""

import json
import os
import resource
import signal
import subprocess
from contextlib import contextmanager

import pytest
from bitcode import compiled
from harness import MEMSIGHT, run
from serving import SEMIPRIME, is_alive, until

from bench.processes import descendants

OVERFLOW = """int main(void) {
  unsigned char in[2], table[200] = {0};
  klee_make_symbolic(in, sizeof in, "in");
  return in[0] == 7 && BUG ? table[in[1]] : 0;
}
"""
ENDLESS = """int main(void) {
  unsigned char in[64];
  klee_make_symbolic(in, sizeof in, "in");
  int sum = 0;
  for (int i = 0; i < 64; i++)
    if (in[i] > 100) sum++;
  return sum;
}
"""
# Only a sample gets past the product.
LOCKED = f"""#define PRODUCT ((unsigned long)key[0] * key[1])
#define GOAL {SEMIPRIME}ul
int main(void) {{
  unsigned key[2];
  unsigned char at, table[9] = {{0}};
  klee_make_symbolic(key, sizeof key, "key");
  klee_make_symbolic(&at, sizeof at, "at");
  BRANCH
  return table[at];
}}
"""
KEY = (3_367_900_313).to_bytes(4, "little") + (2_654_435_761).to_bytes(4, "little")


def hunt(folder, *words, **keywords):
    return run("hunt", "--jobs=1", "--out=out", *words, cwd=folder, **keywords)


def found(folder):
    return json.loads((folder / "out" / "findings.json").read_text())


def jobs(folder):
    return json.loads((folder / "out" / "hunt.json").read_text())["jobs"]


def corpus(folder):
    return {path.read_bytes() for path in folder.glob("out/corpus/[!.]*")}


def input_of(folder):
    (bug,) = found(folder)["bugs"]
    return (folder / "out" / bug["input"]).read_bytes()


@contextmanager
def started(folder, *words):
    command = [*MEMSIGHT, "hunt", "--jobs=1", "--out=out", *words]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_bug_is_found_known_after_an_edit_and_then_fixed(tmp_path):
    compiled(tmp_path, "p", f"#define BUG 1\n{OVERFLOW}")
    done = hunt(tmp_path, "p.bc")
    assert done.returncode == 1 and "no path is left" in done.stdout
    assert input_of(tmp_path)[0] == 7 and input_of(tmp_path)[1] >= 200
    assert input_of(tmp_path) not in corpus(tmp_path) and {len(each) for each in corpus(tmp_path)} == {2}
    assert "out of bound" in (tmp_path / "out" / "report.html").read_text()
    (tmp_path / "known.json").write_text(json.dumps(found(tmp_path)))

    compiled(tmp_path, "p", f"\n\n#define BUG 1\n{OVERFLOW}")
    assert hunt(tmp_path, "--baseline=known.json", "p.bc").returncode == 0
    assert [bug["line"] for bug in found(tmp_path)["bugs"]] == [8] and not found(tmp_path)["fixed"]

    compiled(tmp_path, "p", f"#define BUG in[1] < 200\n{OVERFLOW}")
    assert hunt(tmp_path, "p.bc").returncode == 0
    assert not found(tmp_path)["bugs"] and [bug["function"] for bug in found(tmp_path)["fixed"]] == ["main"]


@pytest.mark.parametrize(
    ("allocation", "size", "option"),
    [
        ("char *p = malloc(size)", 37, "--optimize"),
        ("char *p = calloc(size, 1)", 1000, "--optimize"),
        ("void *(*volatile get)(size_t) = malloc; char *p = get(size)", 999, "--search=dfs"),
        ("char p[size]", 255, "--stock-solver"),
    ],
)
def test_a_bug_at_one_size_is_found(tmp_path, allocation, size, option):
    text = f"""#include <stdlib.h>
    int main(void) {{
      unsigned short size;
      klee_make_symbolic(&size, sizeof size, "size");
      if (size < 37 || size > 1000) return 0;
      {allocation};
      ((volatile char *)p)[size - (size != {size})] = 1;
    }}"""
    compiled(tmp_path, "p", text)
    assert hunt(tmp_path, "--exit-on-bug", option, "p.bc").returncode == 1
    assert input_of(tmp_path) == size.to_bytes(2, "little")


@pytest.mark.parametrize(
    "branch", ["if (PRODUCT != GOAL) return 0;", "switch (PRODUCT) { default: return 0; case GOAL:; }"]
)
def test_a_sample_is_followed_past_a_branch_that_is_too_hard(tmp_path, branch):
    compiled(tmp_path, "p", LOCKED.replace("BRANCH", branch))
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples" / "key").write_bytes(KEY)
    done = hunt(tmp_path, "--exit-on-bug", "--samples=samples", "p.bc")
    assert done.returncode == 1 and "padded with zeros from 8 to 9 bytes" in done.stderr
    assert input_of(tmp_path)[:8] == KEY and os.listdir(tmp_path / "samples") == ["key"]


def test_samples_that_share_a_path_all_pass_a_branch_whose_other_side_is_too_hard(tmp_path):
    branches = "if (PRODUCT == GOAL) return 0; if ((unsigned long)(key[0] ^ 1) * key[1] != GOAL) return 0;"
    compiled(tmp_path, "p", LOCKED.replace("BRANCH", branches))
    (tmp_path / "samples").mkdir()
    twin = bytes([KEY[0] ^ 1]) + KEY[1:]
    for name, content in {"first": b"12345678", "second": twin, "third": b"87654321"}.items():
        (tmp_path / "samples" / name).write_bytes(content)
    assert hunt(tmp_path, "--exit-on-bug", "--samples=samples", "--seconds=20", "p.bc").returncode == 1
    assert input_of(tmp_path)[:8] == twin
    assert ("pinned", 9) in [(loss["kind"], loss["line"]) for loss in found(tmp_path)["losses"]]


def test_a_late_sample_is_taken_up_among_many(tmp_path):
    compiled(tmp_path, "p", LOCKED.replace("BRANCH", "if (PRODUCT != GOAL) return 0;"))
    (tmp_path / "samples").mkdir()
    with started(
        tmp_path, "--exit-on-bug", "--samples=samples", "--timeout=0.2", "--seconds=20", "p.bc"
    ) as process:
        until(lambda: (tmp_path / "out" / "findings.json").exists() and found(tmp_path)["losses"])
        for number in range(300):
            (tmp_path / "samples" / str(number)).write_bytes(number.to_bytes(9, "big"))
        (tmp_path / "samples" / "key").write_bytes(KEY + b"\0")
        assert process.wait(60) == 1
    assert input_of(tmp_path)[:8] == KEY


def test_standard_input_takes_a_sample_and_the_job_is_kept_apart(tmp_path):
    helper = compiled(tmp_path, "helper", "int is_magic(const char *in) { return in[0] == 'M'; }")
    text = """#include <stdlib.h>
    #include <unistd.h>
    #include <fcntl.h>
    int is_magic(const char *);
    int main(void) {
      char in[4];
      if (getenv("SECRET") || open("p.bc", O_RDONLY) >= 0) return 0;
      creat("litter", 0600);
      if (read(0, in, 4) == 4 && is_magic(in)) abort();
    }"""
    compiled(tmp_path, "p", text)
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples" / "text").write_text("too long")
    options = ["--libc=uclibc", "--posix-runtime", "--link-llvm-lib", helper.name, "--samples=samples"]
    done = hunt(
        tmp_path, "--exit-on-bug", *options, "p.bc", "--sym-stdin", "4", env=os.environ | {"SECRET": "1"}
    )
    if "uclibc" in done.stderr and done.returncode == 2:
        pytest.skip("this KLEE has no uclibc")
    assert done.returncode == 1 and "cut from 8 to 4 bytes" in done.stderr
    assert input_of(tmp_path)[:1] == b"M" and len(input_of(tmp_path)) == 4
    assert not list(tmp_path.rglob("litter"))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_signal_leaves_no_process_and_loses_nothing(tmp_path, number, status):
    compiled(tmp_path, "p", ENDLESS)
    with started(tmp_path, "--search=dfs", "p.bc") as process:
        until(lambda: corpus(tmp_path))
        second = hunt(tmp_path, "p.bc")
        assert second.returncode == 2 and "another `memsight hunt`" in second.stderr
        processes = until(lambda: descendants(process.pid))
        process.send_signal(number)
        assert process.wait(20) == status
    until(lambda: not any(is_alive(each.pid) for each in processes))
    before = corpus(tmp_path)
    assert hunt(tmp_path, "--seconds=3", "p.bc").returncode == 0
    assert before <= corpus(tmp_path) and jobs(tmp_path)[-1]["seeds"]
    assert not (tmp_path / "out" / "running").exists()


def test_a_stalled_job_is_replaced_by_another_search_that_starts_from_its_tests(tmp_path):
    compiled(tmp_path, "p", ENDLESS)
    with started(tmp_path, "--max-memory=400", "p.bc"):
        first, second = until(lambda: corpus(tmp_path) and jobs(tmp_path)[1:] and jobs(tmp_path)[:2], 40)
    assert first["ending"] == "stalled" and first["search"] != second["search"] and second["seeds"]


@pytest.mark.parametrize(
    ("text", "option", "complaint"),
    [
        (ENDLESS, "--no-such-option", "no-such-option"),
        ("void absent(void); int main(void) { absent(); }", "--search=dfs", "every path ended in a loss"),
        ("int other(void) { return 0; }", "--search=dfs", "'main' not found"),
    ],
    ids=["option", "external", "main"],
)
def test_the_status_is_2_if_nothing_was_explored(tmp_path, text, option, complaint):
    compiled(tmp_path, "p", text)
    done = hunt(tmp_path, option, "p.bc")
    assert done.returncode == 2 and complaint in done.stderr


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    compiled(tmp_path, "p", ENDLESS)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "findings.json").write_text("mine")
    done = hunt(tmp_path, "p.bc")
    assert done.returncode == 2 and "not a hunt's folder" in done.stderr
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    compiled(tmp_path, "p", ENDLESS)
    run("klee", "--version")  # It builds the shim, which is larger than the limit.
    done = hunt(tmp_path, "p.bc", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert done.returncode == 2 and "File too large" in done.stderr


def test_jobs_run_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    compiled(tmp_path, "p", f"#define BUG 1\n{OVERFLOW}")
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples" / "two").write_bytes(b"\7\1")
    # The workers' folder is not the command's, so the program and the samples must be shipped.
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        done = hunt(
            tmp_path, "--exit-on-bug", "--samples=samples", "--scheduler", cluster.scheduler_address, "p.bc"
        )
    assert done.returncode == 1 and input_of(tmp_path)[0] == 7 and jobs(tmp_path)[-1]["seeds"]
