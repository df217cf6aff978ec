// The bytes of a file or of standard input, gzipped or not, as a stdio stream for libpcap.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "capture/snap_lengths.h"

struct gzFile_s;

namespace flowsign::tool {

class CaptureInput {
 public:
  // "-" is standard input. Progress is drawn only if standard error is a terminal.
  CaptureInput(const std::string& path, bool progress);
  ~CaptureInput();
  CaptureInput(const CaptureInput&) = delete;
  CaptureInput& operator=(const CaptureInput&) = delete;

  // Before `open_stream`: up to `size` bytes from the start, which the stream will still give.
  core::ByteView peek(size_t size);
  bool starts_capture();
  // A pipe may have no end, so SIGINT and SIGTERM give it one. A file is read whole or not at all.
  void end_on_signal();
  // Call once. The caller closes the stream, before this object goes.
  std::FILE* open_stream();

  // The path, safe to print.
  const std::string& name() const { return name_; }
  // The gzip stream stopped before its end.
  bool cut() const;
  bool interrupted() const;
  // Why reading failed; empty if it did not.
  std::string error() const;
  void erase_progress();

 private:
  struct Buffer;

  ssize_t read(char* data, size_t size);
  void draw_progress();

  std::string name_;
  int descriptor_;
  gzFile_s* file_ = nullptr;
  core::Bytes peeked_;
  SnapLengthEraser snap_lengths_;
  std::unique_ptr<Buffer> buffer_;
  int64_t size_ = 0;  // 0 for a pipe
  bool progress_;
  int64_t drawn_step_ = 0;
};

}  // namespace flowsign::tool
