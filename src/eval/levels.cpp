#include <forgery/eval/levels.hpp>

#include <forgery/models/label_tree.hpp>

namespace forgery {
namespace {

LevelFigures figures_on_level(const LabelPairs& pairs, const LabelTree& tree, int level) {
  LevelFigures figures;
  std::map<std::pair<int, int>, std::int64_t> counts;
  std::map<int, std::size_t> places;  // Of the classes that occur, in the tree's order.
  for (const auto& [labels, images] : pairs) {
    const std::optional<int> truth = tree.class_of(labels.first, level);
    const std::optional<int> predicted = tree.class_of(labels.second, level);
    require(predicted.has_value(), "the predicted label ", labels.second, " is not a leaf of the label tree");
    (truth ? figures.images : figures.unknown) += images;
    if (!truth) continue;
    counts[{*truth, *predicted}] += images;
    places[*truth] = places[*predicted] = 0;
  }
  if (figures.images == 0) return figures;
  for (auto& [number, place] : places) {
    place = figures.classes.size();
    figures.classes.push_back(tree.classes(level)[number]);
  }
  figures.confusion.assign(places.size(), std::vector<std::int64_t>(places.size()));
  std::vector<Confusion> by_class(places.size());
  for (const auto& [classes, images] : counts) {
    const std::size_t truth = places[classes.first];
    const std::size_t predicted = places[classes.second];
    figures.confusion[truth][predicted] = images;
    (truth == predicted ? by_class[truth].true_positives : by_class[truth].false_negatives) += images;
    if (truth != predicted) by_class[predicted].false_positives += images;
  }
  figures.accuracy = figures.f1 = 0;
  for (const Confusion& one : by_class) {
    figures.class_f1.push_back(one.f1());
    figures.f1 += one.f1();
    figures.accuracy += static_cast<double>(one.true_positives);
  }
  figures.f1 /= static_cast<double>(by_class.size());
  figures.accuracy /= static_cast<double>(figures.images);
  return figures;
}

}  // namespace

std::vector<LevelFigures> level_figures(const LabelPairs& pairs, std::span<const std::string> tree) {
  if (pairs.empty()) return {};
  std::vector<std::string> labels(tree.begin(), tree.end());
  if (labels.empty()) {
    labels.emplace_back("forged");
    for (const auto& [pair, images] : pairs) labels.insert(labels.end(), {pair.first, pair.second});
  }
  const LabelTree label_tree(labels);
  std::vector<LevelFigures> levels(LabelTree::depth);
  for (int level = 0; level < LabelTree::depth; ++level) levels[level] = figures_on_level(pairs, label_tree, level);
  return levels;
}

}  // namespace forgery
