#include "capture/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/reader.h"
#include "common/files.h"
#include "common/text.h"

namespace flowsign::tool {
namespace {

// Few system calls, yet small enough to stay in the processor's cache.
constexpr size_t kCaptureReadSize = size_t{128} << 10;
constexpr int64_t kProgressStep = int64_t{4} << 20;
constexpr int64_t kProgressWidth = 40;

volatile std::sig_atomic_t endless_descriptor = -1;
volatile std::sig_atomic_t ended_by_signal = 0;

// The interrupted read starts again and meets the end, so nothing that was read is lost.
void end_input(int /*signal*/) {
  const int cause = errno;
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), endless_descriptor);
  ended_by_signal = 1;
  errno = cause;
}

void handle_stop_signals(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

int open_input(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw file_failure("open", path);
  return descriptor;
}

}  // namespace

// A large malloc starts 16 bytes into a page, and there the kernel's copy from a file is five times
// slower on Zen 3.
struct alignas(4096) CaptureInput::Buffer : std::array<char, kCaptureReadSize> {};

CaptureInput::CaptureInput(const std::string& path, bool progress)
    : name_(path == "-" ? "standard input" : quote(path)),
      descriptor_(open_input(path)),
      buffer_(std::make_unique<Buffer>()),
      progress_(progress && isatty(STDERR_FILENO) != 0) {
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  file_ = gzdopen(descriptor_, "rb");
  if (file_ == nullptr) {
    close(descriptor_);
    throw std::bad_alloc();
  }
}

CaptureInput::~CaptureInput() {
  if (endless_descriptor == descriptor_) handle_stop_signals(SIG_DFL);
  erase_progress();
  gzclose(file_);
}

core::ByteView CaptureInput::peek(size_t size) {
  while (peeked_.size() < size && gzeof(file_) == 0 && !cut()) {
    const size_t held = peeked_.size();
    peeked_.resize(std::min(size, held + kCaptureReadSize));
    peeked_.resize(held + gzfread(&peeked_[held], 1, peeked_.size() - held, file_));
    if (!error().empty()) throw Failure(fmt::format("cannot read {}: {}", name_, error()));
  }
  return core::ByteView(peeked_).first(std::min(size, peeked_.size()));
}

// pcap with microseconds and with nanoseconds, in both byte orders, and pcapng.
bool CaptureInput::starts_capture() {
  constexpr std::array<uint32_t, 5> kMagic{0xa1b2c3d4, 0xd4c3b2a1, 0xa1b23c4d, 0x4d3cb2a1,
                                           0x0a0d0d0a};
  return std::ranges::count(kMagic, core::Reader(peek(4)).u32()) > 0;
}

void CaptureInput::end_on_signal() {
  if (size_ > 0) return;
  endless_descriptor = descriptor_;
  handle_stop_signals(end_input);
}

bool CaptureInput::interrupted() const {
  return ended_by_signal != 0 && endless_descriptor == descriptor_;
}

std::FILE* CaptureInput::open_stream() {
  const auto read_input = [](void* input, char* data, size_t size) {
    CaptureInput& self = *static_cast<CaptureInput*>(input);
    const ssize_t count = self.read(data, size);
    if (count > 0)
      self.snap_lengths_.erase({reinterpret_cast<uint8_t*>(data), static_cast<size_t>(count)});
    return count;
  };
  std::FILE* stream = fopencookie(this, "r", {.read = read_input});
  if (stream == nullptr) throw std::bad_alloc();
  std::setvbuf(stream, buffer_->data(), _IOFBF, buffer_->size());
  __fsetlocking(stream, FSETLOCKING_BYCALLER);
  return stream;
}

ssize_t CaptureInput::read(char* data, size_t size) {
  if (!peeked_.empty()) {
    const auto count = static_cast<ssize_t>(std::min(size, peeked_.size()));
    std::copy_n(peeked_.begin(), count, data);
    peeked_.erase(peeked_.begin(), peeked_.begin() + count);
    return count;
  }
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
