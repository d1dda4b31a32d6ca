#include "ml/dist/rendezvous.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include <unistd.h>

#include <array>
#include <system_error>
#include <thread>

#include "base/core/fail.h"

namespace pathvg::dist {
namespace {

/// The numeric addresses of this machine and of a host, on the route between them.
struct Route {
  std::string here;
  std::string there;
};

std::string numeric_host(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

/// Connecting a datagram socket sends nothing; it only makes the kernel choose the route.
Route route_to(const std::string& host) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_DGRAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), "9", &wanted, &found); error != 0)
    refuse("master_addr {}: {}", host, ::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  const int probe = ::socket(found->ai_family, SOCK_DGRAM, 0);
  if (probe < 0) fail("cannot open a socket: {}", std::system_category().message(errno));
  sockaddr_storage storage{};
  auto* own = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  const bool routed = ::connect(probe, found->ai_addr, found->ai_addrlen) == 0 && ::getsockname(probe, own, &size) == 0;
  ::close(probe);
  if (!routed) fail("master_addr {}: this machine has no route to it", host);
  return {numeric_host(own, size), numeric_host(found->ai_addr, found->ai_addrlen)};
}

bool is_loopback(const std::string& address) { return address.starts_with("127.") || address == "::1"; }

}  // namespace

void listen_on_loopback(RankInfo& info) {
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(info.port), .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int reuse = 1;
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  if (listener < 0 || ::setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
      ::bind(listener, generic, size) != 0 || ::listen(listener, SOMAXCONN) != 0 ||
      ::getsockname(listener, generic, &size) != 0) {
    refuse("cannot listen on port {}: {}; choose another --master_port", info.port,
           std::system_category().message(errno));
  }
  info.listening_socket = listener;
  info.host = loopback_address;
  info.port = ntohs(address.sin_port);
}

Store open_store(RankInfo info) {
  if (info.is_one_machine() && !info.store_is_external) {
    info.host = loopback_address;
    if (info.serves_store() && info.listening_socket < 0) listen_on_loopback(info);
  }
  // Resolve the host first, so that a misspelt name is refused at once. The store would retry it until the timeout.
  route_to(info.host);
  c10d::TCPStoreOptions options;
  options.port = static_cast<uint16_t>(info.port);
  options.isServer = info.serves_store();
  options.waitWorkers = false;
  options.timeout = info.timeout;
  if (options.isServer && info.listening_socket >= 0) options.masterListenFd = info.listening_socket;
  try {
    const Store store = c10::make_intrusive<c10d::TCPStore>(info.host, options);
    return c10::make_intrusive<c10d::PrefixStore>("pathvg", store);
  } catch (const c10::Error& error) {
    if (options.isServer) refuse("cannot serve at {}:{}: {}", info.host, info.port, plain_message(error));
    fail("rank 0 never arrived: nothing answered at {}:{} in {} s", info.host, info.port, info.timeout.count());
  }
}

std::string reachable_address(const RankInfo& info, c10d::Store& store) {
  const Route route = route_to(info.is_one_machine() ? loopback_address : info.host);
  if (info.rank == info.size - 1) store.set("master_address", route.there);
  if (info.is_one_machine()) return loopback_address;
  // A machine often resolves its own name to a loopback address. It then uses the address that the last rank, which is
  // on another machine, found for it.
  return is_loopback(route.here) ? store.get_to_str("master_address") : route.here;
}

}  // namespace pathvg::dist
