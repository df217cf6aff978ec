"""Uses an installed flowsign: the one in $FLOWSIGN_PREFIX, or else a staged copy of the build."""

import os
import re
import resource
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from conftest import BUILD, PATIENCE, ROOT, words
from live_support import transmit, url
from manual import Commands
from sandbox import filter_of, sandbox_of, settings

SOCKETS_SAYS = "authentic: one\nauthentic: two\nrejected: 1\n"


def run(*command, **options):
    result = subprocess.run(
        words(command), capture_output=True, text=True, timeout=4 * PATIENCE, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if "FLOWSIGN_PREFIX" in os.environ:
        return Path(os.environ["FLOWSIGN_PREFIX"])
    stage = tmp_path_factory.mktemp("stage")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    for path in [*stage.rglob("*.pc"), *stage.rglob("*.service")]:
        path.write_text(
            re.sub(r'^(prefix=|Exec\w+=")', rf"\1{stage}", path.read_text(), flags=re.M)
        )
    return next(stage.rglob("bin/flowsign")).parents[1]


@pytest.fixture(autouse=True)
def outside_the_checkout(prefix, tmp_path, monkeypatch):
    libraries = next(prefix.glob("lib*/**/pkgconfig/flowsign.pc")).parents[1]
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(libraries / "pkgconfig"), prepend=":")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries), prepend=":")
    shutil.copytree(ROOT / "apps/examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def flags(*query):
    return shlex.split(run("pkg-config", "--cflags", "--libs", *query))


def needs_shared_flowsign(program):
    return "libflowsign" in run("readelf", "--dynamic", program)


def test_video_goes_through_the_installed_tool(spawn, free_port):
    run(*shlex.split("ffmpeg -f lavfi -i testsrc=duration=1:size=160x120 -f mpegts sent.ts"))
    run("flowsign", "keygen", "studio")
    link = f"udp://127.0.0.1:{free_port()}"
    with open("got.ts", "wb") as got, open("sent.ts", "rb") as sent:
        receiver = spawn(
            "flowsign", "recv", "--trust", "studio.pub", "--until-finished", link, "-", stdout=got
        )
        receiver.wait_for_log("flowsign: ready")
        run("flowsign", "send", "--key", "studio.key", "-", link, stdin=sent)
        receiver.finish()
    assert Path("got.ts").read_bytes() == Path("sent.ts").read_bytes()


def test_c99_links_the_shared_library():
    run("gcc", "-std=c99", "-Wpedantic", "-Werror", "sockets.c", *flags("flowsign"))
    assert needs_shared_flowsign("a.out")
    assert run("./a.out") == SOCKETS_SAYS


def test_c99_links_the_static_libraries():
    archives = [
        re.sub("^-l(flowsign.*)", r"-l:lib\1.a", f) for f in flags("--static", "flowsign-net")
    ]
    run("gcc", "-std=c99", "sockets.c", "-Wl,--undefined=flowsign_sender_new", *archives)
    assert not needs_shared_flowsign("a.out")
    assert run("./a.out") == SOCKETS_SAYS


def test_the_manuals_commands_link_a_program():
    shutil.copy("sockets.c", "app.c")
    with Commands("docs/embedding.md") as page:
        for linking, is_shared in (("# shared", True), ("# static", False)):
            run("sh", "-c", page.take(linking))
            assert needs_shared_flowsign("a.out") == is_shared
            assert run("./a.out") == SOCKETS_SAYS


def test_cmake_finds_it_through_pkg_config():
    shutil.copy(ROOT / "tests/install/CMakeLists.txt", ".")
    run("cmake", "-G", "Ninja", "-B", "build")
    run("cmake", "--build", "build")
    assert run("build/sockets") == SOCKETS_SAYS


def test_the_wireshark_dissector_is_in_the_folder_for_plugins(prefix):
    installed = next(prefix.glob("lib*/**/wireshark/plugins/flowsign.lua"))
    assert installed.read_bytes() == (ROOT / "apps/wireshark/flowsign.lua").read_bytes()


def listed_in_help(*command):
    """The subcommands and the flags of `flowsign COMMAND --help`."""
    text = run("flowsign", *command, "--help")
    table = re.findall(r"(?im)^subcommands:\n((?:.+\n)*)", text)
    commands = re.findall(r"^  ([a-z][\w-]*)", "".join(table), re.M)
    return commands, set(re.findall(r"^ {2,10}(?:-\w, *)?(--[\w-]+)", text, re.M))


def every_command(*parent):
    for name in listed_in_help(*parent)[0]:
        yield (*parent, name)
        yield from every_command(*parent, name)


def test_the_man_page_has_every_flag(prefix):
    page = next(prefix.glob("share/man/man1/flowsign.1*"))
    run("mandoc", "-T", "lint", "-W", "error", page)
    text = re.sub(".\b", "", run("mandoc", "-T", "ascii", page))
    sections = dict(re.findall(r"^   flowsign ([\w -]+)\n((?:\n| {4}.*\n)*)", text, re.M))
    assert set(sections) == {" ".join(command) for command in every_command()} > {"send", "recv"}
    for command, section in sections.items():
        for flag in listed_in_help(*command.split())[1] - {"--help"}:
            assert flag in section


def test_completion_offers_what_help_lists(prefix):
    def complete(*typed):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _flowsign; echo "${COMPREPLY[@]}" """
        source = prefix / "share/bash-completion/completions/flowsign.bash"
        return set(run("bash", "-c", script, source, "flowsign", *typed).split())

    assert complete("") == set(listed_in_help()[0])
    for command in every_command():
        assert complete(*command, "--") == listed_in_help(*command)[1]
    assert complete("send", "--chaining", "") == {"tree", "each", "spliced"}
    assert complete("send", "--key", "") == set()


@pytest.fixture
def unit(prefix):
    return lambda end: (prefix / f"lib/systemd/system/flowsign-{end}@.service").read_text()


@pytest.mark.parametrize("end", ["send", "recv", "run"])
def test_systemd_accepts_the_unit(unit, end):
    Path(f"flowsign-{end}@tv.service").write_text(unit(end))
    command = ["systemd-analyze", "verify", "--man=no", f"./flowsign-{end}@tv.service"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "flowsign" not in result.stderr


def test_the_senders_filter_lets_it_ask_about_the_clock_and_refuses_chown(unit):
    # A struct timex of zeros only reads.
    script = """import ctypes, os
libc = ctypes.CDLL(None)
print(libc.adjtimex(ctypes.create_string_buffer(512)) >= 0, libc.chown(b".", -1, -1))"""
    assert run(sys.executable, "-c", script, preexec_fn=filter_of(unit("send"))) == "True -1\n"


def test_the_commands_of_the_units_carry_a_flow_across_a_reload(unit, spawn, udp, free_port):
    def start_unit(end, source, destination):
        line = re.search("^ExecStart=(.*)", unit(end), re.M)[1]
        values = {"%i": "tv", "%S": "state", "%t": "run", "/etc/": "etc/", "$OPTIONS": ""}
        values |= {
            "$INPUT": f"udp://127.0.0.1:{source}",
            "$OUTPUT": f"udp://127.0.0.1:{destination}",
        }
        for name, value in values.items():
            line = line.replace(name, value)
        Path(f"run/flowsign-{end}-tv").mkdir(parents=True, exist_ok=True)
        process = spawn(*shlex.split(line), preexec_fn=filter_of(unit(end)))
        process.wait_for_log("flowsign: ready")
        return process

    for folder in ("state/flowsign/tv", "etc/flowsign/recv"):
        Path(folder).mkdir(parents=True)
    key = Path("state/flowsign/tv/sender.key")
    run("flowsign", "keygen", key, "--forward-secure", "--key-period=1s", "--lifetime=10min")
    shutil.copy("state/flowsign/tv/sender.pub", "etc/flowsign/recv/tv.trust")
    player, plain, signed = udp(), free_port(), free_port()
    ends = [start_unit("recv", signed, player.getsockname()[1]), start_unit("send", plain, signed)]
    for process in ends:
        process.send_signal(signal.SIGHUP)
    udp().sendto(b"picture", ("127.0.0.1", plain))
    assert player.recv(100) == b"picture"
    before = key.read_bytes()
    ends[1].wait_for(lambda: key.read_bytes() != before, "the key to evolve")
    for process in ends:
        process.stop()
    assert "not stored" not in ends[1].log
    assert "flowsign_" in Path("run/flowsign-recv-tv/metrics.prom").read_text()

    # A restart, with a key that is behind and, if possible, of a group that only fchown can keep.
    key.unlink()
    key.with_suffix(".pub").unlink()
    begun = time.strftime("--start=%FT%TZ", time.gmtime(time.time() - 3600))
    run("flowsign", "keygen", key, "--forward-secure", "--lifetime=30d", begun)
    with suppress(OSError):
        os.chown(key, -1, 1)
    before = key.read_bytes()
    start_unit("send", plain, signed).stop()
    assert key.read_bytes() != before


@pytest.fixture
def head_end_unit(unit):
    """The unit of `run` for the name tv, with its folders made below the current one."""
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode != 0:
        pytest.skip("needs user namespaces")
    text = unit("run").replace("%i", "tv").replace("/etc/", "etc/")
    writable = [
        Path("state", *settings(text, "StateDirectory")).resolve(),
        Path("run", *settings(text, "RuntimeDirectory")).resolve(),
    ]
    for folder in (*writable, Path("etc/flowsign/run")):
        folder.mkdir(parents=True)
    return text, sandbox_of(text, writable)


def test_the_sandbox_of_the_head_end_holds(head_end_unit):
    script = """import mmap, socket
for attempt in (
    lambda: open("state/flowsign/tv/new", "w"),
    lambda: open("etc/flowsign/run/new", "w"),
    lambda: socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM),
    lambda: socket.socket().setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1),
    lambda: mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC),
):
    try:
        attempt()
        print("done")
    except OSError:
        print("refused")"""
    said = run(sys.executable, "-c", script, preexec_fn=head_end_unit[1])
    assert said.split() == ["done"] + ["refused"] * 4


def test_the_head_end_works_in_its_sandbox_and_tells_systemd(head_end_unit, spawn, udp, free_port):
    text, sandbox = head_end_unit
    assert settings(text, "Type") == ["notify"]
    key = Path("state/flowsign/tv/studio.key").resolve()
    metrics = Path("run/flowsign-run-tv/metrics.prom").resolve()
    run("flowsign", "keygen", key, "--forward-secure", "--key-period=1s", "--lifetime=10min")
    file = Path("etc/flowsign/run/tv.toml")
    address = f"127.0.0.1:{free_port()}"
    file.write_text(
        f'listen = "{address}"\nthreads = 2\nmetrics = "{metrics}"\n'
        f'[send]\nkey = "{key}"\n[recv]\ntrust = "{key.with_suffix(".pub")}"\n'
    )
    player = udp()

    def add_channel():
        entry, link = free_port(), url(free_port())
        with file.open("a") as end:
            end.write(f'[send.channel.{entry}]\nin = "{url(entry)}"\nout = "{link}"\n')
            end.write(f'[recv.channel.{entry}]\nin = "{link}"\nout = "{url(player)}"\n')
        return entry

    def enter_with_few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 4096))
        sandbox()

    def reload():
        """Runs each ExecReload, and returns the exit codes."""
        lines = [
            line.replace("$MAINPID", str(process.pid)) for line in settings(text, "ExecReload")
        ]
        codes = [subprocess.call(shlex.split(line), preexec_fn=sandbox) for line in lines]
        assert (hear(), hear()) == (b"RELOADING=1", b"READY=1")
        return codes

    def hear():
        return next(said for said in iter(listen, None) if said != b"WATCHDOG=1")

    def listen():
        return manager.recv(100).split()[0]

    entries = [add_channel() for _ in range(20)]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.settimeout(PATIENCE)
        process = spawn(
            *shlex.split(*settings(text, "ExecStart")),
            env={**os.environ, "NOTIFY_SOCKET": f"/proc/self/cwd/{manager.getsockname()}"},
            preexec_fn=enter_with_few_descriptors,
        )
        assert (listen(), listen()) == (b"READY=1", b"WATCHDOG=1")
        assert (
            str(entries[0])
            in subprocess.run(
                ["flowsign", "status", address], capture_output=True, text=True, check=False
            ).stdout
        )
        entries.append(add_channel())
        assert reload() == [0, 0]
        file.write_text("[send")
        assert reload() == [0, 2]
        for entry in entries:
            transmit(entry, [b"picture"])
            assert player.recv(100) == b"picture"
        before = key.read_bytes()
        process.wait_for(lambda: key.read_bytes() != before, "the key to evolve")
        process.stop()
        assert hear() == b"STOPPING=1"
    assert "ready: 40 of 40" in process.log
    assert not re.search("not stored|not permitted|Read-only", process.log)
    assert "flowsign_run_reloads_total" in metrics.read_text()
