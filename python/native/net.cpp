// A sender and a receiver, each on a LoopThread, with a bounded queue between it and Python.
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <deque>
#include <flowsign/net.hpp>
#include <utility>

#include "common/end_wait.h"
#include "convert.h"
#include "loop_thread.h"

namespace flowsign::python {
namespace {

constexpr size_t kKeptNotices = 256;
constexpr size_t kReceiveQueueBytes = 64 << 20;
constexpr size_t kSendQueuePayloads = 1024;
constexpr size_t kSendQueueBytes = 1 << 20;

// What the loop's thread has to tell Python. The descriptor is readable when there is any.
class News {
 public:
  News() : descriptor_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error(FLOWSIGN_SYSTEM, std::strerror(errno));
  }
  News(const News&) = delete;
  News& operator=(const News&) = delete;
  ~News() { close(descriptor_); }

  void signal() const { eventfd_write(descriptor_, 1); }

  // Fills in the callbacks that both ends have.
  template <typename Callbacks>
  Callbacks listen(Callbacks callbacks) {
    callbacks.notice = [this](flowsign_severity severity, const char* text) {
      const std::lock_guard lock(mutex_);
      if (notices_.size() == kKeptNotices) notices_.pop_front();
      notices_.emplace_back(severity == FLOWSIGN_WARNING, text);
      signal();
    };
    callbacks.finished = [this] { end({}); };
    callbacks.failed = [this](const flowsign_error* error) { end(error->message); };
    return callbacks;
  }

  int descriptor() const { return descriptor_; }

  // Each notice as (is a warning, text). Then None while the flow runs, or else why it failed,
  // which is empty if it did not.
  py::tuple take() {
    std::unique_lock lock(mutex_);
    eventfd_t count = 0;
    eventfd_read(descriptor_, &count);
    const auto notices = std::exchange(notices_, {});
    const std::optional<std::string> ending = ending_;
    lock.unlock();
    py::list listed;
    for (const auto& [warning, text] : notices) {
      listed.append(py::make_tuple(warning, py::bytes(text)));
    }
    return py::make_tuple(listed, ending);
  }

 private:
  void end(std::string failure) {
    const std::lock_guard lock(mutex_);
    ending_ = std::move(failure);
    signal();
  }

  int descriptor_;
  std::mutex mutex_;
  std::deque<std::pair<bool, std::string>> notices_;
  std::optional<std::string> ending_;
};

// A flowsign::Sender or Receiver, which only its loop's thread touches. Callers hold the GIL, and
// so come one at a time.
template <typename End>
class OnThread {
 public:
  OnThread() = default;
  OnThread(const OnThread&) = delete;
  OnThread& operator=(const OnThread&) = delete;
  ~OnThread() { close(); }

  // `make(loop)` returns the end, and `after_turn(end)` runs after each turn of the loop.
  template <typename Make, typename AfterTurn>
  void open(const Make& make, AfterTurn after_turn) {
    const py::gil_scoped_release released;  // a host name may take long to look up
    thread_ = std::make_unique<LoopThread>([this, after_turn] {
      if (end_) after_turn(*end_);
    });
    thread_->call([&] { end_ = make(thread_->loop()); });
  }

  void close() {
    if (!thread_) return;
    if (thread_->inherited()) {
      // Freeing these would take the sockets out of the parent's epoll set.
      std::ignore = end_.release();
      std::ignore = thread_.release();
      return;
    }
    thread_->call([this] { end_.reset(); });
    thread_.reset();
  }

  template <typename Work>
  void call(const Work& work) {
    thread().call([&] { work(*end_); });
  }

  LoopThread& thread() {
    if (!thread_) throw Error(FLOWSIGN_SYSTEM, "the flow is closed");
    if (thread_->inherited()) {
      throw Error(FLOWSIGN_SYSTEM, "the flow was opened before fork(): open it in this process");
    }
    return *thread_;
  }

