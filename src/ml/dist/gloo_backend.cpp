// LibTorch's ProcessGroupGloo.hpp includes Gloo's headers, which LibTorch does not ship. gloo_declarations/ stands in
// for them. Only this file sees those declarations, and it is compiled outside the unity build to keep it so.
#include "ml/dist/gloo_backend.h"

#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include <iostream>

#include "base/core/strings.h"

namespace pathvg::dist {

c10::intrusive_ptr<c10d::Backend> connect_gloo(const c10::intrusive_ptr<c10d::Store>& store, int rank, int size,
                                               const std::string& address, std::chrono::milliseconds timeout) {
  using Gloo = c10d::ProcessGroupGloo;
  const auto options = Gloo::Options::create(timeout);
  const std::string interface = environment("GLOO_SOCKET_IFNAME");
  options->devices = {interface.empty() ? Gloo::createDeviceForHostname(address)
                                        : Gloo::createDeviceForInterface(split(interface, ',')[0])};
  // Gloo prints a greeting on standard output, which is for results, so the stream is disabled while it connects.
  std::cout.setstate(std::ios::failbit);
  auto backend = c10::make_intrusive<Gloo>(store, rank, size, options);
  std::cout.clear();
  return backend;
}

}  // namespace pathvg::dist
