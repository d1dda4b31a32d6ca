#include "connection.h"

#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include <iostream>
#ifdef USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"

namespace pathvg {
namespace {

using BackendType = c10d::ProcessGroup::BackendType;

/// Ranks wait here while the main one downloads or saves. Lost ranks are the watchdog's business.
constexpr std::chrono::hours host_patience{6};

c10::intrusive_ptr<c10d::ProcessGroup> group_over(const c10::intrusive_ptr<c10d::Backend>& backend, BackendType type,
                                                  const Store& store) {
  auto group = c10::make_intrusive<c10d::ProcessGroup>(store, backend->getRank(), backend->getSize());
  group->setDefaultBackend(type);
  group->setBackend(type == BackendType::NCCL ? at::kCUDA : at::kCPU, type, backend);
  return group;
}

}  // namespace

Connection::Connection(Seat own_seat, Store shared_store) : seat(std::move(own_seat)), store(std::move(shared_store)) {
  using Gloo = c10d::ProcessGroupGloo;
  store->setTimeout(host_patience);
  const auto options = Gloo::Options::create(host_patience);
  const std::string address = reachable_address(seat, *store);
  const std::string interface = environment("GLOO_SOCKET_IFNAME");
  options->devices = {interface.empty() ? Gloo::createDeviceForHostname(address)
                                        : Gloo::createDeviceForInterface(split(interface, ',')[0])};
  const auto keys = c10::make_intrusive<c10d::PrefixStore>("gloo", store);
  // Gloo announces itself on standard output, which is for results.
  std::cout.setstate(std::ios::failbit);
  host = group_over(c10::make_intrusive<Gloo>(keys, seat.rank, seat.size, options), BackendType::GLOO, keys);
  std::cout.clear();
}

void Connection::add_gpu([[maybe_unused]] at::Device device) {
#ifdef USE_C10D_NCCL
  if (seat.is_one_machine()) ::setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  const auto keys = c10::make_intrusive<c10d::PrefixStore>("nccl", store);
  const auto nccl = c10::make_intrusive<c10d::ProcessGroupNCCL>(keys, seat.rank, seat.size, options);
  nccl->setBoundDeviceId(device);
  nccl->eagerConnectSingleDevice(device);
  gpu = group_over(nccl, BackendType::NCCL, keys);
#else
  refuse("this build has no NCCL, which several ranks on GPUs need");
#endif
}

}  // namespace pathvg
