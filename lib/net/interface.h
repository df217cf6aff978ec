// The host's network interfaces: finding one, and hearing when any changes.
#pragma once

#include "net/address.h"
#include "net/events.h"

namespace flowsign::net {

struct Interface {
  // By name, by index or by one of its addresses.
  static Result<Interface> find(const std::string& wanted);
  // The one that the routes choose.
  static Result<Interface> toward(const Address& destination);
  static std::optional<Interface> at(unsigned index);

  unsigned index = 0;
  std::string name;
  size_t mtu = 0;
  bool up = false;  // and with a carrier
};

class InterfaceMonitor {
 public:
  // `on_removed` is the only sign of an interface that comes back under its old index.
  InterfaceMonitor(uv_loop_s* loop, std::function<void(unsigned index)> on_removed,
                   Callback on_changed);

 private:
  void read_messages();

  std::function<void(unsigned)> on_removed_;
  Timer settled_;
  Watch watch_;
};

}  // namespace flowsign::net
