// Puts a sender and a receiver on a libuv loop, beside a timer of the program's own.
//   c++ -std=c++20 libuv.cpp $(pkg-config --cflags --libs flowsign-net)
//   ./a.out udp://127.0.0.1:5000
#include <uv.h>

#include <cstdio>
#include <flowsign/net.hpp>
#include <string>

namespace {

constexpr int kReadings = 5;

struct Sensor {
  flowsign::Sender& sender;
  int sent = 0;
};

void send_reading(uv_timer_t* timer) {
  Sensor& sensor = *static_cast<Sensor*>(timer->data);
  const std::string text = "reading " + std::to_string(sensor.sent);
  const flowsign_datagram payload = flowsign::datagram_of(flowsign::bytes_of(text));
  if (sensor.sender.push({&payload, 1}) == 0) return;  // The link is behind: try at the next tick.
  if (++sensor.sent < kReadings) return;
  sensor.sender.finish();
  uv_close(reinterpret_cast<uv_handle_t*>(timer), nullptr);
}

void print_notice(flowsign_severity /*severity*/, const char* text) {
  std::fprintf(stderr, "%s\n", text);
}

void run(uv_loop_t* loop, const std::string& endpoint) {
  // Real ends read the files of `flowsign keygen`, with SecretKey::parse and Trust::parse.
  const auto key = flowsign::SecretKey::generate();
  const flowsign::Trust trust(key.public_key());

  const auto print = [](const flowsign_message* message) {
    std::printf("authentic: %.*s\n", static_cast<int>(message->size),
                reinterpret_cast<const char*>(message->data));
  };
  flowsign::Receiver receiver(loop, trust, {.inputs = {endpoint}},
                              {.deliver = print, .notice = print_notice});
  flowsign::Sender sender(loop, key, {.outputs = {endpoint}},
                          {.notice = print_notice, .finished = [&] { receiver.finish(); }});

  Sensor sensor{sender};
  uv_timer_t timer;
  uv_timer_init(loop, &timer);
  timer.data = &sensor;
  uv_timer_start(&timer, send_reading, 0, 2);
  uv_run(loop, UV_RUN_DEFAULT);
}

}  // namespace

int main(int argc, char** argv) {
  uv_loop_t* loop = uv_default_loop();
  int status = 0;
  try {
    run(loop, argc > 1 ? argv[1] : "udp://127.0.0.1:5000");
  } catch (const flowsign::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  uv_run(loop, UV_RUN_DEFAULT);  // Lets the sender and the receiver release their memory.
  return uv_loop_close(loop) == 0 ? status : 1;
}
