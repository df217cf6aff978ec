// Stands in for libFuzzer: gives a target each file of a folder, once.
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
    return 2;
  }
  size_t replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    std::fprintf(stderr, "%s\n", entry.path().c_str());
    // Exactly as long as the file, so that ASan sees a read past its end.
    std::vector<uint8_t> input(entry.file_size());
    std::ifstream file(entry.path(), std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(input.data()), std::ssize(input))) return 2;
    LLVMFuzzerTestOneInput(input.data(), input.size());
    ++replayed;
  }
  return replayed > 0 ? 0 : 1;
}
