#pragma once

#include <memory>
#include <string>

#include "apps/review/field_session.h"
#include "apps/review/session.h"

namespace pathvg::review {

/// Serves a session's page on loopback, on threads of its own, for as long as it lives.
///
/// Other users of the machine, and other pages in the reviewer's browser, can reach loopback too. So every request
/// needs this run's token, a Host of this machine, and no other Origin. No request names a file: the page is part of
/// the program, and the pictures are made from the session's slides.
class Server {
 public:
  /// With port 0, the system chooses a free one. Refuses a port that is taken.
  Server(Session& session, int port);
  Server(FieldSession& session, int port);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// The page's address, with the token.
  [[nodiscard]] std::string address() const;
  /// Whether the reviewer has pressed Finish.
  [[nodiscard]] bool is_finished() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace pathvg::review
