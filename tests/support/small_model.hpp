#pragma once

#include <forgery/backend/devices.hpp>
#include <forgery/models/model_file.hpp>

namespace forgery::test {

inline const EdgeConfig small_edge_config{{1, 1, 1, 1}, {4, 4, 6, 6}, 4, 2, 2, 2};

/// Writes a model with random weights that is quick to run, and returns its path.
inline std::string write_small_model(const std::filesystem::path& path, int tile_size = 256,
                                     const Calibration& calibration = {}) {
  const auto network = make_network(small_edge_config, Precision::f32);
  network->initialize(cpu_device(), 1);
  save_model(*network,
             {.config = small_edge_config,
              .tile_size = tile_size,
              .calibration = calibration,
              .provenance = {{"note", "random"}}},
             path);
  return path;
}

}  // namespace forgery::test
