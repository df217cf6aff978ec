#include "bench/harness/suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "hash/sha256.h"

namespace flowsign::bench {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const std::string& name, const Table& table) {
  Json json{{"name", name},          {"title", table.title},   {"columns", table.columns},
            {"rows", Json::array()}, {"shown", Json::array()}, {"targets", Json::array()},
            {"notes", table.notes}};
  for (const auto& row : table.rows) {
    Json& values = json["rows"].emplace_back(Json::array());
    Json& shown = json["shown"].emplace_back(Json::array());
    for (const Cell& cell : row) {
      values.push_back(cell.number ? Json(*cell.number) : Json(cell.text));
      shown.push_back(cell.text);
    }
  }
  for (const auto& [what, value, relation, bound, met] : table.targets) {
    json["targets"].push_back(
        {{"what", what}, {"value", value}, {"relation", relation}, {"bound", bound}, {"met", met}});
  }
  if (const auto& plot = table.plot) {
    json["plot"] = {{"x", plot->x},
                    {"lines", plot->lines},
                    {"y_label", plot->y_label},
                    {"log_x", plot->log_x},
                    {"log_y", plot->log_y}};
  }
  return json;
}

void print(const Table& table) {
  std::vector<std::vector<Cell>> lines{{table.columns.begin(), table.columns.end()}};
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::vector<size_t> widths(table.columns.size());
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), line[i].text.size());
    }
  }
  fmt::print("{}\n\n", table.title);
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      fmt::print(fmt::runtime(i == 0 ? "  {:<{}}" : "  {:>{}}"), line[i].text, widths[i]);
    }
    fmt::print("\n");
  }
  fmt::print("\n");
  for (const auto& [what, value, relation, bound, met] : table.targets) {
    fmt::print("  {:6}  {}: {:.2f}, target {} {:g}\n", met ? "met" : "MISSED", what, value,
               relation, bound);
  }
  for (const std::string& note : table.notes) fmt::print("  {}\n", note);
  if (!table.targets.empty() || !table.notes.empty()) fmt::print("\n");
  std::fflush(stdout);
}

std::vector<Measurement> pick(const std::vector<Measurement>& all,
                              const std::vector<std::string>& names) {
  if (names.empty()) return all;
  std::vector<Measurement> picked;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Measurement::name);
    if (found == all.end()) throw std::invalid_argument("no table " + name + ": see --list");
    picked.push_back(*found);
  }
  return picked;
}

void run(std::vector<std::string> arguments, const std::vector<Measurement>& all) {
  const bool json = std::erase(arguments, "--json") > 0;
  const bool list = std::erase(arguments, "--list") > 0;
  Json tables = Json::array();
  for (const auto& [name, measure] : pick(all, arguments)) {
    if (list) {
      fmt::print("{}\n", name);
    } else if (json) {
      tables.push_back(to_json(name, measure()));
    } else {
      print(measure());
    }
  }
  if (json) {
    fmt::print("{}\n", Json{{"kernel", core::best_hash_kernel().name}, {"tables", tables}}.dump());
  }
}

}  // namespace

Cell::Cell(double value, int decimals)
    : text(fmt::format("{:.{}f}", value, decimals)), number(value) {}

int run_suite(int argc, char** argv, const std::vector<Measurement>& measurements) {
  try {
    run({argv + 1, argv + argc}, measurements);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace flowsign::bench
