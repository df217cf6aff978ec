#include "commands.h"

namespace flowsign::tool {

void add_live_commands(CLI::App& /*app*/, Action& /*action*/) {}

}  // namespace flowsign::tool
