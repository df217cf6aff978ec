// A suite is a program, bench-NAME, that measures and prints some tables.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace flowsign::bench {

// Text, or a number. A default cell is empty.
struct Cell {
  Cell() = default;
  Cell(std::string words) : text(std::move(words)) {}
  Cell(const char* words) : text(words) {}
  Cell(double value, int decimals = 2);
  Cell(std::integral auto value) : Cell(static_cast<double>(value), 0) {}

  std::string text;
  std::optional<double> number;
};

struct Target {
  std::string what;
  double value;
  std::string relation;
  double bound;
  bool met;
};

inline Target at_most(std::string what, double value, double bound) {
  return {std::move(what), value, "at most", bound, value <= bound};
}

inline Target at_least(std::string what, double value, double bound) {
  return {std::move(what), value, "at least", bound, value >= bound};
}

// Asks `scripts/bench --plots` to draw some columns against another, each named by its heading.
struct Plot {
  std::string x;
  std::vector<std::string> lines;
  std::string y_label;
  bool log_x = false;
  bool log_y = false;
};

struct Table {
  std::string title;
  std::vector<std::string> columns;  // with their units: "sign (µs)"
  std::vector<std::vector<Cell>> rows;
  std::vector<Target> targets;
  std::vector<std::string> notes;
  std::optional<Plot> plot;
};

struct Measurement {
  std::string name;  // picks it on the command line
  std::function<Table()> measure;
};

// The whole of main: `bench-NAME [--json] [--list] [TABLE...]`. A missed target is marked in the
// output and is no failure.
int run_suite(int argc, char** argv, const std::vector<Measurement>& measurements);

}  // namespace flowsign::bench
