#pragma once

#include <torch/csrc/distributed/c10d/Store.hpp>

#include <string>

#include "rank_info.h"

namespace pathvg {

using Store = c10::intrusive_ptr<c10d::Store>;

/// Opens the seat's `listening_socket` on loopback alone, on its port, or on a free one that it notes there.
void listen_on_loopback(Seat& seat);
/// Starts the key-value store through which ranks find each other, or connects to it.
Store open_store(Seat seat);
/// The address of this machine at which the other ranks can reach it.
std::string reachable_address(const Seat& seat, c10d::Store& store);

}  // namespace pathvg
