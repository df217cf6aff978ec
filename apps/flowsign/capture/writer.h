// Writes UDP datagrams as a pcap file with nanosecond stamps. Throws Failure.
#pragma once

#include <memory>

#include "capture/datagram.h"

struct pcap_dumper;

namespace flowsign::tool {

class CaptureWriter {
 public:
  // Writes to a duplicate of `fd`; `name` is for errors. Envelopes carry a link header of
  // `link_type`, as those of a CaptureReader do.
  CaptureWriter(int fd, std::string name, int link_type);
  // Raw IP, for envelopes without a link header.
  CaptureWriter(int fd, std::string name);

  void write(const Envelope& envelope, core::ByteView payload);
  // Call before the file counts as written: the destructor cannot report a full disk.
  void flush();

 private:
  struct Close {
    void operator()(pcap_dumper* dumper) const;
  };

  [[noreturn]] void fail() const;

  std::string name_;
  std::vector<char> buffer_;
  std::unique_ptr<pcap_dumper, Close> dumper_;
  core::Bytes frame_;
};

}  // namespace flowsign::tool
