#include "pathvg/core/log.h"
#include "pathvg/io/archive.h"
#include "pathvg/io/hub.h"
#include "pathvg/models/pretrained.h"
#include "settings.h"

namespace pathvg {

void FetchRefpathSettings::declare(OptionSet& set) { set.add("output_dir", &output_dir, "The data set's folder"); }

void run_fetch_refpath(const Json& flags) {
  const fs::path folder = settings_from<FetchRefpathSettings>(flags).output_dir;
  require(folder, "output_dir");
  const fs::path note = folder / "SOURCE.txt";  // Written last, so it also says that all is there.
  FileLock lock(folder / ".lock");
  if (!lock.try_lock()) refuse("{}: another process is fetching into it", folder.string());
  HubSettings hub = HubSettings::from_environment();
  hub.cache = folder / ".download";
  if (fs::exists(note)) {
    logger().info("RefPath is already there; remove {} to fetch what is missing", note.string());
  } else {
    const Repository repository = Repository::data_set("fengluo/RefPath", hub);
    for (const char* name : {"train.jsonl", "testA.jsonl", "testB.jsonl"}) {
      const std::string rows = read_file(repository.file(name));
      if (fs::exists(folder / name) && read_file(folder / name) != rows)
        refuse("{}: differs from the hub's; move it away, or name another --output_dir", (folder / name).string());
      write_file(folder / name, rows);
    }
    logger().info("unpacked {} images", unpack_flat(repository.file("refpath_image.zip"), folder / "refpath_image"));
    write_file(note,
               "RefPath, by Zhong et al. (github.com/ssecv/PathVG), from huggingface.co/datasets/fengluo/RefPath.\n"
               "Its licence is CC BY-NC-SA 4.0, which forbids commercial use.\n");
  }
  fs::remove_all(hub.cache);
  fmt::print("{}\n", folder.string());
}

void FetchWeightsSettings::declare(OptionSet& set) {
  set.add("config", &config, "The training config whose weights to fetch");
  pretrained.declare(set);
}

void run_fetch_weights(const Json& flags) {
  auto settings = settings_from<FetchWeightsSettings>(flags);
  assign_known(settings.pretrained, read_training_config(settings.config));
  assign_known(settings.pretrained, flags);
  for (const fs::path& file : fetch_pretrained(settings.pretrained)) fmt::print("{}\n", file.string());
}

}  // namespace pathvg
