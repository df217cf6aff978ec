// The comparisons of Wong and Lam's paper, at today's key sizes.
#pragma once

#include "bench/harness/suite.h"

namespace flowsign::bench {

Table effs_speed_table();
Table effs_window_table();
Table effs_level_table();
Table ffs_speedup_table();
Table chaining_table();
Table scheme_table();

}  // namespace flowsign::bench
