#pragma once

#include <torch/csrc/distributed/c10d/Store.hpp>

#include <string>

#include "ml/dist/rank_info.h"

namespace pathvg::dist {

using Store = c10::intrusive_ptr<c10d::Store>;

/// Opens `info.listening_socket` on the loopback address alone. If `info.port` is 0, a free port is chosen and stored
/// there.
void listen_on_loopback(RankInfo& info);
/// Starts the key-value store through which ranks find each other, or connects to it.
Store open_store(RankInfo info);
/// The address of this machine at which the other ranks can reach it.
std::string reachable_address(const RankInfo& info, c10d::Store& store);

}  // namespace pathvg::dist
