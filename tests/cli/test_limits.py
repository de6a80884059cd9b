"""Input past each limit, given to the real command under caps on memory and processor time."""

import json
import resource
import subprocess
import sys
import zlib

import pytest

from support.repo import CLAIMS, claims, claims_page
from support.site import HTML

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

MEMORY_BYTES = 3_000_000_000
CPU_SECONDS = 60


def capped(repo, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    command = [sys.executable, "-m", "driftkit", *arguments]
    return subprocess.run(command, cwd=repo.root, preexec_fn=cap, capture_output=True, text=True, check=False)


def gigabytes_of_gzip(count):
    packer = zlib.compressobj(9, wbits=31)
    first, block = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * (count * 1024)


def test_each_oversized_input_fails_its_own_table_with_the_limit(repo, portal):
    def at(path, **navigate):
        return CLAIMS | {"navigate": {"start": path, **navigate}}

    slow = CLAIMS["fields"] | {"who": {"css": "td.who", "clean": {"regex": r"^(a|aa)+$"}}}
    portal.routes |= {
        "/inflates": (200, HTML | {"Content-Encoding": "gzip"}, gigabytes_of_gzip(8)),
        "/deep": "<div>" * 200_000,
        "/wide": "<br>" * 5_000_000,
        "/slow": claims_page([row | {"who": "a" * 80 + "!"} for row in claims()]),
    }
    tables = {
        "claims": CLAIMS,
        **{name: at(f"/{name}") for name in ("inflates", "deep", "wide")},
        "slow": at("/slow") | {"fields": slow},
        "endless": at("/claims?n={1..50}", max_pages=10),
    }
    done = capped(repo.source(tables=tables), "build")
    assert (done.returncode, done.stderr) == (1, "")
    results = json.loads((repo.root / "target" / "run_results.json").read_bytes())["results"]
    reasons = {result["table"].partition(".")[2]: result["reason"] for result in results}
    assert reasons.pop("claims") == ""
    limits = {"inflates": "128 MiB", "deep": "512", "wide": "2,000,000", "slow": "1 s", "endless": "max_pages"}
    assert {name: reason for name, reason in reasons.items() if limits[name] not in reason} == {}


def test_yaml_that_multiplies_through_aliases_is_refused(repo):
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 15))]
    (repo.root / "sources" / "laughs.yml").write_text("\n".join(lines))
    done = capped(repo, "check")
    assert done.returncode == 2
    assert "200,000" in done.stderr
