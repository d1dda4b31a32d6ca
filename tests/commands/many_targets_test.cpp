// Negative rows, thresholds and many boxes for a text, through the commands.
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class ManyTargets : public TinyRuns {
 protected:
  ManyTargets() {
    std::string lines;
    for (int image = 0; image < 8; ++image) {
      const std::string file = "images/train_0000" + std::to_string(image) + ".jpg";
      if (image == 0) lines += json_line({{"image", file}, {"bbox", nullptr}, {"expression", "Cell"}});
      // These boxes are about the size that a new model proposes, so that it has hits to fit a threshold to.
      for (int x = 0; image > 0 && x <= 20; x += 20)
        lines += json_line({{"image", file}, {"bbox", {x, x, x + 44, x + 44}}, {"expression", "Cell"}});
    }
    for (const char* split : {"data/cells.jsonl", "data/cells_val.jsonl"}) scratch.write(split, lines);
  }

  [[nodiscard]] Words train_on_cells(const std::string& model) const {
    return train(model, {"--model", model, "--train_split", "cells", "--val_split", "cells_val", "--exhaustive",
                         "--texts_per_image", "2", "--aug_jitter", "0.5", "--aug_stain", "0.2"});
  }

  [[nodiscard]] Outcome predict_all(const std::string& text) const {
    return run_well({"pathvg", "predict", "--checkpoint", scratch / "dense", "--device", "cpu", "--image",
                     scratch / "data/images/train_00001.jpg", "--text", text, "--all", "--json"});
  }
};

TEST_F(ManyTargets, AreScoredByAveragePrecisionAtTheStoredThreshold) {
  run_well(train_on_cells("dense"));
  EXPECT_THAT(run_well(eval("dense", {"--test_split", "cells_val"})).out, HasSubstr("AP50"));
  const Json scores = read_json(scratch / "dense/eval_results/eval_results.json")["splits"]["cells_val"];
  const Json info = parse_json(run_well({"pathvg", "info", scratch / "dense", "--json"}).out);
  EXPECT_EQ(info["texts"], (Json{{"Cell", 14}}));
  EXPECT_EQ(scores["count"], 14);
  EXPECT_EQ(scores["by_text"]["Cell"]["images"], 8);
  const double threshold = scores["by_text"]["Cell"]["threshold"];
  EXPECT_EQ(threshold, info["thresholds"]["by_text"].value("Cell", Json{{"threshold", 0.4}})["threshold"]);
  const Outcome known = predict_all("cell.");
  for (const Json answer = parse_json(known.out); const Json& box : answer["boxes"]) EXPECT_GE(box["score"], threshold);
  EXPECT_THAT(known.err, Not(HasSubstr("unlike")));
  EXPECT_THAT(refusal({"pathvg", "predict", "--checkpoint", scratch / "dense", "--image",
                       scratch / "data/images/train_00001.jpg", "--text", "Banana"}),
              HasSubstr(R"(not taught "Banana"; it knows only "Cell")"));
}

TEST_F(ManyTargets, ModelsWithOneAnswerLeaveOutTheNegativeRows) {
  for (const char* model : {"transcp", "pknet"}) {
    EXPECT_THAT(run_well(train_on_cells(model)).err, HasSubstr("without a box are left out"));
    run_well({"pathvg", "train", "--config", source_path("configs/finetune.json"), "--init_from", scratch / model,
              "--data_root", scratch / "data", "--max_steps", "2", "--device", "cpu", "--threads", "1", "--output_dir",
              scratch / (model + std::string("-tuned"))});
  }
}

}  // namespace
}  // namespace pathvg
