#pragma once

#include <string>

#include "wire/proof.h"

namespace flowsign::tool {

// A proof that has parsed, with the bytes that it views. Everything throws Failure.
class ProofFile {
 public:
  ProofFile(core::Bytes bytes, const std::string& path);
  ProofFile(const ProofFile&) = delete;
  ProofFile& operator=(const ProofFile&) = delete;

  const core::Proof& proof() const { return proof_; }
  size_t size() const { return bytes_.size(); }

 private:
  core::Bytes bytes_;
  core::Proof proof_;
};

// Stops early once the file shows that it is no proof, or is too large for one.
core::Bytes read_proof_bytes(const std::string& path);
bool has_proof_magic(core::ByteView file);

}  // namespace flowsign::tool
