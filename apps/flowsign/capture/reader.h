// The UDP datagrams of a pcap or pcapng file, in order and in flat memory. Throws Failure.
#pragma once

#include <memory>

#include "capture/filter.h"
#include "capture/input.h"
#include "capture/reassembly.h"

namespace flowsign::tool {

struct CaptureSource {
  std::string path;    // "-" is standard input
  std::string filter;  // BPF, as for tcpdump; empty takes everything
};

// What a capture held besides whole datagrams.
struct CaptureTotals {
  uint64_t frames = 0;
  uint64_t datagrams = 0;
  uint64_t other = 0;       // frames that are not UDP
  uint64_t filtered = 0;    // did not match the filter
  uint64_t snapped = 0;     // UDP frames cut by the snap length
  uint64_t damaged = 0;     // UDP with impossible lengths
  uint64_t incomplete = 0;  // fragmented datagrams that could not be joined
  bool cut = false;         // the file ends inside a frame
};

class CaptureReader {
 public:
  explicit CaptureReader(const CaptureSource& source);
  CaptureReader(std::unique_ptr<CaptureInput> input, const std::string& filter);

  // Null at the end, which a cut file reaches early. Valid until the next call.
  const CapturedDatagram* next();

  // The path, safe to print.
  const std::string& name() const { return input_->name(); }
  int link_type() const { return link_.type; }
  const CaptureTotals& totals() const { return totals_; }
  // A sentence for each way in which datagrams went unread so far: a cut file, a short snap
  // length, missing fragments. Show them to the user.
  std::vector<std::string> warnings() const;

 private:
  struct Close {
    void operator()(pcap* handle) const;
  };

  bool selects(core::ByteView frame, size_t wire_size);
  bool take_frame(core::ByteView frame, size_t wire_size);
  bool take_fragment(const IpPacket& packet);
  void finish(int status);

  std::unique_ptr<CaptureInput> input_;
  std::unique_ptr<pcap, Close> pcap_;
  LinkLayer link_;
  std::optional<FrameFilter> filter_;
  bool finished_ = false;
  Reassembly reassembly_;
  core::Bytes rebuilt_;
  CapturedDatagram datagram_;
  CaptureTotals totals_;
};

}  // namespace flowsign::tool
