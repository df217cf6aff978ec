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

pcap* open_pcap(CaptureInput& input) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  std::FILE* stream = input.open_stream();
  pcap* handle =
      pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, error.data());
  if (handle != nullptr) return handle;
  std::fclose(stream);
  throw Failure(
      fmt::format("cannot read {} as a capture ({}); give a pcap or pcapng file, plain or gzipped",
                  input.name(), input.error().empty() ? error.data() : input.error()));
}

LinkLayer link_of(pcap* handle, const std::string& name) {
  const int type = pcap_datalink(handle);
  if (const std::optional<LinkLayer> link = LinkLayer::find(type)) return *link;
  throw Failure(
      fmt::format("{} holds frames of type \"{}\"; capture on an Ethernet, loopback or raw IP "
                  "interface, or on \"any\"",
                  name, pcap_datalink_val_to_description_or_dlt(type)));
}

}  // namespace

void CaptureReader::Close::operator()(pcap* handle) const {
  pcap_close(handle);
}

CaptureReader::CaptureReader(const CaptureSource& source)
    : CaptureReader(std::make_unique<CaptureInput>(source.path, true), source.filter) {}

CaptureReader::CaptureReader(std::unique_ptr<CaptureInput> input, const std::string& filter)
    : input_(std::move(input)), pcap_(open_pcap(*input_)), link_(link_of(pcap_.get(), name())) {
  if (!filter.empty()) filter_.emplace(pcap_.get(), filter);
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
  input_->erase_progress();
  if (const std::string error = input_->error(); !error.empty()) {
    throw Failure(fmt::format("cannot read {} past frame {}: {}", name(), totals_.frames, error));
  }
  if (status == PCAP_ERROR && std::feof(pcap_file(pcap_.get())) == 0) {
    throw Failure(
        fmt::format("cannot read {} past frame {} ({}); repair it, or extract one "
                    "interface, with tshark and editcap",
                    name(), totals_.frames, pcap_geterr(pcap_.get())));
  }
  totals_.cut = status == PCAP_ERROR || input_->cut();
}

bool CaptureReader::selects(core::ByteView frame, size_t wire_size) {
  if (!filter_ || filter_->matches(link_, datagram_.envelope.link, frame, wire_size)) return true;
  ++totals_.filtered;
  return false;
}

bool CaptureReader::take_frame(core::ByteView frame, size_t wire_size) {
  IpPacket packet;
  FrameKind kind = parse_ip(link_, frame, datagram_.envelope, packet);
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
  if (input_->interrupted()) {
    warnings.push_back(fmt::format("a signal ended {} after frame {}", name(), totals_.frames));
  } else if (totals_.cut) {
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
    warnings.emplace_back("the filter matches no datagram; `flowsign inspect` lists the flows");
  }
  return warnings;
}

}  // namespace flowsign::tool
