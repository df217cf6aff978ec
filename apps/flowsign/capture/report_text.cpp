#include "capture/report_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/files.h"

namespace flowsign::tool {

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string field_line(std::string_view name, std::string_view value) {
  return fmt::format("  {:<13}{}\n", name, value);
}

void print_report(int descriptor, std::string_view text) {
  if (write_fully(descriptor, text) == text.size()) return;
  throw Failure(fmt::format("cannot write the report: {}", std::strerror(errno)));
}

TextTable::TextTable(std::vector<std::string> headings, size_t text_columns)
    : text_columns_(text_columns), widths_(headings.size()) {
  add(std::move(headings));
}

void TextTable::add(std::vector<std::string> cells, std::vector<std::string> notes) {
  for (size_t i = 0; i < cells.size(); ++i)
    widths_.at(i) = std::max(widths_.at(i), cells[i].size());
  rows_.push_back({std::move(cells), std::move(notes)});
}

std::string TextTable::text() const {
  std::string text;
  for (const Row& row : rows_) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (i > 0) text += "  ";
      text += i < text_columns_ ? fmt::format("{:<{}}", row.cells[i], widths_[i])
                                : fmt::format("{:>{}}", row.cells[i], widths_[i]);
    }
    text += '\n';
    for (const std::string& note : row.notes) text += "  " + note + '\n';
  }
  return text;
}

}  // namespace flowsign::tool
