#include "bench/effs/tables.h"

int main(int argc, char** argv) {
  using namespace flowsign::bench;
  return run_suite(argc, argv,
                   {{"speed", effs_speed_table},
                    {"windows", effs_window_table},
                    {"levels", effs_level_table},
                    {"speedups", ffs_speedup_table},
                    {"chaining", chaining_table},
                    {"schemes", scheme_table}});
}
