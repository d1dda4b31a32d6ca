#include "apps/review/server.h"

#include <httplib.h>
#include <nlohmann/json.hpp>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <atomic>
#include <regex>
#include <thread>

#include "apps/review/web_files.h"
#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/output/output_folder.h"

namespace pathvg::review {
namespace {

using httplib::Request;
using httplib::Response;

constexpr const char* loopback = "127.0.0.1";
constexpr size_t largest_request = 1 << 18;

std::string new_token() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) fail("the system gives no random numbers for the page's token");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

httplib::Headers protective_headers() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
           "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"Referrer-Policy", "same-origin"},
          {"X-Content-Type-Options", "nosniff"},
          {"Cache-Control", "no-store"}};
}

void answer_plainly(Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_content(message, "text/plain; charset=utf-8");
}

void answer_with_error(const Request& /*request*/, Response& response, const std::exception_ptr& thrown) try {
  std::rethrow_exception(thrown);
} catch (const InputError& error) {
  answer_plainly(response, httplib::BadRequest_400, error.what());
} catch (const std::exception& error) {
  answer_plainly(response, httplib::InternalServerError_500, plain_message(error));
}

size_t number_in(const Request& request) { return std::stoul(request.matches[1]); }

double coordinate_in(const Request& request, const char* name) {
  const std::optional<double> value = parse_number(request.get_param_value(name));
  if (!value) refuse("{} must be a number", name);
  return *value;
}

template <class Make>
httplib::Server::Handler as_json(Make make) {
  return [make](const Request& request, Response& response) {
    response.set_content(json_line(make(request)), "application/json");
  };
}

template <class Make>
httplib::Server::Handler as_picture(Make make) {
  return [make](const Request& request, Response& response) { response.set_content(make(request), "image/jpeg"); };
}

}  // namespace

class Server::Implementation {
 public:
  template <class AnySession>
  Implementation(AnySession& session, const std::string& first_page, int port) {
    configure();
    add_page(first_page);
    http_.Post("/finish", as_json([this](const Request&) { return Json(is_finished_ = true); }));
    add_routes(session);
    port_ = port == 0 ? http_.bind_to_any_port(loopback) : http_.bind_to_port(loopback, port) ? port : -1;
    if (port_ < 0) refuse("cannot listen on port {}; choose another --port, or 0 for any free one", port);
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    http_.wait_until_ready();
  }
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;
  ~Implementation() { http_.stop(); }

  [[nodiscard]] std::string address() const { return fmt::format("http://{}:{}/?token={}", loopback, port_, token_); }
  [[nodiscard]] bool is_finished() const { return is_finished_; }

