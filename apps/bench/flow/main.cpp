#include "bench/flow/tables.h"

int main(int argc, char** argv) {
  using namespace flowsign::bench;
  return run_suite(argc, argv, {{"hash", hash_kernel_table}});
}
