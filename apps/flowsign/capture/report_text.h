// What the reports of `sign`, `verify` and `inspect` are written with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flowsign::tool {

// "1 frame" or "2 frames".
std::string counted(uint64_t count, std::string_view noun);

// An indented line with a name and its value.
std::string field_line(std::string_view name, std::string_view value);

// Throws Failure if it cannot be written, as on a full disk.
void print_report(int descriptor, std::string_view text);

// Aligned columns of text for a terminal.
class TextTable {
 public:
  // The first `text_columns` align left, and the rest, which hold numbers, right.
  TextTable(std::vector<std::string> headings, size_t text_columns);

  // Each note gets an indented line under the row.
  void add(std::vector<std::string> cells, std::vector<std::string> notes = {});
  std::string text() const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::vector<std::string> notes;
  };

  size_t text_columns_;
  std::vector<size_t> widths_;
  std::vector<Row> rows_;
};

}  // namespace flowsign::tool
