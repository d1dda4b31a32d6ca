#include "ml/dist/connection.h"

#include <dlfcn.h>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#ifdef USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

#include "base/core/fail.h"
#include "ml/dist/gloo_backend.h"

namespace pathvg::dist {
namespace {

using BackendType = c10d::ProcessGroup::BackendType;

/// The timeout is long, because ranks wait in a collective while another downloads, saves, or searches larger slides.
/// The watchdog, not this timeout, detects lost ranks. Sockets take their timeouts as an int of milliseconds, which
/// ends at 24 days.
constexpr std::chrono::days host_timeout{24};

c10::intrusive_ptr<c10d::ProcessGroup> group_over(const c10::intrusive_ptr<c10d::Backend>& backend, at::Device device,
                                                  const Store& store) {
  const BackendType type = device.is_cuda() ? BackendType::NCCL : BackendType::GLOO;
  auto group = c10::make_intrusive<c10d::ProcessGroup>(store, backend->getRank(), backend->getSize());
  // This must come first, because setBackend binds the backend to whichever device the group has.
  if (device.is_cuda()) group->setBoundDeviceId(device);
  group->setDefaultBackend(type);
  group->setBackend(device.type(), type, backend);
  return group;
}

c10::intrusive_ptr<c10d::Backend> make_nccl([[maybe_unused]] const Connection& connection,
                                            [[maybe_unused]] const Store& keys) {
#ifdef USE_C10D_NCCL
  const RankInfo& info = connection.info;
  if (info.is_one_machine()) ::setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(keys, info.rank, info.size,
                                                     c10d::ProcessGroupNCCL::Options::create());
#else
  refuse("this build has no NCCL, which several ranks on GPUs need");
#endif
}

GpuBackendMaker* choose_gpu_backend() {
  const auto offered = reinterpret_cast<decltype(&pathvg_gpu_backend)>(::dlsym(RTLD_DEFAULT, "pathvg_gpu_backend"));
  return offered != nullptr ? offered() : make_nccl;
}

}  // namespace

Connection::Connection(RankInfo own_info, Store shared_store)
    : info(std::move(own_info)), store(std::move(shared_store)) {
  store->setTimeout(host_timeout);
  const auto keys = c10::make_intrusive<c10d::PrefixStore>("gloo", store);
  host = group_over(connect_gloo(keys, info.rank, info.size, reachable_address(info, *store), host_timeout), at::kCPU,
                    keys);
}

void Connection::add_gpu(at::Device device) {
  const auto keys = c10::make_intrusive<c10d::PrefixStore>("nccl", store);
  const auto backend = choose_gpu_backend()(*this, keys);
  gpu = group_over(backend, device, keys);
  backend->eagerConnectSingleDevice(device);
}

}  // namespace pathvg::dist
