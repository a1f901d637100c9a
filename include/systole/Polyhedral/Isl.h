// An isl context that owns itself and has a budget, so that no input can keep isl busy for long.
#pragma once

#include <isl/cpp.h>

#include <memory>

namespace systole {

class IslContext {
public:
  /// Past `budget` operations, isl's calls throw isl::exception_quota.
  explicit IslContext(unsigned long budget) : context_(isl_ctx_alloc(), isl_ctx_free) {
    isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context_.get(), budget);
  }
  isl::ctx get() const { return context_.get(); }
  void extendBudget(unsigned long operations) {
    isl_ctx_set_max_operations(context_.get(), isl_ctx_get_max_operations(context_.get()) + operations);
  }

  /// Takes the result of a function that only the C interface has, and throws if it failed.
  template <class Pointer> static auto own(isl::ctx context, Pointer result) {
    if (!result)
      isl::exception::throw_last_error(context);
    return isl::manage(result);
  }

private:
  std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> context_;
};

} // namespace systole
