#!/usr/bin/env bash
# `make demo-klee`: stock KLEE, then KLEE with MemSight, look for the bug in packet.c, and the test that
# shows it is replayed natively. It works in ./demo-out. An argument gives stock other than 10 seconds.
set -euo pipefail
limit=${1:-10}
TIMEFORMAT='It took %1R s.'

fail() { echo "$*" >&2; exit 1; }
step() { printf '\n== %s\n' "$*"; }
show() { echo "\$ $*"; }
run() { show "$@"; "$@"; }
# Prints the first of the folders that has the file.
folder_with() {
    for folder in "${@:2}"; do
        if [ -e "$folder/$1" ]; then realpath "$folder"; return; fi
    done
    fail "KLEE's $1 is in none of these folders: ${*:2}"
}

klee=$(command -v klee) ||
    fail "This demo needs klee on the PATH. https://klee-se.org/ tells how to install it. 'make demo' needs no KLEE."
# KLEE is installed, or in its build tree: inside its source, or beside it as in its Docker image.
root=$(dirname "$(realpath "$klee")")/..
include=$(folder_with klee/klee.h "$root"/{include,../include,../klee_src/include})
lib=$(folder_with libkleeRuntest.so "$root"/lib{,64})
llvm=$(klee --version | sed -nE 's/.*LLVM version ([0-9]+).*/\1/p')
clang=clang-$llvm
command -v "$clang" >/dev/null || clang=clang
[[ $("$clang" --version 2>&1) == *"version $llvm."* ]] || fail "This KLEE needs clang $llvm on the PATH."
best=(--optimize-array=all)
if [[ $(klee --help) == *--stp-sat-solver* ]]; then
    best+=(--stp-sat-solver=minisat --use-forked-solver=false)
fi

rm -rf demo-out
mkdir demo-out
cp "$(dirname "$0")/packet.c" demo-out

step "Compile examples/packet.c, which trusts a length once a packet's CRC-32 is right"
run cd demo-out
run "$clang" -I "$include" -emit-llvm -c -g -O0 -Xclang -disable-O0-optnone packet.c

step "Stock KLEE at its best flags, for $limit s"
# KLEE's own --max-time cannot interrupt a query.
stock=(timeout --foreground -s KILL "$limit" klee "${best[@]}" --output-dir=stock packet.bc)
show "${stock[@]}" '2>stock.log'
status=0
"${stock[@]}" 2>stock.log || status=$?
if grep 'KLEE: ERROR: .*memory error' stock.log; then
    echo "Stock KLEE found the bug."
elif [ $status = 137 ]; then
    echo "Stock KLEE found no bug in $limit s."
else
    fail "Stock KLEE ended early, with status $status: see demo-out/stock.log."
fi

step "The same KLEE, with MemSight as its solver"
show memsight klee --output-dir=found packet.bc '2>found.log'
{ time memsight klee --output-dir=found packet.bc 2>found.log; } 2>&1 || fail "It failed: see demo-out/found.log."
grep -E 'KLEE: (ERROR|done: (completed|generated))' found.log || true
errors=(found/*.ptr.err)
[ -e "${errors[0]}" ] || fail "The bug was not found: see demo-out/found.log."
test=${errors[0]%.ptr.err}.ktest

step "Replay that test natively, without KLEE's interpreter or MemSight"
# Older AddressSanitizers cannot start a position-independent program on newer kernels.
run cc -I "$include" -g -fsanitize=address -no-pie packet.c -L "$lib" -Wl,-rpath,"$lib" -lkleeRuntest -o packet
show KTEST_FILE="$test" ./packet '2>replay.log'
if KTEST_FILE=$test ./packet 2>replay.log || ! grep -A2 'ERROR: .*buffer-overflow' replay.log; then
    fail "The replay did not overflow: see demo-out/replay.log."
fi
printf '\nThe bug is real: the packet in demo-out/%s has a right CRC, and overflows device_name.\n' "$test"
