// Keeps a slip on the command line from destroying an input, a key or evidence.
#pragma once

#include <string>
#include <vector>

namespace flowsign::tool {

enum class FileKind { kOther, kKey, kProof, kCapture, kSignedCapture, kUnreadable };

// Throws Failure if `output` is one of `taken`, under whatever name, or if it holds something that
// a file of the kind `written` must not replace.
void refuse_overwrite(const std::string& output, FileKind written,
                      const std::vector<std::string>& taken);

}  // namespace flowsign::tool
