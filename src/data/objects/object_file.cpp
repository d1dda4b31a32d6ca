#include "data/objects/object_file.h"

#include <nlohmann/json.hpp>

#include "base/core/digest.h"
#include "base/core/log.h"
#include "data/objects/bytes.h"

namespace pathvg::objects {
namespace {

constexpr int objects_format_version = 1;
constexpr size_t checksum_length = 8;

std::string block_of(const std::string& contents) {
  ByteWriter block;
  block.put_list(contents);
  return block.bytes + sha1(contents).substr(0, checksum_length);
}

/// Calls `visit` on each block after the first line, up to one that is not whole. Returns where that begins.
uintmax_t read_blocks(const fs::path& path, const std::function<void(std::string_view)>& visit) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::getline(file, bytes);
  uintmax_t done = bytes.size() + 1;
  const uintmax_t size = fs::file_size(path);
  for (uint32_t length = 0; file.read(reinterpret_cast<char*>(&length), sizeof length);) {
    const uintmax_t end = done + sizeof length + length + checksum_length;
    if (end > size) break;
    bytes.resize(length + checksum_length);
    file.read(bytes.data(), std::ssize(bytes));
    const std::string_view contents = std::string_view(bytes).substr(0, length);
    if (!sha1(contents).starts_with(bytes.substr(length))) break;
    visit(contents);
    done = end;
  }
  return done;
}

std::string tile_to_bytes(size_t number, const FoundTile& tile) {
  ByteWriter out;
  out.put(uint64_t{number});
  out.put_list(to_bytes(tile.objects));
  for (const Piece& piece : tile.pieces) {
    out.put(piece.tissue);
    out.put_list(piece.pixels);
    out.put_list(piece.means);
    out.put_list(piece.contacts);
  }
  return out.bytes;
}

std::pair<size_t, FoundTile> tile_from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  uint64_t number = 0;
  std::string objects;
  in.get(number);
  in.get_list(objects);
  FoundTile tile{objects_from_bytes(objects)};
  while (!in.is_at_end()) {
    Piece& piece = tile.pieces.emplace_back();
    in.get(piece.tissue);
    in.get_list(piece.pixels);
    in.get_list(piece.means);
    in.get_list(piece.contacts);
  }
  return {number, std::move(tile)};
}

}  // namespace

std::string to_bytes(std::span<const Object> objects) {
  ByteWriter out;
  for (const Object& one : objects) {
    out.put(one.box, one.centre.x, one.centre.y, one.area, one.measurements, one.score, one.class_number, one.kind);
    out.put_list(one.corners);
    out.put_list(one.features);
  }
  return out.bytes;
}

std::vector<Object> objects_from_bytes(std::string_view bytes) {
  std::vector<Object> objects;
  for (ByteReader in(bytes); !in.is_at_end();) {
    Object& one = objects.emplace_back();
    in.get(one.box, one.centre.x, one.centre.y, one.area, one.measurements, one.score, one.class_number, one.kind);
    in.get_list(one.corners);
    in.get_list(one.features);
  }
  return objects;
}

fs::path findings_file(const fs::path& folder, size_t model) {
  return folder / fmt::format("objects_{}.bin", model + 1);
}

void write_findings(const fs::path& path, const Findings& findings, const Json& notes) {
  constexpr size_t objects_in_a_block = 4096;
  Json head = {{"objects_version", objects_format_version},
               {"count", findings.objects.size()},
               {"classes", classes_to_json(findings.classes)}};
  head.update(notes);
  AtomicFile file(path);
  file.write(json_line(head));
  const std::span all(findings.objects);
  for (size_t first = 0; first < all.size(); first += objects_in_a_block)
    file.write(block_of(to_bytes(all.subspan(first, std::min(objects_in_a_block, all.size() - first)))));
  file.commit();
}

Json read_notes(const fs::path& path) {
  std::string line;
  if (fs::is_regular_file(path) && starts_like(path, "\"objects_version\"")) std::getline(std::ifstream(path), line);
  Json head = parse_json_or_null(line);
  if (!head.contains("objects_version")) return Json::object();
  within(path.string(), [&] { check_format_version("objects", head["objects_version"], objects_format_version); });
  return head;
}

Findings read_findings(const fs::path& path) try {
  open_input(path);
  const Json head = read_notes(path);
  return within(path.string(), [&] {
    Findings findings{classes_from_json(head.at("classes"))};
    findings.objects.reserve(std::min<size_t>(head.at("count").get<size_t>(), fs::file_size(path) / sizeof(Box)));
    read_blocks(path, [&](std::string_view block) {
      std::ranges::move(objects_from_bytes(block), std::back_inserter(findings.objects));
    });
    const auto has_class = [&](const Object& one) {
      return one.class_number >= 0 && one.class_number < std::ssize(findings.classes);
    };
    if (findings.objects.size() != head["count"] || !std::ranges::all_of(findings.objects, has_class))
      refuse("is cut short or damaged; delete it, and search again");
    return findings;
  });
} catch (const Json::exception&) {
  refuse("{}: does not hold the objects of a search", path.string());
}

Findings read_all_findings(const fs::path& folder) {
  Findings all = read_findings(findings_file(folder, 0));
  for (size_t model = 1; fs::exists(findings_file(folder, model)); ++model)
    all.append(read_findings(findings_file(folder, model)));
  return all;
}

TileJournal::TileJournal(fs::path path, const std::string& key) : path_(std::move(path)) {
  const Json head = read_notes(path_);
  if (head.empty() && fs::exists(path_))
    refuse("{}: was not written by pathvg search, and would be replaced; move it away, or write somewhere else",
           path_.string());
  if (head.value("key", Json()) == key) {
    fs::resize_file(path_,
                    read_blocks(path_, [&](std::string_view block) { earlier_.insert(tile_from_bytes(block)); }));
    if (!earlier_.empty()) log_info("going on after {} finished tiles", earlier_.size());
  } else {
    write_file(path_, json_line({{"objects_version", objects_format_version}, {"key", key}}));
  }
  file_.open(path_, std::ios::binary | std::ios::app);
}

void TileJournal::add(size_t number, const FoundTile& tile) {
  if (!(file_ << block_of(tile_to_bytes(number, tile)) << std::flush))
    fail("{}: cannot be written; is the disk full?", path_.string());
}

}  // namespace pathvg::objects
