#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "capture/overwrite.h"

namespace flowsign::tool {

// The file that a command may write, and its report. Everything throws Failure.
class Output {
 public:
  // "-" is standard output, and empty writes nothing. Refuses to replace a file that is read.
  Output(std::string path, FileKind written, std::vector<std::string> inputs,
         const std::vector<std::string>& keys);

  // Whole or not at all.
  void write(core::ByteView content) const;
  // On standard output, unless the content goes there.
  void report(std::string_view text) const;

 private:
  std::string path_;
  bool on_standard_output_;
};

}  // namespace flowsign::tool
