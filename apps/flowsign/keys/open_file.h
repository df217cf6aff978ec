#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

namespace flowsign::tool {

// Owns a file descriptor, and with it any lock on the file.
class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  OpenFile(OpenFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Opens the file that `path` names once flock's `operation` has succeeded on it, so never one that
// was replaced meanwhile. Waits a few seconds at most. These throw Failure.
OpenFile open_locked(const std::string& path, int flags, int operation);
struct stat status_of(const OpenFile& file, const std::string& path);
void write_durably(const OpenFile& file, std::string_view bytes, const std::string& path);
std::string directory_of(const std::string& path);
// Makes the name `path` survive a power cut.
void sync_name(const std::string& path);

}  // namespace flowsign::tool
