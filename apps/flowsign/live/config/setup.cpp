#include "live/config/setup.h"

#include <uv.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/limits/net.h"
#include "capture/overwrite.h"
#include "common/text.h"
#include "keys/evolution.h"
#include "keys/public_files.h"
#include "keys/trust_files.h"
#include "live/channels/certificate_watch.h"

namespace flowsign::tool {
namespace {

// Reads each file once, under whichever name. One that cannot be read again keeps its old content.
template <typename Content>
class FileLoader {
 public:
  using Loaded = std::shared_ptr<Content>;
  using Read = std::function<Loaded(const std::string& path, const Loaded& old)>;

  FileLoader(const LoadedFiles<Content>& old, LoadedFiles<Content>& fresh,
             std::vector<std::string>& failures, Read read)
      : old_(old), fresh_(fresh), failures_(failures), read_(std::move(read)) {}

  // Throws Failure if the file has never been read.
  Loaded get(const std::string& path) {
    if (const auto known = fresh_.find(path); known != fresh_.end()) return known->second;
    std::error_code error;
    const std::string target = std::filesystem::canonical(path, error);
    const auto [entry, first] = by_target_.try_emplace(error ? path : target);
    Outcome& outcome = entry->second;
    if (first) outcome = read(path);
    if (!outcome.content) throw Failure(outcome.error);
    return fresh_[path] = outcome.content;
  }

 private:
  struct Outcome {
    Loaded content;
    std::string error;
  };

  Outcome read(const std::string& path) {
    const Loaded old = old_.contains(path) ? old_.at(path) : nullptr;
    try {
      return {read_(path, old), ""};
    } catch (const Failure& failure) {
      if (old) failures_.push_back(std::string("the old keys stay in use: ") + failure.what());
      return {old, failure.what()};
    }
  }

