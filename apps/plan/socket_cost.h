#pragma once

#include <cstddef>

namespace flowsign::plan {

// What either end spends to read datagrams and send them on.
struct SocketCosts {
  double call = 0;
  double datagram = 0;
};

// Times a loopback socket that sends to itself. Throws std::system_error.
SocketCosts measure_sockets(size_t datagram_size);

}  // namespace flowsign::plan
