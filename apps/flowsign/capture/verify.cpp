#include "capture/verify.h"

#include <unistd.h>

#include "capture/report_text.h"
#include "capture/verify_report.h"
#include "common/text.h"
#include "keys/key_files.h"

namespace flowsign::tool {

int run_verify(const VerifyOptions& options) {
  const TrustPtr trust = load_trust(options.trust_paths);
  RunFiles files(options.paths, FileKind::kCapture, options.trust_paths);
  CaptureVerifier verifier(trust.get(), options.verifying, files.writer());
  files.read_into(verifier);
  const Findings findings = verifier.finish();
  files.write_stats(verifier.stats());

  if (!findings.empty()) {
    print_report(options.paths.writes_standard_output() ? STDERR_FILENO : STDOUT_FILENO,
                 findings_table(findings, options.verifying));
  }
  // Forgeries beside them do not make the authentic datagrams less so.
  if (any_authentic(findings)) files.commit();
  const std::string failure = failure_reason(findings);
  if (failure.empty()) return 0;
  say(failure);
  return kExitNotAuthentic;
}

}  // namespace flowsign::tool
