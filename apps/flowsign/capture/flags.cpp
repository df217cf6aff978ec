#include "commands.h"

namespace flowsign::tool {

void add_capture_commands(CLI::App& /*app*/, Action& /*action*/) {}

}  // namespace flowsign::tool
