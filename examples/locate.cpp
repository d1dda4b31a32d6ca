#include <pathvg/infer/predictor.h>
#include <pathvg/infer/process.h>

#include <iostream>

int main(int argc, char** argv) try {
  pathvg::tune_process();
  if (argc != 4) throw pathvg::InputError("usage: locate CHECKPOINT IMAGE TEXT");
  const pathvg::Predictor predictor(argv[1]);
  const auto [box, score] = predictor.locate(argv[2], argv[3]);
  std::cout << box.x1 << ' ' << box.y1 << ' ' << box.x2 << ' ' << box.y2 << ' ' << score << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
