#include "base/core/strings.h"
#include "support/server.h"

namespace pathvg {
namespace {

/// Runs ./run's search for an installer in `checkout`, with a PATH that has none.
Outcome find_installer(const Scratch& checkout, const std::string& program, const std::string& checksum) {
  const LocalServer releases([&](const httplib::Request& request, httplib::Response& response) {
    response.set_content(request.path == "/micromamba-linux-64.sha256" ? checksum : program, "text/plain");
  });
  const std::string script =
      R"(cd "$1" && mkdir tools && ln -s $(type -P curl sha256sum uname mkdir rm mv chmod) tools && PATH=$1/tools &&
                                source "$2" && find_installer && "$installer")";
  return run({"PATHVG_MICROMAMBA_URL=" + releases.address(), "bash", "-c", script, "bash", checkout.path(),
              source_path("scripts/environment.sh")});
}

TEST(Bootstrap, FetchesMicromambaAndSaysSo) {
  const Scratch checkout;
  const std::string program = "#!/bin/sh\necho it runs\n";
  const Outcome outcome = find_installer(checkout, program, sha256_of(program));
  EXPECT_EQ(outcome.out, "it runs\n");
  EXPECT_THAT(outcome.err, HasSubstr("fetching"));
}

TEST(Bootstrap, KeepsNothingThatFailsItsChecksum) {
  const Scratch checkout;
  EXPECT_THAT(find_installer(checkout, "#!/bin/sh\n", sha256_of("another")).err, HasSubstr("published checksum"));
  EXPECT_THAT(names_in(checkout / ".env/bin"), IsEmpty());
}

TEST(Bootstrap, PicksTheCudaThatDriverAndCardSupport) {
  const auto choice = [](const std::string& driver, const std::string& capability) {
    const std::string script =
        R"(nvidia-smi() { if [[ $# == 0 ]]; then echo "| CUDA Version: $V |"; else echo "$C"; fi; }; source "$1"; driver_cuda)";
    return std::string(trim(run_well({"V=" + driver, "C=" + capability, "bash", "-c", script, "bash",
                                      source_path("scripts/environment.sh")})
                                .out));
  };
  EXPECT_EQ(choice("13.0", "9.0"), "13");
  EXPECT_EQ(choice("13.0", "7.0"), "12");
  EXPECT_EQ(choice("12.4", "8.0"), "12");
  EXPECT_EQ(choice("11.8", "8.0"), "none");
}

}  // namespace
}  // namespace pathvg
