#pragma once

#include <forgery/core/tensor.hpp>
#include <string>

namespace forgery {

/// The processes that share one job. forgery::mpi provides them; see forgery/mpi/world.hpp.
/// Every rank makes the same calls of add_up() and broadcast() in the same order, from one thread.
class Ranks {
public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  /// This process's number, from 0.
  virtual int rank() const = 0;
  virtual int size() const = 0;
  bool is_first() const { return rank() == 0; }

  /// Replaces each value with its sum over the ranks, which all get the same bits.
  virtual void add_up(const Tensor<float>& values) = 0;
  /// Returns the first rank's `bytes`.
  virtual std::string broadcast(std::string bytes) = 0;

  /// The first rank receives each other rank's messages in the order of their sending.
  virtual void send_to_first(const std::string& bytes) = 0;
  virtual std::string receive_from(int rank) = 0;
};

/// A job of one process.
class SingleRank final : public Ranks {
public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void add_up(const Tensor<float>& /*values*/) override {}
  std::string broadcast(std::string bytes) override { return bytes; }
  void send_to_first(const std::string& /*bytes*/) override { no_other_rank(); }
  std::string receive_from(int /*rank*/) override { no_other_rank(); }

private:
  [[noreturn]] static void no_other_rank() { fail(ErrorCode::invalid_argument, "this job has no other rank"); }
};

}  // namespace forgery
