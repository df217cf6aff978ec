#include "commands.h"

namespace flowsign::tool {

void add_proof_commands(CLI::App& /*app*/, Action& /*action*/) {}

}  // namespace flowsign::tool
