#include "train/run_page.hpp"

#include <forgery/image/filters.hpp>
#include <forgery/image/io.hpp>
#include <forgery/image/overlay.hpp>
#include <forgery/models/input.hpp>
#include <forgery/ops/elementwise.hpp>
#include <forgery/report/chart.hpp>
#include <forgery/report/html.hpp>
#include <iomanip>

namespace forgery {
namespace {

constexpr std::size_t shown_crops = 8;

constexpr std::string_view run_page_style =
    ".crops{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,26rem),1fr));gap:1rem}"
    ".crops figure{margin:0;display:grid;grid-template-columns:repeat(3,1fr);gap:4px;align-content:start}"
    ".crops img{width:100%}.crops figcaption{grid-column:1/-1;overflow-wrap:anywhere}";

std::string run_summary(const std::vector<TrainProgress>& epochs) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  const TrainProgress& last = epochs.back();
  text << std::fixed << std::setprecision(3) << "<p>After epoch " << last.epoch << " (step " << last.step
       << ") the training loss is " << last.loss << ". ";
  const auto loss = [](const TrainProgress& epoch) { return epoch.validation.value_or(Validation{}).loss; };
  const TrainProgress& best = *std::ranges::min_element(epochs, {}, loss);
  if (best.validation) {
    text << "The saved model is that of epoch " << best.epoch << ", with a validation loss of " << best.validation->loss
         << ", pixel F1 " << best.validation->pixel_f1 << " and accuracy " << best.validation->accuracy << ".</p>\n";
  } else {
    text << "There is no validation data, so the saved model is the latest.</p>\n";
  }
  return text.str();
}

std::string run_curves(const std::vector<TrainProgress>& epochs) {
  const Stroke stroke = epochs.size() <= 30 ? Stroke::line_and_dots : Stroke::line;
  Series training{"Training", {}, stroke}, validation{"Validation", {}, stroke}, rate{"", {}, stroke};
  Series pixel_f1{"Pixel F1", {}, stroke}, accuracy{"Accuracy", {}, stroke};
  for (const TrainProgress& epoch : epochs) {
    const auto step = static_cast<double>(epoch.step);
    training.points.push_back({step, epoch.loss});
    rate.points.push_back({step, epoch.rate});
    if (!epoch.validation) continue;
    validation.points.push_back({step, epoch.validation->loss});
    pixel_f1.points.push_back({step, epoch.validation->pixel_f1});
    accuracy.points.push_back({step, epoch.validation->accuracy});
  }
  const Axis steps{"Step", 0}, losses{"Loss", 0}, scores{"Score", 0, 1}, rates{"Rate", 0};
  std::vector<Chart> charts{{"Loss", steps, losses, {training}}};
  if (!validation.points.empty()) {
    charts.front().series.push_back(validation);
    charts.push_back({"Validation", steps, scores, {pixel_f1, accuracy}});
  }
  charts.push_back({"Learning rate", steps, rates, {rate}});
  return chart_grid_html(charts);
}

std::string crop_picture(const Image& image, const std::string& description) {
  return "<img alt=\"" + description + "\" src=\"" + html::data_uri("image/jpeg", encode_jpeg(image)) + "\">";
}

std::string crop_figure(const Sample& sample, const Network<float>& network, const Device& device) {
  const Prediction<float> prediction = network.predict(to_tensor(device, std::vector{&sample.image}));
  ProbabilityMap found(sample.image.width(), sample.image.height()), truth = found;
  std::ranges::copy(sigmoid(prediction.mask).download(), found.samples().begin());
  std::ranges::transform(sample.mask.samples(), truth.samples().begin(),
                         [](std::uint8_t level) { return level > 127; });
  const bool unknown = sample.mask.empty() && sample.label != "real";
  return "<figure>" + crop_picture(sample.image, "The crop") + crop_picture(overlay(sample.image, truth), "The truth") +
         crop_picture(overlay(sample.image, found), "The prediction") + "<figcaption>" + html::escape(sample.label) +
         (unknown ? ", without a mask" : "") + "; scored " +
         std::to_string(std::lround(100 * sigmoid(prediction.score).item())) + "%</figcaption></figure>\n";
}

}  // namespace

std::string run_page(const std::string& title, const std::vector<TrainProgress>& epochs, const Network<float>& network,
                     const Device& device, const Sampler& sampler) {
  std::string page = html::page_start(title, run_page_style) + run_summary(epochs) + run_curves(epochs);
  page += std::string("<h2>Samples</h2>\n<p class=\"muted\">The same ") +
          (epochs.back().validation ? "validation" : "training") +
          " crops every epoch: the crop, the truth, and the latest model's prediction.</p>\n<div class=\"crops\">\n";
  for (std::size_t i = 0; i < std::min(shown_crops, sampler.size()); ++i)
    page += crop_figure(sampler.draw(i), network, device);
  return page + "</div>\n" + std::string(html::page_end);
}

}  // namespace forgery
