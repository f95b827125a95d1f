#include <algorithm>
#include <array>
#include <cmath>
#include <forgery/core/error.hpp>
#include <forgery/data/shuffle.hpp>
#include <forgery/train/split.hpp>
#include <map>
#include <utility>

namespace forgery {
namespace {

std::vector<std::string> words_of_name(const std::filesystem::path& image) {
  std::vector<std::string> words(1);
  for (const char letter : image.stem().string()) {
    if (letter == '_' || letter == '-') {
      words.emplace_back();
    } else {
      words.back() += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
  }
  return words;
}

bool all_digits(std::string_view text) { return !text.empty() && text.find_first_not_of("0123456789") == text.npos; }

}  // namespace

std::string original_photo_key(const std::filesystem::path& image) {
  std::vector<std::string> words = words_of_name(image);
  const std::string first = words.front();
  // CASIA: Sp_D_CND_A_pla0005_pla0023_0281 has the background of Au_pla_0005.
  if ((first == "tp" || first == "sp") && words.size() >= 6) return words[words.size() - 3];
  if (first == "au" && words.size() == 3) return words[1] + words[2];
  // COVERAGE: 4t is made from 4.
  if (words.size() == 1 && first.ends_with('t') && all_digits({first.data(), first.size() - 1})) {
    return first.substr(0, first.size() - 1);
  }
  // CocoGlide: glide_inpainting_val2017_95843_up is made from bus_95843.
  if (first == "glide" && words.size() >= 4 && all_digits(words[3])) return words[3];

  constexpr std::array endings{"fake", "forged", "tampered", "edited", "real", "orig", "original", "authentic"};
  if (words.size() > 1 && std::ranges::count(endings, words.back()) > 0) words.pop_back();
  if (words.size() == 2 && all_digits(words[1])) return words[1];
  std::string key;
  for (const std::string& word : words) key += (key.empty() ? "" : "_") + word;
  return key;
}

std::vector<Example> hold_out(std::vector<Example>& examples, double share, std::uint64_t seed) {
  require(share >= 0 && share < 1, "the validation share must be at least 0 and below 1, not ", share);
  if (share == 0) return {};
  std::map<std::string, std::vector<std::size_t>> by_key;
  for (std::size_t i = 0; i < examples.size(); ++i) by_key[original_photo_key(examples[i].image)].push_back(i);
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(by_key.size());
  for (auto& [key, members] : by_key) groups.push_back(std::move(members));

  const auto wanted = std::max(1L, std::lround(share * static_cast<double>(examples.size())));
  std::vector<Example> held;
  for (std::size_t i = 0; i + 1 < groups.size() && std::ssize(held) < wanted; ++i) {
    for (const std::size_t member : groups[shuffled_index(i, groups.size(), seed)]) {
      held.push_back(std::exchange(examples[member], {}));
    }
  }
  std::erase_if(examples, [](const Example& example) { return example.image.empty(); });
  return held;
}

}  // namespace forgery
