// The SHA-256 kernels alone, on what the block tree gives them.
#include <fmt/format.h>

#include "bench/flow/tables.h"
#include "bench/harness/timing.h"
#include "hash/sha256.h"

namespace flowsign::bench {
namespace {

constexpr size_t kLeafHeadSize = 23;

Case hash_leaves(const core::HashKernel& kernel, size_t size, size_t count) {
  return {kernel.name,
          [&kernel, size, bytes = core::Bytes(size * count, 0x47),
           inputs = std::vector<core::HashInput>(),
           digests = std::vector<core::Digest>(count)]() mutable {
            for (size_t i = inputs.size(); i < digests.size(); ++i) {
              inputs.push_back({{bytes.data(), kLeafHeadSize}, {&bytes[i * size], size}});
            }
            kernel.hash_many(inputs, digests.data());
          },
          count};
}

Case hash_nodes(const core::HashKernel& kernel, size_t count) {
  return {kernel.name,
          [&kernel, blocks = std::vector<core::PaddedBlock>(count),
           digests = std::vector<core::Digest>(count)]() mutable {
            // A parent waits for its child, so calls must not overlap in the processor.
            std::memcpy(blocks.front().bytes.data(), digests.back().data(), 16);
            kernel.hash_blocks(blocks, digests.data());
          },
          count};
}

void add_row(Table& table, const std::string& what, size_t size, size_t count,
             const std::function<Case(const core::HashKernel&)>& make_case) {
  std::vector<Case> cases{hash_unit(size)};
  for (const auto& kernel : core::hash_kernels()) cases.push_back(make_case(kernel));
  const Timings ns = time_cases(cases, std::chrono::milliseconds(500));
  auto& row = table.rows.emplace_back(std::vector<Cell>{what, count, {ns.at("H"), 0}});
  for (const auto& kernel : core::hash_kernels()) row.emplace_back(ns.at(kernel.name), 1);
}

}  // namespace

Table hash_kernel_table() {
  Table table{"SHA-256 kernels, per message", {"message", "at once", "H (ns)"}};
  for (const auto& kernel : core::hash_kernels()) {
    table.columns.push_back(fmt::format("{} (ns)", kernel.name));
  }
  for (const size_t size : {200, 1024, 1316}) {
    for (const size_t count : {8, 256}) {
      add_row(table, fmt::format("leaf of {} B", size), size, count,
              [&](const auto& kernel) { return hash_leaves(kernel, size, count); });
    }
  }
  for (const size_t count : {1, 2, 4, 128}) {
    add_row(table, "inner node", core::PaddedBlock::kCapacity, count,
            [&](const auto& kernel) { return hash_nodes(kernel, count); });
  }
  return table;
}

}  // namespace flowsign::bench