 private:
  void configure() {
    // The library's default is SO_REUSEPORT, with which a second program could share the port and take requests.
    http_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.set_tcp_nodelay(true).set_payload_max_length(largest_request).set_default_headers(protective_headers());
    http_.set_exception_handler(answer_with_error);
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      const char* objection = objection_to(request);
      if (objection == nullptr) return httplib::Server::HandlerResponse::Unhandled;
      answer_plainly(response, httplib::Forbidden_403, objection);
      return httplib::Server::HandlerResponse::Handled;
    });
  }

  /// Null for a request that may be answered.
  [[nodiscard]] const char* objection_to(const Request& request) const {
    // A foreign name that resolves to loopback shows in the Host.
    const std::string host = ascii_lower(request.get_header_value("Host"));
    if (host != fmt::format("{}:{}", loopback, port_) && host != fmt::format("localhost:{}", port_))
      return "This page is served only at the address that pathvg review printed. A tunnel must use the same port.";
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
      return "Requests from other pages are refused.";
    const std::string token = request.get_param_value("token");
    if (token.size() != token_.size() || CRYPTO_memcmp(token.data(), token_.data(), token.size()) != 0)
      return "Open the whole address that pathvg review printed. Its token is new each time that it starts.";
    return nullptr;
  }

  void add_page(const std::string& first_page) {
    for (const auto& [name, contents] : web_files()) {
      const std::string type = name.ends_with(".html")  ? "text/html"
                               : name.ends_with(".css") ? "text/css"
                                                        : "text/javascript";
      // The page's links to its own files need the token too.
      const std::string text =
          std::regex_replace(std::string(contents), std::regex(R"(\?token=TOKEN)"), "?token=" + token_);
      http_.Get(
          name == first_page ? "/" : "/" + literal_pattern(name),
          [text, type](const Request&, Response& response) { response.set_content(text, type + "; charset=utf-8"); });
    }
  }

  void add_routes(Session& session) {
    const std::string region = R"(/regions/(\d{1,9}))";
    http_.Get("/resume", as_json([&](const Request&) { return session.resume(); }));
    http_.Get(region, as_json([&](const Request& request) { return session.show(number_in(request)); }));
    http_.Post(region, as_json([&](const Request& request) {
                 return session.decide(number_in(request), parse_json(request.body));
               }));
    http_.Post(region + "/impression", as_json([&](const Request& request) {
                 const Json text = parse_json(request.body);
                 if (!text.is_string()) refuse("an impression is a text");
                 session.set_impression(number_in(request), text);
                 return Json(true);
               }));
    http_.Post("/undo", as_json([&](const Request&) { return session.undo(); }));
    http_.Get(region + R"(/slide\.jpg)",
              as_picture([&](const Request& request) { return session.slide_picture(number_in(request)); }));
    http_.Get(region + R"(/region\.jpg)",
              as_picture([&](const Request& request) { return session.region_picture(number_in(request)); }));
    http_.Get(region + R"(/high_power\.jpg)", as_picture([&](const Request& request) {
                return session.high_power_picture(number_in(request), coordinate_in(request, "x"),
                                                  coordinate_in(request, "y"));
              }));
  }

  void add_routes(FieldSession& session) {
    const std::string slide = R"(/slides/(\d{1,9}))";
    http_.Get("/state", as_json([&](const Request&) { return session.state(); }));
    http_.Get(slide + "/objects", as_json([&](const Request& request) {
                return session.objects_in(number_in(request),
                                          {coordinate_in(request, "x1"), coordinate_in(request, "y1"),
                                           coordinate_in(request, "x2"), coordinate_in(request, "y2")});
              }));
    http_.Get(slide + "/counts", as_json([&](const Request& request) { return session.counts(number_in(request)); }));
    http_.Get(slide + R"(/tiles/(\d{1,2})/(\d{1,7})/(\d{1,7})\.jpg)", as_picture([&](const Request& request) {
                return session.tile(number_in(request), std::stoi(request.matches[2]), std::stoi(request.matches[3]),
                                    std::stoi(request.matches[4]));
              }));
    http_.Post(slide + "/next",
               as_json([&](const Request& request) { return session.next_field(number_in(request)); }));
    http_.Post(slide + "/clicks", as_json([&](const Request& request) {
                 return session.click(number_in(request), objects::Click::from_json(parse_json(request.body)));
               }));
    http_.Post("/undo", as_json([&](const Request&) { return session.undo(); }));
    http_.Post("/rename", as_json([&](const Request& request) {
                 const Json names = parse_json(request.body);
                 if (!names.is_array() || names.size() != 2 || !std::ranges::all_of(names, &Json::is_string))
                   refuse("renaming takes the old name and the new");
                 return session.rename(names[0], names[1]);
               }));
    http_.Post("/save", as_json([&](const Request&) { return Json(storable_name(session.save())); }));
  }

  std::string token_ = new_token();
  int port_ = 0;
  std::atomic<bool> is_finished_ = false;
  httplib::Server http_;
  std::jthread thread_;  // Declared last, so that it ends before the members that it uses are destroyed.
};

Server::Server(Session& session, int port)
    : implementation_(std::make_unique<Implementation>(session, "index.html", port)) {}

Server::Server(FieldSession& session, int port)
    : implementation_(std::make_unique<Implementation>(session, "field.html", port)) {}

Server::~Server() = default;

std::string Server::address() const { return implementation_->address(); }

bool Server::is_finished() const { return implementation_->is_finished(); }

}  // namespace pathvg::review
