#include "rendezvous.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include <unistd.h>

#include <array>
#include <system_error>
#include <thread>

#include "pathvg/core/fail.h"

namespace pathvg {
namespace {

/// The numeric addresses of the two ends of the way to a host.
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

void listen_on_loopback(Seat& seat) {
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(seat.port), .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int reuse = 1;
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  if (listener < 0 || ::setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
      ::bind(listener, generic, size) != 0 || ::listen(listener, SOMAXCONN) != 0 ||
      ::getsockname(listener, generic, &size) != 0) {
    refuse("cannot listen on port {}: {}; choose another --master_port", seat.port,
           std::system_category().message(errno));
  }
  seat.listening_socket = listener;
  seat.host = loopback_address;
  seat.port = ntohs(address.sin_port);
}

Store open_store(Seat seat) {
  if (seat.is_one_machine() && !seat.store_is_external) {
    seat.host = loopback_address;
    if (seat.serves_store() && seat.listening_socket < 0) listen_on_loopback(seat);
  }
  // A misspelt name is refused at once, where the store would try it until the timeout.
  route_to(seat.host);
  c10d::TCPStoreOptions options;
  options.port = static_cast<uint16_t>(seat.port);
  options.isServer = seat.serves_store();
  options.waitWorkers = false;
  options.timeout = seat.timeout;
  if (options.isServer && seat.listening_socket >= 0) options.masterListenFd = seat.listening_socket;
  try {
    const Store store = c10::make_intrusive<c10d::TCPStore>(seat.host, options);
    return c10::make_intrusive<c10d::PrefixStore>("pathvg", store);
  } catch (const c10::Error& error) {
    if (options.isServer) refuse("cannot serve at {}:{}: {}", seat.host, seat.port, plain_message(error));
    fail("rank 0 never arrived: nothing answered at {}:{} in {} s", seat.host, seat.port, seat.timeout.count());
  }
}

std::string reachable_address(const Seat& seat, c10d::Store& store) {
  const Route route = route_to(seat.is_one_machine() ? loopback_address : seat.host);
  if (seat.rank == seat.size - 1) store.set("master_address", route.there);
  if (seat.is_one_machine()) return loopback_address;
  // A machine often knows its own name as a loopback address. The last rank knows what others call it.
  return is_loopback(route.here) ? store.get_to_str("master_address") : route.here;
}

}  // namespace pathvg
