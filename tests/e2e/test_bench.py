"""The benchmark's driver reports what its suites measure. No time is judged here."""

import json
import subprocess
import sys

from conftest import ROOT


def test_a_table_comes_out_as_json():
    command = [sys.executable, "-B", "-m", "lab.bench", "--json", "effs/levels"]
    report = json.loads(subprocess.check_output(command, cwd=ROOT / "scripts"))
    assert "SHA-256 kernel" in report["machine"]
    (table,) = report["tables"]
    assert table["name"] == "effs/levels"
    assert [row[0] for row in table["rows"]][:3] == ["1 of 1", "1 of 2", "2 of 2"]
    assert len(table["targets"]) == 1
