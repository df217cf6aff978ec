#include "splice/proof/content.h"

#include <utility>

#include "base/limits/flow.h"

namespace flowsign::core {
namespace {

// Only a link shows where a tree ended.
bool continues(const ProofSection& before, const ProofSection& after) {
  if (before.records.empty() || after.records.empty()) return false;
  const uint32_t end = before.records.back().leaf + 1;
  const uint32_t begin = after.records.front().leaf;
  if (after.linked) return end == before.size && begin == 1;
  return before.fingerprint == after.fingerprint && before.log == after.log &&
         before.number == after.number && end == begin;
}

size_t count_gaps(const std::vector<ProofSection>& sections) {
  size_t gaps = 0;
  bool started = false;
  for (size_t i = 0; i < sections.size(); ++i) {
    const auto& records = sections[i].records;
    if (records.empty()) continue;
    if (std::exchange(started, true) && !continues(sections[i - 1], sections[i])) ++gaps;
    for (size_t j = 1; j < records.size(); ++j) gaps += records[j].leaf != records[j - 1].leaf + 1;
  }
  return gaps;
}

// Joins pieces as a receiver does: by consecutive numbers of one session.
class PieceJoiner {
 public:
  explicit PieceJoiner(ProofContent& content) : content_(content) {}

  void add(const Digest& fingerprint, const ProofRecord& record) {
    const FixedFields fields = record.fields();
    const LeafKind kind = fields.leaf.kind;
    if (kind >= LeafKind::kHeartbeat) return;
    ++content_.stray_pieces;
    if (kind == LeafKind::kWhole || kind == LeafKind::kFirstPiece) {
      open_ = {fingerprint, fields};
      pieces_ = 0;
    } else if (!is_next(fingerprint, fields)) {
      return;
    }
    open_->payload.insert(open_->payload.end(), record.payload.begin(), record.payload.end());
    ++pieces_;
    if (kind == LeafKind::kWhole || kind == LeafKind::kLastPiece) close();
  }

 private:
  bool is_next(const Digest& fingerprint, const FixedFields& fields) const {
    return open_ && open_->fingerprint == fingerprint &&
           open_->fields.block.session == fields.block.session &&
           open_->fields.sequence() + pieces_ == fields.sequence();
  }

  void close() {
    if (open_->payload.size() <= limits::kMaxPayload) {
      content_.stray_pieces -= pieces_;
      content_.messages.push_back(std::move(*open_));
    }
    open_.reset();
  }

  ProofContent& content_;
  std::optional<ProvedMessage> open_;
  uint64_t pieces_ = 0;
};

}  // namespace

ProofContent content_of(const Proof& proof) {
  ProofContent content{.gaps = count_gaps(proof.sections)};
  PieceJoiner joiner(content);
  for (const ProofSection& section : proof.sections) {
    content.signatures += section.seal.has_value();
    for (const ProofRecord& record : section.records) joiner.add(section.fingerprint, record);
  }
  return content;
}

}  // namespace flowsign::core
