"""Makes and reads captures, with no code in common with the tool."""

import struct
from ipaddress import ip_address
from typing import NamedTuple

NULL, ETHERNET, RAW, LOOP, COOKED, IPV4, IPV6, COOKED2 = 0, 1, 101, 108, 113, 228, 229, 276
GROUP, GROUP6 = "239.1.2.3", "ff15::1"
UDP = 17
START_NS = 1_000_000_000 * 10**9
MILLISECOND = 10**6


class Frame(NamedTuple):
    time_ns: int
    data: bytes


def checksum(data):
    """Zero over data that holds its right checksum."""
    return -int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF


def addresses(host):
    source = "2001:db8::1" if ":" in host else "192.0.2.1"
    return ip_address(source).packed + ip_address(host).packed


def udp_body(payload, host=GROUP, port=5000, checksummed=True):
    head = struct.pack(">HHH", 4000, port, 8 + len(payload))
    pseudo = addresses(host) + struct.pack(">HH", UDP, 8 + len(payload))
    total = checksum(pseudo + head + payload) or 0xFFFF
    return head + struct.pack(">H", total if checksummed else 0) + payload


def ip_packet(body, host=GROUP, protocol=UDP, options=b"", ident=0, flags=0x4000):
    """With DSCP 34 and 9 hops to live, which no default gives."""
    if ":" in host:
        return struct.pack(">IHBB", 0x68800000, len(body), protocol, 9) + addresses(host) + body
    size = 20 + len(options)
    head = struct.pack(
        ">BBHHHBB", 0x40 + size // 4, 0x88, size + len(body), ident, flags, 9, protocol
    )
    rest = addresses(host) + options
    return head + struct.pack(">H", checksum(head + rest) or 0xFFFF) + rest + body


def datagram(payload, host=GROUP, port=5000, checksummed=True):
    return ip_packet(udp_body(payload, host, port, checksummed), host)


def fragments(payload, host=GROUP, ident=1, size=600):
    body = udp_body(payload, host)
    for offset in range(0, len(body), size):
        part, more = body[offset : offset + size], offset + size < len(body)
        if ":" in host:
            yield ip_packet(struct.pack(">BxHI", UDP, offset + more, ident) + part, host, 44)
        else:
            yield ip_packet(part, host, ident=ident, flags=offset // 8 + 0x2000 * more)


def payload_of(packet):
    """Of a raw IP packet that `datagram` or the tool has made."""
    return packet[48:] if packet[0] >> 4 == 6 else packet[28:]


def timed(packets, step_ns=MILLISECOND):
    return [Frame(START_NS + n * step_ns, packet) for n, packet in enumerate(packets)]


def pcap(frames, link=RAW, order="<", nanoseconds=False, snap=262144):
    magic, unit = (0xA1B23C4D, 1) if nanoseconds else (0xA1B2C3D4, 1000)
    parts = [struct.pack(order + "IHHQII", magic, 2, 4, 0, snap, link)]
    for time_ns, data in frames:
        seconds, rest = divmod(time_ns, 10**9)
        kept = data[:snap]
        parts.append(struct.pack(order + "4I", seconds, rest // unit, len(kept), len(data)) + kept)
    return b"".join(parts)


def pcapng(frames, link=RAW, order="<", snaps=(0,)):
    """With an interface for each snap length. They take the frames in turn."""

    def block(kind, layout, *values, data=b""):
        body = struct.pack(order + layout, *values) + data + bytes(-len(data) % 4)
        size = struct.pack(order + "I", 12 + len(body))
        return struct.pack(order + "I", kind) + size + body + size

    parts = [block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)]
    # Option 9 asks for nanosecond stamps.
    parts += [block(1, "HxxI HHB3x I", link, snap, 9, 1, 9, 0) for snap in snaps]
    for n, (time_ns, data) in enumerate(frames):
        head = (n % len(snaps), *divmod(time_ns, 2**32), len(data), len(data))
        parts.append(block(6, "5I", *head, data=data))
    return b"".join(parts)


def plain_capture(payloads, ports=(5000,), step_ns=MILLISECOND):
    """The payloads go to each port in turn."""
    packets = (datagram(each, port=ports[n % len(ports)]) for n, each in enumerate(payloads))
    return pcap(timed(packets, step_ns))


def frames_of(path):
    """Of a file that the tool has written."""
    content = path.read_bytes()
    assert struct.unpack_from("=I", content) == (0xA1B23C4D,)
    frames, offset = [], 24
    while offset < len(content):
        seconds, nanoseconds, size, _ = struct.unpack_from("=4I", content, offset)
        offset += 16 + size
        frames.append(Frame(seconds * 10**9 + nanoseconds, content[offset - size : offset]))
    return frames


def payloads_of(path):
    return [payload_of(frame.data) for frame in frames_of(path)]


def write_payloads(path, payloads):
    path.write_bytes(plain_capture(payloads))
    return path


def offloaded(payloads, count):
    """As a capture on the sending host shows batches of UDP_SEGMENT."""
    return [b"".join(payloads[n : n + count]) for n in range(0, len(payloads), count)]


def rtp_packet(number, body, padding=0, payload_type=96):
    head = struct.pack(">BBHII", 0xA0 if padding else 0x80, payload_type, number, 90 * number, 7)
    return head + body + bytes([padding]) * padding
