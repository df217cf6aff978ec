#include "net/support/ends.h"
#include "support/catch.h"

namespace flowsign::net::test {
namespace {

struct Lan {
  explicit Lan(int links = 1) : network(links) { sender.signing.period_ns = 0; }

  Network network;
  Host& near = network.near();
  Host& far = network.far();
  TestSender sender{network, near};
  TestReceiver receiver{network, far};
};

std::string any_family_group() {
  return GENERATE("udp://239.1.1.1:5000", "udp://[ff15::1]:5000");
}

}  // namespace

TEST_CASE("Two groups on one port stay apart") {
  if (!Network::can_have_links()) return;
  Lan lan;
  const Strings groups{"udp://239.1.1.1:5000", "udp://239.1.1.2:5000", "udp://[ff15::1]:5000",
                       "udp://[ff15::2]:5000"};
  lan.receiver.verifying.stream = "any";
  lan.receiver.start(groups);
  const Peer v4(lan.near, "10.77.0.1");
  const Peer v6(lan.near, "fd77::1");
  for (size_t i = 0; i < groups.size(); ++i) (i < 2 ? v4 : v6).send(groups[i], std::string(i, 'x'));
  lan.network.run_until([&] { return lan.receiver.routes.size() >= groups.size(); });
  lan.receiver.finish();
  for (size_t i = 0; i < groups.size(); ++i) {
    CHECK(lan.receiver.count(i, FLOWSIGN_PATH_DATAGRAMS) == 1);
    CHECK(lan.receiver.count(i, FLOWSIGN_PATH_BYTES) == i);
  }
}

TEST_CASE("One group on two interfaces is delivered once, and outlives either") {
  if (!Network::can_have_links()) return;
  const std::string group = any_family_group();
  Lan lan(2);
  const Strings paths{group + "?iface=eth0", group + "?iface=eth1"};
  lan.receiver.start(paths);
  lan.sender.start({}, paths);
  lan.sender.push(numbered(20, 100));
  lan.network.run_until([&] { return lan.receiver.count(FLOWSIGN_REPLAYED) >= 20; });
  CHECK(lan.receiver.delivered == numbered(20, 100));

  lan.near.shell("ip link set eth0 down");
  const uint64_t first_before = lan.receiver.count(1, FLOWSIGN_PATH_FIRST);
  for (int i = 0; i < 30; ++i) lan.sender.push({"alone"});
  lan.receiver.await(50);
  lan.sender.finish();
  lan.receiver.finish();
  CHECK(lan.receiver.count(1, FLOWSIGN_PATH_FIRST) >= first_before + 30);
  CHECK(lan.receiver.count(1, FLOWSIGN_PATH_DATAGRAMS) ==
        lan.sender.count(1, FLOWSIGN_PATH_DATAGRAMS));
  CHECK(lan.receiver.count(FLOWSIGN_VERIFIER_LOST) == 0);
  CHECK(lan.sender.count(0, FLOWSIGN_PATH_ERRORS) >= 30);
  CHECK(lan.sender.count(0, FLOWSIGN_PATH_UP) == 0);
  CHECK(lan.sender.told("the link on eth0 is lost") == 1);
}

TEST_CASE("The interface, TTL and DSCP asked for are used and told") {
  if (!Network::can_have_links()) return;
  Lan lan(2);
  const std::array<Peer, 4> taps{
      Peer(lan.far, "239.1.1.1", 5000, "eth1"), Peer(lan.far, "ff15::1", 5000, "eth1"),
      Peer(lan.far, "10.77.1.2", 5000, "eth1"), Peer(lan.far, "fd77:1::2", 5000, "eth1")};
  const Strings ways{"&localaddr=10.77.1.1", "&miface=eth1", "", "&adapter=fd77:1::1"};
  Strings outputs;
  for (const Peer& tap : taps) {
    outputs.push_back(tap.url() + "?ttl=7&dscp=46" + ways[outputs.size()]);
  }
  lan.sender.signing.stream = "any";
  lan.sender.start({}, outputs);
  lan.sender.push({"marked"});
  for (const Peer& tap : taps) {
    const Peer::Datagram datagram = tap.await(lan.network);
    CHECK(datagram.ttl == 7);
    CHECK(datagram.dscp == 46);
  }
  lan.sender.finish();
  CHECK(lan.sender.told("sending on eth1, TTL 7, DSCP 46") == 4);
}

TEST_CASE("A source-specific join hears its source and no other") {
  if (!Network::can_have_links()) return;
  Lan lan;
  lan.near.shell("ip address add 10.77.0.9/24 dev eth0; ip address add fd77::9/64 nodad dev eth0");
  lan.receiver.verifying.stream = lan.sender.signing.stream = "any";
  lan.receiver.start({"udp://10.77.0.9@232.1.1.1:5000", "udp://[fd77::9]@[ff35::1]:5000"});
  Peer(lan.near, "10.77.0.1").send("udp://232.1.1.1:5000", "other");
  Peer(lan.near, "fd77::1").send("udp://[ff35::1]:5000", "other");
  lan.sender.start({},
                   {"udp://232.1.1.1:5000?iface=10.77.0.9", "udp://[ff35::1]:5000?iface=fd77::9"});
  lan.sender.push({"wanted"});
  lan.network.run_until([&] { return lan.receiver.count(FLOWSIGN_REPLAYED) != 0; });
  CHECK(lan.receiver.count(FLOWSIGN_MALFORMED) == 0);
  // The kernel kept the others out, so the network was asked for this source alone.
  CHECK(lan.receiver.count(0, FLOWSIGN_PATH_FILTERED) == 0);
  CHECK(lan.receiver.count(1, FLOWSIGN_PATH_FILTERED) == 0);
}

TEST_CASE("Link-local addresses take a zone, which must exist") {
  if (!Network::can_have_links()) return;
  const std::string endpoint = GENERATE("udp://[ff02::1:5%eth0]:5000", "udp://[fe80::2%eth0]:5000");
  Lan lan;
  CHECK(contains(lan.receiver.try_start({"udp://[ff02::1:5%eth7]:5000"}), "has lo, eth0"));
  lan.receiver.start({endpoint});
  lan.sender.start({}, {endpoint});
  lan.sender.push({"near"});
  lan.receiver.await(1);
  CHECK(contains(lan.receiver.routes.front(), "fe80::1 > "));
}

TEST_CASE("An interface that is made again is found again") {
  if (!Network::can_have_links()) return;
  const std::string group = any_family_group();
  Lan lan;
  lan.receiver.start({group});
  lan.sender.start({}, {group});
  lan.near.shell("ip link delete eth0");
  const auto links_up = [&] {
    return lan.sender.count(0, FLOWSIGN_PATH_UP) + lan.receiver.count(0, FLOWSIGN_PATH_UP);
  };
  const bool absence_is_seen = GENERATE(true, false);
  if (absence_is_seen) lan.network.run_until([&] { return links_up() == 0; });
  lan.network.add_link(0);
  lan.network.run_until([&] {
    return links_up() == 2 && lan.sender.count(0, FLOWSIGN_PATH_REOPENED) == 1 &&
           lan.receiver.count(0, FLOWSIGN_PATH_REOPENED) == 1;
  });
  lan.sender.push({"again"});
  lan.receiver.await(1);
  CHECK(lan.receiver.told("is lost") == 1);
}

TEST_CASE("Other changes to the host cause no rejoin") {
  if (!Network::can_have_links()) return;
  Lan lan(2);
  const std::string group = "udp://239.1.1.1:5000";
  lan.receiver.verifying.stream = lan.sender.signing.stream = "any";
  lan.receiver.start({group, "udp://239.1.1.2:5000?iface=eth1"});
  lan.sender.start({}, {group});
  lan.far.shell("ip address add 10.77.0.9/24 dev eth0; ip link delete eth1");
  lan.network.run_until([&] { return lan.receiver.count(1, FLOWSIGN_PATH_UP) == 0; });
  lan.sender.push({"steady"});
  lan.receiver.await(1);
  CHECK(lan.receiver.count(0, FLOWSIGN_PATH_REOPENED) == 0);
  CHECK(lan.sender.count(0, FLOWSIGN_PATH_REOPENED) == 0);
}

TEST_CASE("The link's MTU is respected without IP fragments") {
  if (!Network::can_have_links()) return;
  Lan lan;
  lan.near.shell("ip link set eth0 mtu 600");
  const Peer tap(lan.far, "239.1.1.1", 5000);
  lan.sender.settings.mtu = 1500;
  CHECK(contains(lan.sender.try_start({}, {tap.url()}), "the MTU of eth0 is 600"));
  lan.sender.settings.mtu = 0;
  lan.sender.start({}, {tap.url()});
  lan.sender.push({std::string(3000, 'x')});
  for (int piece = 0; piece < 6; ++piece) CHECK(tap.await(lan.network).bytes.size() <= 572);
}

TEST_CASE("What UDP_SEGMENT fails to send is sent again without it") {
  if (!Network::can_have_links()) return;
  Lan lan;
  const Peer player(lan.near, "239.1.1.2", 5000);
  lan.receiver.start({"udp://127.0.0.1:5000"}, {player.url()});
  lan.far.shell("ip link set eth0 mtu 1280");
  TestSender local(lan.network, lan.far);
  local.start({}, {"udp://127.0.0.1:5000"});
  const Strings payloads = numbered(8, 1316);
  local.push(payloads);
  for (const std::string& payload : payloads) CHECK(player.await(lan.network).bytes == payload);
  lan.receiver.finish();
  CHECK(lan.receiver.told("going on without it") == 1);
}

TEST_CASE("A slow link holds pushes back and loses nothing") {
  if (!Network::can_have_links()) return;
  Lan lan;
  lan.near.shell("tc qdisc add dev eth0 root tbf rate 20mbit burst 2000 limit 100000000");
  lan.sender.settings.offloads = 0;
  lan.receiver.start({"udp://239.1.1.1:5000"});
  lan.sender.start({}, {"udp://239.1.1.1:5000?buffer_size=8192"});
  const Strings payloads = numbered(200, 1000);
  lan.sender.push(payloads);
  lan.sender.finish();
  lan.receiver.await(payloads.size());
  // The link empties its queue on either core, so it may reorder.
  CHECK(std::ranges::is_permutation(lan.receiver.delivered, payloads));
  CHECK(lan.sender.waits > 0);
}

TEST_CASE("A stalled path drops past its queue and does not hold up the other") {
  if (!Network::can_have_links()) return;
  Lan lan;
  lan.near.shell("tc qdisc add dev eth0 root tbf rate 1kbit burst 2000 limit 100000000");
  lan.sender.signing.stream = "any";
  lan.sender.start({}, {"udp://239.1.1.1:5000?buffer_size=8192", "udp://127.0.0.1:5000"});
  lan.sender.push(numbered(3000, 1000));
  lan.network.run_until([&] { return lan.sender.told("the queue is full") == 1; });
  CHECK(lan.sender.waits == 0);
  CHECK(lan.sender.count(0, FLOWSIGN_PATH_QUEUE_DROPS) > 0);
  CHECK(lan.sender.count(1, FLOWSIGN_PATH_DATAGRAMS) >= 3000);
}

TEST_CASE("A group without a route is refused with the fix") {
  if (!Network::can_have_links()) return;
  Network network;
  TestSender sender(network, network.near());
  CHECK(contains(sender.try_start({}, {"udp://239.1.1.1:5000"}), "add ?iface=NAME"));
}

}  // namespace flowsign::net::test
