#include "sig/key_line.h"

#include <sodium.h>

#include <algorithm>

#include "base/writer.h"
#include "sig/entries.h"

namespace flowsign::core {
namespace {

constexpr std::string_view kKeyLineVersion = "1:";
constexpr size_t kKeyChecksumSize = 4;
constexpr int kLineBase64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

Error damaged_key() {
  return bad_format(
      "the key is cut short or altered (its checksum does not match); copy it again, whole, and "
      "start any comment with #");
}

}  // namespace

SecretBytes write_key_line(const LineForm& form, std::string_view scheme, ByteView material) {
  const Digest checksum = hash_material(form.checksum_label, scheme, material);
  SecretBytes body(material.size() + kKeyChecksumSize);
  Writer(body.bytes()).bytes(material).bytes(ByteView(checksum).first(kKeyChecksumSize));

  const std::string head =
      std::string(form.prefix).append(kKeyLineVersion).append(scheme).append(":");
  const size_t room = sodium_base64_encoded_len(body.size(), kLineBase64);
  SecretBytes line(head.size() + room);
  const MutableBytes tail = Writer(line.bytes()).bytes(bytes_of(head)).reserve(room);
  sodium_bin2base64(reinterpret_cast<char*>(tail.data()), room, body.data(), body.size(),
                    kLineBase64);
  return SecretBytes::copy_of(line.view().first(line.size() - 1));  // without the NUL
}

Result<KeyMaterial> read_key_line(const LineForm& form, std::string_view line) {
  if (!line.starts_with(std::string(form.prefix).append(kKeyLineVersion))) {
    return bad_format("the key has a format that this release does not know; upgrade flowsign");
  }
  line.remove_prefix(form.prefix.size() + kKeyLineVersion.size());
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return damaged_key();
  const Scheme* scheme = find_scheme(line.substr(0, colon));
  if (scheme == nullptr) {
    return bad_format("the key has a scheme that this release does not know; upgrade flowsign");
  }
  const auto body = decode_base64(line.substr(colon + 1), kLineBase64);
  if (!body || body->size() <= kKeyChecksumSize) return damaged_key();
  const ByteView material = body->view().first(body->size() - kKeyChecksumSize);
  const Digest checksum = hash_material(form.checksum_label, scheme->name, material);
  if (!same_bytes(body->view().last(kKeyChecksumSize),
                  ByteView(checksum).first(kKeyChecksumSize))) {
    return damaged_key();
  }
  return KeyMaterial{scheme, SecretBytes::copy_of(material)};
}

std::optional<SecretBytes> decode_base64(std::string_view text, int variant) {
  // libsodium can skip characters itself, but 1.0.18 reads any byte above 127 as a digit.
  SecretBytes digits(text.size());
  size_t count = 0;
  while (!text.empty()) {
    const size_t space = space_size(text);
    if (space == 0 && static_cast<uint8_t>(text.front()) > 127) return std::nullopt;
    if (space == 0) digits.data()[count++] = text.front();
    text.remove_prefix(std::max<size_t>(space, 1));
  }
  SecretBytes buffer(count);
  size_t size = 0;
  if (sodium_base642bin(buffer.data(), buffer.size(), text_of(digits.view()).data(), count, nullptr,
                        &size, nullptr, variant) != 0) {
    return std::nullopt;
  }
  return SecretBytes::copy_of(buffer.view().first(size));
}

}  // namespace flowsign::core
