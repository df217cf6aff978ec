#include "bench/flow/baselines.h"

#include <sodium.h>
#include <srtp2/srtp.h>

#include <memory>

#include "base/writer.h"

namespace flowsign::bench {
namespace {

// Messages differ each time, as in a flow: a processor learns the branches of a repeated check.
class SignedMessages {
 public:
  static constexpr size_t kCount = 32;

  explicit SignedMessages(size_t size) : messages_(kCount, Message{core::Bytes(size)}) {
    require(sodium_init() >= 0, "libsodium did not start");
    crypto_sign_keypair(public_key_.data(), secret_key_.data());
  }

  void sign() {
    for (auto& [bytes, signature] : messages_) {
      ++serial_;
      std::memcpy(bytes.data(), &serial_, sizeof serial_);
      crypto_sign_detached(signature.data(), nullptr, bytes.data(), bytes.size(),
                           secret_key_.data());
    }
  }

  void verify() const {
    for (const auto& [bytes, signature] : messages_) {
      require(crypto_sign_verify_detached(signature.data(), bytes.data(), bytes.size(),
                                          public_key_.data()) == 0,
              "libsodium rejected its own signature");
    }
  }

 private:
  struct Message {
    core::Bytes bytes;
    std::array<uint8_t, crypto_sign_BYTES> signature;
  };

  std::vector<Message> messages_;
  uint64_t serial_ = 0;
  std::array<uint8_t, crypto_sign_PUBLICKEYBYTES> public_key_{};
  std::array<uint8_t, crypto_sign_SECRETKEYBYTES> secret_key_{};
};

// Packets are protected and unprotected in place, by turns.
class SrtpPackets {
 public:
  static constexpr size_t kCount = 64;

  explicit SrtpPackets(size_t payload_size)
      : packets_(kCount, Packet{core::Bytes(kHeaderSize + payload_size + SRTP_MAX_TRAILER_LEN),
                                static_cast<int>(kHeaderSize + payload_size)}) {}

  void protect() {
    if (protected_) return;
    for (auto& [bytes, size] : packets_) {
      core::Writer(bytes).u8(0x80).u8(33).u16(sequence_++);
      require(srtp_protect(sender_.get(), bytes.data(), &size) == srtp_err_status_ok,
              "libsrtp2 did not protect a packet");
    }
    protected_ = true;
  }

  void unprotect() {
    if (!protected_) return;
    for (auto& [bytes, size] : packets_) {
      require(srtp_unprotect(receiver_.get(), bytes.data(), &size) == srtp_err_status_ok,
              "libsrtp2 rejected its own packet");
    }
    protected_ = false;
  }

 private:
  static constexpr size_t kHeaderSize = 12;
  using Session = std::unique_ptr<srtp_ctx_t, decltype(&srtp_dealloc)>;

  struct Packet {
    core::Bytes bytes;
    int size;
  };

  static Session open(srtp_ssrc_type_t direction) {
    static const srtp_err_status_t kStarted = srtp_init();
    std::array<uint8_t, SRTP_AES_GCM_128_KEY_LEN_WSALT> key{};
    srtp_policy_t policy{};
    srtp_crypto_policy_set_aes_gcm_128_16_auth(&policy.rtp);
    srtp_crypto_policy_set_aes_gcm_128_16_auth(&policy.rtcp);
    policy.ssrc.type = direction;
    policy.key = key.data();
    srtp_t session = nullptr;
    require(kStarted == srtp_err_status_ok && srtp_create(&session, &policy) == srtp_err_status_ok,
            "libsrtp2 has no AES-GCM");
    return {session, srtp_dealloc};
  }

  std::vector<Packet> packets_;
  bool protected_ = false;
  uint16_t sequence_ = 0;
  Session sender_ = open(ssrc_any_outbound);
  Session receiver_ = open(ssrc_any_inbound);
};

}  // namespace

std::vector<Case> ed25519_cases(const std::string& name, size_t message_size) {
  const auto messages = std::make_shared<SignedMessages>(message_size);
  const auto sign = [messages] { messages->sign(); };
  return {{name + " sign", sign, SignedMessages::kCount},
          {name + " verify", [messages] { messages->verify(); }, SignedMessages::kCount, sign}};
}

std::vector<Case> srtp_cases(const std::string& name, size_t payload_size) {
  const auto packets = std::make_shared<SrtpPackets>(payload_size);
  const auto protect = [packets] { packets->protect(); };
  const auto unprotect = [packets] { packets->unprotect(); };
  return {{name + " sign", protect, SrtpPackets::kCount, unprotect},
          {name + " verify", unprotect, SrtpPackets::kCount, protect}};
}

}  // namespace flowsign::bench
