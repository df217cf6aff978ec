#include "base/limits/flow.h"
#include "net/support/ends.h"
#include "support/catch.h"

namespace flowsign::net::test {
namespace {

struct Loopback {
  void start() {
    receiver.start({link});
    sender.start({}, {link});
  }

  void use(flowsign_scheme scheme) { sender.keys = receiver.keys = &Keys::of(scheme); }

  // All is sent before the receiver's loop turns again, so it finds a backlog.
  void check_backlog_is_delivered() {
    sender.signing.block_size = 1;
    start();
    sender.push({"first"});
    receiver.await(1);
    const Strings backlog = numbered(100, 20);
    sender.push(backlog);
    receiver.await(101);
    CHECK(Strings(receiver.delivered.begin() + 1, receiver.delivered.end()) == backlog);
  }

  Network network;
  Host& host = network.near();
  std::string link = vacant_url(host);
  TestSender sender{network, host};
  TestReceiver receiver{network, host};
};

}  // namespace

TEST_CASE_METHOD(Loopback, "Datagrams of every size cross both relays unchanged") {
  const std::string address = GENERATE("127.0.0.1", "::1");
  if (address == "::1" && !Network::can_have_links()) return;  // containers often lack it
  sender.settings.offloads = receiver.settings.offloads = GENERATE(0U, 1U);
  link = vacant_url(host, address);
  const Peer source(host, address);
  const Peer player(host, address);
  const std::string entry = vacant_url(host, address);
  receiver.start({link}, {player.url()});
  sender.start({entry}, {link});
  for (const size_t size : {0, 1, 1316, 1428, 1472, 9000, 65507}) {
    const Strings payloads = numbered(size < 2000 ? 20 : 1, size);
    for (const std::string& payload : payloads) source.send(entry, payload);
    for (const std::string& payload : payloads) REQUIRE(player.await(network).bytes == payload);
  }
  sender.finish();
  receiver.finish();
  CHECK(sender.count(0, FLOWSIGN_PATH_DATAGRAMS) == 102);
  CHECK(sender.count(1, FLOWSIGN_PATH_BYTES) == receiver.count(0, FLOWSIGN_PATH_BYTES));
  CHECK(receiver.count(1, FLOWSIGN_PATH_DATAGRAMS) == 102);
  CHECK(sender.told("are split to fit the MTU") == 1);
  CHECK(receiver.routes.front() == address + " > " + link.substr(6));
}

TEST_CASE_METHOD(Loopback, "Finishing loses nothing that had arrived") {
  const std::string entry = vacant_url(host);
  sender.signing.period_ns = 5 * core::kSecond;
  receiver.start({link});
  sender.start({entry}, {link});
  const Strings payloads = numbered(50, 100);
  const Peer source(host);
  for (const std::string& payload : payloads) source.send(entry, payload);
  sender.finish();
  receiver.finish();
  CHECK(receiver.delivered == payloads);
  CHECK(flowsign_sender_push(sender.handle, nullptr, 0, nullptr) == FLOWSIGN_INVALID);
}

TEST_CASE_METHOD(Loopback, "A slow signer keeps the order, and loses nothing past its queue") {
  use(FLOWSIGN_RSA);
  sender.signing.block_size = 1;
  const std::string entry = vacant_url(host);
  receiver.start({link});
  sender.start({entry}, {link});
  const Strings payloads = numbered(core::limits::kMaxUnsignedBlocks + 40, 10);
  if (GENERATE(true, false)) {
    sender.push(payloads);
  } else {
    const Peer source(host);
    for (const std::string& payload : payloads) source.send(entry, payload);
  }
  receiver.await(payloads.size());
  CHECK(receiver.delivered == payloads);
}

TEST_CASE_METHOD(Loopback, "Either end may be freed with jobs under way") {
  use(FLOWSIGN_RSA);
  sender.signing.block_size = 1;
  start();
  sender.push(numbered(20, 10));
  flowsign_sender_free(std::exchange(sender.handle, nullptr));
  flowsign_receiver_free(std::exchange(receiver.handle, nullptr));
  uv_run(host.loop(), UV_RUN_DEFAULT);
  CHECK(sender.told("") + receiver.told("") == 0);
}

TEST_CASE_METHOD(Loopback, "A sender may be freed by its last callback") {
  sender.settings.finished = [](void* user) {
    flowsign_sender_free(
        std::exchange(static_cast<TestSender*>(static_cast<End*>(user))->handle, nullptr));
  };
  sender.start({}, {link});
  flowsign_sender_finish(sender.handle);
  uv_run(host.loop(), UV_RUN_DEFAULT);
  CHECK(sender.handle == nullptr);
}

TEST_CASE_METHOD(Loopback, "A backlog is checked in order, on the pool or off it") {
  receiver.settings.workers = GENERATE(0U, 1U);
  check_backlog_is_delivered();
  CHECK(receiver.count(FLOWSIGN_VERIFIER_SIGNATURES_CHECKED) > 100);
}

TEST_CASE_METHOD(Loopback, "A spliced backlog shares its checks") {
  sender.signing.chaining = FLOWSIGN_CHAINING_SPLICED;
  check_backlog_is_delivered();
  CHECK(receiver.count(FLOWSIGN_VERIFIER_BLOCKS_SPLICED) > 50);
}

TEST_CASE_METHOD(Loopback, "An idle receiver raises what it accepted at a low level") {
  use(FLOWSIGN_EFFS);
  sender.signing.block_size = 1;
  sender.settings.mtu = 4000;
  receiver.verifying.level = 2;
  start();
  sender.push(numbered(30, 10));
  network.run_until([&] { return receiver.count(FLOWSIGN_VERIFIER_BLOCKS_RAISED) >= 30; });
  CHECK(receiver.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED) == 0);
}