  const LoadedFiles<Content>& old_;
  LoadedFiles<Content>& fresh_;
  std::vector<std::string>& failures_;
  Read read_;
  std::map<std::string, Outcome> by_target_;
};

// `endpoint` is in canonical form.
std::string default_stream_of(std::string_view endpoint) {
  endpoint = endpoint.substr(0, endpoint.find('?'));
  endpoint.remove_prefix(endpoint.find_last_of("/@") + 1);
  const size_t colon = endpoint.rfind(':');
  const int port = std::stoi(std::string(endpoint.substr(colon + 1)));
  const std::string host(endpoint.substr(0, colon));
  sockaddr_in6 address{};
  if (host.starts_with('[')) {
    uv_ip6_addr(host.substr(1, host.size() - 2).c_str(), port, &address);
  } else {
    uv_ip4_addr(host.c_str(), port, reinterpret_cast<sockaddr_in*>(&address));
  }
  std::array<char, FLOWSIGN_ENDPOINT_SIZE> name{};
  flowsign_default_stream(reinterpret_cast<sockaddr*>(&address), name.data(), name.size());
  return name.data();
}

std::string stream_of(const ChannelOptions& options, const Endpoints& endpoints) {
  if (!options.stream.empty()) return options.stream;
  const auto& paths = options.id.role == Role::kSend ? endpoints.outputs : endpoints.inputs;
  std::string stream = default_stream_of(paths.front());
  for (const std::string& path : paths) {
    if (const std::string other = default_stream_of(path); other != stream) {
      throw options.error("stream", "the paths have different stream names, " + quote(stream) +
                                        " and " + quote(other) +
                                        ": give the stream one name, the same at both ends");
    }
  }
  return stream;
}

// Returns what `step` does. Its error is blamed on the option `key`.
template <typename Step>
auto blaming(const ChannelOptions& options, std::string_view key, Step step) try {
  return step();
} catch (const std::runtime_error& error) {
  throw options.error(key, error.what());
}

std::vector<std::string> resolve_side(const ChannelOptions& options, flowsign_direction direction) {
  const bool input = direction == FLOWSIGN_INPUT;
  std::vector<std::string> resolved;
  for (const std::string& endpoint : input ? options.inputs : options.outputs) {
    if (endpoint == kStandardStream) continue;
    resolved.push_back(blaming(options, input ? "in" : "out", [&] {
      return resolve_endpoint(endpoint, direction, options.port_offset);
    }));
  }
  return resolved;
}

std::string resolve_announce(const ChannelOptions& options) {
  if (options.announce.empty()) return "";
  const auto signed_side = options.id.role == Role::kSend ? FLOWSIGN_OUTPUT : FLOWSIGN_INPUT;
  return blaming(options, "announce",
                 [&] { return resolve_endpoint(options.announce, signed_side); });
}

// The files that a configuration writes, and the kind of each.
std::vector<std::pair<std::string, FileKind>> files_written(const Config& config) {
  std::vector<std::pair<std::string, FileKind>> files{
      {config.process.stats_path, FileKind::kOther},
      {config.process.metrics_path, FileKind::kOther}};
  for (const ChannelOptions& channel : config.channels) {
    files.emplace_back(channel.record_path, FileKind::kSignedCapture);
  }
  std::erase_if(files, [](const auto& file) { return file.first.empty(); });
  return files;
}

// Refuses to write over a key, or twice to one file. What is being written already is not judged
// again: a recording in progress may end in mid-packet.
void require_distinct_files(const Config& config, const Config& old) {
  std::set<std::string> read{config.path};
  for (const ChannelOptions& channel : config.channels) {
    read.insert({channel.key_path, channel.certificate_path});
    read.insert(channel.trust_paths.begin(), channel.trust_paths.end());
    read.insert(channel.prefer_paths.begin(), channel.prefer_paths.end());
    if (channel.reads_standard_input()) read.insert("/dev/stdin");
    if (channel.writes_standard_output()) read.insert("/dev/stdout");
  }
  if (config.proxy) read.insert(config.proxy->trust_paths.begin(), config.proxy->trust_paths.end());
  read.erase("");
  std::vector<std::string> taken(read.begin(), read.end());
  auto written = files_written(config);
  for (const auto& file : files_written(old)) {
    const auto kept = std::ranges::find(written, file);
    if (kept == written.end()) continue;
    taken.push_back(file.first);
    written.erase(kept);
  }
  for (const auto& [path, kind] : written) {
    if (path == kStandardStream) throw Failure("- is only an endpoint: name a file");
    refuse_overwrite(path, kind, taken);
    taken.push_back(path);
  }
}

class SetupLoader {
 public:
  SetupLoader(const Setup& old, LoadMode mode, std::shared_ptr<Console> console)
      : old_(old), mode_(mode), console_(std::move(console)) {}

  Setup load(Config config) && {
    require_distinct_files(config, old_.config);
    fresh_.config = std::move(config);
    if (mode_ == LoadMode::kMissing) {
      fresh_.key_files = old_.key_files;
      fresh_.failures = old_.failures;
    }
    fresh_.trust_directories = old_.trust_directories;
    for (const ChannelOptions& options : fresh_.config.channels) load_channel(options);
    share_out_unheard_keys();
    if (fresh_.config.proxy) load_proxy(*fresh_.config.proxy);
    return std::move(fresh_);
  }

 private:
  void share_out_unheard_keys() {
    const size_t receivers = std::ranges::count_if(
        fresh_.channels, [](const auto& each) { return each.first.role == Role::kRecv; });
    const size_t share = kMaxUnheardKeysListed / std::max<size_t>(receivers, 1);
    for (auto& [id, channel] : fresh_.channels) {
      channel.most_unheard_listed = std::max(share, kMaxListedKeys);
    }
  }

