#include <memory>

#include "commands.h"
#include "common/flag_types.h"
#include "live/options.h"
#include "live/records.h"

namespace flowsign::tool {
namespace {

constexpr const char* kEndpointHelp = R"(Endpoints:
  udp://127.0.0.1:5000                    unicast; an input may leave the host out
  udp://239.1.1.1:5000?iface=eth0&ttl=4   a group (quote it for the shell)
  udp://10.0.0.7@232.1.1.1:5000           input: a group from one source
  udp://[ff3e::1%eth0]:5000               IPv6
  Other options: dscp, buffer_size, sources. rtp:// means the same as udp://.
)";

constexpr const char* kSendHelp = R"(
Examples:
  flowsign send --key tv.key udp://127.0.0.1:4000 udp://239.1.1.1:5000
  tail -F app.log | flowsign send --key app.key --lines - udp://239.1.1.1:5000

SIGHUP reloads the key. SIGINT and SIGTERM send what is pending and exit 0.)";

constexpr const char* kRecvHelp = R"(
Examples:
  flowsign recv --trust tv.pub udp://239.1.1.1:5000 udp://127.0.0.1:6000
  flowsign recv --trust tv.pub udp://239.1.1.1:5000 - | ffplay -

SIGHUP reloads the trusted keys. SIGINT and SIGTERM deliver what is pending and exit 0.)";

void add_service_flags(CLI::App& command, ServiceOptions& options, const std::string& endpoints) {
  command.add_option("ENDPOINTS", options.endpoints, endpoints)->required()->type_name("");
  add_stream(command, options.stream);
  command.add_flag("--no-offload", options.no_offload, "Do without UDP_SEGMENT and UDP_GRO");
  add_stats_json(command, options.stats_path)->group("Monitoring");
  add_file(command, "--metrics", options.metrics_path,
           "Keep a Prometheus text file, replaced once a second")
      ->group("Monitoring");
  command.add_flag("--quiet", options.quiet, "Print only warnings and errors")->group("Monitoring");
}

void add_standard_input_flags(CLI::App& command, SendOptions& options) {
  const std::string group = "Standard input";
  auto* record_size = add_number(command, "--record-size", options.record_size,
                                 "Cut it into payloads of this many bytes", 1, FLOWSIGN_MAX_PAYLOAD)
                          ->default_str(std::to_string(kDefaultRecordSize))
                          ->group(group);
  command.add_flag("--lines", options.lines, "Send each line as one payload, newline included")
      ->excludes(record_size)
      ->group(group);
  add_parsed(command, "--rate",
             "Payloads a second (500), bits a second (8Mbit) or off (default: up to " +
                 describe(Rate{}) + ")",
             [&options](const std::string& text) { options.rate = parse_rate(text); })
      ->type_name("RATE")
      ->group(group);
}

void add_send(CLI::App& app, Action& action) {
  const auto options = std::make_shared<SendOptions>();
  flowsign_signer_settings& signing = options->signing;
  CLI::App& send = *app.add_subcommand("send", "Sign a live flow");
  send.footer(std::string(kEndpointHelp) + kSendHelp);
  send.add_option("--key", options->key_path, "The secret key, from keygen or in PEM")
      ->required()
      ->type_name("FILE");
  add_duration(send, "--period", signing.period_ns,
               "Longest wait for a block to fill; 0 signs as soon as the signer is free",
               {.most = 5 * kSecond});
  add_chaining(send, signing.chaining);
  add_number(send, "--block-size", signing.block_size, "Most datagrams that share a signature", 1,
             1024)
      ->default_str(std::to_string(signing.block_size));
  add_number(send, "--mtu", options->mtu,
             "MTU of the path to the receivers (default: 1500, or the link's if smaller)", 256,
             65535);
  send.add_flag("--rtp", options->rtp,
                "Carry the signature as RTP padding, so that plain receivers keep playing");
  add_duration(send, "--pace", options->pace_ns,
               "Keep the input's spacing at this constant delay, longer than the period",
               {.most = 5 * kSecond});
  add_service_flags(send, options->service,
                    "INPUT OUTPUT...: where payloads arrive (- for standard input), then each "
                    "path for the signed flow");
  add_standard_input_flags(send, *options);
  send.callback([&action, options] { action = [options] { return run_send(*options); }; });
}

void add_recv(CLI::App& app, Action& action) {
  const auto options = std::make_shared<RecvOptions>();
  flowsign_verifier_settings& verifying = options->verifying;
  CLI::App& recv = *app.add_subcommand("recv", "Verify a live flow and pass on what is authentic");
  recv.footer(std::string(kEndpointHelp) + kRecvHelp);
  recv.add_option("--trust", options->trust_paths, "A public key or a trust file; may be repeated")
      ->required()
      ->allow_extra_args(false)
      ->type_name("FILE");
  add_duration(recv, "--max-age", verifying.max_age_ns,
               "Reject packets older than this; off if the clocks cannot agree",
               {.least = kMillisecond, .most = kYear, .off = true});
  auto* level = add_number(recv, "--level", verifying.level,
                           "eFFS levels to check before delivery (default: all)", 1, 255);
  recv.add_flag("--allow-weak-level", options->allow_weak_level,
                "Accept a --level that is worth less than 64 bits")
      ->needs(level);
  auto* defer = add_duration(recv, "--defer", verifying.defer_ns,
                             "Let spliced packets wait this long to share a signature check",
                             {.most = kSecond});
  add_duration(recv, "--reorder", verifying.reorder_ns,
               "Wait this long for a missing packet, to deliver in order", {.most = 5 * kSecond});
  recv.add_flag("--lines", options->lines,
                "On standard output, end each payload with a newline if it has none");
  recv.add_flag("--until-finished", options->until_finished,
                "Exit when the sender finishes: with 1 if anything was forged");
  add_file(recv, "--record", options->record_path,
           "Keep accepted packets, signed and fully checked, in a new pcap file")
      ->excludes(level, defer);
  recv.add_flag("--no-workers", options->no_workers, "Check every signature on one thread");
  add_service_flags(recv, options->service,
                    "INPUT... OUTPUT: each path of the signed flow, then where payloads go (- for "
                    "standard output)");
  recv.callback([&action, options] { action = [options] { return run_recv(*options); }; });
}

}  // namespace

void add_live_commands(CLI::App& app, Action& action) {
  add_send(app, action);
  add_recv(app, action);
}

}  // namespace flowsign::tool
