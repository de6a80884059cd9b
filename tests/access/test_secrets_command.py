import json
import os
import subprocess
import sys
from pathlib import Path

from driftkit.access import MASTER_KEY, Vault, new_key
from support.crawling import listing, scope, write_project


def test_a_secret_is_stored_only_with_an_acknowledgement_and_is_never_shown(tmp_path):
    old, new = new_key(), new_key()

    def secrets(*arguments, keys=old):
        command = [Path(sys.executable).with_name("driftkit"), "secrets", *arguments]
        environ = {**os.environ, MASTER_KEY: keys}
        return subprocess.run(command, cwd=tmp_path, env=environ, input="t0ken \r\n", capture_output=True, text=True)

    plain = {"scope": scope("https://portal.example"), "tables": {"t": listing({"start": "/"})}}
    auth = {"bearer": {"stored": "token"}, "acknowledge_stored": "the data team"}
    write_project(tmp_path, {"plain": plain, "acme": {**plain, "auth": auth}})
    refused = secrets("set", "plain", "token")
    assert (refused.returncode, "acknowledge_stored" in refused.stderr) == (2, True)
    assert "t0ken" not in secrets("set", "acme", "token").stdout
    assert json.loads(secrets("list", "--format", "json").stdout) == [{"source": "acme", "name": "token"}]
    secrets("rotate", keys=f"{new},{old}")
    assert Vault(tmp_path, "acme", {MASTER_KEY: new}).get("token") == "t0ken "