  void load_proxy(const ProxyOptions& proxy) try {
    fresh_.proxy_trust = trust_set(proxy.trust_paths);
    const auto warning = empty_trust_warning(*fresh_.proxy_trust);
    if (warning && mode_ != LoadMode::kMissing) Log(*console_, "proxy").warn(*warning);
  } catch (const Failure& failure) {
    throw config_error(fresh_.config.path, proxy.trust_line, "trust", failure.what());
  }

  void load_channel(const ChannelOptions& options) {
    const auto found = old_.channels.find(options.id);
    const bool was_loaded = found != old_.channels.end() && found->second.problem.empty();
    const ChannelSetup* old = was_loaded ? &found->second : nullptr;
    ChannelSetup& channel = fresh_.channels[options.id];
    if (old != nullptr && mode_ == LoadMode::kMissing) return keep(channel, *old);
    try {
      channel.options = std::make_shared<const ChannelOptions>(options);
      find_addresses(channel, old);
      // Settings are tried out before they can displace a channel that works.
      const bool checks = mode_ == LoadMode::kCheck;
      if (options.id.role == Role::kRecv) {
        load_trusted_keys(channel, checks || (old != nullptr && changed(options, *old)));
      } else if (checks) {
        check_key(channel);
      } else {
        load_key(channel, old != nullptr);
      }
    } catch (const Failure& failure) {
      channel.problem = failure.what();
      if (old == nullptr) return;
      const char* what =
          changed(options, *old) ? "the old settings stay in use: " : "the old keys stay in use: ";
      fresh_.failures.push_back(what + channel.problem);
      keep(channel, *old);
      if (options.id.role == Role::kRecv) warn_about_trust(channel);
    }
  }

  static bool changed(const ChannelOptions& options, const ChannelSetup& old) {
    return options.flow() != old.options->flow();
  }

  // Its trust files are read again all the same, so that a removed key stops.
  void keep(ChannelSetup& channel, const ChannelSetup& old) {
    channel = old;
    const ChannelOptions& options = *old.options;
    if (options.id.role == Role::kSend) {
      fresh_.sender_keys[options.id] = old_.sender_keys.at(options.id);
      return;
    }
    try {
      channel.trust = trust_set(options.trust_paths);
    } catch (const Failure& failure) {
      fresh_.failures.push_back(std::string("the old keys stay in use: ") + failure.what());
    }
  }

  // A host name is looked up once: a resolver that fails later must not stop the channel.
  static void find_addresses(ChannelSetup& channel, const ChannelSetup* old) {
    const ChannelOptions& options = *channel.options;
    if (old != nullptr && !changed(options, *old)) {
      channel.endpoints = old->endpoints;
      channel.announce = old->announce;
    } else {
      channel.endpoints = {resolve_side(options, FLOWSIGN_INPUT),
                           resolve_side(options, FLOWSIGN_OUTPUT)};
      channel.announce = resolve_announce(options);
    }
    channel.stream = stream_of(options, channel.endpoints);
  }

  void load_key(ChannelSetup& channel, bool try_out) {
    const ChannelOptions& options = *channel.options;
    const auto key = blaming(options, "key", [&] { return key_files_.get(options.key_path); });
    load_certificate_for(key->public_key(), channel);
    // The main thread may be evolving any key that was not read just now.
    if ((try_out || channel.certificate) && just_read_.contains(key.get())) {
      try_key(*key->share(), channel);
    }
    fresh_.sender_keys[options.id] = key;
  }

  void check_key(ChannelSetup& channel) {
    const ChannelOptions& options = *channel.options;
    const SecretKey* key = blaming(options, "key", [&] { return &peek_key(options.key_path); });
    load_certificate_for(key->public_key(), channel);
    try_key(*key, channel);
    Log log(*console_, options.id.text());
    OwnCertificateWatch(log).set_certificate(channel.certificate);
  }

