#include "apps/reports/calibration.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace pathvg::reports {
namespace {

struct Claim {
  double confidence = 0;
  bool is_right = false;
};

using Claims = std::vector<Claim>;

/// The log loss of the claims, with Platt's soft targets. With those, a few claims that were all right justify a
/// confidence of only (n + 1) / (n + 2), and not of 1.
double loss_of(const Claims& claims) {
  const auto right = static_cast<double>(std::ranges::count(claims, true, &Claim::is_right));
  const double wrong = static_cast<double>(claims.size()) - right;
  double loss = 0;
  for (const auto& [confidence, is_right] : claims) {
    const double target = is_right ? (right + 1) / (right + 2) : 1 / (wrong + 2);
    const double probability = std::clamp(confidence, 1e-9, 1 - 1e-9);
    loss -= target * std::log(probability) + (1 - target) * std::log(1 - probability);
  }
  return loss;
}

const Finding* true_finding(const Report& truth, const DraftFinding& draft) {
  const auto found = std::ranges::find(truth.findings, slot_key(draft.slot.value),
                                       [](const Finding& one) { return slot_key(one.name); });
  return found != truth.findings.end() ? &*found : nullptr;
}

Claim claim_of(const DraftSlot& slot, const std::string& truth) {
  return {slot.confidence, slot_key(slot.value) == slot_key(truth)};
}

/// These functions add a draft's claims of one kind. Slots that follow from a wrong organ or finding are left out.
using AddClaims = void (*)(const Draft& draft, const Report& truth, Claims& claims);

void add_organ(const Draft& draft, const Report& truth, Claims& claims) {
  claims.push_back(claim_of(draft.organ, truth.organ));
}

void add_procedure(const Draft& draft, const Report& truth, Claims& claims) {
  if (claim_of(draft.organ, truth.organ).is_right) claims.push_back(claim_of(draft.procedure, truth.procedure));
}

void add_findings(const Draft& draft, const Report& truth, Claims& claims) {
  for (const DraftFinding& finding : draft.findings)
    claims.push_back({finding.slot.confidence, true_finding(truth, finding) != nullptr});
}

void add_attributes_and_note(const Draft& draft, const Report& truth, Claims& claims) {
  if (!draft.note.value.empty()) claims.push_back(claim_of(draft.note, truth.note));
  for (const DraftFinding& finding : draft.findings) {
    const Finding* wanted = true_finding(truth, finding);
    for (const DraftAttribute& attribute : finding.attributes) {
      if (wanted == nullptr || attribute.range || attribute.is_left_out) continue;
      const auto found = std::ranges::find(wanted->attributes, attribute.key, &Attribute::key);
      claims.push_back(claim_of(attribute.slot, found != wanted->attributes.end() ? found->value : ""));
    }
  }
}

double loss_of_numbers(const Vocabulary& vocabulary, std::span<const HeldOutSlide> slides,
                       const std::vector<Targets>& targets, double temperature) {
  double loss = 0;
  for (size_t slide = 0; slide < slides.size(); ++slide) {
    for (size_t index = 0; const Choice& choice : vocabulary.choices()) {
      const int wanted = targets[slide].values[index++];
      if (choice.numbers.empty() || wanted < 0) continue;
      const auto logits = std::span(slides[slide].logits).subspan(choice.first_logit, choice.values.size());
      const double highest = std::ranges::max(logits);
      double sum = 0;
      for (const float logit : logits) sum += std::exp((logit - highest) / temperature);
      loss += std::log(sum) - (logits[wanted] - highest) / temperature;
    }
  }
  return loss;
}

/// Tries temperatures from a half to 16. It stays at 1 where nothing speaks against it.
double best_temperature(const std::function<double(double)>& loss_at) {
  double best = 1;
  double least = loss_at(best);
  for (const int direction : {1, -1}) {
    for (int step = 1; step <= (direction > 0 ? 16 : 4); ++step) {
      const double temperature = std::exp2(direction * step / 4.0);
      if (const double loss = loss_at(temperature); loss < least) std::tie(best, least) = std::pair(temperature, loss);
    }
  }
  return best;
}

}  // namespace

Temperatures fit_temperatures(const Vocabulary& vocabulary, std::span<const HeldOutSlide> slides) {
  Temperatures fitted;
  // The organ comes first, because its probabilities enter those of the findings.
  for (const auto& [field, add_claims] : {std::pair<double Temperatures::*, AddClaims>{&Temperatures::organ, add_organ},
                                          {&Temperatures::procedure, add_procedure},
                                          {&Temperatures::finding, add_findings},
                                          {&Temperatures::attribute, add_attributes_and_note}}) {
    fitted.*field = best_temperature([&](double temperature) {
      Temperatures trial = fitted;
      trial.*field = temperature;
      Claims claims;
      for (const auto& [logits, truth] : slides) add_claims(write_draft(vocabulary, logits, trial), truth, claims);
      return loss_of(claims);
    });
  }
  std::vector<Targets> targets;
  for (const HeldOutSlide& slide : slides) targets.push_back(vocabulary.targets_of(slide.truth));
  fitted.number =
      best_temperature([&](double temperature) { return loss_of_numbers(vocabulary, slides, targets, temperature); });
  return fitted;
}

}  // namespace pathvg::reports
