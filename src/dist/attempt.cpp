#include "attempt.h"

#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#include <numeric>
#include <thread>

#include "pathvg/core/fail.h"
#include "pathvg/core/progress.h"

namespace pathvg {
namespace {

/// The store's counter only grows, so no two calls of any attempts get the same name.
std::string unused_name(c10d::Store& store) { return std::to_string(store.add("names", 1)); }

/// Answers each rank's latest request, until all have confirmed. An answer to a dead rank's request is never read.
std::string announce_attempt(const Seat& seat, c10d::Store& store) {
  std::string attempt = unused_name(store);
  std::vector<int> missing(seat.size - 1);
  std::iota(missing.begin(), missing.end(), 1);
  for (const Stopwatch waited; !missing.empty(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (waited.seconds() > static_cast<double>(seat.timeout.count()))
      fail("rank {} never arrived in {} s", fmt::join(missing, ", rank "), seat.timeout.count());
    for (const int rank : missing) {
      const std::string request = fmt::format("request/{}", rank);
      if (store.check({request})) store.set("answer/" + store.get_to_str(request), attempt);
    }
    std::erase_if(missing, [&](int rank) { return store.check({fmt::format("confirmed/{}/{}", attempt, rank)}); });
  }
  return attempt;
}

std::string ask_for_attempt(const Seat& seat, c10d::Store& store) try {
  const std::string request = unused_name(store);
  store.set(fmt::format("request/{}", seat.rank), request);
  std::string attempt = store.get_to_str("answer/" + request);
  store.set(fmt::format("confirmed/{}/{}", attempt, seat.rank), "yes");
  return attempt;
} catch (const c10::Error&) {
  fail("rank 0 never arrived in {} s", seat.timeout.count());
}

}  // namespace

Store store_of_this_attempt(const Seat& seat, const Store& store) {
  const std::string attempt = seat.rank == 0 ? announce_attempt(seat, *store) : ask_for_attempt(seat, *store);
  return c10::make_intrusive<c10d::PrefixStore>("attempt/" + attempt, store);
}

}  // namespace pathvg