  // A key and a certificate take effect together or not at all.
  void load_certificate_for(const PublicKey& key, ChannelSetup& channel) {
    const ChannelOptions& options = *channel.options;
    const std::string& path = options.certificate_path;
    if (path.empty()) return;
    channel.certificate = blaming(options, "cert", [&] { return certificate_files_.get(path); });
    const uint8_t* certified = channel.certificate->entry().fingerprint;
    const uint8_t* own = flowsign_public_key_fingerprint(key.get());
    if (fingerprint_at(certified) == fingerprint_at(own)) return;
    throw options.error("cert", quote(path) + " certifies the key " + key_id(certified) +
                                    ", and the sender's is " + key_id(own) + ": certify that one");
  }

  // Unlike a SigningKey, this never writes to the file.
  const SecretKey& peek_key(const std::string& path) {
    if (peeked_keys_.contains(path)) return peeked_keys_.at(path);
    SecretKeyPtr key = load_secret_key(path);
    warn_if_exposed(path, [this](const std::string& text) { console_->warn(text); });
    if (lifetime_of(key.get()).end_ns != FLOWSIGN_NEVER) {
      key = evolve_key(key.get(), read_clocks().wall_ns, false, path);
    }
    return peeked_keys_.try_emplace(path, key.release()).first->second;
  }

  void try_key(const SecretKey& key, const ChannelSetup& channel) {
    const ChannelOptions& options = *channel.options;
    const auto trial = std::tuple(&key, options.chaining, options.rtp, options.mtu);
    if (signs_.contains(trial) && !channel.certificate) return;
    blaming(options, channel.certificate ? "cert" : "key",
            [&] { try_signing(key, channel, options.mtu); });
    signs_.insert(trial);
  }

  void load_trusted_keys(ChannelSetup& channel, bool try_out) {
    const ChannelOptions& options = *channel.options;
    blaming(options, "trust", [&] {
      channel.trust = trust_set(options.trust_paths);
      if (!try_out) return;
      VerifierSettings settings = options.verifier_settings();
      settings.stream = channel.stream.c_str();
      const Verifier verifier(*channel.trust, settings,
                              {.deliver = [](const flowsign_message*) {}});
    });
    blaming(options, "prefer", [&] { load_preferred(channel); });
    warn_about_trust(channel);
  }

  void warn_about_trust(const ChannelSetup& channel) {
    if (const auto warning = trust_warning(*channel.trust, channel.stream, read_clocks().wall_ns)) {
      Log(*console_, channel.options->id.text()).warn(*warning);
    }
  }

  void load_preferred(ChannelSetup& channel) {
    const int64_t now_ns = read_clocks().wall_ns;
    for (const std::string& path : channel.options->prefer_paths) {
      bool trusted = has_root(*channel.trust);  // which may have certified it
      for (const auto& key : fingerprints_of(*trust_files_.get(path))) {
        channel.preferred.insert(channel.preferred.end(), key.begin(), key.end());
        trusted = trusted || trust_end(*channel.trust, channel.stream, key.data(), now_ns) > now_ns;
      }
      if (trusted) continue;
      Log(*console_, channel.options->id.text())
          .warn(quote(path) + " is preferred, but holds no key that is trusted for the stream");
    }
    if (channel.preferred.size() > core::kMaxPreferredKeys * FLOWSIGN_FINGERPRINT_SIZE) {
      throw Failure("more than " + std::to_string(core::kMaxPreferredKeys) + " preferred keys");
    }
  }

  SharedTrust trust_set(const std::vector<std::string>& paths) {
    auto& sets = fresh_.trust_sets;
    if (sets.contains(paths)) return sets.at(paths);
    const auto old = old_.trust_sets.find(paths);
    std::vector<SharedTrust> parts;
    for (const std::string& path : paths) load_trust_at(path, parts);
    const SharedTrust set = parts.size() == 1 ? parts.front() : joined_trust(parts);
    const bool same = old != old_.trust_sets.end() && same_trust(*old->second, *set);
    return sets[paths] = same ? old->second : set;
  }

