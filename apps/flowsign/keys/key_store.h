// Replaces the file of a forward-secure key. Killed at any point, it leaves a usable key.
#pragma once

#include "keys/key_files.h"
#include "keys/open_file.h"

namespace flowsign::tool {

// Holds the file's lock while it lives. Everything throws Failure.
class KeyStore {
 public:
  // Refuses a file whose old secret could not be erased.
  explicit KeyStore(const std::string& path);

  // Stores `key` unless the file has got as far already. Call it once.
  void advance_to(const flowsign_secret_key* key);

 private:
  void replace(const core::SecretBytes& text);

  std::string path_;  // with links followed, so that the file is replaced rather than a link
  // Always the same name: one that a crash left holds a secret, and must be found again.
  std::string draft_;
  OpenFile file_;
  struct stat status_;
};

}  // namespace flowsign::tool
