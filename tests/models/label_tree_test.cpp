#include <forgery/models/config.hpp>

#include "support/checks.hpp"

using namespace forgery;

namespace {

using Names = std::vector<std::string>;

Names names_of(const std::vector<Label>& path) {
  Names names;
  for (const Label& label : path) names.push_back(label.name);
  return names;
}

}  // namespace

TEST_CASE("the paper's tree numbers its classes as the PyTorch network does") {
  const LabelTree tree(paper_labels());
  CHECK(tree.classes(0) == Names{"real", "forged"});
  CHECK(tree.parents(1) == std::vector{0, 1, 1});
  CHECK(tree.parents(2) == std::vector{0, 1, 1, 2, 2, 2});
  CHECK(tree.parents(3) == std::vector{0, 1, 1, 2, 2, 3, 4, 4, 5});
  CHECK(tree.leaves() == paper_labels());
}

TEST_CASE("a leaf repeats downward, and a label that stops early or leaves the tree is unknown below") {
  const LabelTree tree(
      Names{"forged", "forged/full", "real", "forged/partial/gan", "forged/full", "forged/partial/gan2"});
  CHECK(tree.classes(3) == Names{"real", "forged/full", "forged/partial/gan", "forged/partial/gan2"});
  CHECK(tree.class_of("real", 3) == 0);
  CHECK(tree.class_of("forged/full/diffusion", 3) == 1);
  CHECK(tree.class_of("forged/partial/gan2", 2) == 3);
  CHECK(tree.class_of("forged", 0) == 1);
  CHECK(!tree.class_of("forged", 1));
  CHECK(tree.class_of("forged/partial/manual", 1) == 2);
  CHECK(!tree.class_of("forged/partial/manual", 2));
  CHECK(LabelTree(Names{"real"}).classes(3) == Names{"real", "forged"});
}

TEST_CASE("labels that make no tree are refused") {
  for (const std::string label : {"", "fake", "real/photo", "forged/", "forged//gan", "forgedx/full"}) {
    test::check_error(ErrorCode::invalid_argument, "is neither", [&] { LabelTree(Names{label}); });
  }
  test::check_error(ErrorCode::invalid_argument, "more than 4 levels", [] { LabelTree(Names{"forged/a/b/c/d"}); });
  test::check_error(ErrorCode::invalid_argument, "is neither",
                    [] { with_setting(preset("hpunet:small"), R"(labels=["fake"])"); });
}

TEST_CASE("the likeliest path follows the score and the tree, even when the levels disagree") {
  const LabelTree tree(Names{"forged/a/x", "forged/a/y", "forged/b"});
  const LabelTree::Levels<std::vector<double>> weights{{{9, 1}, {9, 3, 1}, {9, 1, 4, 50}, {9, 0, 0, 50}}};
  const std::vector<Label> path = tree.likeliest_path(0.8F, weights);
  CHECK(names_of(path) == Names{"forged", "forged/a", "forged/a/y", "forged/a/y"});
  CHECK(path[1].probability == doctest::Approx(0.6));
  CHECK(path[3].probability == doctest::Approx(0.48));
  for (const Label& label : tree.likeliest_path(0.25F, weights)) {
    CHECK(label.name == "real");
    CHECK(label.probability == 0.75F);
  }
  // With only the last level given, two likely children outweigh the likeliest leaf.
  CHECK(tree.likeliest_path(1, {{{}, {}, {}, {0, 3, 4, 5}}}).back().name == "forged/a/y");
}
