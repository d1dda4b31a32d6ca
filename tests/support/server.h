#pragma once

#include <httplib.h>

#include <thread>

#include "support/process.h"

namespace pathvg {

/// Answers every request with one handler, on loopback.
class LocalServer {
 public:
  explicit LocalServer(const httplib::Server::Handler& handler) {
    server_.Get(".*", handler).Post(".*", handler);
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
  }
  LocalServer(const LocalServer&) = delete;
  LocalServer& operator=(const LocalServer&) = delete;
  ~LocalServer() { server_.stop(); }

  [[nodiscard]] std::string address() const { return "http://127.0.0.1:" + std::to_string(port_); }

 private:
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

inline std::string sha256_of(const std::string& bytes) {
  const Scratch scratch;
  return run_well({"sha256sum", scratch.write("file", bytes)}).out.substr(0, 64);
}

}  // namespace pathvg
