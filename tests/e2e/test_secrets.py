"""No message shows a secret key, and each mistake with one is named."""

import os
import shutil
from pathlib import Path

import pytest

from live_support import command_line

SAMPLES = Path(__file__).resolve().parents[1] / "vectors/keys"
ENDPOINT = "udp://127.0.0.1:9"
COMMANDS = [
    "KEY",
    "keygen KEY",
    "keygen k --scheme KEY",
    "evolve KEY",
    "inspect KEY",
    f"send --key KEY - {ENDPOINT}",
    f"send --key=KEY - {ENDPOINT}",
    "send --key k.key - KEY",
    f"recv --trust KEY {ENDPOINT} -",
    f"recv --trust k.pub --stream KEY {ENDPOINT} -",
    "sign --key KEY in.pcap out.pcap",
    "verify --trust k.pub --filter KEY in.pcap",
    "check --trust k.pub KEY",
    "plan --rate KEY",
    "run KEY",
    "certify --root KEY --name a --valid 1d k.pub",
    "status KEY",
    "prove --trust KEY --last 1 in.pcap out.proof",
    "compare --trust k.pub in.pcap KEY",
    "log append orders --key KEY",
]


def shown_part(text, output):
    """Any 12 characters of the key's base64 that are in the output."""
    body = "".join(line.split(":")[-1] for line in text.splitlines() if " " not in line)
    return [body[at : at + 12] for at in range(len(body) - 11) if body[at : at + 12] in output]


@pytest.mark.parametrize("name", ["ed25519", "pem-ed25519", "pem-sec1", "pem-pkcs1"])
@pytest.mark.parametrize("quoted", [True, False])
def test_a_key_in_the_arguments_is_refused_unseen(flowsign, tmp_path, name, quoted):
    text = (SAMPLES / f"{name}.key").read_text().strip()
    said = {}
    for command in COMMANDS:
        arguments = []
        for word in command.split():
            word = word.replace("KEY", text)
            arguments += [word] if quoted else word.split()
        result = flowsign(*arguments, expect=2, cwd=tmp_path)
        said[command] = result.stdout + result.stderr
    assert [command for command in said if shown_part(text, said[command])] == []
    assert [command for command in said if "holds a secret key" not in said[command]] == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["pem-ed25519", "pem-ecdsa", "pem-sec1", "pem-rsa", "pem-pkcs1"])
def test_a_pem_key_is_known_without_its_first_line(flowsign, name):
    text = (SAMPLES / f"{name}.key").read_text()
    body = text.split("PRIVATE KEY-----\n")[1].split("\n-----END")[0]
    assert not shown_part(text, flowsign("inspect", body, expect=2).stderr)


def test_names_that_resemble_a_secret_are_allowed(flowsign, tmp_path):
    for name in ("flowsign-secret", "flowsign-secret1", "PRIVATE KEY", "MC4CAQ", "M" * 80):
        flowsign("keygen", tmp_path / name)


@pytest.mark.parametrize("name", ["ed25519", "pem-ed25519"])
def test_a_public_key_in_place_of_its_file_is_named(flowsign, name):
    text = (SAMPLES / f"{name}.pub").read_text().strip()
    result = flowsign("recv", f"--trust={text}", ENDPOINT, "-", expect=2)
    assert "save the key in a file" in result.stderr


@pytest.mark.parametrize("joint", [" ", "\\n"])
def test_a_key_joined_to_its_comment_is_named(flowsign, tmp_path, joint):
    text, path = (SAMPLES / "ed25519.key").read_text(), tmp_path / "echoed.key"
    path.write_text(joint.join(text.splitlines()) + "\n")
    said = flowsign("send", "--key", path, "-", ENDPOINT, expect=2).stderr
    assert "on the same line as a # comment" in said
    said += flowsign("verify", "--trust", path, SAMPLES / "message.txt", expect=2).stderr
    assert "this is a secret key" in said
    assert not shown_part(text, said)


@pytest.mark.parametrize(("mode", "warned"), [(0o600, 0), (0o440, 0), (0o644, 1), (0o602, 1)])
def test_a_key_open_to_every_user_gets_a_warning(flowsign, udp, tmp_path, mode, warned):
    flowsign("keygen", tmp_path / "k", "--forward-secure", "--lifetime", "1d")
    key = tmp_path / "k.key"
    key.chmod(mode)
    out = f"udp://127.0.0.1:{udp().getsockname()[1]}"
    run = command_line("run", "send", {"key": key, "in": "-", "out": out}, tmp_path / "run.toml")
    others = [run, [*run, "--check"], ("evolve", key), ("inspect", key)]
    for command in (("send", "--key", key, "-", out), *others):
        assert flowsign(*command, input="").stderr.count("chmod 600") == warned


@pytest.mark.parametrize("name", ["pem-ed25519", "pem-sec1", "pem-rsa", "rsa", "ecdsa"])
@pytest.mark.parametrize("half", ["key", "pub"])
def test_an_openssl_without_providers_is_blamed(flowsign, tmp_path, name, half):
    configuration = tmp_path / "openssl.cnf"
    configuration.write_text(
        "openssl_conf = init\n[init]\nproviders = list\n[list]\nnull = null\n[null]\nactivate = 1\n"
    )
    path = shutil.copy(SAMPLES / f"{name}.{half}", tmp_path)
    environment = {**os.environ, "OPENSSL_CONF": str(configuration)}
    said = flowsign("inspect", path, expect=2, env=environment).stderr
    assert "OpenSSL" in said
    assert "configuration" in said
    assert "altered" not in said
