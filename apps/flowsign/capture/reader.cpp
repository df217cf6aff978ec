#include "capture/reader.h"

#include <fmt/format.h>
#include <pcap/pcap.h>

#include <algorithm>

#include "common/failure.h"

namespace flowsign::tool {
namespace {

// pcap counts seconds in 32 unsigned bits, which libpcap hands over as signed; pcapng can claim
// any time at all.
core::Nanos time_of(const pcap_pkthdr& header) {
  const int64_t fraction = std::clamp<int64_t>(header.ts.tv_usec, 0, core::kSecond - 1);
  return static_cast<uint32_t>(header.ts.tv_sec) * core::kSecond + fraction;
}

}  // namespace

void CaptureReader::Release::operator()(pcap* handle) const {
  pcap_close(handle);
}

void CaptureReader::Release::operator()(bpf_program* program) const {
  pcap_freecode(program);
  delete program;
}

CaptureReader::CaptureReader(const CaptureSource& source)
    : path_(source.path), input_(source.path, source.progress) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  std::FILE* stream = input_.open_stream();
  pcap_.reset(
      pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, error.data()));
  if (!pcap_) {
    std::fclose(stream);
    const std::string cause = input_.error().empty() ? error.data() : input_.error();
    throw Failure(
        fmt::format("cannot read {} as a capture ({}); give a pcap or pcapng file, "
                    "plain or gzipped",
                    name(), cause));
  }
  link_type_ = pcap_datalink(pcap_.get());
  if (!is_supported_link(link_type_)) {
    throw Failure(
        fmt::format("{} holds frames of type \"{}\"; capture on an Ethernet, loopback or "
                    "raw IP interface, or on \"any\"",
                    name(), pcap_datalink_val_to_description_or_dlt(link_type_)));
  }
  if (!source.filter.empty()) compile_filter(source.filter);
}

void CaptureReader::compile_filter(const std::string& filter) {
  filter_.reset(new bpf_program{});
  if (pcap_compile(pcap_.get(), filter_.get(), filter.c_str(), 1, PCAP_NETMASK_UNKNOWN) != 0) {
    throw Failure(fmt::format("bad filter ({}); write it as for tcpdump, such as 'udp port 5004'",
                              pcap_geterr(pcap_.get())));
  }
}

const CapturedDatagram* CaptureReader::next() {
  while (!finished_) {
    pcap_pkthdr* header = nullptr;
    const uint8_t* data = nullptr;
    if (const int status = pcap_next_ex(pcap_.get(), &header, &data); status != 1) {
      finish(status);
      break;
    }
    datagram_.frame = ++totals_.frames;
    datagram_.envelope.time_ns = time_of(*header);
    if (take_frame({data, header->caplen}, header->len)) {
      ++totals_.datagrams;
      return &datagram_;
    }
  }
  return nullptr;
}

void CaptureReader::finish(int status) {
  finished_ = true;
  input_.erase_progress();
  if (const std::string error = input_.error(); !error.empty()) {
    throw Failure(fmt::format("cannot read {} past frame {}: {}", name(), totals_.frames, error));
  }
  if (status == PCAP_ERROR && std::feof(pcap_file(pcap_.get())) == 0) {
    throw Failure(
        fmt::format("cannot read {} past frame {} ({}); repair it, or extract one "
                    "interface, with editcap or tshark",
                    name(), totals_.frames, pcap_geterr(pcap_.get())));
  }
  totals_.cut = status == PCAP_ERROR || input_.cut();
}

bool CaptureReader::selects(core::ByteView frame, size_t wire_size) {
  if (!filter_) return true;
  const pcap_pkthdr header{.caplen = static_cast<uint32_t>(frame.size()),
                           .len = static_cast<uint32_t>(wire_size)};
  if (pcap_offline_filter(filter_.get(), &header, frame.data()) != 0) return true;
  ++totals_.filtered;
  return false;
}

bool CaptureReader::take_frame(core::ByteView frame, size_t wire_size) {
  IpPacket packet;
  FrameKind kind = parse_ip(link_type_, frame, datagram_.envelope, packet);
  if (kind == FrameKind::kOther) {
    ++totals_.other;
    return false;
  }
  if (kind == FrameKind::kUdp && packet.fragment) return take_fragment(packet);
  if (!selects(frame, wire_size)) return false;
  if (kind == FrameKind::kUdp) kind = parse_udp(packet.body, datagram_);
  if (kind == FrameKind::kUdp) return true;
  ++(kind == FrameKind::kShort && frame.size() < wire_size ? totals_.snapped : totals_.damaged);
  return false;
}

bool CaptureReader::take_fragment(const IpPacket& packet) {
  const auto body = reassembly_.add(datagram_.envelope, packet);
  totals_.incomplete = reassembly_.incomplete();
  if (!body) return false;
  if (parse_udp(*body, datagram_) != FrameKind::kUdp) {
    ++totals_.damaged;
    return false;
  }
  if (!filter_) return true;
  // Fragments show a filter no ports, so it sees the datagram as if it had come whole.
  build_frame(datagram_.envelope, datagram_.payload, rebuilt_);
  return selects(rebuilt_, rebuilt_.size());
}

std::vector<std::string> CaptureReader::warnings() const {
  std::vector<std::string> warnings;
  if (totals_.cut) {
    warnings.push_back(
        fmt::format("{} is cut short after frame {}; the frames before the cut "
                    "were read",
                    name(), totals_.frames));
  }
  if (totals_.snapped > 0) {
    warnings.push_back(
        fmt::format("UDP frames skipped because a short snap length cut them: {}; "
                    "capture whole frames (tcpdump -s 0)",
                    totals_.snapped));
  }
  if (totals_.incomplete > 0) {
    warnings.push_back(
        fmt::format("datagrams skipped for missing or conflicting IP fragments: {}; "
                    "capture by address, as a port filter drops fragments",
                    totals_.incomplete));
  }
  if (totals_.damaged > 0) {
    warnings.push_back(
        fmt::format("frames skipped for impossible IP or UDP lengths: {}", totals_.damaged));
  }
  if (totals_.datagrams == 0 && totals_.filtered > 0) {
    warnings.emplace_back(
        "the filter matches no datagram; for tagged frames start it with "
        "'vlan and'");
  }
  return warnings;
}

}  // namespace flowsign::tool