  // Once a directory is in use, nothing that happens in it may keep a removed key trusted. So it
  // may be emptied or deleted, and a new file that cannot be read is left out.
  void load_trust_at(const std::string& path, std::vector<SharedTrust>& parts) {
    std::error_code ignored;
    const bool in_use = old_.trust_directories.contains(path);
    if (!in_use && !std::filesystem::is_directory(path, ignored)) {
      return parts.push_back(trust_files_.get(path));
    }
    const bool deleted =
        std::filesystem::status(path, ignored).type() == std::filesystem::file_type::not_found;
    const auto files = deleted ? std::vector<std::string>() : trust_files_at(path);
    if (files.empty() && !in_use) throw no_trust_files(path);
    for (const std::string& file : files) {
      try {
        parts.push_back(trust_files_.get(file));
      } catch (const Failure& failure) {
        if (!in_use) throw;
        fresh_.failures.push_back(std::string("a new file is left out: ") + failure.what());
      }
    }
    fresh_.trust_directories.insert(path);
  }

  static SharedTrust joined_trust(const std::vector<SharedTrust>& parts) {
    Trust joined;
    for (const SharedTrust& part : parts) add_trust(joined, *part);
    return std::make_shared<const Trust>(std::move(joined));
  }

  static SharedCertificate read_certificate(const std::string& path,
                                            const SharedCertificate& /*old*/) {
    return std::make_shared<const Certificate>(load_certificate(path));
  }

  std::shared_ptr<SigningKey> read_key(const std::string& path,
                                       const std::shared_ptr<SigningKey>& /*old*/) {
    // A load that is stuck on a disk outlives the service, so the key shares the console.
    const auto warn = [console = console_](const std::string& text) { console->warn(text); };
    auto key = std::make_shared<SigningKey>(path, read_clocks().wall_ns, warn);
    just_read_.insert(key.get());
    return key;
  }

  SharedTrust read_trust(const std::string& path, const SharedTrust& old) const {
    if (old && mode_ == LoadMode::kMissing) return old;
    return std::make_shared<const Trust>(old ? reread_trust_file(path) : read_trust_file(path));
  }

  const Setup& old_;
  LoadMode mode_;
  std::shared_ptr<Console> console_;
  Setup fresh_;
  FileLoader<SigningKey> key_files_{old_.key_files, fresh_.key_files, fresh_.failures,
                                    std::bind_front(&SetupLoader::read_key, this)};
  FileLoader<const Certificate> certificate_files_{old_.certificate_files, fresh_.certificate_files,
                                                   fresh_.failures, read_certificate};
  FileLoader<const Trust> trust_files_{old_.trust_files, fresh_.trust_files, fresh_.failures,
                                       std::bind_front(&SetupLoader::read_trust, this)};
  std::set<const SigningKey*> just_read_;
  std::map<std::string, SecretKey> peeked_keys_;
  // What try_key has found to work.
  std::set<std::tuple<const SecretKey*, flowsign_chaining, bool, uint32_t>> signs_;
};

}  // namespace

void try_signing(const SecretKey& key, const ChannelSetup& channel, uint32_t mtu) {
  constexpr uint32_t kIpv4AndUdpHeaders = 28;
  SignerSettings settings = channel.options->signer_settings();
  settings.stream = channel.stream.c_str();
  if (mtu != 0) settings.max_datagram = mtu - kIpv4AndUdpHeaders;
  Signer::Callbacks callbacks{.emit = [](const flowsign_datagram*, size_t) {}};
  if (!channel.announce.empty()) callbacks.announce = [](const flowsign_datagram*) {};
  Signer(key, settings, callbacks).set_certificate(channel.certificate.get());
}

bool Setup::has_problems() const {
  return std::ranges::any_of(channels, [](auto& each) { return !each.second.problem.empty(); });
}

Setup load_setup(Config config, const Setup& old, LoadMode mode,
                 const std::shared_ptr<Console>& console) {
  return SetupLoader(old, mode, console).load(std::move(config));
}

}  // namespace flowsign::tool
