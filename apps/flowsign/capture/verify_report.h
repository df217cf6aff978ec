// What `verify` tells its user.
#pragma once

#include "capture/capture_verifier.h"

namespace flowsign::tool {

// A table by flow, with times of signing, gaps and reasons.
std::string findings_table(const Findings& findings, const CaptureVerifying& verifying);

bool any_authentic(const Findings& findings);
// Why verification failed; empty if it did not.
std::string failure_reason(const Findings& findings);

}  // namespace flowsign::tool