TEST_CASE_METHOD(Loopback, "A paced datagram does not leave before its time") {
  sender.signing.period_ns = 200 * core::kMicrosecond;
  sender.settings.pace_ns = 20 * core::kMillisecond;
  const std::string entry = vacant_url(host);
  receiver.start({link});
  sender.start({entry}, {link});
  const Nanos before = monotonic_now();
  if (GENERATE(true, false)) {
    sender.push({"held"});
  } else {
    Peer(host).send(entry, "held");
  }
  receiver.await(1);
  CHECK(monotonic_now() - before >= sender.settings.pace_ns);
}

TEST_CASE_METHOD(Loopback, "A restarted sender is heard at once") {
  start();
  sender.push({"before"});
  receiver.await(1);
  flowsign_sender_free(sender.handle);
  sender.start({}, {link});
  sender.push({"after"});
  receiver.await(2);
  CHECK(receiver.count(FLOWSIGN_VERIFIER_SESSIONS) == 2);
}

TEST_CASE_METHOD(Loopback, "Keys change while the flow runs") {
  start();
  sender.push({"old"});
  receiver.await(1);
  const Keys& next = Keys::of(FLOWSIGN_ECDSA);
  CHECK(flowsign_receiver_set_trust(receiver.handle, next.trust.get(), nullptr) == FLOWSIGN_OK);
  CHECK(flowsign_sender_set_key(sender.handle, next.secret.get(), nullptr) == FLOWSIGN_OK);
  sender.push({"new"});
  receiver.await(2);
  CHECK(receiver.delivered == Strings{"old", "new"});
}

TEST_CASE_METHOD(Loopback, "A receiver that starts late gets the next datagram") {
  sender.signing.period_ns = 0;
  sender.start({}, {link});
  for (int i = 0; i < 10; ++i) sender.push({"unheard"});
  network.run_until([&] { return sender.told("nothing is listening") != 0; });
  receiver.start({link});
  sender.push({"heard"});
  receiver.await(1);
  CHECK(receiver.delivered == Strings{"heard"});
  CHECK(sender.told("nothing is listening") == 1);
  CHECK(sender.count(0, FLOWSIGN_PATH_UNHEARD) > 1);
  CHECK(sender.count(0, FLOWSIGN_PATH_ERRORS) == 0);
}

TEST_CASE_METHOD(Loopback, "What a full buffer loses is counted and explained") {
  receiver.start({link + "?buffer_size=4096"});
  const Peer source(host);
  for (const std::string& junk : numbered(100, 1000)) source.send(link, junk);
  receiver.finish();
  const uint64_t drops = receiver.count(0, FLOWSIGN_PATH_KERNEL_DROPS);
  CHECK(drops > 0);
  CHECK(drops + receiver.count(FLOWSIGN_MALFORMED) == 100);
  CHECK(receiver.told("buffer 4096 bytes") == 1);
  CHECK(receiver.told("the kernel is dropping") == 1);
  CHECK(receiver.told("everything is being rejected") == 1);
}

TEST_CASE_METHOD(Loopback, "A buffer that the kernel cuts down is reported with the fix") {
  receiver.start({link + "?buffer_size=536870912"});
  receiver.finish();
  CHECK(receiver.told("buffer 536870912 bytes") + receiver.told("net.core.rmem_max=536870912") ==
        1);
}

TEST_CASE_METHOD(Loopback, "Silence is explained once") {
  receiver.settings.silence_ns = 1;
  receiver.start({link});
  network.run_until([&] { return receiver.told("rp_filter") != 0; });
  receiver.finish();
  CHECK(receiver.told("nothing has arrived") == 1);
}

TEST_CASE_METHOD(Loopback, "A unicast input hears only its sources") {
  receiver.start({link + "?sources=127.0.0.2"});
  Peer(host, "127.0.0.3").send(link, "other");
  Peer(host, "127.0.0.2").send(link, "wanted");
  receiver.finish();
  CHECK(receiver.count(0, FLOWSIGN_PATH_FILTERED) == 1);
  CHECK(receiver.routes == Strings{"127.0.0.2 > " + link.substr(6)});
}

TEST_CASE_METHOD(Loopback, "A payload that cannot be carried is told once and stops nothing") {
  start();
  sender.push({std::string(65508, 'x'), std::string(70000, 'x'), "fits"});
  sender.finish();
  receiver.await(1);
  CHECK(receiver.delivered == Strings{"fits"});
  CHECK(sender.count(FLOWSIGN_SIGNER_REFUSED) == 2);
  CHECK(sender.told("the most is 65507") == 1);
}

TEST_CASE_METHOD(Loopback, "Settings that cannot work are refused at the start") {
  const Peer occupant(host);
  CHECK(contains(receiver.try_start({}), "needs an input"));
  CHECK(contains(receiver.try_start({occupant.url()}), "stop the program that has the port"));
  CHECK(contains(receiver.try_start({link}, {link}), "in a loop"));
  CHECK(contains(receiver.try_start({link, vacant_url(host)}), "two stream names"));
  CHECK(contains(receiver.try_start({link + "?iface=absent0"}), "this host has lo"));
  CHECK(contains(sender.try_start({}, {}), "needs an output"));
  CHECK(contains(sender.try_start({}, {link, link}), "given twice"));
  CHECK(contains(sender.try_start({}, Strings(17, link)), "at most 16"));
  sender.settings.pace_ns = sender.signing.period_ns;
  CHECK(contains(sender.try_start({}, {link}), "longer than the period"));
  sender.settings.mtu = 255;
  CHECK(contains(sender.try_start({}, {link}), "from 256 to 65535"));
}

}  // namespace flowsign::net::test
