"""A cached kernel is compiled again exactly when something that it depends on has changed."""

import os
import subprocess
import sys

from command_line import environment

SOURCES = {
    "roots": "ROOT = 1\n",
    "constants": "import numpy as np\nfrom shop.roots import ROOT\n"
    "STEP = 10 * ROOT\nTABLE = np.array([100])\n",
    "intrinsics": """
import numba

@numba.extending.intrinsic
def fixed(_typing):
    return numba.int64(), lambda context, *_: context.get_constant(numba.int64, 1000)
""",
    "helpers": """
from randtest.core.jit import plain_kernel
from shop.intrinsics import fixed

@plain_kernel
def helper():
    return fixed() + 10_000
""",
    "unrelated": "OTHER = 1\n",
    "main": """
from randtest.core.jit import plain_kernel
from shop import constants, unrelated
from shop.constants import STEP
from shop.helpers import helper

@plain_kernel
def by_name():
    return STEP

@plain_kernel
def by_module():
    return constants.TABLE[0]

@plain_kernel
def by_call():
    return later()

@plain_kernel
def later():
    return helper()

def show():
    for it in (by_name, by_module, by_call):
        print(it(), "cached" if it.stats.cache_hits else "compiled")
""",
}
DIGESTS = """
import importlib, pkgutil, numba, randtest
from randtest.core.dependencies import digest

for found in pkgutil.walk_packages(randtest.__path__, "randtest."):
    if found.name.split(".")[1] not in ("__main__", "cli", "report", "campaign"):
        for name, value in vars(importlib.import_module(found.name)).items():
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                print(found.name, name, digest(value).hex())
"""


def python(*arguments, folder=None, **variables):
    settings = environment(PYTHONDONTWRITEBYTECODE=1, **variables)
    ran = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=settings, capture_output=True, text=True
    )
    assert not ran.returncode, ran.stderr
    return ran.stdout.splitlines()


def test_an_upgrade_of_only_a_constant_helper_or_intrinsic_is_noticed(tmp_path):
    (shop := tmp_path / "shop").mkdir()
    for name, text in SOURCES.items():
        (shop / f"{name}.py").write_text(text)

    def after(**edits):
        for name, (old, new) in edits.items():
            (path := shop / f"{name}.py").write_text(path.read_text().replace(old, new))
        program = "import shop.main; shop.main.show()"
        return python("-c", program, folder=tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache")

    assert after() == ["10 compiled", "100 compiled", "11000 compiled"]
    os.utime(shop / "main.py", (0, 0))
    assert after(unrelated=("1", "2")) == ["10 cached", "100 cached", "11000 cached"]
    changed = after(roots=("1", "2"), intrinsics=("1000", "2000"))
    assert changed == ["20 compiled", "100 cached", "12000 compiled"]
    changed = after(constants=("100", "200"), helpers=("10_000", "20_000"))
    assert changed == ["20 cached", "200 compiled", "22000 compiled"]


def test_every_kernel_has_the_same_key_in_every_process():
    first, second = (python("-c", DIGESTS, PYTHONHASHSEED=seed) for seed in (1, 2))
    assert first == second
    assert len(first) > 80
