#include "keys/key_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "common/files.h"
#include "common/text.h"
#include "sig/key_line.h"

namespace flowsign::tool {
namespace {

std::string follow_links(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw Failure(quote(path) +
                  " is not a regular file, and a forward-secure key must be rewritten");
  }
  if (realpath(path.c_str(), resolved.data()) == nullptr) throw file_failure("open", path);
  return resolved.data();
}

// Best effort: a journal, a snapshot or flash memory may keep the old blocks whatever we do.
void overwrite(const OpenFile& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || status.st_nlink != 0) return;
  const std::string zeros(status.st_size, '\0');
  if (pwrite(file.get(), zeros.data(), zeros.size(), 0) > 0) fsync(file.get());
}

void remove_draft(const std::string& draft) {
  const OpenFile file(open(draft.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (unlink(draft.c_str()) != 0 && errno != ENOENT) throw file_failure("remove", draft);
  overwrite(file);
}

bool same_key(const flowsign_secret_key* a, const flowsign_secret_key* b) {
  return std::memcmp(flowsign_public_key_fingerprint(public_half(a).get()),
                     flowsign_public_key_fingerprint(public_half(b).get()),
                     FLOWSIGN_FINGERPRINT_SIZE) == 0;
}

}  // namespace

KeyStore::KeyStore(const std::string& path)
    : path_(follow_links(path)),
      draft_(path_ + ".evolving"),
      file_(open_locked(path_, access(path_.c_str(), W_OK) == 0 ? O_RDWR : O_RDONLY, LOCK_EX)),
      status_(status_of(file_, path_)) {
  if (status_.st_nlink > 1) {
    throw Failure(quote(path_) +
                  " has other names (hard links), which would keep its old secrets; "
                  "remove them");
  }
  if (access(directory_of(path_).c_str(), W_OK) != 0) {
    throw Failure(quote(path_) +
                  " is a forward-secure key and must be replaced as it evolves; "
                  "keep it in a directory that this user can write to");
  }
  remove_draft(draft_);
}

void KeyStore::advance_to(const flowsign_secret_key* key) {
  const SecretKeyPtr stored = parse_secret_text(read_key_text(file_.get(), path_), path_);
  if (!same_key(stored.get(), key)) throw Failure(quote(path_) + " now holds another key");
  if (flowsign_secret_key_period(stored.get()).begin_ns <
      flowsign_secret_key_period(key).begin_ns) {
    replace(secret_text(key));
  }
}

void KeyStore::replace(const core::SecretBytes& text) {
  const OpenFile draft(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!draft) throw file_failure("create", draft_);
  try {
    if (fchown(draft.get(), status_.st_uid, status_.st_gid) != 0 ||
        fchmod(draft.get(), status_.st_mode & ACCESSPERMS) != 0) {
      throw file_failure("keep the owner and mode of", path_);
    }
    write_durably(draft, core::text_of(text.view()), draft_);
    if (rename(draft_.c_str(), path_.c_str()) != 0) throw file_failure("replace", path_);
  } catch (const Failure&) {
    remove_draft(draft_);
    throw;
  }
  // Only once the new name is on disk may the old content go.
  sync_name(path_);
  overwrite(file_);
}

}  // namespace flowsign::tool
