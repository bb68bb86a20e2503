#pragma once

#include "store/moves.hpp"

namespace taskwell::store {

/// Collects claimed jobs that are to run again, from a node's reports or after its death.
class PutBack {
 public:
  /// Keeps a run that did not end its job. `history` counts it already.
  void remember(Id job, const model::History& history, const AttemptInfo& run);
  /// Keeps only the history.
  void remember(Id job, const model::History& history, std::string error = {});
  void add(const model::Ref& job, JobState from, const model::History& history, Duration pause = {},
           bool gated = false);
  void write(Transaction& tx);

 private:
  struct Entry {
    Queued queued;
    JobState from;
    Duration pause;
    bool gated;
  };

  Rows attempts_;
  Rows forgotten_;
  Rows memos_;
  std::vector<Entry> entries_;
};

}  // namespace taskwell::store
