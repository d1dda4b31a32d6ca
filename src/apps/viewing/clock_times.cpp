#include "apps/viewing/clock_times.h"

#include <chrono>
#include <regex>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::viewing {

std::optional<double> seconds_on_clock(const std::string& text) {
  if (text.find(':') == std::string::npos) return std::nullopt;
  enum Part : uint8_t { year = 1, month, day, hours, minutes, seconds, half_day, zone_sign, zone_hours, zone_minutes };
  // A date that ends in its year may have the day or the month first. It is passed over, so such a log is read up to
  // midnight, and refused there because its time falls.
  static const std::regex clock(
      R"((?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)[t ]|\d\d?[-/.]\d\d?[-/.]\d{2,4},? )?(?:(\d{1,3}):)?(\d\d?):(\d\d(?:[.,]\d+)?))"
      R"( ?([ap]m)? ?(?:z|utc|([-+])(\d\d):?(\d\d)?)?)");
  const std::string lower = ascii_lower(with_plain_spaces(text.substr(0, 64)));
  std::smatch parts;
  // After a date, two numbers are hours and minutes, which is too coarse for a view.
  if (!std::regex_match(lower, parts, clock) || (!parts[hours].matched && parts.position(minutes) > 0))
    refuse("its time must be a number, or have seconds as in 14:03:07.250, and not be \"{:.40}\"", text);
  const auto number = [&](Part part) { return parse_decimal(parts.str(part)).value_or(0); };
  const auto whole = [&](Part part) { return static_cast<int>(number(part)); };
  double hour = number(hours);
  if (parts[half_day].matched) hour = whole(hours) % 12 + (parts[half_day] == "pm" ? 12 : 0);
  hour -= (parts[zone_sign] == "-" ? -1 : 1) * (number(zone_hours) + number(zone_minutes) / 60);
  if (parts[year].matched) {
    const std::chrono::sys_days date = std::chrono::year(whole(year)) / whole(month) / whole(day);
    hour += 24 * static_cast<double>(date.time_since_epoch().count());
  }
  return 3600 * hour + 60 * number(minutes) + number(seconds);
}

}  // namespace pathvg::viewing
