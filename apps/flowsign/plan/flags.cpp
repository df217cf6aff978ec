#include "commands.h"

namespace flowsign::tool {

void add_plan_command(CLI::App& /*app*/, Action& /*action*/) {}

}  // namespace flowsign::tool