 private:
  std::unique_ptr<End> end_;
  std::unique_ptr<LoopThread> thread_;
};

uint64_t sum_of(const std::vector<Path>& paths, flowsign_path_counter counter) {
  uint64_t sum = 0;
  for (const Path& path : paths) sum += path.count(counter);
  return sum;
}

class QueuedReceiver {
 public:
  QueuedReceiver(const std::vector<std::string>& inputs, const char* announce, const Trust& trust,
                 const Named<VerifierSettings>& verifying, size_t capacity, bool until_finished)
      : capacity_(capacity), end_wait_(verifying.get().reorder_ns) {
    ReceiverSettings settings;
    settings.announce = announce;
    const auto callbacks = news.listen(
        Receiver::Callbacks{.deliver = [this](const auto* message) { enqueue(*message); }});
    end.open(
        [&](uv_loop_t* loop) {
          return std::make_unique<Receiver>(loop, trust, Endpoints{.inputs = inputs}, callbacks,
                                            verifying.get(), settings);
        },
        [this, until_finished](Receiver& receiver) {
          if (until_finished) finish_with_sender(receiver);
        });
  }
  QueuedReceiver(const QueuedReceiver&) = delete;
  QueuedReceiver& operator=(const QueuedReceiver&) = delete;
  ~QueuedReceiver() { end.close(); }

  // The oldest message, or None.
  py::object next() {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) return py::none();
    const auto [origin, payload] = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= payload.size();
    lock.unlock();
    return make_message_(origin, payload);
  }

  uint64_t drops() {
    const std::lock_guard lock(mutex_);
    return drops_;
  }

  void finish() {
    end.call([](Receiver& receiver) { receiver.finish(); });
  }

  void set_trust(const Trust& trust) {
    end.call([&](Receiver& receiver) { receiver.set_trust(trust); });
  }

  std::pair<Counters, Counters> counters() {
    std::pair<Counters, Counters> all;
    end.call([&](const Receiver& receiver) {
      all = counters_of(receiver.verifier());
      all.first["kernel_drops"] = sum_of(receiver.paths(), FLOWSIGN_PATH_KERNEL_DROPS);
    });
    return all;
  }

  News news;
  OnThread<Receiver> end;

 private:
  void finish_with_sender(Receiver& receiver) {
    const uint64_t lost = receiver.count(FLOWSIGN_VERIFIER_LOST);
    if (end_wait_.is_over(receiver.sender_state(), lost, flowsign_now().monotonic_ns)) {
      receiver.finish();
    }
  }

  void enqueue(const flowsign_message& message) {
    const std::lock_guard lock(mutex_);
    if (queue_.size() < capacity_ && queued_bytes_ + message.size <= kReceiveQueueBytes) {
      queue_.emplace_back(Origin(*message.origin), text_of(message.data, message.size));
      queued_bytes_ += message.size;
      if (queue_.size() == 1) news.signal();
    } else {
      ++drops_;
    }
  }

  MessageMaker make_message_;
  size_t capacity_;
  tool::EndWait end_wait_;
  std::mutex mutex_;
  std::deque<std::pair<Origin, std::string>> queue_;
  size_t queued_bytes_ = 0;
  uint64_t drops_ = 0;
};

class QueuedSender {
 public:
  QueuedSender(const std::vector<std::string>& outputs, const char* announce, const SecretKey& key,
               const Certificate* certificate, const Named<SignerSettings>& signing, uint32_t mtu,
               int64_t pace_ns) {
    SenderSettings settings;
    settings.announce = announce;
    settings.mtu = mtu;
    settings.pace_ns = pace_ns;
    const auto callbacks = news.listen(Sender::Callbacks{.ready = [this] { busy_ = false; }});
    end.open(
        [&](uv_loop_t* loop) {
          auto sender = std::make_unique<Sender>(loop, key, Endpoints{.outputs = outputs},
                                                 callbacks, signing.get(), settings);
          sender->set_certificate(certificate);
          return sender;
        },
        [this](Sender& sender) { feed(sender); });
  }
  QueuedSender(const QueuedSender&) = delete;
  QueuedSender& operator=(const QueuedSender&) = delete;
  ~QueuedSender() { end.close(); }

