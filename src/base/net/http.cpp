#include "base/net/http.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <exception>
#include <memory>

#include "base/core/observer.h"
#include "base/core/strings.h"
#include "base/net/url.h"
#include "pathvg/core/version.h"

namespace pathvg::net {
namespace {

/// The user's own list, and this machine, since what is meant for a local server must not leave it.
std::string hosts_without_proxy() {
  std::string listed = environment("no_proxy");
  if (listed.empty()) listed = environment("NO_PROXY");
  if (listed == "*") return listed;
  std::array<char, 256> own_name{};
  ::gethostname(own_name.data(), own_name.size() - 1);
  return fmt::format("localhost,127.0.0.0/8,0.0.0.0,::1,::,{},{}", own_name.data(), listed);
}

class Transfer {
 public:
  explicit Transfer(const HttpRequest& request) : url_(without_credentials(request.url)) {
    if (!curl_) throw Error("libcurl could not start");
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_USERAGENT, fmt::format("pathvg/{}", version()).c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_NOPROXY, hosts_without_proxy().c_str());
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_waiting);
    set(CURLOPT_CONNECTTIMEOUT, 15L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.stall_seconds));
    if (request.first_byte > 0) set(CURLOPT_RANGE, fmt::format("{}-", request.first_byte).c_str());
    if (!request.token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
    // libcurl reads the proxy variables itself, but leaves these to the program. The last one that is set wins.
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
      if (const std::string bundle = environment(name); !bundle.empty()) set(CURLOPT_CAINFO, bundle.c_str());
    }
  }

  HttpResponse head() {
    set(CURLOPT_NOBODY, 1L);
    perform();
    return response();
  }

  HttpResponse get(const std::function<void(long, std::string_view)>& receive) {
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    exchange(receive);
    return response();
  }

  HttpResponse post(const std::string& json, long seconds, const std::function<void(long, std::string_view)>& receive) {
    const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
        curl_slist_append(nullptr, "Content-Type: application/json"), &curl_slist_free_all);
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_POSTFIELDS, json.c_str());
    set(CURLOPT_TIMEOUT, seconds);
    exchange(receive);
    return response();
  }

 private:
  [[nodiscard]] HttpResponse response() const {
    HttpResponse response{status(), {}, {}};
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
      response.headers[ascii_lower(header->name)] = header->value;
    }
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &response.retry_after);
    const char* redirect = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) response.redirect = redirect;
    return response;
  }

  void exchange(const std::function<void(long, std::string_view)>& receive) {
    receive_ = receive;
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_data);
    perform();
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  [[nodiscard]] long status() const {
    long code = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  static size_t on_data(char* bytes, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.receive_(transfer.status(), {bytes, size});
      return size;
    } catch (...) {  // An exception must not cross libcurl's C frames, so perform() rethrows it.
      transfer.failure_ = std::current_exception();
      return 0;
    }
  }

  /// libcurl calls this about once a second, and gives up if the answer is not 0.
  static int on_waiting(void* /*data*/, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                        curl_off_t /*sent*/) {
    return current_observer().stop_signal();
  }

  void perform() {
    const CURLcode result = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (result == CURLE_ABORTED_BY_CALLBACK) stop_if_asked();
    if (result != CURLE_OK) throw NetworkError(fmt::format("{}: {}", url_, curl_easy_strerror(result)));
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), &curl_easy_cleanup};
  std::string url_;
  std::function<void(long, std::string_view)> receive_;
  std::exception_ptr failure_;
};

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string unescape_url(const std::string& url) {
  return std::unique_ptr<char, decltype(&curl_free)>(curl_easy_unescape(nullptr, url.c_str(), 0, nullptr), &curl_free)
      .get();
}

std::string escape_url_path(const std::string& path) {
  std::vector<std::string> parts = split(path, '/');
  for (std::string& part : parts)
    part = std::unique_ptr<char, decltype(&curl_free)>(curl_easy_escape(nullptr, part.c_str(), 0), &curl_free).get();
  return fmt::format("{}", fmt::join(parts, "/"));
}

HttpResponse http_head(const HttpRequest& request) { return Transfer(request).head(); }

HttpResponse http_get(const HttpRequest& request, const std::function<void(long, std::string_view)>& receive) {
  return Transfer(request).get(receive);
}

HttpResponse http_post(const HttpRequest& request, const std::string& json,
                       const std::function<void(long, std::string_view)>& receive) {
  return Transfer(request).post(json, request.stall_seconds, receive);
}

}  // namespace pathvg::net
