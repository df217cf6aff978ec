#include "capture/datagram.h"

#include <arpa/inet.h>

namespace flowsign::tool {

UdpAddress UdpAddress::from(const sockaddr* address) {
  UdpAddress result;
  result.ipv6 = address->sa_family == AF_INET6;
  if (result.ipv6) {
    const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
    std::memcpy(result.ip.data(), &v6->sin6_addr, sizeof v6->sin6_addr);
    result.port = ntohs(v6->sin6_port);
  } else {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address);
    std::memcpy(result.ip.data(), &v4->sin_addr, sizeof v4->sin_addr);
    result.port = ntohs(v4->sin_port);
  }
  return result;
}

std::string UdpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  const std::string host =
      inet_ntop(ipv6 ? AF_INET6 : AF_INET, ip.data(), buffer.data(), buffer.size());
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

}  // namespace flowsign::tool
