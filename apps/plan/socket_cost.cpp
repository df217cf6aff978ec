#include "plan/socket_cost.h"

#include <netinet/in.h>
#include <netinet/udp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "plan/stopwatch.h"

namespace flowsign::plan {
namespace {

constexpr size_t kBurst = 16;
constexpr size_t kLargestTimed = 1472;

void check(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

// Sends as `send` does, a block in one call, and reads the datagrams back apart.
class Echo {
 public:
  explicit Echo(size_t size) : size_(size), buffer_(kBurst * size) {
    check(socket_.descriptor >= 0, "socket");
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* own = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    check(bind(socket_.descriptor, own, length) == 0, "bind");
    check(getsockname(socket_.descriptor, own, &length) == 0, "getsockname");
    check(connect(socket_.descriptor, own, length) == 0, "connect");
    const int segment = static_cast<int>(size);
    check(setsockopt(socket_.descriptor, SOL_UDP, UDP_SEGMENT, &segment, sizeof segment) == 0,
          "UDP_SEGMENT");
  }

  double time_burst(size_t datagrams) {
    iovec space{buffer_.data(), size_};
    std::array<mmsghdr, kBurst> messages;
    messages.fill({.msg_hdr = {.msg_iov = &space, .msg_iovlen = 1}});
    std::vector<double> times;
    for (int i = 0; i < kTimings; ++i) {
      const Stopwatch watch;
      check(send(socket_.descriptor, buffer_.data(), datagrams * size_, MSG_DONTWAIT) >= 0, "send");
      // A busy kernel may deliver them late, which spoils only this timing.
      recvmmsg(socket_.descriptor, messages.data(), kBurst, MSG_DONTWAIT, nullptr);
      times.push_back(watch.seconds());
    }
    return median(times);
  }

 private:
  struct Socket {
    ~Socket() { close(descriptor); }
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  };

  size_t size_;
  std::vector<uint8_t> buffer_;
  Socket socket_;
};

}  // namespace

SocketCosts measure_sockets(size_t datagram_size) {
  Echo echo(std::clamp<size_t>(datagram_size, 1, kLargestTimed));
  const double one = echo.time_burst(1);
  const double datagram = std::clamp((echo.time_burst(kBurst) - one) / (kBurst - 1), 0.0, one);
  return {.call = one - datagram, .datagram = datagram};
}

}  // namespace flowsign::plan
