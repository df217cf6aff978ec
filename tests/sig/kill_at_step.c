/* Preloaded, this sends its own process SIGKILL just before the call that changes a file for the
 * KILL_AT_STEP-th time. A write is first done in part. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void step(void) {
  static long steps;
  const char* last = getenv("KILL_AT_STEP");
  if (last != NULL && ++steps == strtol(last, NULL, 10)) raise(SIGKILL);
}

ssize_t write(int descriptor, const void* data, size_t size) {
  step();
  return syscall(SYS_write, descriptor, data, size > 512 ? 512 : size);
}

int fsync(int descriptor) {
  step();
  return (int)syscall(SYS_fsync, descriptor);
}

int fchmod(int descriptor, mode_t mode) {
  step();
  return (int)syscall(SYS_fchmod, descriptor, mode);
}

int rename(const char* from, const char* to) {
  step();
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) {
  step();
  return unlinkat(AT_FDCWD, path, 0);
}
