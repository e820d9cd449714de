"""Every registered code gets these tests. One without a case fails them."""

import importlib
import pkgutil
import re

import code_cases
import numpy as np
import pytest
from validity import optimal_stopping

import randtest
from randtest.codes.battery import CODES

CASES = {
    name: case
    for module in pkgutil.iter_modules(code_cases.__path__)
    for name, case in getattr(
        importlib.import_module(f"code_cases.{module.name}"), "CASES", {}
    ).items()
}
every_code = pytest.mark.parametrize("name", [code.name for code in CODES])


def options_for(name, **more):
    others = [code.name for code in CODES if code.family == name and code.name != name]
    return {"codes": [name], "skip": others, **CASES[name].options, **more}


@every_code
def test_no_stopping_rule_gains_on_average(name):
    assert CASES[name].tiny
    for tiny in CASES[name].tiny:
        value, richest = optimal_stopping(tiny)
        assert value <= 1 + 1e-9
        assert richest > 1 or tiny.may_idle, "a bettor that never bets proves nothing"


@every_code
def test_matches_a_slow_reference(name):
    CASES[name].reference(np.random.default_rng(1))


@every_code
def test_catches_its_defect(name):
    case = CASES[name]
    result = randtest.check(case.faulty(np.random.default_rng(2)), **options_for(name))
    assert result.verdict == "fail", case.defect
    assert any(f.code == name and re.search(case.clue, f.summary) for f in result.findings)


@every_code
def test_read_sizes_and_threads_change_nothing(name):
    rng = np.random.default_rng(3)
    data = CASES[name].faulty(rng)

    def run(cuts, jobs):
        monitor = randtest.Monitor(**options_for(name, jobs=jobs))
        for start, stop in zip([0, *cuts], [*cuts, len(data)], strict=True):
            monitor.update(data[start:stop])
        return monitor.close()

    cuts = sorted({int(cut) for cut in len(data) ** rng.random(40)})
    assert run(cuts, jobs=3) == run([], jobs=1)


@every_code
def test_good_data_is_not_rejected(name):
    source = CASES[name].good(np.random.default_rng(4), 1 << 18)
    assert randtest.check(source, **options_for(name, alpha=2**-10)).verdict == "pass"
