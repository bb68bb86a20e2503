#pragma once

#include <stdexcept>

namespace taskwell {

/// The base of every exception that Taskwell throws. `what()` names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input is wrong; the same call will fail again.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The input is past a stated limit.
class LimitExceeded : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// Nothing has that name or id.
class NotFound : public Error {
 public:
  using Error::Error;
};

/// The job existed once, and was deleted or pruned.
class Gone : public NotFound {
 public:
  using NotFound::NotFound;
};

/// The operation does not fit the current state, such as deleting a running job.
class Conflict : public Error {
 public:
  using Error::Error;
};

/// No more work is taken for now: a queue is full, or its pool is closed.
class Refused : public Error {
 public:
  using Error::Error;
};

/// The store cannot be reached or written. The same call may succeed later.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// The work was cancelled before it gave a result.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// A timeout or a deadline passed.
class Timeout : public Error {
 public:
  using Error::Error;
};

/// Thrown inside a body that ignored a stop request for the whole grace period.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace taskwell
