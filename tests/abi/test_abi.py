"""What the libraries export and need, and that each public header stands alone."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("FLOWSIGN_BUILD", ROOT / "build"))
INCLUDE = ROOT / "lib/include"
HEADERS = sorted(path.name for path in (INCLUDE / "flowsign").iterdir())
STRICT = (
    "-Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wundef"
)
C99 = "-x c -std=c99 -Wstrict-prototypes"
CXX = "-x c++ -Wold-style-cast -Wzero-as-null-pointer-constant"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(library, which):
    table = output("nm", "--dynamic", "--format=posix", which, BUILD / f"lib/{library}.so")
    return {re.split("[ @]", line)[0] for line in table.splitlines()}


def pinned(library):
    return set((HERE / f"{library}.symbols").read_text().split())


@pytest.mark.parametrize("library", ["libflowsign", "libflowsign-net"])
def test_exports_are_pinned(library):
    """Add a new function to the list. Removing or changing one needs a new soname."""
    assert symbols(library, "--defined-only") == pinned(library)
    assert f"soname: [{library}.so.0]" in output("readelf", "-d", BUILD / f"lib/{library}.so")


def test_every_declared_function_is_pinned():
    text = "".join(path.read_text() for path in INCLUDE.glob("flowsign/*.h"))
    declared = re.findall(r"^FLOWSIGN_API [^(]*?(\w+)\(", text, re.MULTILINE)
    assert set(declared) == pinned("libflowsign") | pinned("libflowsign-net")


@pytest.mark.parametrize("library", ["libflowsign", "libflowsign-net"])
def test_no_library_prints_exits_or_takes_signals(library):
    banned = r"_*(v?[fd]?printf(_chk)?|f?puts|perror|ZSt4c(out|err)|exit|sigaction|(uv_)?signal.*)"
    assert not {name for name in symbols(library, "--undefined-only") if re.fullmatch(banned, name)}


def test_the_core_uses_no_loop_socket_file_clock_or_thread():
    banned = r"uv_.*|socket|f?open(64)?|(clock_get)?time|pthread_create|.*(3now|start_thread).*"
    needed = symbols("libflowsign", "--undefined-only")
    assert not {name for name in needed if re.fullmatch(banned, name)}
    assert "libuv" not in output("readelf", "-d", BUILD / "lib/libflowsign.so")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("header", HEADERS)
def test_header_compiles_alone(header, compiler):
    languages = [C99, f"{CXX} -std=c++11"] if header.endswith(".h") else [f"{CXX} -std=c++20"]
    for language in languages:
        result = subprocess.run(
            [compiler, *f"{language} {STRICT} -fsyntax-only -".split(), "-I", INCLUDE],
            input=f"#include <flowsign/{header}>\n" * 2,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
