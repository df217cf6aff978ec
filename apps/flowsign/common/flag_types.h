// Flags that several subcommands share. Only a flags.cpp includes this, as CLI11 is slow to
// compile.
#pragma once

#include <flowsign/flow.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <string>

#include "common/failure.h"
#include "common/text.h"
#include "common/times.h"

namespace flowsign::tool {

// A flag whose text goes to `take`. A Failure from it becomes a usage error that names the flag.
inline CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& help,
                               const std::function<void(const std::string&)>& take) {
  const auto guarded = [name, take](const std::string& text) {
    try {
      take(text);
    } catch (const Failure& failure) {
      throw CLI::ValidationError(name, failure.what());
    }
  };
  return command.add_option_function<std::string>(name, guarded, help);
}

// Plain decimal only: CLI11 would read 010 as 8, and -1 as the largest unsigned number.
template <typename Target>
CLI::Option* add_number(CLI::App& command, const std::string& name, Target& target,
                        const std::string& help, uint32_t least, uint32_t most) {
  const auto take = [&target, least, most](const std::string& text) {
    uint32_t number = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end || number < least || number > most) {
      throw Failure(quote(text) + " is not a whole number from " + std::to_string(least) + " to " +
                    std::to_string(most));
    }
    target = number;
  };
  return add_parsed(command, name, help, take)->type_name("N");
}

struct DurationRange {
  int64_t least = 0;
  int64_t most = 100 * kYear;
  bool off = false;  // whether "off", FLOWSIGN_NEVER, is allowed too
};

// The help shows what `duration_ns` holds now as the default.
inline CLI::Option* add_duration(CLI::App& command, const std::string& name, int64_t& duration_ns,
                                 const std::string& help, DurationRange range = {}) {
  const auto take = [&duration_ns, range](const std::string& text) {
    duration_ns = parse_duration(text);
    if (duration_ns == FLOWSIGN_NEVER && range.off) return;
    if (duration_ns >= range.least && duration_ns <= range.most) return;
    throw Failure(quote(text) + " is out of range: give " + format_duration(range.least) + " to " +
                  format_duration(range.most) + (range.off ? ", or off" : ""));
  };
  return add_parsed(command, name, help, take)
      ->type_name("DURATION")
      ->default_str(format_duration(duration_ns));
}

inline CLI::Option* add_time(CLI::App& command, const std::string& name, int64_t& wall_ns,
                             const std::string& help) {
  const auto take = [&wall_ns](const std::string& text) { wall_ns = parse_time(text); };
  return add_parsed(command, name, help, take)->type_name("TIME");
}

inline CLI::Option* add_chaining(CLI::App& command, flowsign_chaining& chaining) {
  const auto take = [&chaining](const std::string& text) {
    if (text == "tree") {
      chaining = FLOWSIGN_CHAINING_TREE;
    } else if (text == "each") {
      chaining = FLOWSIGN_CHAINING_EACH;
    } else if (text == "spliced") {
      chaining = FLOWSIGN_CHAINING_SPLICED;
    } else {
      throw Failure(quote(text) + " is not a chaining: choose tree, each or spliced");
    }
  };
  return add_parsed(command, "--chaining",
                    "tree: one signature a block; each: one a datagram; spliced: one a block, and "
                    "a receiver can check many blocks at once",
                    take)
      ->type_name("tree|each|spliced")
      ->default_str("tree");
}

// Leaves `stream` empty only if the flag is not given.
inline CLI::Option* add_stream(CLI::App& command, std::string& stream) {
  const auto take = [&stream](const std::string& text) {
    if (text.empty() || text.size() > 255) throw Failure("a stream name has 1 to 255 bytes");
    stream = text;
  };
  return add_parsed(command, "--stream",
                    "Name that is signed into every packet, the same at both ends (default: "
                    "GROUP:PORT of the signed flow, or :PORT for unicast)",
                    take)
      ->type_name("NAME");
}

// An empty name, as from an unset shell variable, must not pass for a flag that was left out.
inline CLI::Option* add_file(CLI::App& command, const std::string& name, std::string& path,
                             const std::string& help) {
  const auto take = [&path](const std::string& text) {
    if (text.empty()) throw Failure("the file name is empty");
    path = text;
  };
  return add_parsed(command, name, help, take)->type_name("FILE");
}

inline CLI::Option* add_stats_json(CLI::App& command, std::string& path) {
  return add_file(command, "--stats-json", path,
                  "Write running totals, one JSON object a second and a last one on exit");
}

}  // namespace flowsign::tool
