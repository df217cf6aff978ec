"""The manual's links lead somewhere, its threat model adds up, and the README plays video."""

import os
import re
import subprocess
import unicodedata

import pytest

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def attack(words):
    """The cost, and the reason for it, of the threat model's first attack that has these words."""
    table = (ROOT / "docs/protocol.md").read_text().split("| To do this |")[1]
    power, reason = re.search(rf"^\|[^|]*{words}[^|]*\| 2(\w+) \|(.*)", table, re.M).groups()
    return 2 ** int(unicodedata.normalize("NFKC", power)), reason


def test_the_threat_model_claims_no_more_than_the_format_gives():
    limits = (ROOT / "lib/base/limits/flow.h").read_text()
    chain = 256 * int(re.search(r"kTicketSegments = (\d+)", limits)[1])
    # Any ticket that is yet to come will do: on average, half of a chain.
    assert attack("ticket")[0] == 2**64 // (chain // 2)
    cost, reason = attack("payload that it chose")
    assert cost == 2**64 * 2**32
    assert "salt's 4 bytes" in reason
    assert "roots of small primes" in attack("2048 bits")[1]


def test_the_readme_protects_an_ffmpeg_stream(build, spawn, free_port, tmp_path):
    block = re.search(r"```sh\n(build/flowsign keygen.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    # One second of video, on a free port, to a player that needs no screen and then ends.
    block = block.replace(":5000", f":{free_port()}").replace("d=30", "d=1")
    block = block.replace(" recv ", " recv --until-finished ")
    keygen, send, recv = block.replace("ffplay -", "ffmpeg -i - -f framecrc frames").splitlines()
    os.symlink(build, tmp_path / "build")
    shell = ["bash", "-o", "pipefail", "-c"]

    subprocess.run([*shell, keygen], cwd=tmp_path, check=True)
    player = spawn("timeout", "30", *shell, recv, cwd=tmp_path)
    player.wait_for_log("flowsign: ready")
    spawn(*shell, send, cwd=tmp_path).finish()
    player.finish()
    frames = (tmp_path / "frames").read_text().splitlines()
    assert sum(not line.startswith("#") for line in frames) == 25
