#pragma once

#include "capture/reader.h"

namespace flowsign::tool {

// Reads to the end. A table by flow, with what the trailers claim.
std::string describe_capture(CaptureReader& reader);

// Reads up to `frame`, and explains its datagram. Throws Failure if it has none.
std::string describe_frame(CaptureReader& reader, uint64_t frame);

}  // namespace flowsign::tool
