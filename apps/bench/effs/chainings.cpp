// Star chaining against trees of degree 2, 4 and 8.
#include <fmt/format.h>

#include "bench/effs/cases.h"
#include "bench/effs/tables.h"

namespace flowsign::bench {
namespace {

using comparison::ChainShape;

double mean_path_size(const ChainShape& shape) {
  size_t total = 0;
  for (size_t leaf = 0; leaf < shape.leaves(); ++leaf) total += shape.path_size(leaf);
  return static_cast<double>(total) / static_cast<double>(shape.leaves());
}

void add_chaining_row(Table& table, const core::SecretKeyRef& key, size_t packet_size,
                      size_t block_size) {
  const std::vector<ChainShape> shapes{
      ChainShape::star(block_size), {block_size, 2}, {block_size, 4}, {block_size, 8}};
  std::vector<Case> cases;
  for (size_t i = 0; i < shapes.size(); ++i) {
    add_flow_cases(cases, std::to_string(i), key, shapes[i], packet_size);
  }
  const Timings ns = time_cases(cases, std::chrono::seconds(1));
  auto& row = table.rows.emplace_back(std::vector<Cell>{packet_size, block_size});
  for (size_t i = 0; i < shapes.size(); ++i) {
    row.emplace_back(
        fmt::format("{:.2f} / {:.2f} / {:.0f}", microseconds(ns, fmt::format("{} sign", i)),
                    microseconds(ns, fmt::format("{} verify", i)), mean_path_size(shapes[i])));
  }
}

}  // namespace

void add_flow_cases(std::vector<Case>& cases, const std::string& name,
                    const core::SecretKeyRef& key, const ChainShape& shape, size_t packet_size) {
  const auto signer = std::make_shared<comparison::ChainSigner>(key, shape);
  const auto sign = [signer, count = shape.leaves(), payload = core::Bytes(packet_size, 0x47)] {
    const auto packets = signer->sign(std::vector<core::ByteView>(count, payload));
    require(packets.size() == count, "a block was not signed");
    return packets;
  };
  cases.push_back({name + " sign", [sign] { keep(sign()); }, shape.leaves()});

  // Two blocks take turns, so that neither is still cached when it comes again.
  std::vector<core::Bytes> packets;
  for (int block = 0; block < 2; ++block) {
    for (const core::Bytes& packet : sign()) packets.push_back(packet);
  }
  const auto verifier = std::make_shared<comparison::ChainVerifier>(key->public_key(), shape);
  cases.push_back({name + " verify",
                   [verifier, packets] {
                     for (const core::Bytes& packet : packets) {
                       require(verifier->verify(packet).has_value(), "a packet was rejected");
                     }
                   },
                   packets.size()});
}

Table chaining_table() {
  Table table{
      "Star and tree chaining with eFFS-2048, per packet: sign (µs) / verify (µs) / path (B)",
      {"packet (B)", "block", "star", "degree 2", "degree 4", "degree 8"}};
  const core::SecretKeyRef key = product_key(FLOWSIGN_EFFS);
  for (const size_t packet_size : {512, 1024, 2048}) {
    for (const size_t block_size : {1, 8, 16, 64, 256}) {
      add_chaining_row(table, key, packet_size, block_size);
    }
  }
  table.notes = {
      "A block of 1 is a signature on each packet. All hash one message at a time, so "
      "flowsign's own tree is faster than degree 2 here."};
  return table;
}

}  // namespace flowsign::bench
