#include "connection.h"

#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#ifdef USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

#include "gloo_backend.h"
#include "pathvg/core/fail.h"

namespace pathvg::dist {
namespace {

using BackendType = c10d::ProcessGroup::BackendType;

/// The timeout is long, because ranks wait in a collective while the main one downloads or saves. The watchdog, not
/// this timeout, detects lost ranks.
constexpr std::chrono::hours host_timeout{6};

c10::intrusive_ptr<c10d::ProcessGroup> group_over(const c10::intrusive_ptr<c10d::Backend>& backend, BackendType type,
                                                  const Store& store) {
  auto group = c10::make_intrusive<c10d::ProcessGroup>(store, backend->getRank(), backend->getSize());
  group->setDefaultBackend(type);
  group->setBackend(type == BackendType::NCCL ? at::kCUDA : at::kCPU, type, backend);
  return group;
}

}  // namespace

Connection::Connection(RankInfo own_info, Store shared_store)
    : info(std::move(own_info)), store(std::move(shared_store)) {
  store->setTimeout(host_timeout);
  const auto keys = c10::make_intrusive<c10d::PrefixStore>("gloo", store);
  host = group_over(connect_gloo(keys, info.rank, info.size, reachable_address(info, *store), host_timeout),
                    BackendType::GLOO, keys);
}

void Connection::add_gpu([[maybe_unused]] at::Device device) {
#ifdef USE_C10D_NCCL
  if (info.is_one_machine()) ::setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  const auto keys = c10::make_intrusive<c10d::PrefixStore>("nccl", store);
  const auto nccl = c10::make_intrusive<c10d::ProcessGroupNCCL>(keys, info.rank, info.size, options);
  nccl->setBoundDeviceId(device);
  nccl->eagerConnectSingleDevice(device);
  gpu = group_over(nccl, BackendType::NCCL, keys);
#else
  refuse("this build has no NCCL, which several ranks on GPUs need");
#endif
}

}  // namespace pathvg::dist
