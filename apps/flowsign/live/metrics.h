#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/stats.h"

namespace flowsign::tool {

// By flowsign_sender_state.
inline constexpr std::array<std::string_view, 5> kSenderStates{"unseen", "active", "idle", "gone",
                                                               "finished"};

// The Prometheus text format. Names start with flowsign_COMMAND_.
std::string prometheus_text(std::string_view command, const Stats& stats);

}  // namespace flowsign::tool
