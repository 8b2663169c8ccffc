"""What the tests of the shim in a real KLEE share."""

import json
import os
import shutil

from harness import ROOT


def record(lab):
    return json.loads((lab.output / "memsight.json").read_text())


def with_changed_shim(lab, file, right, wrong):
    """The command of a `memsight klee` whose shim has a fault."""
    folder = shutil.copytree(ROOT / "memsight", lab.folder / "changed/memsight")
    text = (folder / "live/shim" / file).read_text()
    assert right in text
    (folder / "live/shim" / file).write_text(text.replace(right, wrong))
    path = os.pathsep.join([str(folder.parent), str(ROOT)])
    return ["env", f"PYTHONPATH={path}", "CFLAGS=-O0", f"XDG_CACHE_HOME={lab.folder}", *lab.ours]
