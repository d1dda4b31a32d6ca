#include <ATen/ops/ones.h>

#include "grounding/models/pretrained.h"
#include "ml/encoders/foreign_names.h"
#include "ml/tensors/safetensors.h"
#include "support/files.h"

namespace pathvg {
namespace {

std::vector<std::string> our_names_for(const std::vector<std::string>& theirs) {
  TensorMap foreign;
  for (const std::string& name : theirs) foreign[name] = at::ones({1});
  std::vector<std::string> names;
  for (const auto& [name, tensor] : encoders::from_visual_names(foreign)) names.push_back(name);
  return names;
}

TEST(ForeignResNets, HaveTorchvisionsWeightsUnderOtherNames) {
  const auto plain =
      our_names_for({"bn1.bias", "layer1.0.conv1.weight", "layer2.0.downsample.1.running_var", "fc.bias"});
  EXPECT_EQ(plain.size(), 3);
  EXPECT_EQ(our_names_for({"resnet.embedder.embedder.normalization.bias",
                           "resnet.encoder.stages.0.layers.0.layer.0.convolution.weight",
                           "resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var", "classifier.1.bias"}),
            plain);
  EXPECT_EQ(our_names_for({"encoder_q.bn1.bias", "encoder_q.layer1.0.conv1.weight",
                           "encoder_q.layer2.0.downsample.1.running_var", "encoder_q.fc.0.bias",
                           "encoder_k.layer1.0.conv1.weight", "queue"}),
            plain);
}

TEST(ForeignResNets, AFileOfAnotherModelIsDescribedByItsOwnNames) {
  const Scratch scratch;
  tensors::write_safetensors(scratch / "a.safetensors", {{{"stem.patchify", at::ones({1})}}, {}});
  grounding::ModelRecipe recipe{{}, {}, {scratch / "a.safetensors", "none"}, {}};
  recipe.options.backbone = "resnet10";
  EXPECT_THAT(refusal([&] { grounding::make_pretrained_model(recipe); }),
              AllOf(HasSubstr("stem.patchify"), Not(HasSubstr("missing"))));
}

TEST(ForeignTokenizers, AVocabularyInTokenizerJsonAloneIsRead) {
  const Scratch scratch;
  scratch.write("tokenizer.json",
                R"({"normalizer": {"type": "BertNormalizer", "lowercase": false, "strip_accents": null},
    "model": {"type": "WordPiece", "vocab": {"##s": 5, "[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "Gland": 4}}})");
  EXPECT_THAT(grounding::pretrained_tokenizer(scratch.path())->encode("Glands gland"), ElementsAre(4, 5, 1));
}

}  // namespace
}  // namespace pathvg
