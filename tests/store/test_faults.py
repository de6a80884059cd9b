import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

FAULTS = int(os.environ.get("DRIFTKIT_TEST_FAULTS", "4"))


@pytest.mark.parametrize("fault", ["kill", "interrupt", "fill_disk"])
def test_an_edit_that_is_cut_short_leaves_all_or_nothing_and_the_next_command_recovers(tmp_path, fault):
    here = Path(__file__).parent
    command = [sys.executable, here / "faults.py", tmp_path, fault, str(FAULTS)]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(here.parent)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    print(outcomes)
    assert outcomes["struck"] == FAULTS