  // False if the queue is full. There is news once it has room.
  bool offer(std::string_view payload) {
    LoopThread& thread = end.thread();
    std::unique_lock lock(mutex_);
    if (full()) return false;
    queue_.emplace_back(payload);
    queued_bytes_ += payload.size();
    const bool first = queue_.size() == 1;
    lock.unlock();
    if (first) thread.wake();
    return true;
  }

  void finish() {
    end.call([this](Sender& /*unused*/) { finishing_ = true; });
  }

  void set_key(const SecretKey& key, const Certificate* certificate) {
    end.call([&](Sender& sender) {
      feed(sender);
      sender.set_key(key);
      if (certificate != nullptr) sender.set_certificate(certificate);
    });
  }

  Counters counters() {
    Counters totals;
    end.call([&](const Sender& sender) {
      totals = counters_of(sender.signer());
      totals["output_drops"] = sum_of(sender.paths(), FLOWSIGN_PATH_QUEUE_DROPS) +
                               sum_of(sender.paths(), FLOWSIGN_PATH_ERRORS);
    });
    return totals;
  }

  News news;
  OnThread<Sender> end;

 private:
  bool full() const {
    return queue_.size() >= kSendQueuePayloads || queued_bytes_ >= kSendQueueBytes;
  }

  // Takes the whole queue at once, so that Python can fill it again during the signing.
  void take_queue() {
    batch_.clear();
    unsent_.clear();
    std::unique_lock lock(mutex_);
    if (full()) news.signal();
    batch_.swap(queue_);
    queued_bytes_ = 0;
    lock.unlock();
    for (const std::string& payload : batch_) unsent_.push_back(datagram_of(bytes_of(payload)));
  }

  void feed(Sender& sender) {
    if (!busy_ && !unsent_.empty()) push(sender);
    if (busy_) return;
    take_queue();
    if (!unsent_.empty()) push(sender);
    if (!busy_ && finishing_) sender.finish();
  }

  // Any failure but a full link also reaches the `failed` callback.
  void push(Sender& sender) {
    size_t taken = 0;
    busy_ =
        flowsign_sender_push(sender.get(), unsent_.data(), unsent_.size(), &taken) != FLOWSIGN_OK;
    unsent_.erase(unsent_.begin(), unsent_.begin() + static_cast<ptrdiff_t>(taken));
  }

  std::mutex mutex_;
  std::vector<std::string> queue_;
  size_t queued_bytes_ = 0;

  // Only the loop's thread touches these.
  std::vector<std::string> batch_;
  std::vector<flowsign_datagram> unsent_;
  bool busy_ = false;
  bool finishing_ = false;
};

template <typename Queued>
py::class_<Queued> bind_end(py::module_& module, const char* name) {
  py::class_<Queued> bound(module, name);
  bound.def("descriptor", [](const Queued& queued) { return queued.news.descriptor(); })
      .def("take_news", [](Queued& queued) { return queued.news.take(); })
      .def("finish", &Queued::finish)
      .def("counters", &Queued::counters)
      .def("close", [](Queued& queued) { queued.end.close(); });
  return bound;
}

}  // namespace

void bind_net(py::module_& module) {
  using Urls = const std::vector<std::string>&;
  bind_end<QueuedReceiver>(module, "Receiver")
      .def(
          py::init<Urls, const char*, const Trust&, const Named<VerifierSettings>&, size_t, bool>())
      .def("next", &QueuedReceiver::next)
      .def("drops", &QueuedReceiver::drops)
      .def("set_trust", &QueuedReceiver::set_trust);

  bind_end<QueuedSender>(module, "Sender")
      .def(py::init<Urls, const char*, const SecretKey&, const Certificate*,
                    const Named<SignerSettings>&, uint32_t, int64_t>())
      .def("offer", &QueuedSender::offer)
      .def("set_key", &QueuedSender::set_key);
}

}  // namespace flowsign::python
