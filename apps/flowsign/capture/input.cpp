#include "capture/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/failure.h"
#include "common/text.h"

namespace flowsign::tool {
namespace {

// Few system calls, yet small enough to stay in the processor's cache.
constexpr size_t kCaptureReadSize = size_t{128} << 10;
constexpr int64_t kProgressStep = int64_t{4} << 20;
constexpr int64_t kProgressWidth = 40;

}  // namespace

CaptureInput::CaptureInput(const std::string& path, bool progress)
    : name_(path == "-" ? "standard input" : quote(path)),
      buffer_(kCaptureReadSize),
      progress_(progress && isatty(STDERR_FILENO) != 0) {
  const int fd = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) throw Failure(fmt::format("cannot open {}: {}", name_, std::strerror(errno)));
  struct stat status {};
  if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  file_ = gzdopen(fd, "rb");
  if (file_ == nullptr) {
    close(fd);
    throw std::bad_alloc();
  }
}

CaptureInput::~CaptureInput() {
  erase_progress();
  gzclose(file_);
}

std::FILE* CaptureInput::open_stream() {
  const auto read_input = [](void* input, char* data, size_t size) {
    return static_cast<CaptureInput*>(input)->read(data, size);
  };
  std::FILE* stream = fopencookie(this, "r", {.read = read_input});
  if (stream == nullptr) throw std::bad_alloc();
  std::setvbuf(stream, buffer_.data(), _IOFBF, buffer_.size());
  __fsetlocking(stream, FSETLOCKING_BYCALLER);
  return stream;
}

ssize_t CaptureInput::read(char* data, size_t size) {
  if (progress_) draw_progress();
  return gzread(file_, data, static_cast<unsigned>(std::min(size, kCaptureReadSize)));
}

bool CaptureInput::cut() const {
  int code = Z_OK;
  gzerror(file_, &code);
  return code == Z_BUF_ERROR;
}

std::string CaptureInput::error() const {
  int code = Z_OK;
  const std::string message = gzerror(file_, &code);
  if (code == Z_OK || code == Z_BUF_ERROR) return {};
  // zlib starts with its own name for the descriptor.
  return (code == Z_ERRNO ? "" : "gzip: ") + message.substr(message.find(' ') + 1);
}

void CaptureInput::draw_progress() {
  const int64_t done = size_ > 0 ? std::min<int64_t>(gzoffset(file_), size_) : gztell(file_);
  if (done / kProgressStep <= drawn_step_) return;
  drawn_step_ = done / kProgressStep;
  if (size_ == 0) return fmt::print(stderr, "\r{} MiB", done >> 20);
  const std::string bar(done * kProgressWidth / size_, '#');
  fmt::print(stderr, "\r[{:<{}}] {:3}%", bar, kProgressWidth, done * 100 / size_);
}

void CaptureInput::erase_progress() {
  if (drawn_step_ > 0) std::fputs("\r\033[K", stderr);
  drawn_step_ = 0;
}

}  // namespace flowsign::tool
