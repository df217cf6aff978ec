"""The GStreamer elements in gst-launch, with flowsign send and recv at the other end."""

import shlex
import subprocess

import pytest

from conftest import BUILD, PATIENCE, wait_until

FRAMES = 10
FRAME_SIZE = 160 * 120 * 3 // 2
CAMERA = f"videotestsrc num-buffers={FRAMES} ! video/x-raw,format=I420,width=160,height=120"
ENCODE = "jpegenc ! rtpjpegpay mtu=1328"
RTP_CAPS = "application/x-rtp,media=video,encoding-name=JPEG,clock-rate=90000"
DECODE = "rtpjpegdepay ! jpegdec ! filesink buffer-mode=unbuffered location="


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return tmp_path_factory.mktemp("gstreamer") / "registry.bin"


@pytest.fixture
def launch(spawn, registry, tmp_path, monkeypatch):
    monkeypatch.setenv("GST_PLUGIN_PATH", str(BUILD / "apps/gstreamer"))
    monkeypatch.setenv("GST_REGISTRY", str(registry))
    monkeypatch.setenv("G_DEBUG", "fatal-warnings")
    monkeypatch.chdir(tmp_path)
    return lambda pipeline: spawn("gst-launch-1.0", "-q", *shlex.split(pipeline))


@pytest.fixture
def expected_video(launch, tmp_path):
    launch(f"{CAMERA} ! {ENCODE} ! {DECODE}direct.yuv").finish()
    video = (tmp_path / "direct.yuv").read_bytes()
    assert len(video) == FRAMES * FRAME_SIZE
    return video


def source(port):
    return f"udpsrc address=127.0.0.1 port={port} buffer-size=200000 caps={RTP_CAPS}"


def sink(port):
    return f"udpsink host=127.0.0.1 port={port}"


def wait_for_video(path, expected):
    wait_until(lambda: path.exists() and path.stat().st_size >= len(expected), "the video")
    assert path.read_bytes() == expected


@pytest.mark.parametrize("form", ["rtp=false", "rtp=true"])
def test_the_signing_element_feeds_recv(
    form, launch, start, keys, free_port, expected_video, tmp_path
):
    signed, plain = free_port(), free_port()
    launch(f"{source(plain)} ! {DECODE}got.yuv").wait_for_port(plain)
    receiver = start(
        "recv", "--trust", keys().pub, f"udp://127.0.0.1:{signed}", f"udp://127.0.0.1:{plain}"
    )
    sign = f"flowsignsign key={keys().key} stream=:{signed} {form}"
    launch(f"{CAMERA} ! {ENCODE} ! {sign} ! {sink(signed)}").finish()
    wait_for_video(tmp_path / "got.yuv", expected_video)
    stats = receiver.stop()
    assert stats["lost"] == sum(stats["rejected"].values()) == 0


def test_send_feeds_the_verifying_element(launch, start, keys, free_port, expected_video, tmp_path):
    signed, plain = free_port(), free_port()
    verify = f"flowsignverify trust={keys().pub} stream=:{signed} until-finished=true"
    player = launch(f"{source(signed)} ! {verify} ! {DECODE}got.yuv")
    player.wait_for_port(signed)
    sender = start(
        "send", "--key", keys().key, f"udp://127.0.0.1:{plain}", f"udp://127.0.0.1:{signed}"
    )
    launch(f"{CAMERA} ! {ENCODE} ! {sink(plain)}").finish()
    sender.stop()
    player.finish()
    assert (tmp_path / "got.yuv").read_bytes() == expected_video


SLOW_SOURCE = "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=8,height=8,framerate=1/1"


@pytest.mark.usefixtures("launch")
def test_packets_that_age_in_a_syncing_sink_are_warned_of(keys):
    sign = f"flowsignsign key={keys().key} stream=tv"
    command = ["gst-launch-1.0", *shlex.split(f"{SLOW_SOURCE} ! {sign} ! fakesink sync=true")]
    said = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE)
    assert said.count("put clocksync before flowsignsign") == 1


def test_with_clocksync_a_slow_source_arrives_fresh(launch, receiver, keys):
    recv = receiver("--max-age", "800ms", "--until-finished")
    sign = f"flowsignsign key={keys().key} stream=test"
    launch(f"{SLOW_SOURCE} ! clocksync ! {sign} ! {sink(recv.port)}").finish()
    assert recv.finish()["delivered"] == 3


def test_a_forward_secure_key_evolves_in_a_live_pipeline(launch, flowsign, tmp_path):
    flowsign(
        "keygen",
        tmp_path / "moving",
        "--forward-secure",
        "--key-period",
        "1s",
        "--lifetime",
        "256s",
    )
    before = (tmp_path / "moving.key").read_bytes()
    launch(
        "videotestsrc is-live=true num-buffers=12 "
        "! video/x-raw,format=I420,width=160,height=120,framerate=10/1 "
        f"! {ENCODE} ! flowsignsign key=moving.key stream=tv "
        f"! flowsignverify trust=moving.pub stream=tv ! {DECODE}got.yuv"
    ).finish()
    assert (tmp_path / "got.yuv").stat().st_size == 12 * FRAME_SIZE
    assert (tmp_path / "moving.key").read_bytes() != before


def test_the_plugin_exports_only_its_entry_points():
    plugin = BUILD / "apps/gstreamer/libgstflowsign.so"
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", plugin]
    names = subprocess.check_output(command, text=True, timeout=PATIENCE).split()
    assert sorted(names) == ["gst_plugin_flowsign_get_desc", "gst_plugin_flowsign_register"]
