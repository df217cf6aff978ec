#include <algorithm>
#include <utility>

#include "common/end_wait.h"
#include "common/text.h"
#include "live/channels/channel.h"
#include "live/channels/sender_watch.h"
#include "live/files/recording.h"

namespace flowsign::tool {
namespace {

ReceiverSettings receiver_settings(const Assignment& assignment) {
  const FlowOptions& options = *assignment.options;
  ReceiverSettings settings;
  if (!assignment.announce.empty()) settings.announce = assignment.announce.c_str();
  settings.offloads = options.no_offload ? 0 : 1;
  settings.workers = options.no_workers ? 0 : 1;
  settings.select = options.select;
  settings.switch_after_ns = options.switch_after_ns;
  settings.merge = options.merge;
  return settings;
}

// The library knows nothing of flags.
Failure receiver_failure(const Error& error) {
  const std::string text = error.what();
  const bool weak = text.find("allow weak") != std::string::npos;
  return Failure{weak ? text + " (--allow-weak-level)" : text};
}

class RecvChannel final : public Channel {
 public:
  RecvChannel(Host host, const Assignment& assignment)
      : Channel(std::move(host), assignment),
        receiver_(host_.context, *assignment.trust, assignment.endpoints, callbacks(),
                  options_->verifier_settings(), receiver_settings(assignment)),
        watch_(host_.log, receiver_, assignment.trust, options_->level != 0),
        most_unheard_listed_(assignment.most_unheard_listed) {
    prefer(assignment);
    if (options_->writes_standard_output()) {
      buffered_.push_back(&standard_output_.emplace(host_.log, *options_, receiver_.stream()));
    }
    // Last, so that a failed start does not rename an earlier recording.
    if (!options_->record_path.empty()) {
      buffered_.push_back(&recording_.emplace(host_.log, options_->record_path));
    }
  }

  void set_keys(const Assignment& assignment) override try {
    most_unheard_listed_ = assignment.most_unheard_listed;
    prefer(assignment);
    if (assignment.trust == watch_.trust()) return;
    receiver_.set_trust(*assignment.trust);
    watch_.set_trust(assignment.trust);
  } catch (const Error& error) {
    throw receiver_failure(error);
  }

  void tick(flowsign_time now) override {
    const flowsign_sender_state state = watch_.check(now);
    if (options_->until_finished &&
        end_wait_.is_over(state, receiver_.count(FLOWSIGN_VERIFIER_LOST), now.monotonic_ns)) {
      receiver_.finish();
    }
    // Without its output the flow has no purpose. Without its recording, it has.
    if (standard_output_ && !standard_output_->watch().failure.empty()) receiver_.finish();
    if (recording_) recording_->watch();
    if (receiver_finished_) end_once_written();
  }

  void finish() override {
    give_up_at_ns_ = std::min(give_up_at_ns_, flowsign_now().monotonic_ns + kExitTimeoutNs);
    receiver_.finish();
  }

  int conclude() override {
    for (BufferedOutput* output : buffered_) output->abandon();
    watch_.check_last(flowsign_now());
    if (receiver_.verdicts(FLOWSIGN_ACCEPTED) == 0 && !receiver_.explain().empty()) {
      host_.log.warn("nothing was authentic: " + receiver_.explain());
    }
    if (std::ranges::any_of(buffered_, &BufferedOutput::dropped)) return kExitFailure;
    const uint64_t doubts =
        receiver_.verdicts(FLOWSIGN_FORGED) + receiver_.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED);
    return doubts == 0 ? 0 : kExitNotAuthentic;
  }

  std::string describe() const override {
    return "verifying stream " + quote(receiver_.stream()) +
           (options_->outputs.empty() ? ", with no output" : "");
  }

  void add_to(Stats& stats) const override {
    stats.add(receiver_.verifier());
    // "delivered" and "bytes" become what is left after selecting and merging.
    set_counters(stats.totals, flowsign_receiver_counter_name, receiver_);
    watch_.add_to(stats, most_unheard_listed_);
    stats.rejection = receiver_.explain();
    add_paths(stats, receiver_.paths());
    if (standard_output_) stats.totals.add("output_drops", standard_output_->dropped());
    if (recording_) stats.totals.add("record_drops", recording_->dropped());
  }

 private:
  Receiver::Callbacks callbacks() {
    Receiver::Callbacks callbacks{.notice = std::bind_front(&RecvChannel::on_notice, this),
                                  .failed = std::bind_front(&RecvChannel::on_failure, this)};
    callbacks.deliver = [this](const flowsign_message* message) {
      watch_.saw(*message->origin);
      if (standard_output_) standard_output_->write(*message);
      if (host_.on_payload) host_.on_payload(*message);
    };
    callbacks.flush = [this] {
      for (BufferedOutput* output : buffered_) output->flush();
    };
    callbacks.finished = [this] {
      receiver_finished_ = true;
      end_once_written();
    };
    if (options_->record_path.empty()) return callbacks;
    callbacks.report = [this](const flowsign_report* report, const flowsign_arrival* arrival) {
      record(*report, *arrival);
    };
    return callbacks;
  }

  // The count rises just before the report of the announcement that a certificate was learned from.
  void record(const flowsign_report& report, const flowsign_arrival& arrival) {
    if (report.verdict == FLOWSIGN_ACCEPTED) recording_->write(report.datagram, arrival);
    if (report.verdict != FLOWSIGN_ANNOUNCEMENT) return;
    const uint64_t learned = receiver_.count(FLOWSIGN_VERIFIER_CERTIFICATES_ACCEPTED);
    if (std::exchange(certificates_learned_, learned) != learned) {
      recording_->keep_announcement(report.datagram, arrival.wall_ns);
    }
  }

  void prefer(const Assignment& assignment) {
    if (options_->select == FLOWSIGN_SELECT_FAILOVER) receiver_.prefer(assignment.preferred);
  }

  // A slow reader gets all the time it needs, unless the channel was told to finish.
  void end_once_written() {
    const bool written = std::ranges::all_of(buffered_, [](BufferedOutput* output) {
      const Spool::State state = output->watch();
      return state.waiting == 0 || !state.paused.empty();
    });
    if (written || flowsign_now().monotonic_ns > give_up_at_ns_) end();
  }

  Receiver receiver_;
  SenderWatch watch_;
  EndWait end_wait_{options_->reorder_ns};
  size_t most_unheard_listed_;
  std::optional<StandardOutput> standard_output_;
  std::optional<Recording> recording_;
  std::vector<BufferedOutput*> buffered_;
  uint64_t certificates_learned_ = 0;
  bool receiver_finished_ = false;
  int64_t give_up_at_ns_ = FLOWSIGN_NEVER;
};

}  // namespace

std::unique_ptr<Channel> open_receiver(Channel::Host host, const Assignment& assignment) try {
  return std::make_unique<RecvChannel>(std::move(host), assignment);
} catch (const Error& error) {
  throw receiver_failure(error);
}

}  // namespace flowsign::tool
